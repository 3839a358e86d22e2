"""The kernel's NFS server and clients, in guests. test_mounts.py has their verdicts."""

import time
from collections import Counter

import pytest

from harness import METRICS, QUALIFICATION, VERDICT, eventually
from harness.campaign import GraphCampaign
from harness.mounts import PATIENT, on_mounts

SERVER = "g4"


class CampaignInGuests(GraphCampaign):
    """Guests that append to one file of this machine overwrite each other, so each gets a log of its own."""

    def __init__(self, folder, nodes, lab, mount):
        super().__init__(folder, nodes, output=lab.mkdir(mount.path))
        self.log = f"/run/{folder.name}.log"
        self._logs = [folder / f"{host}.log" for host in lab.hosts]
        for host, log in zip(lab.hosts, self._logs):
            log.touch()
            lab.on(host, "ln", "-sf", log, self.log)

    def runs(self):
        return Counter(int(node) for log in self._logs for node in log.read_text().split())


@on_mounts("nfs3", "nfs4")
def test_a_killed_campaign_resumes_to_the_exact_corpus(launch, lab, mount, tmp_path):
    graph = CampaignInGuests(tmp_path, 60, lab, mount)
    settings = [*PATIENT, "--lease-ttl", 300]
    writers = lab.hosts[:-1]  # The last host reads the corpus.
    killed = launch(*graph.command(*settings, pause_ms=500), lab=lab, hosts=writers, ranks=4)
    graph.wait_runs(killed, 15)
    killed.kill()
    for host in writers:
        eventually(lambda: not lab.on(host, "pgrep", "-f", graph.output, check=False), "the ranks to die")
    before = graph.runs().total()
    assert before < 60 and not killed.records(VERDICT)

    verdict = graph.check_complete(launch(*graph.command(*settings), lab=lab, hosts=writers, ranks=3), lab)
    assert verdict["cluster_lock_verified"]
    assert graph.runs().total() < before + 60, "no run of the killed job counted"


@on_mounts("nfs4")
def test_clocks_that_jump_days_apart_do_not_disturb_a_job(launch, lab, mount):
    job = launch(lab.mkdir(mount.path), "--interval", "0.5", *PATIENT, lab=lab)
    assert len({member["boot_id"] for member in job.wait_generation(0)["members"]}) == 3
    try:
        lab.on("g1", "date", "--set", "yesterday")
        lab.on("g2", "date", "--set", "tomorrow")
        job.wait_generation(len(job.records(QUALIFICATION)) + 2)
    finally:
        for host in ("g1", "g2"):
            lab.on(host, "date", "--set", f"@{time.time()}")
    job.stop()
    assert job.finish(0)["cluster_lock_verified"]


@on_mounts("nfs3", "nfs4")
def test_a_scratch_folder_that_the_server_removes_is_missing_and_not_stale(launch, lab, mount):
    folder = lab.mkdir(mount.path)
    job = launch(folder, "--interval", 3, "--jitter", 0, *PATIENT, lab=lab, hosts=lab.hosts[:2])
    job.wait_generation(0)
    lab.on(SERVER, "sh", "-c", f"rm -r /mnt/export/{folder.rpartition('/')[2]}/.symcc-litmus-*")
    assert {error["category"] for error in job.finish(70)["errors"]} == {"not_shared"}


@pytest.mark.xdist_group("nfs-restart")
def test_a_short_server_restart_is_survived_and_a_server_that_stays_down_times_out(launch, new_lab):
    lab = new_lab(0, "nfs")
    jobs = [launch(path, "--interval", 3, "--probe-timeout", 50, "--local-probe-timeout", 50,
                   "--shutdown-grace", 2, lab=lab, hosts=["g1", "g2"]) for path in ("/mnt/nfs3", "/mnt/nfs4")]
    for job in jobs:
        job.wait_generation(0)

    lab.on(SERVER, "rpc.nfsd", 0)
    lab.up("nfs")
    for job in jobs:
        job.wait_generation(len(job.records(QUALIFICATION)) + 1)
        proofs = job.records(QUALIFICATION)
        assert all(proof["passed"] for proof in proofs) and not job.records(VERDICT)
        assert any(proof["elapsed"] > 3 for proof in proofs[1:]), "no renewal met the grace period"

    lab.on(SERVER, "rpc.nfsd", 0)
    for job in jobs:
        assert "grace" in job.failure(70, "timeout")["hint"]
        last = job.records(METRICS)[-1]
        assert last["failures"] == 1 and last["last_elapsed"] < last["timeout"] + 5
