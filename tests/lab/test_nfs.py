"""The kernel's NFS server and clients. One guest runs nfs-cases.sh, and these tests judge what it leaves."""

import subprocess

import pytest

from harness import BUILD, METRICS, QUALIFICATION, VERDICT, read_records
from harness.campaign import shelf
from harness.job import clean_environment
from harness.paths import LAB_BIN

pytestmark = pytest.mark.xdist_group("nfs")

GLOBAL = [
    "nfs3:flock,posix,ofd", "nfs3-localflock:posix,ofd", "nfs3-localposix:flock",
    # Version 4 ignores the options that make locks local.
    "nfs4:flock,posix,ofd", "nfs4-nolock:flock,posix,ofd", "nfs4-localflock:flock,posix,ofd",
    "nfs4-localposix:flock,posix,ofd",
]
LOCAL = {
    "nfs3-nolock:flock": "nolock", "nfs3-nolock:posix": "nolock", "nfs3-nolock:ofd": "nolock",
    "nfs3-localflock:flock": "local_lock", "nfs3-localposix:posix": "local_lock",
    "nfs3-localposix:ofd": "local_lock",
}
VERSIONS = pytest.mark.parametrize("version", ["nfs3", "nfs4"])


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    lab = tmp_path_factory.mktemp("nfs")
    cases = [LAB_BIN.parent / "nfs-cases.sh", BUILD, lab / "guest", *GLOBAL, *LOCAL]
    subprocess.run([LAB_BIN / "nfs-guest.sh", *cases], env={**clean_environment(), "LAB": str(lab)},
                   stdin=subprocess.DEVNULL, check=True)
    return lab / "guest"


def verdict_of(results, name, status):
    errors = (results / f"{name}.err").read_text()
    assert int((results / f"{name}.status").read_text()) == status, errors
    [verdict] = [each for each in read_records(results / f"{name}.jsonl") if each["schema"] == VERDICT]
    assert verdict["exit_code"] == status
    return verdict


@pytest.mark.parametrize("case", GLOBAL)
def test_kinds_that_reach_the_server_pass(results, case):
    verdict = verdict_of(results, case, 0)
    assert verdict["cluster_lock_verified"] and verdict["masters"][0]["metrics"]["successes"] == 1


@pytest.mark.parametrize("case", LOCAL)
def test_a_kind_that_stays_on_the_client_fails_with_the_option_to_change(results, case):
    cause = verdict_of(results, case, 65)["errors"][0]
    assert (cause["category"], cause["lock_kind"]) == ("not_excluded", case.split(":")[1])
    assert LOCAL[case] in cause["hint"]


@VERSIONS
def test_a_server_restart_shorter_than_the_timeout_is_survived(results, version):
    records = read_records(results / f"{version}-restarted.jsonl")
    proofs = [each for each in records if each["schema"] == QUALIFICATION]
    assert all(proof["passed"] for proof in proofs) and records[-1]["schema"] != VERDICT
    assert any(proof["elapsed"] > 3 for proof in proofs[1:]), "no renewal met the grace period"


@VERSIONS
def test_a_server_that_stays_down_times_out(results, version):
    cause = verdict_of(results, f"{version}-restart", 70)["errors"][0]
    assert cause["category"] == "timeout" and "grace" in cause["hint"]
    records = read_records(results / f"{version}-restart.jsonl")
    *_, last = (each for each in records if each["schema"] == METRICS)
    assert last["failures"] == 1 and last["last_elapsed"] < last["timeout"] + 5


@VERSIONS
def test_a_killed_campaign_resumes_to_the_exact_corpus(results, version):
    before = (results / f"{version}-killed.runs").read_text().split()
    in_all = (results / f"{version}.runs").read_text().split()
    assert 15 <= len(before) < 60
    assert VERDICT not in (results / f"{version}-killed.jsonl").read_text()
    verdict = verdict_of(results, f"{version}-resumed", 0)
    assert verdict["cluster_lock_verified"] and verdict["stop_reason"] == "idle"
    assert shelf(results / f"{version}.corpus") == set(in_all) == set(map(str, range(60)))
    assert len(in_all) < len(before) + 60, "no run of the killed job counted"
    assert not list((results / f"{version}.corpus").rglob("*.part"))
