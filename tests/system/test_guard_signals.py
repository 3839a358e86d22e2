"""A guarded command gets each signal as often as it would without guard, and inherits the same settings."""

import contextlib
import os
import pty
import signal

import psutil
import pytest

from harness import BINARY, QUALIFICATION, eventually
from harness.guard import (SIGNAL_COUNTER, UNTIL_DONE, await_output, last_message, processes_with,
                           signals_counted)

MARKER = signal.SIGRTMAX  # Guard keeps the order, so whatever it passes on comes before a later one of these.


def all_signals_got(job, tmp_path):
    job.signal(MARKER)
    await_output(job, f"got {MARKER:d}")
    (tmp_path / "done").touch()
    assert last_message(job, 0).endswith("the command's own")
    return signals_counted(job)[:-1]


def test_every_signal_for_guard_alone_reaches_the_command_once(guard, tmp_path):
    # A stop signal would cancel CONT, and is tested below.
    never = {signal.SIGKILL, signal.SIGSTOP, signal.SIGTSTP, signal.SIGTTIN, signal.SIGTTOU, MARKER}
    numbers = sorted(signal.valid_signals() - never)
    job = guard(SIGNAL_COUNTER)
    await_output(job)
    for number in numbers:
        job.signal(number)
    await_output(job, "got", len(numbers))
    assert sorted(all_signals_got(job, tmp_path)) == numbers


@pytest.mark.parametrize("first", ["", "os.setpgid(0, 0)"], ids=["in the group", "in one of its own"])
def test_a_signal_for_the_process_group_reaches_the_command_once(guard, tmp_path, first):
    job = guard([*SIGNAL_COUNTER, first])
    await_output(job)
    os.killpg(job.process.pid, signal.SIGUSR2)
    await_output(job, "got")
    assert all_signals_got(job, tmp_path) == [signal.SIGUSR2]


def test_a_term_for_the_whole_job_reaches_the_command_once_and_the_proof_goes_on(guard, tmp_path):
    job = guard(SIGNAL_COUNTER, "--interval", 0.5, "--shutdown-grace", 0.1)
    await_output(job)
    # Hydra's proxy would die of it. Slurm spares that, as the task of a step of its own.
    for process in job.processes(lambda name: not name.startswith("hydra")):
        with contextlib.suppress(psutil.NoSuchProcess):
            process.terminate()
    job.wait_generation(len(job.records(QUALIFICATION)) + 4)
    assert all_signals_got(job, tmp_path) == [signal.SIGTERM]


def test_the_command_inherits_what_is_ignored_and_blocked(start, shared):
    shell = ["env", "--ignore-signal=HUP,INT,PIPE,CHLD,XCPU", "--block-signal=USR1,ALRM"]
    outputs = []
    for prefix in [], [BINARY, "guard", shared, "--rehearse", 2, "--"]:
        job = start(*shell, *prefix, "grep", "-E", "^Sig(Ign|Blk)", "/proc/self/status")
        assert job.wait() == 0
        outputs.append(job.stdout)
    assert outputs[0] == outputs[1]


def test_under_nohup_a_hangup_does_not_end_the_command(guard, tmp_path):
    job = guard(UNTIL_DONE, "--interval", 0.2, before=["nohup"])
    await_output(job)
    job.signal(signal.SIGHUP)
    job.wait_generation(len(job.records(QUALIFICATION)) + 3)
    (tmp_path / "done").touch()
    assert last_message(job, 3).endswith("the command's own")
    assert "UCX" not in job.stdout + job.stderr


def test_ctrl_z_and_fg_stop_and_continue_the_job_as_a_whole(start, shared, tmp_path):
    keyboard, terminal = pty.openpty()
    script = '"$@"; echo stopped $?; read line; fg >/dev/null; echo ended $?'
    job = start("setsid", "--wait", "--ctty", "bash", "-mc", script, "-", BINARY, "guard", shared,
                "--rehearse", 2, "--", "sh", "-c", UNTIL_DONE, stdin=terminal, stderr=terminal, cwd=tmp_path)
    await_output(job)
    os.write(keyboard, b"\x1a")
    await_output(job, "stopped 148")
    [guard_itself] = processes_with(job, "guard")
    assert guard_itself.status() == psutil.STATUS_STOPPED
    (tmp_path / "done").touch()
    os.write(keyboard, b"\n")
    await_output(job, "ended 3")
    os.close(keyboard)
    os.close(terminal)


def test_an_earlier_hangup_does_not_excuse_a_term_for_one_rank(guard):
    job = guard("trap 'echo reloaded' HUP; trap 'exit 0' TERM; echo ready; while :; do sleep 0.1; done")
    await_output(job)
    job.signal(signal.SIGHUP)
    await_output(job, "reloaded")
    job.signal(signal.SIGTERM, rank=1)
    assert "the daemon stopped (signal), so sh was ended" in last_message(job, 70)


def test_a_hangup_ends_status_follow(start, tmp_path):
    job = start(BINARY, "status", "--follow", tmp_path / "absent")
    job.wait_until(lambda: "waiting" in job.stderr, "it to start")
    job.signal(signal.SIGHUP)
    assert (job.wait(), job.stdout) == (-signal.SIGHUP, "")


def test_a_standard_error_that_nobody_reads_does_not_end_a_healthy_command(guard, tmp_path):
    reader, writer = os.pipe()
    job = guard(f"cat /dev/zero >&2 & {UNTIL_DONE}", "--interval", "1ms", "--log-level", "debug",
                stderr=writer)
    await_output(job)
    # Their log lines are more than all the pipes on the way can hold.
    metrics = tmp_path / "metrics"
    eventually(lambda: b'"generation":3000,' in metrics.read_bytes() or not job.running, "3000 generations",
               600)
    (tmp_path / "done").touch()
    eventually(lambda: not job.running, "guard to end")
    assert job.process.returncode == 3
    os.close(reader)
    os.close(writer)
