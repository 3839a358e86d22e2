"""Labs that tests share. A test that breaks its lab takes one of its own from `new_lab`."""

import contextlib
import shlex

import pytest

from harness import Lab
from harness.mounts import HOSTS, MOUNTS


@pytest.fixture(scope="session")
def lab_for(tmp_path_factory):
    """lab_for(mount) is the shared lab of a mount of harness.mounts, with its clients as `hosts`."""
    labs = {}
    with contextlib.ExitStack() as running:
        def find(mount):
            if mount.group not in labs:
                labs[mount.group] = running.enter_context(Lab(tmp_path_factory.mktemp("lab"), len(HOSTS)))
            return labs[mount.group].serving(mount)
        yield find


@pytest.fixture
def lab(lab_for, mount):
    """The shared lab of a test that is marked `on_mounts`."""
    return lab_for(mount)


@pytest.fixture
def own_lab(new_lab, mount):
    """Like `lab`, but built for this test, which is free to break it."""
    return new_lab(len(HOSTS)).serving(mount)


@pytest.fixture(scope="session")
def cluster(lab_for):
    """Three healthy hosts with GlusterFS, MooseFS, bindfs and sshfs. Mark tests `xdist_group("cluster")`."""
    *_, lab = (lab_for(mount) for mount in MOUNTS.values() if mount.group == "cluster")
    return lab


@pytest.fixture(scope="session")
def slurm(tmp_path_factory):
    """Two hosts with MooseFS and Slurm. Mark its tests `xdist_group("slurm")`."""
    with Lab(tmp_path_factory.mktemp("lab"), 2, "moosefs", "slurm") as lab:
        yield lab


@pytest.fixture
def sbatch(start, slurm, tmp_path):
    """sbatch(*command) submits four tasks on two nodes. Records come from the batch log, or `metrics`."""
    def submit(*command, metrics=None):
        log = tmp_path / "batch.log"
        return start("sbatch", "--wait", "--parsable", "-N2", "-n4", "-o", log, "-e", tmp_path / "batch.err",
                     "--time=10", "--wrap", shlex.join(map(str, command)), lab=slurm, metrics=metrics or log)
    return submit
