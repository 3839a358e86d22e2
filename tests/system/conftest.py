"""Fixtures for the tests on one machine."""

import shlex

import pytest

from harness import BINARY, MPIEXEC, ROOT
from harness.afl import instrument
from harness.campaign import PROLOGUE, seed_folder, work
from harness.faults import pretend_hosts, suffering
from harness.job import output
from harness.mpi import launcher_of


@pytest.fixture
def run(launch, tmp_path):
    """run(script, *options) starts a campaign with the seed "A" and one worker, in tmp_path/out."""
    def run_script(script, *options, env=None, prologue=PROLOGUE):
        (tmp_path / "scratch").mkdir(exist_ok=True)
        return launch("run", "-i", seed_folder(tmp_path, "A"), "-o", tmp_path / "out", "--max-idle", 0,
                      *options, "--", "sh", "-c", prologue + script, cwd=tmp_path,
                      env={"TMPDIR": tmp_path / "scratch", **(env or {})})
    return run_script


@pytest.fixture(scope="session")
def branches(tmp_path_factory):
    """tests/targets/branches.cpp, built by AFL++."""
    return instrument(ROOT / "tests/targets/branches.cpp", tmp_path_factory.mktemp("afl") / "branches")


@pytest.fixture
def guided(launch, tmp_path, branches):
    """guided(script, *options) is like `run`, with a coverage target. Each launch notes its input in runs."""
    def run_script(script, *options, seeds=("a",), coverage=branches, arguments=(), **shape):
        (tmp_path / "scratch").mkdir(exist_ok=True)
        target = tmp_path / "target"
        target.write_text(f'#!/bin/sh\n[ -z "$1" ] || exec <"$1"\n{PROLOGUE}echo "$in" >>runs\n{script}\n')
        target.chmod(0o755)
        return launch("run", "-i", seed_folder(tmp_path, *seeds), "-o", tmp_path / "out", "--max-idle", 0,
                      "--coverage-target", coverage, "--replay-timeout", 20, *options,
                      "--", target, *arguments, cwd=tmp_path, env={"TMPDIR": tmp_path / "scratch"}, **shape)
    return run_script


@pytest.fixture
def guard(start, shared, tmp_path):
    """guard(script, *flags, faults=(), before=()) guards a shell script with a daemon on two pretend hosts.

    The words `before` start guard itself.
    """
    def start_guard(script, *flags, faults=(), before=(), **options):
        launcher = [MPIEXEC, "-n", "2", *suffering([*pretend_hosts(2, 2), *faults], tmp_path)]
        metrics = tmp_path / "metrics"
        command = ["sh", "-c", script] if isinstance(script, str) else script
        return start(*before, BINARY, "guard", shared, "--launcher", shlex.join(launcher), "--metrics",
                     metrics,
                     *flags, "--", *command, metrics=metrics, **{"cwd": tmp_path, **options})
    return start_guard


@pytest.fixture
def prove(start, shared):
    """prove(prefix, before, home) runs each kind of job from an installation, behind the words `before`."""
    def prove_with(prefix, before=(), home=shared):
        program = prefix / "bin/symcc-mpid"
        mpiexec = [*before, launcher_of(program, before), "-n", 3]
        job = start(*mpiexec, program, ".", "--rehearse", 2, "--interval", "10ms", "--generations", 2,
                    cwd=home)
        assert job.finish(0)["masters"][0]["metrics"]["successes"] == 2
        assert start(*mpiexec, program, "audit", ".", "--rehearse", 2, cwd=home).wait() == 0
        job = start(*mpiexec, program, "run", "-i", seed_folder(home, "A"), "-o", "out", "--max-idle", 0,
                    "--", "sh", "-c", PROLOGUE + '[ "$in" = A ] || kill -SEGV $$; yield B', cwd=home)
        assert work(job, "corpus", "crashes") == (2, 1)
        # The warden has to find and end what the command leaves behind.
        job = start(*before, program, "guard", ".", "--rehearse", 2, "--shutdown-grace", 1,
                    "--", "sh", "-c", "setsid sleep 1000 & exit 3", cwd=home)
        assert job.wait() == 3
        job.wait_gone()
        files = output(*before, "find", prefix / "share/symcc-mpid", "-type", "f", "-printf", "%f\n").split()
        elsewhere = {"meson.build", "completion.bash", "modulefile"}
        assert set(files) == {path.name for path in (ROOT / "config").iterdir()} - elsewhere
        assert output(*before, "find", prefix / "share/man/man1", "-name", "symcc-mpid.1*")
    return prove_with


@pytest.fixture
def metrics(tmp_path):
    """A name for --metrics."""
    return tmp_path / "metrics"
