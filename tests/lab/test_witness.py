"""Witnesses on real mounts, and the job array and the prolog of config/ under a real Slurm."""

import json
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

import pytest

from harness import BINARY, ROOT, WITNESS, eventually, read_records
from harness.mounts import MOUNTS, PATIENT, on_mounts
from harness.proof import KINDS
from harness.witness import AS_NOBODY, await_locks, on_host


@pytest.fixture
def witness(start):
    def start_witness(lab, host, folder, **options):
        return await_locks(start(*on_host(host, "witness", folder, **options), lab=lab))
    return start_witness


# On bindfs with forwarding the local probe fails, and the other mounts of NFS 4 behave like the first.
@on_mounts(where=lambda mount: mount.name != "bindfs-fwd" and not mount.name.startswith("nfs4-"))
def test_a_witness_gives_the_verdict_of_the_litmus(start, witness, lab, mount):
    folder = lab.mkdir(mount.path)
    witness(lab, lab.hosts[0], folder)
    # The job waits for a third of this. On sshfs the question and the answer can each hide for 20 s.
    patient = ("--probe-timeout", 240, "--local-probe-timeout", 60)
    job = start(*on_host(lab.hosts[1], "check", folder, "--locks", ",".join(KINDS), *patient), lab=lab)
    errors = job.finish(0 if mount.locks == tuple(KINDS) else 65)["errors"]
    assert [(each["category"], each["lock_kind"]) for each in errors] == [
        ("not_excluded", kind) for kind in KINDS if kind not in mount.locks]


def test_a_witness_that_a_brick_restart_has_left_without_locks_fails_no_job(start, witness, new_lab):
    lab = new_lab(2, "gluster")
    folder = lab.mkdir("/mnt/gluster")
    held = witness(lab, "h1", folder)
    held.signal(signal.SIGSTOP)
    lab.hub("sh", "-c", "kill -KILL $(cat /run/gluster/vols/vol/*.pid)")
    lab.up("gluster")
    for host in lab.hosts:
        eventually(lambda: lab.on(host, "touch", f"/mnt/gluster/{host}", check=False) == "", "a reconnection")
    job = start(*on_host("h2", "check", folder, *PATIENT), lab=lab)
    questions = f"ls {folder}/.symcc-witnesses/*/questions"
    job.wait_until(lambda: lab.on("h2", "sh", "-c", questions), "a question")
    held.process.send_signal(signal.SIGCONT)  # nsenter has stopped with its child, and continues it.
    assert job.finish(0)["cluster_lock_verified"]
    assert "a job has a lock that this witness had held" in held.stderr


@pytest.mark.parametrize("alive, category", [(True, "not_excluded"), (False, "observation")])
def test_a_remount_with_local_locks_fails_with_a_witness_or_without(start, witness, new_lab, alive, category):
    lab = new_lab(2, "moosefs")
    folder = lab.mkdir("/mnt/moose")
    held = witness(lab, "h1", folder)
    job = start(*on_host("h2", "watch", folder, "--interval", 0.5, "--probe-timeout", 90 if alive else 9),
                lab=lab)
    assert job.wait_generation(0)["cluster_lock_verified"]
    if not alive:
        held.kill()
        job.wait_record(WITNESS, lambda each: each["outcome"] == "undecided")
    lab.on("h2", "mount", "--bind", "/mnt/moose-local", "/mnt/moose")
    job.failure(70, category)


@pytest.fixture
def public():
    """A folder that every user can use, with the program and the examples in it."""
    with tempfile.TemporaryDirectory() as name:
        Path(name).chmod(0o777)
        for file in (BINARY, ROOT / "config/slurm-array.sbatch"):
            shutil.copy(file, name)
        yield Path(name)


def run_array(start, lab, public, folder, before):
    """The exit code of `status`, and each task's host, exit code, verification, cause, and whether it ran."""
    job = start(*before, "env", f"PATH={public}:/usr/bin:/bin", "sbatch", "--parsable", "--cpus-per-task=2",
                "slurm-array.sbatch", folder, *PATIENT, "--", "sh", "-c", "hostname >ran-$SLURM_JOB_ID",
                lab=lab, cwd=public)
    assert job.wait() == 0
    array = job.stdout.strip()
    eventually(lambda: not lab.hub("sh", "-c", "sleep 1; squeue -h"), "the array to end", 1200)
    listed = subprocess.run([BINARY, "status", "--json", *public.glob(f"array-{array}-*.jsonl")],
                            capture_output=True)
    rows = json.loads(listed.stdout)["jobs"]
    assert len(rows) == 24

    def outcome(row):
        host = next(each for each in read_records(row["file"]) if "members" in each)["members"][0]["host"]
        task = row["status"]
        return (host, task["exit_code"], task["cluster_lock_verified"], (task["error"] or {}).get("category"),
                (public / f"ran-{task['batch_job_id']}").exists())
    return listed.returncode, set(map(outcome, rows))


ARRAYS = [
    pytest.param("moose", "moose-local", (), AS_NOBODY, id="moose, root's witness, a user's tasks"),
    pytest.param("moose", "moose-local", AS_NOBODY, AS_NOBODY, id="moose, all without root",
                 marks=pytest.mark.long),
    pytest.param("nfs3", "nfs3-nolock", (), (), id="nfs3", marks=pytest.mark.long),
]


@pytest.mark.parametrize("good, local, witness_user, task_user", ARRAYS)
def test_exactly_the_tasks_on_a_node_with_local_locks_never_start(start, witness, new_lab, public, good,
                                                                  local, witness_user, task_user):
    mount = MOUNTS[good]
    lab = new_lab(3).serving(mount)
    sound, faulty, login = lab.hosts
    lab.up("slurm", sound, faulty)
    folder = lab.mkdir(mount.path)
    lab.on(sound, "chmod", "777", folder)
    witness(lab, login, folder, before=witness_user, program=public / BINARY.name)

    verified = [(host, 0, True, None, True) for host in (sound, faulty)]
    assert run_array(start, lab, public, folder, task_user) == (0, set(verified))
    lab.on(faulty, "mount", "--bind", MOUNTS[local].path, mount.path)
    assert run_array(start, lab, public, folder, task_user) == (
        1, {verified[0], (faulty, 65, False, "not_excluded", False)})


def test_the_prolog_drains_a_node_with_local_locks_and_none_for_want_of_a_witness(start, witness, new_lab):
    lab = new_lab(3, "moosefs")
    lab.up("slurm", "h1", "h2")
    folder = lab.mkdir("/mnt/moose")
    settings = lab.folder / "data/slurm/etc"
    (settings / "symcc-mpid.conf").write_text(f"folders=({folder})\nprogram='{BINARY}'\n")
    with (settings / "slurm.conf").open("a") as file:
        print(f"Prolog={ROOT}/config/slurm-prolog.sh", file=file)
    lab.hub("scontrol", "reconfigure")
    lab.on("h2", "mount", "--bind", "/mnt/moose-local", "/mnt/moose")

    assert lab.hub("srun", "-w", "h2", "hostname").split()[-1] == "h2"
    witness(lab, "h3", folder)
    assert lab.hub("srun", "-w", "h1", "hostname").split()[-1] == "h1"
    lab.hub("sbatch", "-w", "h2", "-o", "/dev/null", "--wrap", "true")
    eventually(lambda: "drain" in lab.hub("sinfo", "-hn", "h2", "-o", "%T"), "h2 to be drained")
    assert "drain" not in lab.hub("sinfo", "-hn", "h1", "-o", "%T")
