"""Real distributed file systems, each host with a client of its own."""

import pytest

from harness import METRICS
from harness.proof import failed_start

pytestmark = pytest.mark.xdist_group("cluster")


@pytest.mark.parametrize("kind", ["posix", "ofd"])
def test_locks_that_exclude_other_hosts_but_not_a_neighbour_fail_the_probe(launch, cluster, kind):
    # bindfs takes these locks in its own name, so all processes of a host are one owner.
    job = launch("check", cluster.mkdir("/mnt/bindfs-fwd"), "--locks", kind, lab=cluster)
    cause = failed_start(job, "observation")
    assert cause["lock_kind"] == kind and "advisory_lock_exclusion" in cause["detail"]
    assert "--locks" in cause["hint"]


def test_seven_ranks_on_two_hosts_renew_five_times(launch, cluster):
    job = launch(cluster.mkdir("/mnt/moose"), "--interval", "0.12", "--jitter", "0.5", "--generations", 5,
                 lab=cluster, hosts=["h1", "h2"], ranks=7)
    verdict = job.finish(0)
    assert (verdict["workers"], verdict["workers_acked"]) == (5, 5)
    root, peer = (master["metrics"] for master in verdict["masters"])
    assert root == job.records(METRICS)[-1]
    for name in ("generation", "successes", "last_scheduled_interval", "next_scheduled_interval"):
        assert root[name] == peer[name]
    assert root["successes"] == 5


def test_private_folders_are_not_shared(launch, cluster):
    for host in cluster.hosts:
        cluster.on(host, "mkdir", "-p", "/dev/shm/private")
    failed_start(launch("/dev/shm/private", lab=cluster), "not_shared")
    assert [cluster.on(host, "ls", "-A", "/dev/shm/private") for host in cluster.hosts] == [""] * 3


def test_hosts_that_share_one_mount_are_not_a_cluster(launch, cluster, shared):
    job = launch(shared, "--interval", "10ms", "--generations", 1, lab=cluster)
    verdict = job.finish(0)
    assert verdict["hosts"] == 3 and verdict["synthetic_topology"] and not verdict["cluster_lock_verified"]
    failed_start(launch("check", shared, lab=cluster), "single_host")


@pytest.mark.parametrize("options, cause", [
    ("ro", "Read-only file system"), ("size=4k", "No space left"), ("nr_inodes=2", "No space left"),
])
def test_a_read_only_or_full_folder_is_named(launch, cluster, shared, options, cause):
    cluster.on("h1", "mount", "-t", "tmpfs", "-o", options, "tmpfs", shared)
    cluster.on("h1", "sh", "-c", f"echo filler >{shared}/filler", check=False)
    assert cause in launch(shared, lab=cluster, hosts=["h1"]).finish(65)["errors"][0]["detail"]
