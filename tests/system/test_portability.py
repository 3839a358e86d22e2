"""Each way to build and install the last commit, from a clone of its own. All need root."""

import os
import re
import shutil
import tempfile
from pathlib import Path

import pytest

from harness import MPIEXEC, ROOT, eventually
from harness.job import LIMIT, output
from harness.manual import commands_under
from harness.mpi import launcher_of
from harness.witness import AS_NOBODY

pytestmark = [pytest.mark.long, pytest.mark.xdist_group("portability"),
              pytest.mark.skipif(os.geteuid() != 0, reason="they change users and mounts")]

AFRESH = ["env", "-u", "BUILD_DIR", "-u", "MPI", "-u", "MPIEXEC"]
OPEN_MPI_LAB_TESTS = ["test_allocations.py", "test_batch_scripts.py", "test_drift.py", "test_slurm.py"]


@pytest.fixture
def clone(tmp_path):
    output("git", "clone", "--quiet", ROOT.as_uri(), tmp_path / "clone")
    return tmp_path / "clone"


def install(source, prefix):
    assert "WARNING" not in output("meson", "setup", "build", "-Dtests=false", "--prefix", prefix, cwd=source)
    output("meson", "install", "-C", "build", cwd=source)
    shutil.rmtree(source)


def test_a_clone_installs(prove, clone, tmp_path):
    install(clone, tmp_path / "prefix")
    prove(tmp_path / "prefix")


def test_a_tarball_installs(prove, clone, tmp_path):
    output("meson", "setup", "build", "-Dtests=false", cwd=clone)
    output("meson", "dist", "-C", "build", "--no-tests", cwd=clone)
    output("tar", "-xf", *(clone / "build/meson-dist").glob("*.tar.xz"), cwd=tmp_path)
    shutil.rmtree(clone)
    install(*tmp_path.glob("symcc-mpid-*"), tmp_path / "prefix")
    prove(tmp_path / "prefix")


def test_the_debian_package_installs(prove, start, clone, tmp_path):
    package = output(*AFRESH, clone / "scripts/build-deb", tmp_path).strip()
    shutil.rmtree(clone)
    assert "libmpich" in output("dpkg-deb", "--field", package, "Depends")
    # apt changes only overlays, in a mount namespace that lasts as long as this process.
    script = """mkdir layers; mount -t tmpfs layers layers
        for top in usr var etc; do
          mkdir layers/$top layers/$top-work
          mount -t overlay -o lowerdir=/$top,upperdir=layers/$top,workdir=layers/$top-work overlay /$top
        done
        apt-get install -y --reinstall "$0"; echo installed; exec sleep 1000"""
    system = start("unshare", "--mount", "sh", "-ec", script, package, cwd=tmp_path)
    system.wait_until(lambda: system.stdout.endswith("installed\n"), "the installation")
    home = tmp_path / "shared"
    prove(Path("/usr"), before=["nsenter", f"--target={system.process.pid}", "--mount", f"--wdns={home}"])


def test_a_user_without_root_gets_a_job_that_also_runs_on_glibc_2_28(prove, start):
    with tempfile.TemporaryDirectory() as name:
        home = Path(name)
        output("git", "clone", "--quiet", ROOT.as_uri(), home / "clone")
        output("chown", "-R", "65534:65534", home)
        as_user = [*AS_NOBODY, "env", "-u", "MAMBA_ROOT_PREFIX", f"HOME={home}"]
        script = commands_under("installing.md", "Without root")
        job = start(*as_user, "bash", "-ec", script, cwd=home / "clone")
        assert job.wait(15 * LIMIT) == 0 and "WARNING" not in job.stdout
        shutil.rmtree(home / "clone")

        # The sysroot has the real libraries of a RHEL 8 clone.
        prefix = home / "symcc-mpid-env"
        program, libraries = prefix / "bin/symcc-mpid", next(prefix.glob("*-conda-linux-gnu/sysroot/lib64"))
        output("patchelf", "--set-interpreter", libraries / "ld-2.28.so", program)
        output("patchelf", "--force-rpath", "--set-rpath", f"{libraries}:{prefix}/lib", program)
        job = start(*as_user, launcher_of(program), "-n", 2, program, home, "--rehearse", 2, cwd=home)
        job.wait_generation(0)
        loaded = set(re.findall(r"/\S*/libc[-.]\S*", Path(f"/proc/{job.rank(1).pid}/maps").read_text()))
        assert loaded == {str(libraries.resolve() / "libc-2.28.so")}
        job.stop()
        job.finish(0)
        old_kernel = shutil.copy(ROOT / "tests/harness/old_kernel.py", home)
        prove(prefix, before=[*as_user, "/usr/bin/python3", old_kernel], home=home)


def test_open_mpi_replaces_an_mpich_that_does_not_work_and_passes_the_tests(start, clone, tmp_path, shared):
    # As in Ubuntu 24.04, the ranks of this MPICH do not hear their own launcher.
    (broken := tmp_path / "mpich/bin").mkdir(parents=True)
    launcher = broken / "mpiexec.hydra"
    launcher.write_text(f'#!/bin/bash\nexec {MPIEXEC} "${{@:1:2}}" env -u PMI_FD "${{@:3}}"\n')
    launcher.chmod(0o755)
    (broken / "mpich.pc").write_text(f"exec_prefix={broken.parent}\nName: mpich\nDescription:\nVersion: 4\n"
                                     f"Cflags: {output('pkg-config', '--cflags', 'mpich')}"
                                     f"Libs: {output('pkg-config', '--libs', 'mpich')}")
    demo = start(*AFRESH, clone / "scripts/demo", env={"PKG_CONFIG_PATH": broken})
    assert demo.wait(15 * LIMIT) == 0
    assert "goes on with Open MPI" in demo.stderr and "WARNING" not in demo.stdout

    job = start(MPIEXEC, "-n", 2, clone / "build/symcc-mpid", shared)
    assert "mpiexec.openmpi" in job.failure(64, "usage")["detail"]

    lab_tests = [clone / "tests/lab" / name for name in OPEN_MPI_LAB_TESTS]
    tests = start(*AFRESH, clone / "scripts/test", "--", *lab_tests)
    eventually(lambda: not tests.running, "the tests", 30 * LIMIT)
    print(tests.stdout[-3000:])
    assert tests.process.returncode == 0
