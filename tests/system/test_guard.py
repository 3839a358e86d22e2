"""`guard` on one machine, with pretend hosts."""

import contextlib
import json
import os
import pty
import signal
import time

import psutil
import pytest

from harness import BINARY, METRICS, MPIEXEC, QUALIFICATION, Fault, eventually
from harness.guard import STUBBORN, await_output, last_message
from harness.mpi import OPEN_MPI


@pytest.mark.parametrize("command, status", [
    ("exit 0", 0), ("exit 70", 70), ("kill -KILL $$", 137), (["no-such-program"], 127),
])
def test_the_status_of_the_command_comes_through(guard, shared, command, status):
    job = guard(command)
    assert last_message(job, status).endswith(f"exit {status} is the command's own")
    assert (job.verdict["exit_code"], job.verdict["cluster_lock_verified"]) == (0, True)
    assert not list(shared.iterdir())


def test_the_command_has_the_streams_and_environment_of_the_shell(start, shared, tmp_path):
    (tmp_path / "input").write_text("all of the input\n")
    shell = ["sh", "-c",
             "cat; env | grep -v -e ^HARNESS_JOB -e ^SLURM_SYMCC_GUARD_ | sort; ls /proc/$$/fd;"
             "grep SigBlk /proc/self/status"]
    outputs = []
    for prefix in [], [BINARY, "guard", "--rehearse", 2, "--"]:
        with (tmp_path / "input").open() as source:
            job = start(*prefix, *shell, stdin=source, env={"SYMCC_SHARED_STATE_DIR": shared})
        assert job.wait() == 0
        outputs.append(job.stdout)
    assert outputs[0] == outputs[1] and outputs[0].startswith("all of the input\n")


def test_settings_reach_the_daemon_through_a_launcher_that_drops_them(guard):
    flags = "--tag-output" if OPEN_MPI else "-genvlist UCX_NET_DEVICES -prepend-rank"
    job = guard("true", "--launcher", f"{MPIEXEC} -n 2 {flags}",
                "--rehearse", 2, "--locks", "ofd",
                env={"SYMCC_SHARED_STATE_CLUSTER_REQUALIFY_INTERVAL": "7 m"})
    assert job.wait() == 0
    assert list(job.records(QUALIFICATION)[0]["locks"]) == ["ofd"]
    assert job.records(METRICS)[0]["interval"] == 420


@pytest.mark.parametrize("flags, status, words", [
    ([], 65, "not_excluded"),
    (["--launcher", f"{MPIEXEC} -n 1", "--require", "cross-host"], 65, "single_host"),
    (["--launcher", "false"], 65, "exited with status 1"),
    (["--launcher", "no-such-launcher"], 64, "no-such-launcher could not be started"),
    (["--metrics", "/dev/null/metrics"], 65, "Not a directory"),
])
def test_without_a_proof_the_command_never_starts(guard, flags, status, words):
    job = guard("echo ran", *flags, faults=[Fault("domain")])
    message = last_message(job, status)
    assert words in message and "never started" in message and "guard's" in message
    assert job.stdout == ""


def test_a_guard_under_a_launcher_is_told_where_the_launcher_goes(launch, shared):
    job = launch("guard", shared, "--", "echo", "ran", ranks=1)
    assert job.wait() == 64
    assert "from the batch shell" in job.stderr and "ran" not in job.stdout


def test_drift_ends_even_a_stubborn_command(guard):
    drift = Fault("domain", armed=False)
    job = guard(STUBBORN, "--interval", "50ms", "--shutdown-grace", 0.5, faults=[drift])
    await_output(job)
    drift.arm()
    assert "so sh was ended; exit 70 is guard's" in last_message(job, 70)
    assert job.verdict["errors"][0]["stage"] == "renewal"


def test_a_command_that_exits_0_on_its_stop_signal_still_fails(guard):
    job = guard("trap 'echo saved; exit 0' USR1; echo ready; while :; do sleep 0.1; done",
                "--stop-signal", "usr1")
    await_output(job)
    job.signal(signal.SIGTERM, rank=0)
    assert "the daemon stopped (signal)" in last_message(job, 70)
    assert "saved" in job.stdout


def test_a_killed_daemon_ends_the_command(guard):
    job = guard("echo ready; sleep 600")
    await_output(job)
    job.signal(signal.SIGKILL, rank=0)
    assert "so sh was ended" in last_message(job, 70)


def test_a_silent_daemon_ends_the_command(guard):
    job = guard("echo ready; sleep 600", "--interval", 1, "--probe-timeout", 4, "--shutdown-grace", 0.1)
    await_output(job)
    job.rank(0).parent().suspend()  # The launcher's proxy: the ranks are healthy, but no record gets out.
    assert "fell silent" in last_message(job, 70)


def test_an_earlier_signal_does_not_excuse_a_silent_daemon(guard):
    job = guard("trap 'echo reloaded' HUP; trap 'exit 0' TERM; echo ready; while :; do sleep 0.1; done",
                "--interval", 1, "--probe-timeout", 4)
    await_output(job)
    job.signal(signal.SIGHUP)
    await_output(job, "reloaded")
    proxy = job.rank(0).parent()
    proxy.suspend()
    job.wait_until(lambda: "ending sh" in job.stderr, "guard to act")
    proxy.resume()
    assert "fell silent" in last_message(job, 70)


def test_a_cancelled_job_has_the_status_of_its_command(guard):
    job = guard("trap 'trap \"exit 5\" TERM; echo winding' TERM; echo ready; while :; do sleep 0.1; done")
    await_output(job)
    job.stop()
    await_output(job, "winding")
    job.signal(signal.SIGTERM, rank=0)
    assert last_message(job, 5).endswith("the command's own")


def test_a_suspended_job_goes_on_when_it_is_resumed(guard, tmp_path):
    job = guard("echo ready; until [ -e done ]; do sleep 0.05; done; exit 3",
                "--interval", 1, "--probe-timeout", 4, cwd=tmp_path)
    await_output(job)
    job.wait_record(METRICS)
    processes = job.processes()

    def signal_all(number):
        for process in processes:
            with contextlib.suppress(psutil.NoSuchProcess):
                process.send_signal(number)
    signal_all(signal.SIGSTOP)
    time.sleep(15)  # Longer than a proof stays fresh.
    signal_all(signal.SIGCONT)
    job.wait_generation(len(job.records(QUALIFICATION)) + 1)
    (tmp_path / "done").touch()
    assert last_message(job, 3).endswith("the command's own")


@pytest.mark.long
def test_without_renewals_signs_of_life_keep_the_command_running(guard):
    assert last_message(guard("sleep 80", "--interval", 0), 0).endswith("the command's own")


def test_a_killed_guard_leaves_nothing_behind(guard, shared):
    job = guard(STUBBORN, "--shutdown-grace", 2)
    await_output(job)
    job.signal(signal.SIGKILL)
    job.wait_gone()
    assert not list(shared.iterdir())


def test_the_proof_goes_on_while_a_signalled_command_winds_down(guard, tmp_path):
    job = guard("trap 'echo winding' TERM; echo ready; until [ -e done ]; do sleep 0.05; done; exit 3",
                "--interval", "50ms", cwd=tmp_path)
    await_output(job)
    job.stop()
    await_output(job, "winding")
    job.wait_generation(len(job.records(QUALIFICATION)) + 2)
    (tmp_path / "done").touch()
    assert last_message(job, 3).endswith("the command's own")


def test_a_signal_before_the_proof_means_no_command(guard):
    stall = Fault("stall", calls="lock")
    job = guard("echo ran", "--local-probe-timeout", 60, "--shutdown-grace", 0.5, faults=[stall])
    job.wait_until(lambda: stall.struck, "the probe to begin")
    job.stop()
    assert "stopped by a signal" in last_message(job, 65)
    assert job.stdout == ""


def test_ctrl_c_reaches_the_command_once_and_not_the_daemon(start, shared):
    keyboard, terminal = pty.openpty()
    script = "trap 'echo interrupted' INT; echo ready; read line; read line; exit 4"
    job = start("setsid", "--wait", "--ctty", BINARY, "guard", shared, "--rehearse", 2,
                "--", "sh", "-c", script, stdin=terminal)
    await_output(job)
    os.write(keyboard, b"\x03")
    await_output(job, "interrupted")
    os.write(keyboard, b"\n\n")
    assert job.wait() == 4
    assert job.stdout.count("interrupted") == 1 and "ending sh" not in job.stderr
    os.close(keyboard)
    os.close(terminal)


@pytest.mark.mpich("it plays the srun that Hydra calls")
def test_every_node_of_a_large_slurm_job_is_asked_for(start, shared, tmp_path):
    (tmp_path / "srun").write_text(f'#!/bin/sh\necho "$@" >>{tmp_path}/calls\nexit 1\n')
    (tmp_path / "srun").chmod(0o755)
    job = start(BINARY, "guard", shared, "--", "true", env={
        "PATH": f"{tmp_path}:{os.environ['PATH']}", "SLURM_JOB_ID": 1, "SLURMD_NODENAME": "127.0.1.1",
        "SLURM_JOB_NODELIST": "127.0.[1-16].[0-255]"})
    assert job.wait() == 65
    assert "--nodes=4096" in (tmp_path / "calls").read_text()


def test_a_metrics_file_that_hangs_fails_the_start(guard, tmp_path):
    os.mkfifo(tmp_path / "unread")
    job = guard("echo ran", "--metrics", tmp_path / "unread", "--probe-timeout", 0.2)
    assert "did not return within 200 ms" in last_message(job, 65)
    assert (job.stdout, job.stderr.count("\n")) == ("", 1)


def test_a_line_that_an_earlier_start_left_torn_spoils_no_record(start, shared, tmp_path):
    metrics = tmp_path / "metrics"
    metrics.write_text('{"schema":"symcc-pro')
    assert start(BINARY, "guard", shared, "--rehearse", 2, "--metrics", metrics, "--", "true").wait() == 0
    assert json.loads(metrics.read_text().splitlines()[1])["schema"] == QUALIFICATION


def test_a_full_metrics_file_costs_a_warning_but_not_the_command(guard):
    job = guard("true", "--metrics", "/dev/full")
    assert job.wait() == 0
    assert job.stderr.count("records are being lost") == 1


def test_a_blocked_standard_error_does_not_keep_the_command_alive(guard):
    reader, writer = os.pipe()
    drift = Fault("domain", armed=False)
    job = guard("echo ready; exec cat /dev/zero >&2", "--interval", "50ms", "--probe-timeout", 4,
                "--shutdown-grace", 0.1, faults=[drift], stderr=writer)
    await_output(job)
    drift.arm()
    eventually(lambda: not job.running, "guard to end")
    assert job.wait() == 70
    job.wait_gone()
    os.close(reader)
    os.close(writer)
