"""Settings, folders and launchers as people really give them."""

import errno
import os

import pytest

from harness import BINARY, METRICS, MPIEXEC, QUALIFICATION, VERDICT, Fault, read_records
from harness.mpi import launcher_of, with_variables
from harness.proof import SILENCE, SLACK, failed_start

ONCE = ["--generations", 1, "--interval", "10ms"]


@pytest.mark.parametrize("arguments, env, words", [
    (["--jitter", "0.75"], {}, ["--jitter", "0.75", "0..0.5"]),
    (["--interval", "nan"], {}, ["--interval", "nan", "0..86400"]),
    (["--locks", "flock,lockf"], {}, ["--locks", "lockf", "ofd"]),
    ([], {"SYMCC_SHARED_STATE_CLUSTER_PROBE_TIMEOUT": "2h"},
     ["SYMCC_SHARED_STATE_CLUSTER_PROBE_TIMEOUT", "2h", "0.001..3600"]),
    (["--no-such-flag"], {}, ["--no-such-flag"]),
])
def test_a_bad_setting_is_named_once_with_its_value_and_range(launch, shared, arguments, env, words):
    job = launch(shared, *arguments, env=env, ranks=3)
    cause = job.failure(64, "usage")
    assert all(word in cause["detail"] for word in words)
    assert job.stderr.count(cause["detail"]) == 1
    assert not list(shared.iterdir())


def test_the_settings_of_rank_0_hold_for_all(start, shared):
    settings = {"SHARED_STATE_DIR": shared, "SHARED_STATE_CLUSTER_REQUALIFY_INTERVAL": " 30MS\r",
                "MAX_GENERATIONS": 2}
    only_rank_0 = with_variables({f"SYMCC_{name}": value for name, value in settings.items()})
    command = [BINARY, "--rehearse", 2]
    job = start(MPIEXEC, "-n", 1, *only_rank_0, *command, ":", "-n", 2, *command)
    plans = [master["metrics"] for master in job.finish(0)["masters"]]
    assert [(each["interval"], each["successes"]) for each in plans] == [(0.03, 2)] * 2


@pytest.mark.parametrize("env", [
    {"OMPI_COMM_WORLD_SIZE": 4, "OMPI_COMM_WORLD_RANK": 0},
    {"SLURM_STEP_ID": 0, "SLURM_STEP_NUM_TASKS": 4, "SLURM_PROCID": 0},
], ids=["Open MPI", "plain srun"])
def test_the_wrong_launcher_is_told_how_to_launch(start, shared, env):
    job = start(BINARY, shared, env=env)
    detail = job.failure(64, "usage")["detail"]
    assert "do not match" in detail and launcher_of(BINARY) in detail


@pytest.mark.mpich("it plays an MPICH that is built for PMIx")
def test_an_mpich_that_its_own_launcher_cannot_join_is_not_told_to_use_that(start, shared):
    job = start(MPIEXEC, "-n", 2, "env", "-u", "PMI_FD", BINARY, shared)
    detail = job.failure(64, "usage")["detail"]
    assert "do not match" in detail and "-Dmpi=ompi" in detail and MPIEXEC not in detail


def test_a_direct_start_in_a_batch_script_is_no_mistake(start, shared):
    start(BINARY, shared, *ONCE, env={"SLURM_NTASKS": 4, "SLURM_PROCID": 0}).finish(0)


@pytest.mark.parametrize("call, rank", [("name", 1), ("boot", 2)])
def test_a_rank_that_never_reports_is_named_and_fails_the_start(launch, shared, call, rank):
    stuck = Fault("stall", calls=call, ranks=rank)
    job = launch(shared, ranks=4, hosts=2, faults=[stuck])
    job.wait_until(lambda: stuck.struck, "the rank to get past MPI_Init")
    assert failed_start(job, "peer_silent", limit=SILENCE + SLACK)["rank"] == rank
    assert not job.records(QUALIFICATION)
    assert not list(shared.iterdir())
    job.wait_gone()


@pytest.mark.parametrize("name, cause", [("missing", "No such file"), ("file", "Not a directory")])
def test_a_dir_that_is_no_folder_fails_the_start(launch, tmp_path, name, cause):
    (tmp_path / "file").touch()
    detail = launch(tmp_path / name, hosts=2).finish(65)["errors"][0]["detail"]
    assert cause in detail and str(tmp_path / name) in detail
    assert not (tmp_path / "missing").exists()


@pytest.mark.parametrize("call, number", [
    ("mkdir", errno.EROFS), ("mkdir", errno.EACCES), ("write", errno.ENOSPC), ("open", errno.EDQUOT),
])
def test_a_dir_that_cannot_be_written_fails_the_start(launch, shared, call, number):
    path = "*/.symcc*" if call == "mkdir" else "*/.symcc*/*"
    job = launch(shared, hosts=2, faults=[Fault("fail", calls=call, errno=number, path=path)])
    cause = job.finish(65)["errors"][0]
    assert cause["errno"] == number and os.strerror(number) in cause["detail"]
    assert not list(shared.iterdir())


@pytest.mark.parametrize("name", [
    b" spaces, 'quotes' \"and\" $HOME {} %s \\ ", b"line\nbreak\r", b"not \xff\xfe utf-8",
    "\u76ee\u5f55".encode(), b"x" * 255,
], ids=["punctuation", "line break", "not UTF-8", "Chinese", "longest name"])
def test_any_name_that_linux_allows_works(launch, shared, name):
    folder = shared / os.fsdecode(name)
    folder.mkdir()
    job = launch(folder, *ONCE, hosts=2)
    assert job.finish(0)["cluster_lock_verified"]
    assert not list(folder.iterdir())


def test_the_longest_path_works(launch, shared):
    folder = shared
    while (room := 4095 - len(str(folder)) - 1) > 0:
        folder /= "d" * (room if room <= 255 else 200)
    folder.mkdir(parents=True)
    launch(folder, *ONCE, hosts=2).finish(0)
    assert not os.listdir(folder)


@pytest.mark.parametrize("spelling", [".", "../shared/", "../link"])
def test_a_relative_dir_works(launch, shared, spelling):
    (shared.parent / "link").symlink_to(shared)
    launch(spelling, *ONCE, hosts=2, cwd=shared).finish(0)


def test_a_metrics_file_is_appended_to(launch, shared, tmp_path):
    metrics = tmp_path / "metrics.jsonl"
    for _ in range(2):
        job = launch(shared, *ONCE, "--metrics", metrics, hosts=2, metrics=metrics)
        job.finish(0)
        assert job.stdout == ""
    assert [len(job.records(schema)) for schema in (QUALIFICATION, METRICS, VERDICT)] == [4, 4, 2]
    assert len({record["start_id"] for record in read_records(metrics) if record["schema"] != METRICS}) == 2


def test_a_metrics_file_that_cannot_be_opened_is_named(launch, shared):
    job = launch(shared, "--metrics", shared / "missing/metrics.jsonl", hosts=2)
    assert job.wait() in (64, 65)
    assert "missing/metrics.jsonl" in job.verdict["errors"][0]["detail"]
