"""Campaigns on real distributed file systems, and on disks that really fill up."""

import pytest

from harness import METRICS, QUALIFICATION
from harness.campaign import GraphCampaign

pytestmark = pytest.mark.xdist_group("cluster")


@pytest.mark.parametrize("mount", ["/mnt/gluster", "/mnt/moose"])
def test_three_hosts_give_the_exact_corpus_while_they_renew(launch, cluster, tmp_path, mount):
    graph = GraphCampaign(tmp_path, 200, output=cluster.mkdir(mount))
    job = launch(*graph.command("--interval", 0.2, pause_ms=30, max_idle=1), lab=cluster, ranks=6)
    verdict = graph.check_complete(job, cluster)
    graph.check_ran_once(verdict)
    assert verdict["cluster_lock_verified"] and all(each["passed"] for each in job.records(QUALIFICATION))
    metrics = job.records(METRICS)[-1]
    assert metrics["successes"] > 0 and metrics["failures"] == 0


@pytest.mark.parametrize("mount", ["/mnt/gluster", "/mnt/moose"])
def test_the_job_lock_holds_across_hosts_and_a_killed_job_resumes_elsewhere(launch, cluster, tmp_path, mount):
    graph = GraphCampaign(tmp_path, 150, output=cluster.mkdir(mount))
    first = launch(*graph.command(pause_ms=200, max_idle=600), lab=cluster, hosts=["h1", "h2"], ranks=4,
                   env={"TMPDIR": tmp_path})
    graph.wait_runs(first, 5)
    elsewhere = {"lab": cluster, "hosts": ["h3", "h2"], "ranks": 5}
    launch(*graph.command(), **elsewhere).failure(65, "in_use")
    first.kill()
    first.wait_gone()
    assert graph.check_complete(launch(*graph.command(), **elsewhere), cluster)["work"]["runs"] == 150


def test_on_local_locks_a_second_run_gets_in_and_the_first_yields(launch, cluster, tmp_path):
    graph = GraphCampaign(tmp_path, 150, output=cluster.mkdir("/mnt/moose-local"))
    older = launch(*graph.command("--lease-ttl", 9, pause_ms=200, max_idle=600),
                   lab=cluster, hosts=["h1"], ranks=2)
    graph.wait_runs(older, 5)
    newer = launch(*graph.command(), lab=cluster, hosts=["h2"], ranks=3)
    older.failure(70, "lease_lost")
    newer.finish(0)
    graph.check_complete(launch(*graph.command(), lab=cluster, hosts=["h3"], ranks=2), cluster)


@pytest.mark.parametrize("disk", ["shared", "local"])
def test_a_disk_that_fills_up_ends_the_job_and_nothing_doubtful_is_kept(launch, cluster, tmp_path, disk):
    (small := tmp_path / "small").mkdir()
    graph = GraphCampaign(tmp_path, 200, output=(small if disk == "shared" else tmp_path) / "out")
    scratch = small if disk == "local" else tmp_path
    place = {"lab": cluster, "hosts": ["h3"], "ranks": 3, "env": {"TMPDIR": scratch}}
    cluster.on("h3", "mount", "-t", "tmpfs", "-o", "size=4m", "small", small)
    try:
        job = launch(*graph.command(pause_ms=100), **place)
        graph.wait_runs(job, 5)
        cluster.on("h3", "dd", "if=/dev/zero", f"of={small}/ballast", "bs=4k", check=False)
        assert job.failure(70, "io_error")["errno"] == 28
        cluster.on("h3", "rm", small / "ballast")
        graph.check_complete(launch(*graph.command(), **place), cluster)
    finally:
        cluster.on("h3", "umount", "--lazy", small)
