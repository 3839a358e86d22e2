"""`schedule`, and what else answers without MPI."""

import json
import subprocess

import pytest

from harness import BINARY, METRICS, ROOT
from harness.mpi import OPEN_MPI
from harness.proof import EPOCH

PLAN = ["--epoch", EPOCH, "--interval", "120ms", "--jitter", "0.5", "--generations", "6"]


def schedule(*arguments):
    return subprocess.check_output([BINARY, "schedule", *arguments], text=True)


def test_the_plan_is_the_one_that_a_job_follows(launch, shared):
    delays = json.loads(schedule("--json", *PLAN))["delays"]
    assert delays[4:] == [0.1458949468499151, 0.12615275600694]
    assert all(repr(delay) in schedule(*PLAN) for delay in delays)
    job = launch(shared, *PLAN, hosts=2)
    job.finish(0)
    assert [record["last_scheduled_interval"] for record in job.records(METRICS)[1:]] == delays


def test_jitter_cuts_the_peak_of_a_cohort_from_1024_to_26():
    plain, jittered = json.loads(schedule("--cohort", "1024", "--json"))["loads"]
    assert (plain["peak"], plain["buckets"]) == (1024, 12)
    assert (jittered["peak"], jittered["buckets"]) == (26, 2232)
    assert jittered["generation_peaks"] == [26, 26, 20, 22, 18, 18, 15, 13, 13, 14, 14, 15]
    text = schedule("--cohort", "1024")
    assert "12288 proofs" in text and "60.000908..65.999095" in text
    assert text in (ROOT / "docs/operating.md").read_text()


@pytest.mark.parametrize("arguments, words", [
    (["--interval", 0], "--interval is 0"), (["--cohort", 10**6, "--generations", 13], "1..12"),
    (["--generations", 2**64 - 1], "1..100000"), (["--jitter", 1], "0..0.5"),
])
def test_a_schedule_that_cannot_be_shown_exits_64(start, arguments, words):
    job = start(BINARY, "schedule", *arguments)
    assert job.wait() == 64 and words in job.stderr


def test_only_jobs_initialise_mpi(start, shared, tmp_path):
    # MPI_Init fails on a closed descriptor, or on a component that does not exist.
    no_mpi = {"PMI_FD": 99, "PMI_RANK": 0, "PMI_SIZE": 2, "OMPI_MCA_pml": "none"}
    records = tmp_path / "records"
    start(BINARY, shared, "--generations", 0, "--metrics", records, metrics=records).finish(0)
    assert start(BINARY, shared, "--generations", 0, env=no_mpi).wait() != 0
    for arguments in ["--help"], ["run", "-h"], ["--version"], ["schedule"], ["status", records]:
        assert start(BINARY, *arguments, env=no_mpi).wait() == 0


def test_the_version_names_the_mpi_library():
    assert ("Open MPI" if OPEN_MPI else "MPICH") in subprocess.check_output([BINARY, "--version"], text=True)


def test_output_that_cannot_be_written_is_a_failure(start):
    with open("/dev/full", "w") as full:
        job = start(BINARY, "schedule", stdout=full)
    assert job.wait() == 70 and "No space left" in job.stderr
