"""No process of a guarded command outlives the proof, and no other process is touched."""

import signal

import psutil
import pytest

from harness import BINARY, MPIEXEC, QUALIFICATION, Fault, eventually
from harness.guard import (SIGNAL_COUNTER, STUBBORN, UNTIL_DONE, await_output, last_message, processes_with,
                           signals_counted)

QUICK = ["--interval", "50ms", "--shutdown-grace", 0.5]


@pytest.fixture
def drift():
    return Fault("domain", armed=False)


def command_gone(job):
    return not processes_with(job, STUBBORN) + processes_with(job, "600")


def test_a_stopped_guard_does_not_keep_the_command_alive(guard, drift):
    job = guard(STUBBORN, *QUICK, faults=[drift])
    await_output(job)
    job.signal(signal.SIGSTOP)
    drift.arm()
    eventually(lambda: command_gone(job), "the command to end", 25)  # Less than any lease.
    job.signal(signal.SIGCONT)
    assert "the proof failed (not_excluded), so sh was ended" in last_message(job, 70)


def test_a_killed_keeper_leaves_no_child_of_the_command(guard):
    job = guard(STUBBORN, *QUICK)
    await_output(job)
    processes_with(job, STUBBORN)[0].parent().kill()
    assert "lost its supervising process" in last_message(job, 70)


def test_killed_wardens_are_replaced(guard, drift):
    job = guard(STUBBORN, *QUICK, faults=[drift])
    await_output(job)
    wardens = processes_with(job, "symcc-warden")
    assert len(wardens) == 3
    for warden in wardens:
        warden.kill()
    job.wait_generation(len(job.records(QUALIFICATION)) + 2)
    drift.arm()
    assert "so sh was ended" in last_message(job, 70)


def test_a_pid_namespace_with_the_outer_proc_does_not_hide_the_command(guard, drift):
    # The shell stays as init, since the end of that would kill everything.
    unshare = ["unshare", "--user", "--map-root-user", "--pid", "--fork", "sh", "-c",
               '"$@"; echo status $?; sleep 700', "-"]
    job = guard(f"trap 'echo saved' USR1; {STUBBORN}", *QUICK, "--stop-signal", "USR1", faults=[drift],
                before=unshare, env={"UCX_TLS": "tcp,self"})
    await_output(job)
    drift.arm()
    await_output(job, "status 70")
    assert job.stdout.count("saved") == 1 and not processes_with(job, "600")


@pytest.mark.parametrize("launcher, tasks", [
    ([], 1), ([MPIEXEC, "-n", 2], 2), (["sh", "-c", '"$@"; true', "-", MPIEXEC, "-n", 2], 2),
], ids=["alone", "under mpiexec", "under mpiexec in a script"])
def test_each_task_gets_the_stop_signal_once_and_then_its_grace_time(guard, drift, tmp_path, launcher, tasks):
    job = guard([*launcher, *SIGNAL_COUNTER], "--interval", "50ms", "--shutdown-grace", 100,
                "--stop-signal", "USR2", faults=[drift])
    await_output(job, times=tasks)
    drift.arm()
    await_output(job, f"got {signal.SIGUSR2:d}", tasks)
    job.wait_until(lambda: "ending" in job.stderr, "guard to act too")
    (tmp_path / "done").touch()
    assert "was ended" in last_message(job, 70)
    assert signals_counted(job).count(signal.SIGUSR2) == tasks


def test_an_orphan_that_has_cleared_its_environment_is_ended(guard, tmp_path):
    job = guard("(setsid env -i sh -c 'echo $$ >pid; exec sleep 600' &); "
                "until [ -s pid ]; do sleep 0.01; done", "--shutdown-grace", 0.5)
    assert job.wait() == 0 and "sh has left processes" in job.stderr
    eventually(lambda: not psutil.pid_exists(int((tmp_path / "pid").read_text())), "the orphan to be reaped",
               10)


@pytest.mark.parametrize("ending", [
    "echo result", "trap 'echo result; exit 0' TERM; touch ready; while :; do sleep 0.1; done",
], ids=["by itself", "after TERM"])
def test_an_orphan_that_still_writes_the_output_may_finish(guard, tmp_path, ending):
    job = guard(["bash", "-c", f"exec > >(cat >buffer; sleep 1; cp buffer output); {ending}"])
    if "TERM" in ending:
        job.wait_until((tmp_path / "ready").exists, "the command")
        job.signal(signal.SIGTERM)
    assert job.wait() == 0 and "has left processes" not in job.stderr
    assert (tmp_path / "output").read_text() == "result\n"


def test_an_observing_guard_leaves_orphans_alone(guard, tmp_path):
    job = guard("(until [ -e done ]; do sleep 0.05; done; touch survived) &", "--on-failure", "warn")
    assert job.wait() == 0
    eventually(lambda: not processes_with(job, "symcc-warden"), "the warden to leave")
    (tmp_path / "done").touch()
    eventually((tmp_path / "survived").exists, "the orphan to go on", 10)


def test_another_guards_command_and_a_job_that_the_command_submitted_are_left_alone(
        guard, start, shared, drift, tmp_path):
    other = start(BINARY, "guard", shared, "--rehearse", 2, "--", "sh", "-c", UNTIL_DONE, cwd=tmp_path)
    job = guard(f"env | grep ^SLURM_SYMCC_GUARD_; {STUBBORN}", *QUICK, faults=[drift], env={"PBS_JOBID": "7"})
    await_output(job)
    await_output(other)
    mark = dict([job.stdout.splitlines()[0].split("=", 1)])
    same_job, later_job = (start("sleep", 500, env={**mark, "PBS_JOBID": number}) for number in (7, 8))
    drift.arm()
    assert job.wait() == 70
    assert same_job.wait() == -signal.SIGTERM and later_job.running
    (tmp_path / "done").touch()
    assert other.wait() == 3


@pytest.mark.long
def test_the_lease_ends_the_command_when_guard_and_every_rank_are_stopped(guard):
    job = guard(STUBBORN, "--shutdown-grace", 0.5)
    await_output(job)
    for rank in 0, 1, None:
        job.signal(signal.SIGSTOP, rank)
    eventually(lambda: command_gone(job), "the lease to run out", 40 + 15)
