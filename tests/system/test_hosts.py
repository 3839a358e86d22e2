"""How ranks become hosts, masters and workers, and what each layout may claim."""

import pytest

from harness import METRICS, QUALIFICATION, Fault
from harness.proof import ALL_KINDS, EPOCH, KINDS, counts, failed_start

RENEW = ["--interval", "0.12", "--jitter", "0.5", "--generations", 5]


def test_seven_ranks_on_two_hosts_renew_five_times_on_one_plan(launch, shared):
    job = launch(shared, *RENEW, "--epoch", EPOCH, ranks=7, hosts=2)
    verdict = job.finish(0)
    assert (verdict["stop_reason"], verdict["errors"]) == ("limit", [])
    assert (verdict["hosts"], verdict["workers"], verdict["workers_acked"]) == (2, 5, 5)
    assert verdict["cluster_lock_verified"] and not verdict["synthetic_topology"]
    assert [(each["rank"], each["host"]) for each in verdict["masters"]] == [(0, "node0"), (1, "node1")]
    for metrics in (master["metrics"] for master in verdict["masters"]):
        assert [metrics[name] for name in ("generation", "attempts", "successes", "failures")] == [5, 5, 5, 0]
        assert metrics["last_scheduled_interval"] == 0.1458949468499151
        assert metrics["next_scheduled_interval"] == 0.12615275600694
    assert [record["generation"] for record in job.records(METRICS)] == [0, 1, 2, 3, 4, 5]
    proofs = job.records(QUALIFICATION)
    assert [(record["generation"], record["passed"]) for record in proofs] == [(n, True) for n in range(6)]
    assert len({record["transcript"] for record in proofs}) == 6
    assert all(record["start_delay"] >= 0 for record in proofs)
    assert not list(shared.iterdir())


@pytest.mark.parametrize("per_master, masters", [(90, 1), (3, 2)])
def test_one_host_is_unverified_and_never_renews(launch, shared, per_master, masters):
    job = launch(shared, *RENEW, "--workers-per-master", per_master, ranks=7)
    verdict = job.finish(0)
    assert not verdict["cluster_lock_verified"]
    assert (verdict["hosts"], verdict["workers"], verdict["workers_acked"]) == (1, 7 - masters, 7 - masters)
    assert [master["metrics"] for master in verdict["masters"]] == [None] * masters
    assert not job.records(METRICS)
    [proof] = job.records(QUALIFICATION)
    assert proof["transcript"] is None
    assert counts(proof, "flock") == counts(proof, "posix") == (0, 0, 0)
    assert "one host" in job.stderr
    assert not list(shared.iterdir())


def test_every_master_contends_for_every_other_lock(launch, shared):
    job = launch(shared, *ALL_KINDS, "--workers-per-master", 3, "--generations", 1, "--interval", "10ms",
                 hosts=["big"] * 7 + ["small"])
    assert len(job.finish(0)["masters"]) == 3
    for record in job.records(QUALIFICATION):
        assert [counts(record, kind) for kind in KINDS] == [(2, 4, 2)] * 3
        assert record["locks"]["flock"]["identity_checks"] == 3


def test_a_limit_on_contenders_shows_in_the_counts(launch, shared):
    job = launch("check", shared, "--max-contenders", 1, hosts=4)
    job.finish(0)
    assert counts(job.wait_generation(0), "flock") == (4, 4, 4)


def test_a_rehearsal_renews_but_proves_nothing(launch, shared):
    job = launch(shared, *RENEW, "--rehearse", 2, ranks=3)
    verdict = job.finish(0)
    assert job.records(METRICS)[-1]["successes"] == 5
    for record in [verdict, *job.records(QUALIFICATION)]:
        assert record["synthetic_topology"] and not record["cluster_lock_verified"]


@pytest.mark.parametrize("arguments", [
    ["check"],
    ["watch", "--require", "cross-host"],
    ["watch", "--require", "cross-host", "--rehearse", 2],
])
def test_a_required_proof_cannot_be_had_on_one_machine(launch, shared, arguments):
    failed_start(launch(*arguments, shared), "single_host")
    assert not list(shared.iterdir())


def test_a_check_may_rehearse(launch, shared):
    assert launch("check", shared, "--rehearse", 2).finish(0)["synthetic_topology"]


def test_two_machines_with_one_name_are_two_hosts(launch, shared):
    twins = [Fault("host", ranks=rank, name="twin", boot=rank) for rank in (0, 1)]
    verdict = launch("check", shared, faults=twins).finish(0)
    assert verdict["hosts"] == 2 and verdict["cluster_lock_verified"]


def test_names_are_compared_whole(launch, shared):
    names = [Fault("host", ranks=rank, name=f"{'n' * 100}.rack{rank}", boot=0) for rank in (0, 1)]
    verdict = launch(shared, "--generations", 1, "--interval", "10ms", faults=names).finish(0)
    assert verdict["hosts"] == 2
    assert verdict["synthetic_topology"], "one boot id and one mount are one client"
