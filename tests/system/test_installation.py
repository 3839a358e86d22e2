"""What an installation holds, and the pages that must match the code."""

import json
import os
import re
import subprocess
import sys

import pytest

from harness import BINARY, BUILD, MPIEXEC, ROOT
from harness.job import output

COMMANDS = ["watch", "check", "audit", "run", "guard", "witness", "status", "schedule"]


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """The prefix of an installation of the build under test."""
    folder = tmp_path_factory.mktemp("installed") / "a place"
    output("meson", "install", "-C", BUILD, "--no-rebuild", "--destdir", folder)
    return next(folder.rglob("bin")).parent


@pytest.mark.parametrize("page", ["docs/settings.md", "docs/symcc-mpid.1", "config/settings.env",
                                  "docs/guarantees.md", "docs/applications.md", "config/completion.bash"])
def test_a_reference_page_is_in_step_with_the_table(tmp_path, page):
    text = (ROOT / page).read_text()
    copy = tmp_path / (ROOT / page).name
    copy.write_text(re.sub(r"(?s)(BEGIN \w+-ref[^\n]*\n).*\n([^\n]*END \w+-ref)", r"\1\2", text))
    assert len(copy.read_text()) < len(text)
    output(BUILD / "src/cli/settings-reference", copy)
    assert copy.read_text() == text, "run: ninja -C build reference"


def test_help_and_the_pages_name_the_same_settings():
    def names(text):
        found = set(re.findall(r"--[a-z][a-z-]+|SYMCC_[A-Z_]*[A-Z]\b", text))
        return found - {"--help", "--version", "--mpi"}
    manual = subprocess.run(["man", "--warnings", "-l", ROOT / "docs/symcc-mpid.1"], capture_output=True,
                            text=True, env={"MANWIDTH": "1000", "PATH": "/usr/bin:/bin"})
    assert manual.stderr == ""
    page = (ROOT / "docs/settings.md").read_text()
    assert names(output(BINARY, "--help")) == names(manual.stdout) == names(page)


def test_every_link_within_the_manual_leads_to_a_page_and_a_heading():
    def anchors(page):
        headings = re.findall(r"(?m)^#+ (.*)", page.read_text())
        return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}

    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / path if path else page
            assert target.exists() and (not anchor or anchor in anchors(target)), (page.name, path, anchor)


def test_the_records_page_names_every_field():
    page = (ROOT / "docs/records.md").read_text()
    for path in (ROOT / "config").glob("*.schema.json"):
        schema = json.loads(path.read_text())
        assert [name for name in [schema["title"], *schema["properties"]] if f"`{name}`" not in page] == []


def test_the_settings_file_works_with_every_line_turned_on_and_crlf(start, shared, tmp_path):
    lines = re.findall(r"^#(export .*)", (ROOT / "config/settings.env").read_text(), re.M)
    (tmp_path / "settings.env").write_text("".join(line + "\r\n" for line in lines))
    job = start("bash", "-ec", 'source settings.env; exec "$@"', "-", MPIEXEC, "-n", 2, BINARY,
                "check", shared, "--rehearse", 2, cwd=tmp_path)
    job.finish(0)
    assert len(lines) > 10 and "not a setting" not in job.stderr


@pytest.mark.parametrize("example", ["guard", "campaign"])
@pytest.mark.parametrize("variable, status, words", [
    (None, 65, "single_host"), ("None\r", 65, "single_host"), ("fresh-data", 65, "single_host"),
    ("fresh-dat", 64, "fresh-dat'"),
])
def test_an_example_script_adds_to_what_the_variable_requires(start, shared, tmp_path, example, variable,
                                                              status, words):
    (tmp_path / "seeds").mkdir()
    (tmp_path / "seeds/seed").write_text("seed")
    env = {"PATH": f"{BUILD}:{os.environ['PATH']}", "MPIEXEC": MPIEXEC, "SLURM_JOB_ID": 1, "SLURM_NTASKS": 2,
           "HYDRA_RMK": "user", "HYDRA_LAUNCHER": "fork"}
    if variable:
        env["SYMCC_SHARED_STATE_REQUIRE"] = variable
    seeds = ["-i", "seeds"] if example == "campaign" else []
    job = start("bash", ROOT / f"config/slurm-{example}.sbatch", *seeds, shared, "--", "true",
                env=env, cwd=tmp_path)
    assert job.wait() == status and words in job.stderr


def test_the_build_installs_anywhere(prove, installed):
    prove(installed)


def test_a_job_needs_no_system_call_that_linux_4_18_lacks(prove, installed):
    before = [sys.executable, ROOT / "tests/harness/old_kernel.py"]
    new_call = [sys.executable, "-c", "import os; os.pidfd_open(1)"]
    assert b"Function not implemented" in subprocess.run([*before, *new_call], capture_output=True).stderr
    prove(installed, before=before)


def test_the_module_file_brings_the_program_and_its_manual(installed):
    script = """eval "$(modulecmd bash use "$0/share/modulefiles")"
                eval "$(modulecmd bash load symcc-mpid)"
                command -v symcc-mpid; man -w symcc-mpid; man -w man"""
    program, manual, other = output("bash", "-ec", script, installed).splitlines()
    assert (program, manual) == (f"{installed}/bin/symcc-mpid", f"{installed}/share/man/man1/symcc-mpid.1")
    assert other.startswith("/usr/share/man/")


@pytest.mark.parametrize("typed, offered", [
    ("w", {"watch", "witness"}), ("guard DIR --on", {"--on-failure"}), ("status --on", set()),
    ("--jit", {"--jitter"}), ("check --for hdf5,sql", {"hdf5,sqlite", "hdf5,sqlite-wal"}),
    ("check --locks = p", {"posix"}), ("check --metrics --", set()),
    ("run --no-probe --ext", {"--extension"}), ("guard DIR -- srun --n", set()),
])
def test_the_shell_completes_what_a_command_takes(installed, typed, offered):
    script = 'source "$0"; COMP_WORDS=(symcc-mpid "$@"); COMP_CWORD=$#; _symcc_mpid; echo "${COMPREPLY[@]}"'
    completion = installed / "share/bash-completion/completions/symcc-mpid"
    assert set(output("bash", "-c", script, completion, *typed.split()).split()) == offered


@pytest.mark.parametrize("command", COMMANDS)
def test_the_help_of_a_command_is_about_that_alone_and_has_an_example(command):
    text = output(BINARY, command, "--help")
    usage, example = re.match(r"(?s)Usage:\n(.*)\nExample:\n([^\n]*)", text).groups()
    assert re.findall(r"symcc-mpid \[?(\w+)", usage + example) == [command, command]
    assert all(flag in text.replace(example, "") for flag in re.findall(r"--[a-z-]+", example))
