"""git: both writers commit on top of one branch of a bare repository, and push. Only one may succeed.

An `update` hook holds each push just before it moves the branch, so that turns and races fall on that step.
"""

import os
import subprocess
import tempfile
from pathlib import Path

from driver import Corrupt, Driver, Refused

ENVIRONMENT = {
    "PATH": os.defpath, "LC_ALL": "C", "GIT_CONFIG_NOSYSTEM": "1",
    **{f"GIT_{role}_{field}": "lab" for role in ("AUTHOR", "COMMITTER") for field in ("NAME", "EMAIL")},
}
BRANCH = "refs/heads/main"
EMPTY_TREE = "4b825dc642cb6eb9a060e54bf8d69288fbee4904"
HOOK = """#!/bin/sh
echo at the gate
read -r _ <"${0%/*}/gate"
"""


class GitError(Exception):
    pass


def start(repository, *words):
    return subprocess.Popen(["git", "--git-dir", repository, *words], env=ENVIRONMENT, errors="replace",
                            stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)


def finish(process, output=""):
    with process:
        output += process.stdout.read()
    if process.returncode != 0:
        raise GitError(output)
    return output.strip()


def git(repository, *words):
    return finish(start(repository, *words))


def init(repository):
    git(repository, "init", "--bare", "--template=", "--initial-branch=main")


class Git(Driver):
    rounds = 2  # Each starts some thirty programs.

    def __init__(self, folder):
        super().__init__(folder)
        self._origin = folder / "origin.git"

    def create(self):
        init(self._origin)
        git(self._origin, "mktree")
        git(self._origin, "update-ref", BRANCH, git(self._origin, "commit-tree", "-m", "root", EMPTY_TREE))

    def open(self):
        self._local = tempfile.TemporaryDirectory(dir="/dev/shm")
        self._clone = Path(self._local.name)
        init(self._clone)
        (self._clone / "update").write_text(HOOK)
        (self._clone / "update").chmod(0o755)
        os.mkfifo(self._clone / "gate")
        self._gate = os.open(self._clone / "gate", os.O_RDWR)

    def prepare(self, number):
        git(self._clone, "fetch", "--no-auto-gc", self._origin, BRANCH)
        commit = git(self._clone, "commit-tree", "-p", "FETCH_HEAD", "-m", str(number), EMPTY_TREE)
        receiver = f"--receive-pack=git -c core.hooksPath={self._clone} receive-pack"
        self._push = start(self._clone, "push", receiver, self._origin, f"{commit}:{BRANCH}")
        output = ""
        while "at the gate" not in output:
            if not (line := self._push.stdout.readline()):
                raise GitError(finish(self._push, output))
            output += line

    def store(self, number, pause):
        os.write(self._gate, b"\n")
        try:
            finish(self._push)
        except GitError as error:
            if "cannot lock ref" in str(error):
                raise Refused from error
            raise

    def close(self):
        os.close(self._gate)
        self._local.cleanup()

    def count_lost(self, numbers):
        try:
            git(self._origin, "fsck", "--full")
            subjects = git(self._origin, "log", "--format=%s", BRANCH).split()
        except GitError as error:
            raise Corrupt(error) from error
        return len(set(map(str, numbers)) - set(subjects))
