"""Labs that tests share. A test that breaks its lab takes one of its own from `new_lab`."""

import shlex

import pytest

from harness import Lab


@pytest.fixture(scope="session")
def cluster(tmp_path_factory):
    """Three healthy hosts with every FUSE file system. Mark its tests `xdist_group("cluster")`."""
    with Lab(tmp_path_factory.mktemp("lab"), 3, "gluster", "moosefs", "fuse") as lab:
        yield lab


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
