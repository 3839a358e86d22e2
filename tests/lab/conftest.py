"""Labs that tests share. A test that breaks its lab takes one of its own from `new_lab`."""

import pytest

from harness import Lab


@pytest.fixture(scope="session")
def cluster(tmp_path_factory):
    """Three healthy hosts with every FUSE file system. Mark its tests `xdist_group("cluster")`."""
    with Lab(tmp_path_factory.mktemp("lab"), 3, "gluster", "moosefs", "fuse") as lab:
        yield lab
