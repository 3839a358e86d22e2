"""No lasting fault escapes, however short the job. And a site can observe before it enforces."""

import re
import signal
from pathlib import Path

import pytest

from harness import MPIEXEC, QUALIFICATION, Fault
from harness.campaign import GraphCampaign
from harness.guard import UNTIL_DONE, await_output, last_message
from harness.proof import SLACK, failed_renewal

UNPROVED = re.compile(r"unproved since \d{4}-\d\d-\d\d \d\d:\d\d:\d\d UTC", re.IGNORECASE)
INTERVALS = pytest.mark.parametrize("interval", ["1h", 0])


@pytest.fixture
def finish_after(guard, tmp_path):
    """finish_after(fault, *flags) guards a command that exits 3 just after `fault` has begun."""
    def run(fault, *flags):
        job = guard(UNTIL_DONE, *flags, faults=[fault])
        await_output(job)
        fault.arm()
        (tmp_path / "done").touch()
        return job
    return run


@INTERVALS
def test_a_fault_since_the_last_proof_fails_a_guarded_command(finish_after, interval):
    job = finish_after(Fault("domain", armed=False), "--interval", interval)
    message = last_message(job, 70)
    assert "sh exited with status 3, but the proof failed (not_excluded)" in message
    assert UNPROVED.search(message)


@INTERVALS
def test_a_fault_since_the_last_proof_fails_a_planned_stop(launch, shared, interval):
    drift = Fault("domain", armed=False)
    job = launch(shared, "--interval", interval, hosts=2, faults=[drift])
    job.wait_generation(0)
    drift.arm()
    job.stop()
    assert job.failure(70, "not_excluded")["generation"] == 1


def test_a_fault_since_the_last_proof_fails_a_campaign_that_has_run_out_of_work(launch, tmp_path):
    drift = Fault("domain", armed=False)
    job = launch(*GraphCampaign(tmp_path, 5).command(max_idle=5), hosts=2, ranks=4, faults=[drift])
    job.wait_generation(0)
    drift.arm()
    failed_renewal(job, "not_excluded")


def test_a_takeover_since_the_last_heartbeat_fails_a_planned_stop(launch, tmp_path):
    graph = GraphCampaign(tmp_path, 5)
    job = launch(*graph.command(max_idle=600), hosts=2, ranks=4)
    graph.wait_runs(job, 5)
    (Path(graph.output) / ".symcc/v1/start-000002").mkdir()
    job.stop()
    job.failure(70, "lease_lost")


def test_a_job_that_has_made_its_generations_makes_no_more(launch, shared):
    job = launch(shared, "--interval", "10ms", "--generations", 2, hosts=2)
    assert job.finish(0)["cluster_lock_verified"] and len(job.records(QUALIFICATION)) == 3


def test_a_closing_proof_that_hangs_leaves_guard_unproved_within_the_grace_time(finish_after):
    job = finish_after(Fault("stall", armed=False, calls="lock"), "--probe-timeout", "1h",
                       "--shutdown-grace", 1)
    assert job.wait(5 + 2 + SLACK) == 70
    message = last_message(job, 70)
    assert "closing proof did not finish" in message and UNPROVED.search(message)


def test_a_clean_stop_of_the_daemon_says_nothing_more(guard):
    job = guard("true", "--log-level", "warn", "--rehearse", 2)
    assert job.wait() == 0
    assert [line for line in job.stderr.splitlines() if "UNVERIFIED" not in line] == []
    assert [record["generation"] for record in job.records(QUALIFICATION)] == [0, 1]


def test_a_launcher_that_drops_its_input_still_closes(guard):
    job = guard("exit 3", "--rehearse", 2, "--launcher", f"""sh -c 'exec {MPIEXEC} -n 2 "$@" </dev/null' -""")
    assert last_message(job, 3).endswith("the command's own")
    assert len(job.records(QUALIFICATION)) == 2


def test_guards_own_host_is_named_if_it_is_not_proved(guard):
    job = guard("true")
    assert job.wait() == 0
    assert "UNVERIFIED on this host" in job.stderr


@pytest.mark.parametrize("armed", [True, False], ids=["at start-up", "later"])
def test_on_failure_warn_reports_a_failed_proof_and_lets_the_command_run(guard, tmp_path, armed):
    drift = Fault("domain", armed=armed)
    job = guard(UNTIL_DONE, "--on-failure", "Warn", "--interval", "50ms", faults=[drift])
    await_output(job)
    drift.arm()
    job.wait_until(lambda: "runs unproved" in job.stderr and "; exit " in job.stderr, "the daemon to fail")
    (tmp_path / "done").touch()
    message = last_message(job, 3)
    assert "the proof failed (not_excluded)" in message and message.endswith("the command's own")
    assert job.verdict["exit_code"] == (65 if armed else 70)


def test_on_failure_warn_outlives_a_killed_daemon(guard, tmp_path):
    job = guard(UNTIL_DONE, "--on-failure=warn")
    await_output(job)
    job.signal(signal.SIGKILL, rank=0)
    job.wait_until(lambda: "runs unproved" in job.stderr, "guard to notice")
    (tmp_path / "done").touch()
    assert "no verdict" in last_message(job, 3)


@pytest.mark.parametrize("flags",
                         [["--on-failure", "ignore"], ["--on-failure", "warn", "--launcher", "nothing"]])
def test_on_failure_does_not_excuse_a_wrong_setting(guard, flags):
    job = guard("echo ran", *flags)
    assert (job.wait(), job.stdout) == (64, "")
