"""Real distributed file systems, each host with a client of its own."""

import pytest

from harness import METRICS, QUALIFICATION
from harness.proof import KINDS, counts, failed_start

pytestmark = pytest.mark.xdist_group("cluster")

SOUND = pytest.mark.parametrize("mount, kinds", [
    ("/mnt/gluster", KINDS), ("/mnt/moose", KINDS), ("/mnt/bindfs-fwd", ["flock"]),
], ids=["GlusterFS", "MooseFS", "bindfs with forwarding"])


@SOUND
def test_global_locks_pass_and_renew(launch, cluster, mount, kinds):
    folder = cluster.mkdir(mount)
    job = launch(folder, "--locks", ",".join(kinds), "--interval", "50ms", "--generations", 4, lab=cluster)
    verdict = job.finish(0)
    assert verdict["cluster_lock_verified"] and not verdict["synthetic_topology"]
    assert len(job.records(QUALIFICATION)) == 5
    for record in job.records(QUALIFICATION):
        assert [counts(record, kind) for kind in kinds] == [(3, 6, 3)] * len(kinds)
    assert cluster.listing(folder) == []


@SOUND
def test_a_check_of_global_locks_passes(launch, cluster, mount, kinds):
    folder = cluster.mkdir(mount)
    job = launch("check", folder, "--locks", ",".join(kinds), lab=cluster)
    assert job.finish(0)["cluster_lock_verified"]
    assert cluster.listing(folder) == []


@pytest.mark.parametrize("kind", ["posix", "ofd"])
def test_locks_that_exclude_other_hosts_but_not_a_neighbour_fail_the_probe(launch, cluster, kind):
    # bindfs takes these locks in its own name, so all processes of a host are one owner.
    job = launch("check", cluster.mkdir("/mnt/bindfs-fwd"), "--locks", kind, lab=cluster)
    cause = failed_start(job, "observation")
    assert cause["lock_kind"] == kind and "advisory_lock_exclusion" in cause["detail"]
    assert "--locks" in cause["hint"]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("mount", ["/mnt/bindfs", "/mnt/sshfs", "/mnt/moose-local"])
def test_local_locks_are_not_excluded(launch, cluster, mount, kind):
    folder = cluster.mkdir(mount)
    cause = failed_start(launch("check", folder, "--locks", kind, lab=cluster), "not_excluded")
    assert cause["lock_kind"] == kind and cause["hint"]
    assert cluster.listing(folder) == []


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
