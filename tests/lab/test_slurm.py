"""The ways in which a real Slurm starts and ends a job."""

import pytest

from harness import BINARY, MPIEXEC, QUALIFICATION, VERDICT, eventually
from harness.mpi import SRUN_MPI

pytestmark = pytest.mark.xdist_group("slurm")

ABORTS = pytest.mark.mpich("Open MPI's mpiexec takes TERM for an abort")
ONCE = ["--interval", "10ms", "--generations", 1]


@pytest.mark.parametrize("launcher", [[MPIEXEC], ["srun", SRUN_MPI]], ids=["mpiexec", "srun"])
@pytest.mark.parametrize("mount, status", [("/mnt/moose", 0), ("/mnt/moose-local", 65)])
def test_the_batch_job_gets_the_status(sbatch, slurm, launcher, mount, status):
    job = sbatch(*launcher, BINARY, slurm.mkdir(mount), *ONCE)
    verdict = job.finish(status)
    assert (verdict["hosts"], verdict["workers_acked"]) == (2, 2)
    assert job.records(QUALIFICATION)[0]["batch_job_id"] == job.stdout.strip()


def test_drift_under_srun_keeps_its_status(sbatch, slurm):
    folder = slurm.mkdir("/mnt/moose")
    job = sbatch("srun", SRUN_MPI, BINARY, folder, "--interval", 6)
    job.wait_generation(0)
    slurm.on("h2", "mount", "--bind", folder.replace("moose", "moose-local"), folder)
    job.failure(70, "not_excluded")


@pytest.mark.mpich("Open MPI refuses that itself")
def test_plain_srun_is_told_how_to_launch(sbatch, slurm, tmp_path):
    job = sbatch("srun", BINARY, slurm.mkdir("/mnt/moose"))
    job.failure(64, "usage")
    assert len(job.records(VERDICT)) == 1
    assert SRUN_MPI in (tmp_path / "batch.err").read_text()


@pytest.mark.parametrize("launcher, ending", [
    pytest.param([MPIEXEC], "scancel {}", marks=ABORTS),
    (["srun", SRUN_MPI], "scancel {}"),
    pytest.param([MPIEXEC], "scontrol update JobId={} EndTime=now+2", marks=ABORTS),
], ids=["scancel of mpiexec", "scancel of srun", "time limit"])
def test_an_ending_by_slurm_is_a_planned_stop(sbatch, slurm, tmp_path, launcher, ending):
    folder, metrics = slurm.mkdir("/mnt/moose"), tmp_path / "metrics"
    job = sbatch(*launcher, BINARY, folder, "--interval", "0.5", "--metrics", metrics, metrics=metrics)
    slurm.hub(*ending.format(job.wait_generation(0)["batch_job_id"]).split())
    job.wait()
    # sbatch returns once the job is cancelled, while its ranks may still be closing.
    eventually(lambda: job.records(VERDICT), "the verdict")
    assert (job.verdict["exit_code"], job.verdict["stop_reason"]) == (0, "signal")
    assert job.verdict["workers_acked"] == 2
    assert slurm.listing(folder) == []
