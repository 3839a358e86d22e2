"""The example scripts in config/, and `guard` with them, under a real Slurm."""

import os
import signal

import pytest

from harness import BINARY, BUILD, GUIDANCE, MPIEXEC, PROGRESS, ROOT, VERDICT, eventually
from harness.afl import instrument
from harness.campaign import seed_folder
from harness.guard import processes_with
from harness.mpi import SRUN_MPI
from harness.paths import LAB_BIN

pytestmark = pytest.mark.xdist_group("slurm")

LAUNCHERS = {"mpiexec": [MPIEXEC], "srun": ["srun"]}
# Each task leaves its mark, and takes no notice of TERM.
TASKS = ["bash", "-c",
         'trap "" TERM USR1; touch "task-$(hostname)-$$"; until [ -e done ]; do sleep 0.1; done; exit 3']
# `sbatch --wait` looks only every ten seconds. The link gives the example's records a fixed name.
SBATCH_AND_WAIT = r"""
id=$(sbatch --parsable -o log "$@")
ln -s "$0-$id.jsonl" metrics
while [[ $(squeue -hj "$id") ]]; do sleep 0.2; done
[[ $(scontrol show job "$id") =~ \ ExitCode=([0-9]+) ]]
exit "${BASH_REMATCH[1]}"
"""


@pytest.fixture
def submit(start, slurm, tmp_path):
    """submit(example, *arguments) submits a script of config/ as it stands."""
    def submit_example(example, *arguments, env=None):
        return start("bash", "-ec", SBATCH_AND_WAIT, example, ROOT / f"config/slurm-{example}.sbatch",
                     *arguments, lab=slurm, cwd=tmp_path, metrics=tmp_path / "metrics",
                     env={"PATH": f"{BUILD}:{os.environ['PATH']}", **(env or {})})
    yield submit_example
    slurm.hub("scancel", "--me")


def await_tasks(job, folder):
    job.wait_until(lambda: len(list(folder.glob("task-*"))) == 4, "four tasks")
    return sorted(path.name.split("-")[1] for path in folder.glob("task-*"))


@pytest.mark.parametrize("mount, status, cell", [
    ("/mnt/moose", 0, "ok"), ("/mnt/moose-local", 65, "not_excluded"),
])
def test_the_pre_flight_check(submit, slurm, tmp_path, mount, status, cell):
    submit("check", slurm.mkdir(mount)).finish(status)
    assert f"h[1-2]  {cell}" in (tmp_path / "log").read_text()


@pytest.mark.parametrize("launcher", LAUNCHERS)
def test_a_guarded_application_gets_its_layout_and_gives_its_status(submit, slurm, tmp_path, launcher):
    folder = slurm.mkdir("/mnt/moose")
    job = submit("guard", folder, "--interval", 0.2, "--", *LAUNCHERS[launcher], *TASKS)
    assert await_tasks(job, tmp_path) == ["h1", "h1", "h2", "h2"]
    job.wait_generation(2)
    (tmp_path / "done").touch()
    assert job.wait() == 3
    log = (tmp_path / "log").read_text()
    assert log.endswith("exit 3 is the command's own\n") and "Warning" not in log
    assert [job.verdict[field] for field in ("exit_code", "hosts", "workers")] == [0, 2, 0]
    assert slurm.listing(folder) == []


def test_a_guarded_application_never_starts_on_a_broken_mount(submit, slurm, tmp_path):
    submit("guard", slurm.mkdir("/mnt/moose-local"), "--", "srun", *TASKS).failure(65, "not_excluded")
    assert not list(tmp_path.glob("task-*"))


def slow(*values):
    return pytest.param(*values, marks=pytest.mark.long)


@pytest.mark.parametrize("launcher, event, flags", [
    ("mpiexec", "drift", []), ("srun", "drift", ["--stop-signal", "USR1"]), ("srun", "daemon killed", []),
    ("mpiexec", "guard killed", []), slow("srun", "guard killed", []), slow("mpiexec", "daemon killed", []),
    slow("srun", "drift", ["--launcher", f"srun {SRUN_MPI} --ntasks=2 --ntasks-per-node=1"]),
])
def test_the_application_is_gone_from_all_hosts(sbatch, slurm, tmp_path, monkeypatch, launcher, event, flags):
    monkeypatch.chdir(tmp_path)
    folder, metrics, status = slurm.mkdir("/mnt/moose"), tmp_path / "metrics", tmp_path / "status"
    # The batch script outlives guard, so that it is not Slurm that cleans up.
    script = '"$@"; echo $? >status; until [ -e done ]; do sleep 0.1; done'
    job = sbatch("bash", "-c", script, "-", BINARY, "guard", folder, "--interval", 0.5, "--metrics", metrics,
                 "--shutdown-grace", 0.5, *flags, "--", *LAUNCHERS[launcher], *TASKS, metrics=metrics)
    try:
        assert set(await_tasks(job, tmp_path)) == {"h1", "h2"}
        assert len(processes_with(job, TASKS[2])) >= 4
        if event == "drift":
            slurm.on("h2", "mount", "--bind", folder.replace("moose", "moose-local"), folder)
        elif event == "daemon killed":
            job.signal(signal.SIGKILL, rank=1)
        else:
            processes_with(job, "guard")[0].kill()
        ended = job.wait_until(lambda: status.exists() and status.read_text(), "guard to end")
        assert int(ended) == (137 if event == "guard killed" else 70)
        eventually(lambda: not processes_with(job, TASKS[2]) + processes_with(job, "watch"),
                   "all tasks to end", 30)
        assert event != "guard killed" or slurm.listing(folder) == []
    finally:
        (tmp_path / "done").touch()


def test_a_cancelled_guard_ends_with_a_planned_stop(submit, slurm, tmp_path):
    job = submit("guard", slurm.mkdir("/mnt/moose"), "--", "srun", "sleep", 600)
    job_id = job.wait_generation(0)["batch_job_id"]
    job.wait_until(lambda: len(processes_with(job, "600")) >= 5, "the tasks")
    slurm.hub("scancel", job_id)
    job.wait()
    # sbatch returns once the job is cancelled, while its ranks may still be closing.
    assert eventually(lambda: job.records(VERDICT), "the verdict")[0]["stop_reason"] == "signal"


def test_the_campaign_is_requeued_after_an_early_signal_but_not_after_a_cancellation(submit, slurm, tmp_path):
    (tmp_path / "seeds").mkdir()
    (tmp_path / "seeds/seed").write_text("seed")
    target = ["sh", "-c", 'sleep 0.1; cksum >"$SYMCC_OUTPUT_DIR/000000"']
    job = submit("campaign", "-i", "seeds", "-o", slurm.mkdir("/mnt/moose"), "--", *target)
    first = job.wait_generation(0)
    job_id = first["batch_job_id"]

    def state():
        return slurm.hub("squeue", "-h", "-t", "all", "-j", job_id, "-o", "%T").strip()
    job.wait_record(PROGRESS, lambda record: record["work"] and record["work"]["runs"] > 0)
    slurm.hub("scancel", "--signal=TERM", job_id)  # What --signal=TERM@300 does.
    runs = job.wait_record(VERDICT)["work"]["runs"]
    eventually(lambda: state() == "PENDING", "the requeue")
    # Slurm revokes a job's credentials by the second, and kills a start within the second of its requeue.
    slurm.hub("scontrol", "update", f"JobId={job_id}", "StartTime=now+2")
    job.wait_record(PROGRESS, lambda record: record["start_id"] != first["start_id"] and record["work"]
                    and record["work"]["runs"] > runs)
    slurm.hub("scancel", job_id)
    eventually(lambda: state() not in ("RUNNING", "COMPLETING"), "the job to end")
    assert state() == "CANCELLED"
    assert [each["stop_reason"] for each in job.records(VERDICT)] == ["signal", "signal"]


def test_afl_and_a_guided_campaign_feed_each_other_on_two_nodes(submit, slurm, tmp_path):
    seed_folder(tmp_path, "a")
    (tmp_path / "target").write_text('#!/bin/sh\nprintf solved >"$SYMCC_OUTPUT_DIR/000000"\n')
    (tmp_path / "target").chmod(0o755)
    (tmp_path / "parser.cpp").write_text("#include <fstream>\nint main(int, char** argv) {\n"
                                         "  if (std::ifstream(argv[1]).get() > 'a') return 1;\n}\n")
    folder = slurm.mkdir("/mnt/moose")
    parser = instrument(tmp_path / "parser.cpp", tmp_path / "parser")
    job = submit("hybrid", "seeds", folder, "./target", parser, "@@")
    job_id = job.wait_generation(0)["batch_job_id"]
    job.wait_record(GUIDANCE, lambda record: all(record["afl_sync"].values()))
    eventually(lambda: slurm.on("h1", "find", f"{folder}/sync", "-name", "fuzzer_stats").count("afl-") == 2,
               "both fuzzers")
    slurm.hub("scancel", "--signal=TERM", job_id)
    job.wait()
    assert (job.verdict["stop_reason"], job.verdict["hosts"], job.verdict["exit_code"]) == ("signal", 2, 0)


def test_the_last_task_of_an_array_waits_for_a_dead_job_s_lock_and_requeues_only_itself(
        submit, start, slurm, tmp_path):
    (tmp_path / "seeds").mkdir()
    (tmp_path / "seeds/seed").write_text("seed")
    folder = slurm.mkdir("/mnt/moose")
    slurm.on("h1", "mkdir", "-p", f"{folder}/.symcc/v1")
    holder = start(LAB_BIN / "on", "h1", "flock", f"{folder}/.symcc/v1/lock-flock", "sh", "-c",
                   "touch locked; until [ -e freed ]; do sleep 0.1; done", lab=slurm, cwd=tmp_path)
    holder.wait_until((tmp_path / "locked").exists, "the lock")
    # Task 0 ends at once, as one whose campaign is finished would.
    (tmp_path / "prologue").write_text('[[ $0 != */slurm_script || $SLURM_ARRAY_TASK_ID = 1 ]] || exit 0')
    target = ["sh", "-c", 'sleep 0.1; cksum >"$SYMCC_OUTPUT_DIR/000000"']
    job = submit("campaign", "-i", "seeds", "-o", folder, "--", *target,
                 env={"SBATCH_ARRAY_INX": "0-1%1", "BASH_ENV": tmp_path / "prologue"})
    assert job.wait_record(VERDICT)["errors"][0]["category"] == "in_use"
    (tmp_path / "freed").touch()
    job.wait_record(PROGRESS, lambda record: record["work"] and record["work"]["runs"] > 0)
    array = job.wait_generation(0)["batch_job_id"]

    def state(task):
        return slurm.hub("squeue", "-h", "-t", "all", "-j", f"{array}_{task}", "-o", "%T").strip()
    slurm.hub("scancel", "--signal=TERM", f"{array}_1")
    eventually(lambda: state(1) == "PENDING", "the requeue")
    assert state(0) == "COMPLETED"
