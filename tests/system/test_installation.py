"""The pages that must match the code, and the ways to install it."""

import json
import os
import re
import subprocess

import pytest

from harness import BINARY, BUILD, MPIEXEC, ROOT

BUILD_LIMIT = 1800


def output(*argv, **options):
    return subprocess.check_output(list(map(str, argv)), text=True, timeout=BUILD_LIMIT, **options)


@pytest.mark.parametrize("page", ["docs/settings.md", "docs/symcc-mpid.1", "config/settings.env",
                                  "docs/guarantees.md", "docs/applications.md"])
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


@pytest.fixture
def prove(start, shared):
    """Runs the main job, and a guard, from an installation."""
    def prove_with(prefix):
        program = prefix / "bin/symcc-mpid"
        job = start(MPIEXEC, "-n", 3, program, ".", "--rehearse", 2, "--interval", "10ms",
                    "--generations", 2, cwd=shared)
        assert job.finish(0)["masters"][0]["metrics"]["successes"] == 2
        assert start(program, "guard", ".", "--rehearse", 2, "--", "true", cwd=shared).wait() == 0
        installed = {path.name for path in (prefix / "share/symcc-mpid").glob("*/*")}
        assert installed == {path.name for path in (ROOT / "config").iterdir()} - {"meson.build"}
        assert list((prefix / "share/man/man1").glob("symcc-mpid.1*"))
    return prove_with


def test_the_build_installs_anywhere(prove, tmp_path):
    output("meson", "install", "-C", BUILD, "--no-rebuild", "--destdir", tmp_path / "a place")
    prove(next((tmp_path / "a place").rglob("bin")).parent)


@pytest.fixture
def clone(tmp_path):
    output("git", "clone", "--quiet", ROOT.as_uri(), tmp_path / "clone")
    return tmp_path / "clone"


@pytest.mark.long
def test_a_tarball_of_a_clone_installs(prove, clone, tmp_path):
    output("meson", "setup", "build", "-Dtests=false", cwd=clone)
    output("meson", "dist", "-C", "build", "--no-tests", cwd=clone)
    output("tar", "-xf", *(clone / "build/meson-dist").glob("*.tar.xz"), cwd=tmp_path)
    source, = tmp_path.glob("symcc-mpid-*")
    output("meson", "setup", "build", "-Dtests=false", "--prefix", tmp_path / "prefix", cwd=source)
    output("meson", "install", "-C", "build", cwd=source)
    output("rm", "-rf", clone, source)
    prove(tmp_path / "prefix")


@pytest.mark.long
def test_the_debian_package_of_a_clone_installs(prove, clone, tmp_path):
    package = output("env", "-u", "BUILD_DIR", clone / "scripts/build-deb", tmp_path).strip()
    output("rm", "-rf", clone)
    assert "libmpich" in output("dpkg-deb", "--field", package, "Depends")
    assert "Inst symcc-mpid" in output("apt-get", "install", "--simulate", "--reinstall", package)
    output("dpkg-deb", "--extract", package, tmp_path / "root")
    prove(tmp_path / "root/usr")
