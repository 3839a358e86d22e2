"""The verdict on each kind of lock, on every mount of the lab."""

from harness import QUALIFICATION
from harness.mounts import PATIENT, on_mounts
from harness.proof import KINDS, counts, failed_start

# The word that a cure must have, where the mount's options show what is wrong.
CURES = {"nfs3-nolock": "nolock", "nfs3-localflock": "local_lock", "nfs3-localposix": "local_lock"}


def assert_proved(job, kinds, generations):
    verdict = job.finish(0)
    assert verdict["cluster_lock_verified"] and not verdict["synthetic_topology"]
    assert len(job.records(QUALIFICATION)) == generations
    for record in job.records(QUALIFICATION):
        assert [counts(record, kind) for kind in kinds] == [(3, 6, 3)] * len(kinds)


def assert_refused(job, kinds, mount):
    errors = job.finish(65)["errors"]
    [record] = job.records(QUALIFICATION)
    assert not any(record["locks"][kind]["passed"] for kind in kinds)
    if mount.name == "bindfs-fwd":  # Its locks fail within one host, so no experiment across hosts is run.
        failed_start(job, "observation")
    else:
        failed_start(job, "not_excluded")
        assert {(each["category"], each["lock_kind"]) for each in errors} == {
            ("not_excluded", kind) for kind in kinds}
        assert all(each["hint"] and CURES.get(mount.name, "") in each["hint"] for each in errors)


@on_mounts()
def test_check_passes_the_kinds_that_exclude_and_refuses_the_others(launch, lab, mount):
    folder = lab.mkdir(mount.path)

    def check(kinds):
        return launch("check", folder, "--locks", ",".join(kinds), *PATIENT, lab=lab)

    if mount.locks:
        assert_proved(check(mount.locks), mount.locks, generations=1)
    if others := [kind for kind in KINDS if kind not in mount.locks]:
        assert_refused(check(others), others, mount)
    assert lab.listing(folder) == []


@on_mounts(where=lambda mount: mount.locks)
def test_the_kinds_that_exclude_are_proved_again_and_again(launch, lab, mount):
    folder = lab.mkdir(mount.path)
    job = launch(folder, "--locks", ",".join(mount.locks), "--interval", "50ms", "--generations", 4, *PATIENT,
                 lab=lab)
    assert_proved(job, mount.locks, generations=5)
    assert [master["metrics"]["successes"] for master in job.verdict["masters"]] == [4] * 3
    assert lab.listing(folder) == []
