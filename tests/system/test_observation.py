"""A master that cannot observe its host still takes part, so that all report the same cause at once."""

import errno

import pytest

from harness import QUALIFICATION, Fault
from harness.proof import assert_all_blame, failed_renewal, failed_start

# A job that waited for this deadline would outlast the test.
NO_DEADLINE = ["--probe-timeout", "1h"]


@pytest.mark.parametrize("rank", [0, 1])
@pytest.mark.parametrize("call", ["name", "boot"])
def test_a_host_that_cannot_be_identified_fails_the_start(launch, shared, call, rank):
    job = launch(shared, *NO_DEADLINE, hosts=2, faults=[Fault("fail", calls=call, ranks=rank)])
    failed_start(job, "observation")
    assert_all_blame(job, rank)
    assert not list(shared.iterdir())


def test_a_would_be_worker_that_cannot_be_identified_reports_as_a_master(launch, shared):
    job = launch(shared, *NO_DEADLINE, ranks=4, hosts=2, faults=[Fault("fail", calls="name", ranks=3)])
    failed_start(job, "observation")
    assert_all_blame(job, 3)
    assert job.verdict["workers"] == job.verdict["workers_acked"] == 1


@pytest.mark.parametrize("call, rank", [("name", 0), ("name", 1), ("boot", 1)])
def test_a_host_that_cannot_be_identified_fails_the_renewal(launch, shared, call, rank):
    third_renewal = Fault("fail", calls=call, ranks=rank, skip=3)
    job = launch(shared, *NO_DEADLINE, "--interval", "20ms", ranks=3, hosts=2, faults=[third_renewal])
    assert failed_renewal(job, "observation")["generation"] == 3
    assert_all_blame(job, rank)
    assert job.verdict["workers_acked"] == 1
    assert not list(shared.iterdir())


def test_a_failed_file_system_probe_fails_the_start(launch, shared):
    broken = Fault("fail", calls="mkdir", errno=errno.EIO, ranks=1, path="*/.symcc-probe-*")
    job = launch(shared, *NO_DEADLINE, hosts=2, faults=[broken])
    assert "Input/output error" in job.finish(65)["errors"][0]["detail"]
    assert_all_blame(job, 1)


def test_the_lowest_failed_rank_is_the_cause(launch, shared):
    job = launch(shared, *NO_DEADLINE, hosts=3, faults=[Fault("fail", calls="name", ranks=[1, 2])])
    failed_start(job, "observation")
    assert_all_blame(job, 1)


def test_a_renewal_does_not_probe_the_file_system_again(launch, shared):
    broken = Fault("fail", armed=False, calls="mkdir", path="*/.symcc-probe-*")
    job = launch(shared, "--interval", "20ms", hosts=2, faults=[broken])
    job.wait_generation(0)
    broken.arm()
    job.wait_generation(len(job.records(QUALIFICATION)) + 3)
    assert not broken.struck


def test_a_missing_capability_that_watching_does_not_need_is_only_reported(launch, shared):
    no_links = Fault("fail", calls="link", errno=errno.EPERM)
    job = launch("check", shared, hosts=2, faults=[no_links])
    job.finish(0)
    assert no_links.struck
    for capability in job.wait_generation(0)["capabilities"]:
        assert [name for name, check in capability["checks"].items() if not check["passed"]] == ["hard_link"]


def test_a_host_that_changes_its_name_fails_the_renewal(launch, shared):
    renamed = Fault("host", calls="name", ranks=1, name="other", skip=2)
    hosts = [Fault("host", ranks=rank, name=f"node{rank}", boot=rank) for rank in (0, 1)]
    job = launch(shared, *NO_DEADLINE, "--interval", "20ms", faults=[renamed, *hosts])
    assert job.finish(70)["errors"][0]["generation"] == 2
