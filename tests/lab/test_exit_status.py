"""MPICH can lose output at an abort and hang in finalize, by chance. Only many runs show that it does not."""

import pytest

from harness import VERDICT


@pytest.mark.parametrize("mount, status", [("/mnt/moose", 0), ("/mnt/moose-local", 65)])
def test_fifty_runs_on_four_hosts_each_give_their_status_and_one_verdict(launch, new_lab, mount, status):
    lab = new_lab(4, "moosefs")
    folder = lab.mkdir(mount)
    for _ in range(50):
        job = launch(folder, "--interval", "1ms", "--generations", 1, lab=lab)
        job.finish(status)
        assert len(job.records(VERDICT)) == 1
    assert lab.listing(folder) == []


@pytest.mark.long
def test_thousands_of_jobs_of_one_rank_each_give_their_status(launch, shared):
    for _ in range(500):
        for job in [launch("check", shared, ranks=1) for _ in range(6)]:
            job.finish(65)
