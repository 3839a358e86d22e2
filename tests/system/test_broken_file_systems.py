"""File systems that must fail the proof, as the fault library plays them."""

import errno

import pytest

from harness import QUALIFICATION, Fault
from harness.proof import ALL_KINDS, KINDS, SLACK, failed_renewal, failed_start

LITMUS = "*/.symcc-litmus-*"
ROUND = f"{LITMUS}/*-round-*"
OFTEN = ["--interval", "20ms"]


@pytest.mark.parametrize("kind", KINDS)
def test_a_host_local_kind_is_named_with_both_hosts(launch, shared, kind):
    job = launch(shared, *ALL_KINDS, hosts=2, faults=[Fault("domain", kinds=kind)])
    cause = failed_start(job, "not_excluded")
    assert cause["lock_kind"] == kind and cause["hint"]
    assert "node0" in cause["detail"] and "node1" in cause["detail"]
    assert not list(shared.iterdir())


@pytest.mark.parametrize("command", [["check"], ["watch", "--generations", 2, *OFTEN]])
def test_a_local_kind_that_was_not_asked_for_does_not_decide(launch, shared, command):
    job = launch(*command, shared, "--locks", "posix", hosts=2, faults=[Fault("domain", kinds="flock")])
    assert job.finish(0)["cluster_lock_verified"]


def test_one_contender_a_lock_still_finds_two_lock_domains(launch, shared):
    island = Fault("domain", name="island", ranks=[2, 3])
    failed_start(launch(shared, "--max-contenders", 1, hosts=4, faults=[island]), "not_excluded")


def test_locks_that_do_nothing_fail_even_on_one_host(launch, shared):
    verdict = launch(shared, faults=[Fault("ignore", calls="lock")]).finish(65)
    assert "advisory_lock_exclusion" in verdict["errors"][0]["detail"]


@pytest.mark.parametrize("path", ["*/.symcc*", LITMUS], ids=["everywhere", "after the probe"])
@pytest.mark.parametrize("number", [errno.ENOSYS, errno.ENOLCK, 524])
def test_one_host_without_locks_is_named_with_the_errno(launch, shared, number, path):
    job = launch(shared, hosts=3, faults=[Fault("fail", calls="lock", errno=number, ranks=1, path=path)])
    cause = failed_start(job, "unsupported")
    assert (cause["host"], cause["errno"]) == ("node1", number)
    assert cause["hint"]


@pytest.mark.parametrize("ranks, path", [([0, 1], "*/.symcc*"), ([0, 1], LITMUS), ([1], LITMUS)])
def test_refusing_even_a_free_lock_never_passes(launch, shared, ranks, path):
    refusing = Fault("fail", calls="lock", errno=errno.EAGAIN, ranks=ranks, path=path)
    job = launch(shared, "--probe-timeout", 3, "--local-probe-timeout", 2, hosts=2, faults=[refusing])
    assert not job.finish(65)["cluster_lock_verified"]
    assert not any(record["passed"] for record in job.records(QUALIFICATION))
    assert refusing.struck


def test_a_release_that_never_arrives_fails_that_generation(launch, shared):
    # A holder releases one lock of a kind in each generation, from generation 0 on.
    never = Fault("late_release", ms=3_600_000, kinds="flock", ranks=1, path=ROUND, skip=3)
    job = launch(shared, *OFTEN, "--probe-timeout", 5, hosts=2, faults=[never])
    cause = failed_renewal(job, "not_released")
    assert (cause["generation"], cause["lock_kind"]) == (3, "flock")


@pytest.mark.parametrize("fault, category", [({}, "not_excluded"), ({"name": "restarted"}, "lock_lost")],
                         ids=["locks turn local", "the server forgets its locks"])
def test_drift_between_generations_is_told_apart(launch, shared, fault, category):
    drift = Fault("domain", armed=False, **fault)
    job = launch(shared, "--interval", 5, ranks=4, hosts=2, faults=[drift])
    job.wait_generation(0)
    drift.arm()
    failed_renewal(job, category)
    assert job.verdict["workers_acked"] == 2
    assert not list(shared.iterdir())


def test_a_removed_scratch_folder_fails_the_renewal(launch, shared):
    job = launch(shared, *OFTEN, hosts=2)
    job.wait_generation(1)
    [scratch] = shared.iterdir()
    scratch.rename(shared.parent / "moved")
    assert job.finish(70)["errors"][0]["category"] in ("not_shared", "lock_lost")


@pytest.mark.parametrize("rank, call, named, path", [
    (1, "mkdir", "mkdir", "*/.symcc-probe-*"),
    (0, "mkdir", "mkdir", LITMUS),
    (1, "open", "open", LITMUS),
    (1, "lock", "flock", LITMUS),
])
def test_a_call_that_never_returns_times_out_the_start(launch, shared, rank, call, named, path):
    hang = Fault("stall", calls=call, ranks=rank, path=path)
    job = launch(shared, "--locks", "flock", "--probe-timeout", 5, "--shutdown-grace", 2, hosts=2,
                 faults=[hang])
    job.wait_until(lambda: hang.struck, "the call to hang")
    cause = failed_start(job, "timeout", limit=5 + 2 + SLACK)
    assert cause["host"] == f"node{rank}" and named in cause["detail"]
    job.wait_gone()


@pytest.mark.parametrize("rank, call, named", [(0, "lock", "flock"), (1, "write", "write")])
def test_a_call_that_never_returns_times_out_the_renewal(launch, shared, rank, call, named):
    hang = Fault("stall", armed=False, calls=call, ranks=rank)
    job = launch(shared, *OFTEN, "--locks", "flock", "--probe-timeout", 5, "--shutdown-grace", 2, hosts=2,
                 faults=[hang])
    job.wait_generation(1)
    hang.arm()
    cause = failed_renewal(job, "timeout", limit=5 + 2 + SLACK)
    assert cause["host"] == f"node{rank}" and named in cause["detail"]
    assert "--probe-timeout" in cause["hint"] and "NFS" not in cause["hint"]


def test_private_folders_at_one_path_are_not_shared(launch, shared, tmp_path):
    private = tmp_path / "private"
    private.mkdir()
    job = launch(shared, hosts=2, faults=[Fault("redirect", ranks=1, path="*", dir=shared, to=private)])
    assert failed_start(job, "not_shared")["host"] == "node1"
    assert not [*shared.iterdir(), *private.iterdir()]


def test_an_error_in_a_renewal_is_reported_with_its_number(launch, shared):
    once = Fault("fail", armed=False, calls="lock", errno=errno.EIO, ranks=1, times=1)
    job = launch(shared, *OFTEN, hosts=2, faults=[once])
    job.wait_generation(1)
    once.arm()
    cause = failed_renewal(job, "io_error")
    assert (cause["host"], cause["errno"]) == ("node1", errno.EIO)


def test_stale_data_is_fatal_only_on_request(launch, shared):
    def lost_writes():
        return [Fault("ignore", calls="write", ranks=1, path=ROUND)]

    job = launch(shared, *OFTEN, "--generations", 3, hosts=2, faults=lost_writes())
    job.finish(0)
    assert [record["data_coherent"] for record in job.records(QUALIFICATION)] == [False] * 4
    assert job.stderr.count("warning: stale data") == 1
    failed_start(launch(shared, "--require", "fresh-data", hosts=2, faults=lost_writes()), "stale_data")
