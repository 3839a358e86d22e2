"""Cuts and packet loss, with a launcher that goes over the same network as the job.

DIR is a folder of this machine unless a test says otherwise, so that a fault hits only MPI and the launcher.
A sleep in these tests is the length of a fault.
"""

import signal
import time

import pytest

from harness import BINARY, QUALIFICATION, VERDICT, Fault
from harness.campaign import GraphCampaign
from harness.faults import suffering
from harness.proof import SLACK

ANSWER_LIMIT = 60
EITHER_HOST = pytest.mark.parametrize("host", ["h1", "h3"], ids=["the root's", "another"])


@pytest.fixture
def lab(new_lab):
    return new_lab(3, "net-ssh")


@pytest.fixture
def job_on(launch, lab, tmp_path):
    """job_on(*arguments) starts two ranks on each host, whose records are seen even during a cut."""
    def start_job(*arguments, **options):
        metrics = tmp_path / "metrics"
        env = {"SYMCC_METRICS_FILE": metrics, **options.pop("env", {})}
        job = launch(*arguments, lab=lab, ranks=6, metrics=metrics, env=env, **options)
        job.wait_generation(0)
        return job
    return start_job


def cut_for(seconds, lab, *hosts):
    lab.cut(*hosts)
    time.sleep(seconds)
    lab.heal()


def stop_under_loss(job, lab):
    job.wait_generation(0)
    lab.lose(10)
    job.wait_generation(len(job.records(QUALIFICATION)))
    job.signal(signal.SIGTERM, rank=0)
    assert job.wait() == job.verdict["exit_code"]
    lab.heal()
    job.wait_gone()


@pytest.mark.long
def test_a_campaign_goes_on_after_two_masters_were_apart_for_30_s(job_on, lab, tmp_path):
    graph = GraphCampaign(tmp_path, 300)
    job = job_on(*graph.command(pause_ms=100))
    graph.wait_runs(job, 30)
    cut_for(30, lab, "h2", "h3")
    graph.check_ran_once(graph.check_complete(job))


@pytest.mark.long
def test_a_campaign_ends_when_two_masters_stay_apart_and_loses_nothing(job_on, launch, lab, tmp_path):
    graph = GraphCampaign(tmp_path, 300)
    job = job_on(*graph.command(pause_ms=100))
    graph.wait_runs(job, 30)
    lab.cut("h2", "h3")
    cause = job.failure(70, "peer_silent", limit=ANSWER_LIMIT + 10 + SLACK)
    assert cause["host"] in ("h2", "h3") and "h2" in cause["detail"] and "h3" in cause["detail"]
    job.wait_gone()
    lab.heal()
    graph.check_complete(launch(*graph.command(), lab=lab, ranks=6))


@pytest.mark.parametrize("host, seconds", [
    ("h3", 22),
    *(pytest.param(*case, marks=pytest.mark.long) for case in [("h3", 17), ("h1", 17), ("h1", 22)]),
])
def test_a_short_cut_is_survived_and_the_job_then_exits_0(job_on, lab, shared, host, seconds):
    job = job_on(shared, "--interval", 32, "--jitter", 0)
    time.sleep(7)  # UCX's own keepalive would close a connection that has been idle for 28 s.
    cut_for(seconds, lab, host)
    job.wait_generation(1)
    job.stop()
    assert job.finish(0)["workers_acked"] == 3
    job.wait_gone()


@pytest.mark.long
@EITHER_HOST
def test_a_campaign_survives_a_short_cut(job_on, lab, tmp_path, host):
    graph = GraphCampaign(tmp_path, 300)
    job = job_on(*graph.command("--interval", 600, pause_ms=100))
    graph.wait_runs(job, 30)
    cut_for(20, lab, host)
    graph.check_ran_once(graph.check_complete(job))


@EITHER_HOST
@pytest.mark.parametrize("category, flags", [
    ("timeout", ["--interval", 1, "--probe-timeout", 8]),
    pytest.param("peer_silent", ["--interval", 600], marks=pytest.mark.long),
], ids=["in a renewal", "between renewals"])
def test_a_lasting_cut_is_blamed_on_the_host_that_is_cut_off(job_on, lab, shared, host, category, flags):
    job = job_on(shared, "--shutdown-grace", 0.5, *flags)
    lab.cut(host)
    job.wait_record(VERDICT)
    lab.heal()
    assert job.failure(70, category)["host"] == host
    job.wait_gone()


@pytest.mark.long
@EITHER_HOST
def test_a_cut_that_makes_mpi_fail_is_blamed_on_the_host_that_is_cut_off(job_on, lab, shared, host):
    for each in lab.hosts:  # TCP then gives a connection up after about 13 s.
        lab.on(each, "sysctl", "-w", "net.ipv4.tcp_retries2=5")
    job = job_on(shared, "--shutdown-grace", 0.5, "--interval", 600)
    lab.cut(host)
    cause = job.wait_record(VERDICT)["errors"][0]
    assert (cause["category"], cause["host"]) == ("peer_silent", host)


@pytest.mark.parametrize("jobs", [2, pytest.param(20, marks=pytest.mark.long)])
def test_under_packet_loss_the_status_is_the_verdicts(launch, lab, shared, jobs):
    for _ in range(jobs):
        stop_under_loss(launch(shared, "--interval", "0.5", lab=lab, ranks=6), lab)


@pytest.mark.xdist_group("slurm")
@pytest.mark.parametrize("fault, status", [
    ({"calls": "unlink", "ranks": 0, "path": "*/.symcc-litmus-*"}, 0),
    pytest.param({"calls": "mkdir", "ranks": 1}, 65, marks=pytest.mark.long),
    pytest.param({"calls": "finalize", "ranks": 1}, 0, marks=pytest.mark.long),
], ids=["a stuck clean-up", "a hung probe", "a hung finalize"])
def test_under_srun_a_rank_that_is_stuck_does_not_change_the_status(start, slurm, tmp_path, fault, status):
    hang = Fault("stall", **fault)
    job = start("srun", "--mpi=pmi2", "-N2", "-n4", "--distribution=cyclic", *suffering([hang], tmp_path),
                BINARY, slurm.mkdir("/mnt/moose"), "--generations", 0, "--shutdown-grace", 2, lab=slurm)
    job.finish(status)
    assert hang.struck


@pytest.mark.long
def test_under_srun_a_frozen_rank_still_ends_the_job(start, new_lab, shared):
    lab = new_lab(2, "slurm")
    job = start("srun", "--mpi=pmi2", "-N2", "-n2", BINARY, shared, "--shutdown-grace", 1, lab=lab)
    job.wait_generation(0)
    job.signal(signal.SIGSTOP, rank=1)
    job.signal(signal.SIGTERM, rank=0)
    assert job.wait() != 0 and job.verdict["exit_code"] == 70
    job.wait_gone()


@pytest.mark.long
def test_under_srun_and_packet_loss_the_status_is_the_verdicts(start, new_lab, shared):
    lab = new_lab(3, "slurm")
    for _ in range(10):
        job = start("srun", "--mpi=pmi2", "-N3", "-n6", BINARY, shared, "--interval", "0.5", lab=lab)
        stop_under_loss(job, lab)
