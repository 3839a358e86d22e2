"""Where the scratch files go, who removes those of killed jobs, and what a renewal asks about the mount."""

import errno
import shlex
import shutil
import signal
import tempfile
from pathlib import Path

import psutil
import pytest

from harness import BINARY, MPIEXEC, QUALIFICATION, Fault, eventually
from harness.campaign import GraphCampaign
from harness.faults import pretend_hosts, suffering
from harness.proof import ALL_KINDS, failed_renewal, failed_start

OFTEN = ["--interval", "20ms"]
MOUNT_TABLE = "/proc/self/mountinfo"


@pytest.fixture
def scratch(tmp_path):
    (tmp_path / " scratch, of mine ").mkdir()
    return tmp_path / " scratch, of mine "


@pytest.fixture
def other_mount():
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        yield Path(folder)


def goes_on(job):
    job.wait_generation(len(job.records(QUALIFICATION)) + 2)


def kill_for_good(job):
    ranks = [job.rank(number).pid for number in (0, 1)]
    job.kill()
    eventually(lambda: not any(map(psutil.pid_exists, ranks)), "the ranks to be reaped")


def leftover(launch, folder, faults=()):
    """The scratch folder of a job that was killed. Unless `faults` say otherwise, it ran on two hosts."""
    before = set(folder.glob(".symcc-litmus-*"))
    job = launch(folder, hosts=None if faults else 2, faults=faults)
    job.wait_generation(0)
    [made] = set(folder.glob(".symcc-litmus-*")) - before
    kill_for_good(job)
    return made


def test_a_guarded_command_finds_dir_empty_and_may_remake_it(start, shared, scratch, tmp_path):
    launcher = [MPIEXEC, "-n", "2", "-wdir", "/", *suffering(pretend_hosts(2, 2), tmp_path)]
    metrics, done = tmp_path / "metrics", tmp_path / "done"
    script = f'test -z "$(ls -A)" && cd / && rmdir {shared} && until test -e {done}; do sleep 0.05; done'
    job = start(BINARY, "guard", shared, "--scratch", f"../{scratch.name}", *OFTEN, "--metrics", metrics,
                "--launcher", shlex.join(launcher), "--", "sh", "-c", script, cwd=shared, metrics=metrics)
    job.wait_until(lambda: not shared.exists(), "the command to remove DIR")
    goes_on(job)
    shared.mkdir()
    goes_on(job)
    assert len(list(scratch.glob(".symcc-litmus-*"))) == 1
    done.touch()
    assert job.finish(0)["cluster_lock_verified"]
    assert not [*shared.iterdir(), *scratch.iterdir()]


def test_nothing_is_ever_made_in_dir(launch, shared, scratch):
    in_dir = Fault("fail", calls=["open", "mkdir", "rename"], path=f"{shared}/*.symcc*")
    launch("check", shared, hosts=2, faults=[in_dir],
           env={"SYMCC_SHARED_STATE_SCRATCH": f"{scratch}/"}).finish(0)
    assert not in_dir.struck


def test_a_campaign_still_probes_dir_itself(launch, scratch, tmp_path):
    graph = GraphCampaign(tmp_path, 3)
    no_rename = Fault("fail", calls="rename", path=f"{graph.output}/.symcc-probe-*")
    job = launch(*graph.command("--scratch", scratch), ranks=3, hosts=2, faults=[no_rename])
    failed_start(job, "observation")
    no_litmus = Fault("fail", calls="mkdir", path=f"{graph.output}/.symcc-litmus-*")
    launch(*graph.command("--scratch", scratch), ranks=3, hosts=2, faults=[no_litmus]).finish(0)


@pytest.mark.parametrize("hosts", [1, 2])
def test_a_folder_on_another_mount_is_refused(launch, shared, other_mount, hosts):
    cause = failed_start(launch(shared, "--scratch", other_mount, hosts=hosts), "not_shared")
    assert f"Give --scratch a folder on the mount that `findmnt -T {shared}`" in cause["hint"]
    assert not list(other_mount.iterdir())


@pytest.mark.parametrize("missing", ["shared", "scratch"])
def test_both_folders_must_exist_at_the_start(launch, shared, scratch, missing):
    gone = {"shared": shared, "scratch": scratch}[missing]
    gone.rmdir()
    cause = failed_start(launch(shared, "--scratch", scratch, hosts=2), "observation")
    assert str(gone) in cause["detail"] and str(gone) in cause["hint"]


def test_dir_is_judged_by_where_its_links_lead_even_while_it_is_missing(launch, shared, scratch, other_mount):
    link = other_mount / "link"
    link.symlink_to(shared)
    job = launch(link, "--scratch", scratch, *OFTEN, hosts=2)
    job.wait_generation(0)
    shared.rmdir()
    goes_on(job)
    (other_mount / "new").symlink_to(other_mount / "not yet made")
    (other_mount / "new").rename(link)
    assert "--scratch" in failed_renewal(job, "not_shared")["hint"]


def test_the_cure_for_a_cleaned_dir_names_the_flag(launch, shared):
    job = launch(shared, "--interval", 2, hosts=2)
    job.wait_generation(0)
    [folder] = shared.iterdir()
    shutil.rmtree(folder)
    assert "--scratch FOLDER" in failed_renewal(job, "not_shared")["hint"]


def test_a_renewal_reads_the_mount_again(launch, shared, tmp_path):
    table = tmp_path / "table"

    def mount_all_with(options):
        lines = Path(MOUNT_TABLE).read_text().splitlines()
        (tmp_path / "next").write_text("".join(f"{line},{options}\n" for line in lines))
        (tmp_path / "next").rename(table)

    mount_all_with("addr=10.0.0.1")
    told = Fault("redirect", ranks=1, path=MOUNT_TABLE, dir=MOUNT_TABLE, to=table)
    job = launch(shared, *OFTEN, hosts=2, faults=[told])
    job.wait_generation(0)
    mount_all_with("addr=10.0.0.2")
    goes_on(job)
    mount_all_with("addr=10.0.0.2,nocto")
    job.wait_until(lambda: not job.running, "the job to fail", limit=20)
    cause = failed_renewal(job, "observation")
    assert cause["host"] == "node1"
    assert cause["detail"].endswith("had no nocto at start-up, and has nocto now")


def test_a_reading_of_the_mount_that_hangs_meets_the_deadline(launch, shared):
    hang = Fault("stall", armed=False, calls="open", ranks=1, path=MOUNT_TABLE)
    job = launch(shared, *OFTEN, "--probe-timeout", 5, "--shutdown-grace", 2, hosts=2, faults=[hang])
    job.wait_generation(0)
    hang.arm()
    assert MOUNT_TABLE in failed_renewal(job, "timeout", limit=30)["detail"]


def test_a_later_job_removes_what_killed_jobs_have_left(launch, shared):
    in_probe = Fault("stall", calls="lock", kinds="posix", ranks=1, path="*/.symcc-probe-*")
    probing = launch(shared, "--local-probe-timeout", 60, hosts=2, faults=[in_probe])
    probing.wait_until(lambda: in_probe.struck, "the probe to hang")
    leftover(launch, shared)
    kill_for_good(probing)
    left = list(shared.iterdir())
    assert {folder.name.split("-")[1] for folder in left} == {"litmus", "probe"}
    job = launch(shared, hosts=2)
    job.wait_until(lambda: not any(folder.exists() for folder in left), "the sweep", limit=20)


def test_a_sweep_spares_live_jobs_and_what_it_cannot_judge(launch, shared):
    released = shared / ".symcc-litmus-0123456789abcdef"
    released.mkdir()
    (released / "flock-round-0").touch()
    suspended = launch(shared, *OFTEN, "--locks", "ofd", hosts=2, faults=[Fault("domain", name="apart")])
    idle = launch(shared, "--interval", 0, hosts=2)
    for job in suspended, idle:
        job.wait_generation(0)
    elsewhere = leftover(launch, shared,
                         [Fault("host", ranks=rank, name=f"far{rank}", boot=7 + rank) for rank in (0, 1)])
    kept = set(shared.iterdir())
    assert {released, elsewhere} < kept and len(kept) == 4
    dead = leftover(launch, shared)
    for process in (stopped := suspended.processes()):
        process.send_signal(signal.SIGSTOP)

    sweeper = launch(shared, hosts=2)
    sweeper.wait_generation(0)
    sweeper.wait_until(lambda: not dead.exists(), "the sweep", limit=20)
    sweeper.wait_until(lambda: sweeper.count("symcc-helper") == 2, "the sweeps to end")
    assert all(any(folder.iterdir()) for folder in kept)
    for process in stopped:
        process.send_signal(signal.SIGCONT)
    goes_on(suspended)


def test_a_sweep_that_hangs_does_not_hold_up_the_job(launch, shared):
    dead = leftover(launch, shared)
    hang = Fault("stall", calls="unlink", path=f"{dead}/*")
    job = launch(shared, *OFTEN, hosts=2, faults=[hang])
    job.wait_until(lambda: hang.struck, "the sweep to hang", limit=20)
    goes_on(job)
    job.stop()
    job.finish(0)
    assert "warning" not in job.stderr
    job.wait_gone()


def test_no_rank_forks_once_mpi_has_started(launch, shared, tmp_path):
    for arguments in ["check", shared, *ALL_KINDS], GraphCampaign(tmp_path, 3).command():
        no_fork = Fault("no_fork")
        job = launch(*arguments, ranks=3, hosts=2, faults=[no_fork])
        job.finish(0)
        assert no_fork.struck
        job.wait_gone()


def test_only_masters_keep_a_helper_process(launch, shared):
    job = launch(shared, ranks=3, hosts=2)
    job.wait_generation(0)
    job.wait_until(lambda: [len(job.rank(number).children()) for number in range(3)] == [1, 1, 0],
                   "the worker to end its helper", limit=20)


def test_a_scratch_folder_is_removed_although_the_server_once_says_that_it_is_gone(launch, shared):
    # Only the folder's name ends in a process id.
    answer = Fault("fail", calls="unlink", path="*/.symcc-litmus-*[0-9][0-9]", errno=errno.ENOENT, times=1)
    launch("check", shared, hosts=2, faults=[answer]).finish(0)
    assert answer.struck and not list(shared.iterdir())
