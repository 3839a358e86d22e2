"""Real faults that strike a running job."""

import pytest

from harness import METRICS, QUALIFICATION, VERDICT, eventually
from harness.proof import SLACK, failed_renewal

BRICK = "$(cat /run/gluster/vols/vol/*.pid)"


def test_a_remount_with_local_locks_is_not_excluded(launch, new_lab):
    lab = new_lab(2, "moosefs")
    job = launch(lab.mkdir("/mnt/moose"), "--interval", 6, lab=lab, ranks=4)
    job.wait_generation(0)
    lab.on("h2", "mount", "--bind", "/mnt/moose-local", "/mnt/moose")
    failed_renewal(job, "not_excluded")
    assert job.verdict["workers_acked"] == 2


def test_an_unmount_leaves_a_folder_that_is_not_shared(launch, new_lab):
    lab = new_lab(2, "moosefs")
    job = launch("/mnt/moose", "--interval", 6, lab=lab)
    job.wait_generation(0)
    lab.unmount("h2", "/mnt/moose")
    assert failed_renewal(job, "not_shared")["host"] == "h2"


def test_a_brick_restart_between_generations_loses_the_locks(launch, new_lab):
    lab = new_lab(2, "gluster")
    job = launch(lab.mkdir("/mnt/gluster"), "--interval", 25, "--jitter", 0, lab=lab)
    job.wait_generation(0)
    lab.hub("sh", "-c", f"kill -KILL {BRICK}")
    lab.up("gluster")
    for host in lab.hosts:
        eventually(lambda: lab.on(host, "touch", f"/mnt/gluster/{host}", check=False) == "", "a reconnection")
    assert len(job.records(QUALIFICATION)) == 1, "the restart took longer than the interval"
    failed_renewal(job, "lock_lost")


def test_a_frozen_brick_times_out_even_with_the_metrics_file_on_it(launch, new_lab):
    lab = new_lab(2, "gluster")
    folder = lab.mkdir("/mnt/gluster")
    settings = [folder, "--interval", "0.2", "--probe-timeout", 10, "--shutdown-grace", 2]
    job = launch(*settings, lab=lab)
    writer = launch(*settings, "--metrics", f"{folder}/metrics", lab=lab)
    job.wait_generation(1)
    writer.wait_until(lambda: METRICS in lab.on("h1", "cat", f"{folder}/metrics", check=False), "a proof")
    lab.hub("sh", "-c", f"kill -STOP {BRICK}")
    try:
        assert failed_renewal(job, "timeout", limit=10 + 2 + SLACK)["host"] in lab.hosts
        writer.failure(70, "timeout", limit=10 + SLACK)
    finally:
        lab.hub("sh", "-c", f"kill -CONT {BRICK}")


def test_a_master_restart_that_keeps_the_locks_does_not_end_the_job(launch, new_lab):
    lab = new_lab(2, "moosefs")
    job = launch(lab.mkdir("/mnt/moose"), "--interval", "0.2", "--probe-timeout", 90, lab=lab)
    job.wait_generation(1)
    lab.hub("mfsmaster", "-c", lab.folder / "data/moose/master.cfg", "stop")
    lab.up("moosefs")
    job.wait_generation(len(job.records(QUALIFICATION)) + 3)
    job.stop()
    assert job.finish(0)["cluster_lock_verified"]


@pytest.mark.parametrize("host", ["h1", "h2"], ids=["the root's", "another"])
@pytest.mark.mpich("after an abort, Open MPI's mpiexec waits for the lost host")
def test_a_host_that_is_cut_off_ends_the_job(launch, new_lab, shared, host):
    lab = new_lab(2)
    metrics = shared.parent / "metrics"
    job = launch(shared, "--metrics", metrics, "--shutdown-grace", 2, lab=lab, ranks=4, metrics=metrics)
    job.wait_generation(0)
    lab.hub("ip", "link", "set", f"v{host}", "nomaster")
    assert job.wait(limit=30 + 2 + 5 + SLACK) != 0
    assert all(verdict["exit_code"] == 70 for verdict in job.records(VERDICT))
    job.wait_gone()
