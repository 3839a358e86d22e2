"""Guard on real hosts: the proof covers the command to its end, and no task outlives the proof."""

import contextlib
import signal
import time

import psutil
import pytest

from harness import BINARY, MPIEXEC, QUALIFICATION, VERDICT, Fault, eventually
from harness.guard import SIGNAL_COUNTER, STUBBORN, UNTIL_DONE, await_output, last_message, processes_with
from harness.mpi import SRUN_MPI
from harness.paths import LAB_BIN

IN_SLURM = pytest.mark.xdist_group("slurm")
WRITER = ["bash", "-c", 'trap "" TERM; while :; do date +%s.%N >>"wrote-$(hostname)"; sleep 0.1; done']


def remount_with_local_locks(lab, folder):
    lab.on("h2", "mount", "--bind", folder.replace("moose", "moose-local"), folder)


@pytest.fixture
def guard_in_slurm(sbatch, slurm, tmp_path, monkeypatch):
    """guard_in_slurm(*words) submits `guard DIR WORDS`. Returns the job, DIR, and what reads its log."""
    monkeypatch.chdir(tmp_path)

    def submit(*words):
        folder, metrics, log = slurm.mkdir("/mnt/moose"), tmp_path / "metrics", tmp_path / "batch.log"
        job = sbatch(BINARY, "guard", folder, "--metrics", metrics, *words, metrics=metrics)
        return job, folder, lambda: log.read_text() if log.exists() else ""
    yield submit
    slurm.hub("scancel", "--me")


@IN_SLURM
def test_a_remount_between_two_renewals_is_caught_when_the_command_ends(guard_in_slurm, slurm, tmp_path):
    job, folder, log = guard_in_slurm("--", "sh", "-c", UNTIL_DONE)
    job.wait_until(lambda: "ready" in log(), "the command")
    remount_with_local_locks(slurm, folder)
    (tmp_path / "done").touch()
    assert job.failure(70, "not_excluded")["generation"] == 1


@IN_SLURM
@pytest.mark.parametrize("launcher", [
    ["srun", "--export=HARNESS_JOB"], pytest.param(["srun"], marks=pytest.mark.long),
    pytest.param([MPIEXEC], marks=pytest.mark.long),
], ids=["srun without the environment", "srun", "mpiexec"])
def test_each_task_gets_the_stop_signal_once_and_its_grace_time(guard_in_slurm, slurm, tmp_path, launcher):
    job, folder, log = guard_in_slurm("--interval", 0.5, "--shutdown-grace", 100, "--", *launcher,
                                      *SIGNAL_COUNTER)
    job.wait_until(lambda: log().count("ready") == 4, "four tasks")
    remount_with_local_locks(slurm, folder)
    term = f"got {signal.SIGTERM:d}"
    job.wait_until(lambda: log().count(term) == 4, "their stop signals")
    time.sleep(1)  # In which a TERM for srun would have killed them.
    assert len(processes_with(job, SIGNAL_COUNTER[2])) == 4
    (tmp_path / "done").touch()
    job.failure(70, "not_excluded")
    assert log().count(term) == 4


@IN_SLURM
def test_each_task_of_a_cancelled_job_gets_term_once(guard_in_slurm, slurm):
    job, _, log = guard_in_slurm("--", "srun", *SIGNAL_COUNTER)
    job.wait_until(lambda: log().count("ready") == 4, "four tasks")
    slurm.hub("scancel", "--me")
    eventually(lambda: not processes_with(job, SIGNAL_COUNTER[2]), "Slurm to kill the tasks")
    assert log().count(f"got {signal.SIGTERM:d}") == 4


@IN_SLURM
def test_the_tasks_end_while_guard_is_stopped(guard_in_slurm, slurm):
    job, folder, log = guard_in_slurm("--interval", 0.5, "--shutdown-grace", 1, "--", "srun", "sh", "-c",
                                      STUBBORN)
    job.wait_until(lambda: log().count("ready") == 4, "four tasks")
    [guard] = processes_with(job, "guard")
    guard.suspend()
    remount_with_local_locks(slurm, folder)
    eventually(lambda: not processes_with(job, STUBBORN) + processes_with(job, "600"), "the tasks to end", 30)
    guard.resume()
    job.failure(70, "not_excluded")


@IN_SLURM
def test_a_daemon_under_srun_has_its_verdict_after_a_command_that_succeeds(guard_in_slurm, slurm):
    job, folder, _ = guard_in_slurm("--launcher", f"srun {SRUN_MPI} --ntasks=2 --ntasks-per-node=1", "--",
                                    "true")
    assert job.finish(0)["cluster_lock_verified"]
    assert slurm.listing(folder) == []


@pytest.mark.parametrize("launcher, victim", [
    ("mpiexec", "h2"), pytest.param("srun", "h2", marks=pytest.mark.long),
    pytest.param("mpiexec", "h1", marks=pytest.mark.long),
])
def test_a_host_that_is_cut_off_is_quiet_before_guard_exits(start, new_lab, shared, tmp_path, launcher,
                                                            victim):
    guard = [BINARY, "guard", shared, "--shutdown-grace", 1]
    if launcher == "srun":
        lab = new_lab(2, "slurm")
        # The allocation outlives guard, so that it is not Slurm that ends the tasks.
        words = ["salloc", "-N2", "-n2", "sh", "-c", '"$@"; echo status $?; sleep 600', "-", *guard, "--",
                 "srun"]
        env = {}
    else:
        lab = new_lab(2, "net-ssh")
        hosts = [MPIEXEC, "-hosts", "h1,h2", "-n", "2"]
        words = ["sh", "-c", '"$@"; echo status $?; sleep 600', "-", *guard, "--launcher", " ".join(hosts),
                 "--", *hosts]
        env = lab.launcher_env
    job = start(*words, *WRITER, lab=lab, env=env, cwd=tmp_path)
    marks = [tmp_path / f"wrote-{host}" for host in lab.hosts]
    job.wait_until(lambda: all(mark.exists() for mark in marks), "both tasks")
    lab.cut(victim)
    eventually(lambda: "status" in job.stdout, "guard to exit", 300)
    exited_at = time.time()
    assert "status 70" in job.stdout
    # Without the root, guard may hear first that the command's launcher has lost the tasks of the other host.
    assert "was ended; exit 70" in job.stderr or (victim == "h1" and "status 255, but" in job.stderr)
    time.sleep(1)  # In which a task that was left would write.
    assert max(float(mark.read_text().split()[-1]) for mark in marks) < exited_at


@pytest.mark.long
def test_a_cut_that_the_job_survives_does_not_cost_the_command_its_lease(start, new_lab, shared, tmp_path):
    lab = new_lab(2, "net-ssh")
    hosts = [MPIEXEC, "-hosts", "h1,h2", "-n", "2"]
    job = start(BINARY, "guard", shared, "--launcher", " ".join(hosts), "--", *hosts, "sh", "-c", UNTIL_DONE,
                lab=lab, env=lab.launcher_env, cwd=tmp_path)
    await_output(job, times=2)
    lab.cut("h2")
    time.sleep(20)
    lab.heal()
    time.sleep(30)  # Until a lease from before the cut would have run out.
    (tmp_path / "done").touch()
    assert last_message(job, 3).endswith("the command's own")


def test_a_starved_root_notices_a_hung_call_within_its_bound(launch, new_lab, shared):
    hang = Fault("stall", armed=False, calls="lock")
    job = launch(shared, "--interval", 0.1, "--probe-timeout", 2, "--shutdown-grace", 0.1, lab=new_lab(2),
                 faults=[hang])
    job.wait_generation(0)
    root = job.rank(0)
    hang.arm()
    while not job.records(VERDICT):
        with contextlib.suppress(psutil.NoSuchProcess):
            root.suspend()
            time.sleep(0.3)
            root.resume()
        time.sleep(0.03)
    job.failure(70, "timeout")
    # The timeout and the second for the masters' answers, each stretched by 0.33 / 0.25, and a busy machine.
    assert job.records(QUALIFICATION)[-1]["elapsed"] < 2 * (2 + 1) * 0.33 / 0.25


# The NFS client asks the server in each mmap, and meanwhile nobody can read the caller's environment.
MAPPER = """
import ctypes, os, sys, time
file = os.open(sys.argv[1], os.O_RDWR | os.O_CREAT)
while True:
    ctypes.CDLL(None).mmap(None, 4096, 1, 1, file, 0)
    time.sleep(0.2)
"""


@pytest.mark.long
def test_a_process_that_hangs_in_the_mount_does_not_hold_the_wardens_up(start, new_lab, tmp_path):
    lab = new_lab(0, "nfs")
    script = f'/usr/bin/python3 -c "$0" /mnt/nfs3/mapped & trap "echo stopped; exit" TERM; {UNTIL_DONE}'
    job = start(LAB_BIN / "on", "g1", BINARY, "guard", "/mnt/nfs3", "--rehearse", 2, "--interval", 10,
                "--probe-timeout", 20, "--", "sh", "-c", script, MAPPER, lab=lab, cwd=tmp_path)
    await_output(job)
    eventually(lambda: "mapped" in lab.on("g4", "ls", "/mnt/export"), "the mapping")
    lab.cut("g4")
    await_output(job, "stopped")
