"""Every way out is bounded, and none leaves a verdict that the job has not earned."""

import os
import signal
import time

import pytest

from harness import BINARY, METRICS, MPIEXEC, QUALIFICATION, VERDICT, Fault, eventually
from harness.faults import pretend_hosts, suffering
from harness.mpi import OPEN_MPI, RANK_VARIABLE, STOP_SIGNAL
from harness.proof import SILENCE, SLACK, failed_start

GRACE = 2
ROOT, MASTER, WORKER = 0, 1, 3
ROLES = pytest.mark.parametrize("rank", [ROOT, MASTER, WORKER], ids=["root", "master", "worker"])


@pytest.fixture
def launch_wrapped(start, tmp_path):
    """launch_wrapped(script, *arguments) starts four ranks on two hosts, each as "$@" of a shell script."""
    def launch_job(script, *arguments, **options):
        launcher = [MPIEXEC, "-n", 4, *suffering(pretend_hosts(2, 4), tmp_path)]
        return start(*launcher, "sh", "-c", script, "wrapper", BINARY, *arguments, **options)
    return launch_job


def assert_planned_stop(job, shared, reason):
    verdict = job.finish(0, limit=10 + SLACK)
    assert (verdict["stop_reason"], verdict["errors"]) == (reason, [])
    assert verdict["workers"] == verdict["workers_acked"]
    assert not list(shared.iterdir())
    job.wait_gone()


@pytest.mark.parametrize("number, rank", [
    (STOP_SIGNAL, None), pytest.param(signal.SIGINT, None, marks=pytest.mark.mpich("Open MPI aborts on it")),
    (signal.SIGTERM, ROOT), (signal.SIGTERM, MASTER), (signal.SIGTERM, WORKER), (signal.SIGHUP, ROOT),
    (signal.SIGUSR2, WORKER),
])
def test_a_signal_stops_an_idle_job(launch, shared, number, rank):
    job = launch(shared, ranks=4, hosts=2)
    job.wait_generation(0)
    job.signal(number, rank)
    assert_planned_stop(job, shared, "signal")
    assert job.wait_generation(1) and "UCX" not in job.stdout + job.stderr


@pytest.mark.parametrize("rank", [None, MASTER, WORKER])
def test_a_renewal_cut_short_is_neither_success_nor_failure(launch, shared, rank):
    # The closing proof waits 5 s for it, and then the clean-up as long as it takes.
    slow = Fault("stall", armed=False, calls="lock", ranks=MASTER, ms=9000, times=1)
    job = launch(shared, "--interval", "20ms", "--shutdown-grace", 5, ranks=4, hosts=2, faults=[slow])
    job.wait_generation(1)
    slow.arm()
    job.wait_until(lambda: slow.struck, "a generation to be under way")
    job.signal(STOP_SIGNAL, rank)
    assert_planned_stop(job, shared, "signal")
    metrics = job.verdict["masters"][0]["metrics"]
    assert metrics["failures"] == 0
    assert metrics["successes"] == len(job.records(QUALIFICATION)) - 1
    assert all(record["elapsed"] < 4 for record in job.records(QUALIFICATION))
    assert not job.verdict["cluster_lock_verified"] and "UNPROVED since" in job.stderr.splitlines()[-1]


def test_a_stop_before_the_first_proof_is_no_success(launch, shared):
    slow = Fault("stall", calls="lock", ranks=MASTER, path="*/.symcc-litmus-*", ms=4000, times=1)
    job = launch(shared, hosts=2, faults=[slow])
    job.wait_until(lambda: slow.struck, "the proof to be under way")
    job.stop()
    failed_start(job, "interrupted")
    assert not list(shared.iterdir())


def test_a_repeated_term_does_not_escalate(launch, shared):
    slow_cleaning = Fault("stall", armed=False, calls="unlink", ranks=ROOT, ms=2000, times=1)
    job = launch(shared, ranks=4, hosts=2, faults=[slow_cleaning])
    job.wait_generation(0)
    slow_cleaning.arm()
    root = job.rank(ROOT)
    root.terminate()
    job.wait_until(lambda: slow_cleaning.struck, "the stop to be under way")
    root.terminate()
    assert_planned_stop(job, shared, "signal")


def test_usr1_is_ignored(launch, shared):
    job = launch(shared, "--interval", "50ms", ranks=3, hosts=2)
    job.wait_generation(0)
    job.signal(signal.SIGUSR1)
    job.wait_generation(len(job.records(QUALIFICATION)) + 10)


def test_the_wall_timeout_stops_a_job_that_has_no_room_to_renew(launch, shared):
    job = launch(shared, "--wall-timeout", 8, "--interval", "50ms", ranks=3, hosts=2)
    assert_planned_stop(job, shared, "wall_timeout")
    assert job.records(METRICS)[-1]["attempts"] == 1  # The closing proof.
    assert job.records(QUALIFICATION)[1]["time"] > job.records(QUALIFICATION)[0]["time"] + 1
    assert "no room for a second proof" in job.stderr


def test_with_renewal_off_a_limit_on_generations_stops_at_once(launch, shared):
    job = launch(shared, "--interval", 0, "--generations", 5, hosts=2)
    assert_planned_stop(job, shared, "limit")
    assert job.verdict["cluster_lock_verified"] and not job.records(METRICS)


@ROLES
def test_a_killed_rank_ends_the_job(launch, shared, rank):
    job = launch(shared, ranks=4, hosts=2)
    job.wait_generation(0)
    job.signal(signal.SIGKILL, rank)
    assert job.wait(limit=SILENCE + SLACK) != 0
    assert not [verdict for verdict in job.records(VERDICT) if verdict["exit_code"] == 0]
    job.wait_gone()


@ROLES
def test_the_other_ranks_notice_a_death_that_the_launcher_misses(launch_wrapped, shared, rank):
    # Hydra kills the job once it reaps a killed process, even under -disable-auto-cleanup. So the wrapper
    # outlives its rank, and keeps the rank's connection to Hydra open.
    job = launch_wrapped('"$@"; exec sleep 600', shared, "--shutdown-grace", GRACE)
    job.wait_generation(0)
    job.signal(signal.SIGKILL, rank)
    assert job.wait(limit=SILENCE + GRACE + 5 + SLACK) == 70
    if rank == ROOT:
        assert not job.records(VERDICT)
        assert "master 0 on node0 has been silent" in job.stderr
    else:
        cause = job.failure(70, "peer_silent")
        assert (cause["stage"], cause["rank"], cause["host"]) == ("running", rank, "node1")
        assert not job.verdict["cluster_lock_verified"]
        assert (job.verdict["workers"], job.verdict["workers_acked"]) == (2, 1)
        assert not list(shared.iterdir())
    job.wait_gone()


@ROLES
def test_a_frozen_rank_ends_the_job(launch, shared, rank):
    job = launch(shared, "--shutdown-grace", GRACE, ranks=4, hosts=2)
    job.wait_generation(0)
    job.signal(signal.SIGSTOP, rank)
    assert job.wait(limit=SILENCE + GRACE + 5 + SLACK) == 70
    if rank == ROOT:
        # Open MPI thaws a rank before it kills it.
        assert [each["exit_code"] for each in job.records(VERDICT)] in ([[], [70]] if OPEN_MPI else [[]])
    else:
        assert job.failure(70, "peer_silent")["rank"] == rank
        assert not job.verdict["cluster_lock_verified"]
    job.wait_gone()


def test_a_worker_that_does_not_acknowledge_spoils_a_planned_stop(launch, shared):
    job = launch(shared, "--shutdown-grace", GRACE, ranks=4, hosts=2)
    job.wait_generation(0)
    job.signal(signal.SIGSTOP, WORKER)
    job.signal(signal.SIGTERM, ROOT)
    verdict = job.finish(70, limit=GRACE + 5 + SLACK)
    assert (verdict["workers"], verdict["workers_acked"]) == (2, 1)
    assert verdict["errors"][0]["stage"] == "shutdown"


def test_a_closed_output_ends_the_job(launch, shared):
    reader, writer = os.pipe()
    job = launch(shared, "--interval", "20ms", hosts=2, stdout=writer)
    os.close(writer)
    with open(reader) as output:
        output.readline()
    assert job.wait() != 0
    job.wait_gone()


def test_rank_0_stops_the_job_in_good_order_when_its_own_output_closes(launch_wrapped, shared, tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with open(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb", buffering=0) as output:
        job = launch_wrapped(f'[ "${RANK_VARIABLE}" != 0 ] || exec >"$PIPE"; exec "$@"', shared,
                             "--interval", "20ms", env={"PIPE": pipe})
        job.wait_until(lambda: METRICS.encode() in (output.read() or b""), "renewal to start")
    assert job.wait(limit=10 + SLACK) == 70
    assert "io_error on node0: the records cannot be written" in job.stderr and "Broken pipe" in job.stderr
    assert "2 of 2 workers acknowledged" in job.stderr
    assert not list(shared.iterdir())
    job.wait_gone()


def test_a_closed_output_is_an_io_error_without_a_launcher(start, shared):
    reader, writer = os.pipe()
    os.close(reader)
    job = start(BINARY, shared, stdout=writer)
    os.close(writer)
    assert job.wait() in (65, 70)
    assert "Broken pipe" in job.stderr
    assert not list(shared.iterdir())


@pytest.mark.mpich("Open MPI's mpiexec keeps what nobody reads")
@pytest.mark.parametrize("stall", [6, pytest.param(SILENCE + 15, marks=pytest.mark.long)])
def test_an_output_that_nobody_reads_ends_the_job_and_the_cause_gets_out(launch, shared, stall):
    reader, writer = os.pipe()
    job = launch(shared, "--interval", "1ms", "--probe-timeout", 5, "--shutdown-grace", GRACE, hosts=2,
                 stdout=writer)
    os.close(writer)
    with open(reader, "rb") as output:
        next(line for line in output if METRICS.encode() in line)
        job.wait_until(lambda: not list(shared.iterdir()), "the job to give up and clean up")
        # The launcher is stuck on the same pipe, so it can pass the status on only once that is read.
        time.sleep(stall)  # The stall itself.
        output.read()
    assert job.wait() == 70
    assert "cause: timeout on node0: the records cannot be written" in job.stderr
    job.wait_gone()


@pytest.mark.parametrize("effect, category", [("stall", "timeout"), ("fail", "io_error")])
def test_a_broken_metrics_file_sends_the_verdict_to_the_output(launch, shared, tmp_path, effect, category):
    metrics = tmp_path / "metrics.jsonl"
    broken = Fault(effect, calls="write", path=metrics, skip=4)
    job = launch(shared, "--metrics", metrics, "--interval", "20ms", "--probe-timeout", 5, "--shutdown-grace",
                 GRACE, hosts=2, faults=[broken])
    job.wait_until(lambda: broken.struck, "a record to be lost")
    assert str(metrics) in job.failure(70, category, limit=2 * 5 + GRACE + SLACK)["detail"]
    assert not list(shared.iterdir())


@pytest.mark.parametrize("call, path", [("lock", "*-round-*"), ("write", "*/metrics")])
def test_a_suspended_job_is_not_blamed_for_a_call_that_was_under_way(launch, shared, tmp_path, call, path):
    timeout = 6
    held = Fault("stall", armed=False, calls=call, path=path)
    metrics = tmp_path / "metrics"
    job = launch(shared, "--interval", "50ms", "--probe-timeout", timeout, "--metrics", metrics,
                 hosts=2, faults=[held], metrics=metrics)
    job.wait_generation(0)
    ranks = [job.rank(ROOT), job.rank(MASTER)]
    held.arm()
    eventually(lambda: held.struck, "a call to be under way")
    for rank in ranks:
        rank.suspend()
    time.sleep(timeout + 1)  # The suspension itself.
    for rank in ranks:
        rank.resume()
    time.sleep(0.2)  # The call goes on for a moment, so that the deadline is looked at first.
    held.disarm()
    job.wait_generation(len(job.records(QUALIFICATION)) + 2)
    job.stop()
    assert_planned_stop(job, shared, "signal")
