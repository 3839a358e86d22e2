"""--scratch and the sweep, on real mounts."""

import pytest

from harness import QUALIFICATION, eventually
from harness.mounts import PATIENT, on_mounts
from harness.proof import failed_renewal, failed_start


def with_local_locks(folder):
    return folder.replace("/mnt/moose/", "/mnt/moose-local/")


@on_mounts("moose", "gluster", "nfs4")
def test_dir_may_be_removed_and_remade_while_the_job_renews(launch, lab, mount):
    folder, scratch = lab.mkdir(mount.path), lab.mkdir(mount.path)
    job = launch(folder, "--scratch", scratch, "--interval", "20ms", *PATIENT, lab=lab, hosts=lab.hosts[:2])
    job.wait_generation(0)
    lab.on(lab.hosts[0], "sh", "-ec", f"for i in $(seq 30); do rmdir {folder}; mkdir {folder}; done")
    job.wait_generation(len(job.records(QUALIFICATION)) + 2)
    job.stop()
    assert job.finish(0)["cluster_lock_verified"]


@pytest.mark.xdist_group("cluster")
def test_a_mount_over_dir_alone_fails_the_renewal_and_the_next_start(launch, cluster):
    folder, scratch = cluster.mkdir("/mnt/moose"), cluster.mkdir("/mnt/moose")
    job = launch(folder, "--scratch", scratch, "--interval", "0.2", lab=cluster)
    job.wait_generation(0)
    cluster.on("h2", "mount", "--bind", with_local_locks(folder), folder)
    try:
        assert failed_renewal(job, "not_shared")["host"] == "h2"
        check = launch("check", folder, "--scratch", scratch, lab=cluster)
        assert failed_start(check, "not_shared")["host"] == "h2"
    finally:
        cluster.unmount("h2", folder)


@pytest.mark.xdist_group("cluster")
def test_a_dir_that_leads_to_another_folder_on_each_host_is_not_shared(launch, cluster, tmp_path):
    hosts, scratch = ["h1", "h2"], cluster.mkdir("/mnt/moose")
    for host in hosts:  # Each has a /dev/shm of its own.
        cluster.on(host, "ln", "-s", cluster.mkdir("/mnt/moose"), f"/dev/shm/{tmp_path.name}")
    job = launch("check", f"/dev/shm/{tmp_path.name}", "--scratch", scratch, lab=cluster, hosts=hosts)
    assert "seen from the folder of --scratch" in failed_start(job, "not_shared")["detail"]


@pytest.mark.xdist_group("cluster")
def test_a_job_with_local_locks_sweeps_a_dead_job_and_spares_a_live_one(launch, cluster):
    folder, hosts = cluster.mkdir("/mnt/moose"), ["h1", "h2"]
    live = launch(folder, "--interval", "0.2", lab=cluster, hosts=hosts)
    live.wait_generation(0)
    kept = cluster.listing(folder)
    killed = launch(folder, lab=cluster, hosts=hosts)
    killed.wait_generation(0)
    [dead] = set(cluster.listing(folder)) - set(kept)
    killed.kill()
    eventually(lambda: cluster.on("h1", "sh", "-c", f"kill -0 {dead.rpartition('.')[2]}", check=False),
               "the root to be reaped")
    sweeper = launch(with_local_locks(folder), lab=cluster, hosts=["h1"])
    sweeper.wait_until(lambda: cluster.listing(folder) == kept, "the sweep")
    live.wait_generation(len(live.records(QUALIFICATION)) + 2)
