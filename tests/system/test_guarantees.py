"""--require and --for: what a job tests beyond its locks, and what it says."""

import errno
import re

import pytest

from harness import BINARY, GUARANTEES, QUALIFICATION, Fault

ALL = ["fresh-data", "byte-ranges", "shared-locks", "close-to-open", "exclusive-create", "atomic-rename",
       "locked-append", "atomic-append", "disjoint-writes", "shared-mmap"]
PATIENT = ["--guarantee-timeout", 60]


def test_a_local_disk_has_every_guarantee_at_start_up_and_in_renewals(launch, shared):
    job = launch(shared, "--require", ",".join(ALL), *PATIENT, "--interval", "20ms", "--generations", 2,
                 hosts=3)
    job.finish(0)
    start_up, *renewals = [record["guarantees"] for record in job.records(GUARANTEES)]
    assert start_up == dict.fromkeys(["cross-host", "flock", "posix", *ALL], "holds")
    assert [set(each) for each in renewals] == [set(start_up) - {"atomic-append"}] * 2
    assert list(shared.iterdir()) == []


@pytest.mark.parametrize("error, exit_code", [(errno.EPERM, 0), (errno.EOPNOTSUPP, 0), (errno.EIO, 65)])
def test_atomic_rename_does_without_a_link_only_if_the_mount_has_none(launch, shared, error, exit_code):
    fault = Fault("fail", calls="link", path="*/atomic-rename-*", errno=error)
    job = launch("check", shared, "--require", "atomic-rename", *PATIENT, hosts=2, faults=[fault])
    job.finish(exit_code)
    assert fault.struck


@pytest.mark.parametrize("guarantee, effect, fields", [
    ("byte-ranges", "domain", {}),
    ("shared-locks", "ignore", {"calls": "lock"}),
    ("close-to-open", "ignore", {"calls": "write", "skip": 5}),
    ("exclusive-create", "ignore", {"calls": "mkdir"}),
    ("exclusive-create", "fail", {"calls": "link", "errno": errno.EPERM}),
    ("atomic-rename", "ignore", {"calls": "write", "skip": 2}),
    ("atomic-rename", "fail", {"calls": "read", "errno": errno.ESTALE, "times": 1}),
    ("locked-append", "ignore", {"calls": "write"}),
    ("atomic-append", "ignore", {"calls": "write", "skip": 150, "times": 1}),
    ("disjoint-writes", "ignore", {"calls": "write"}),
])
def test_a_required_guarantee_that_fails_on_one_host_exits_65(launch, shared, guarantee, effect, fields):
    fault = Fault(effect, ranks=1, path=f"*/{guarantee}-*", **fields)
    job = launch("check", shared, "--require", guarantee, *PATIENT, hosts=3, faults=[fault])
    cause = job.failure(65, "broken_guarantee")
    assert cause["detail"].startswith(guarantee) and "node1" in cause["detail"]
    assert job.records(GUARANTEES)[0]["guarantees"][guarantee] == "fails"
    assert not job.records(QUALIFICATION)[0]["cluster_lock_verified"]
    assert list(shared.iterdir()) == []


def test_a_guarantee_that_breaks_later_exits_70(launch, shared):
    fault = Fault("ignore", armed=False, calls="write", ranks=1, path="*/atomic-rename-*")
    job = launch(shared, "--for", "git", *PATIENT, "--interval", "20ms", hosts=2, faults=[fault])
    job.wait_generation(1)
    fault.arm()
    assert "atomic-rename, needed by git, fails" in job.failure(70, "broken_guarantee")["detail"]


def test_a_stall_is_undecided_within_its_own_time_limit(launch, shared):
    stall = Fault("stall", calls="write", ranks=1, path="*/disjoint-writes-*")
    job = launch("check", shared, "--require", "disjoint-writes", "--guarantee-timeout", 5, hosts=2,
                 faults=[stall])
    cause = job.failure(65, "timeout")
    assert "after 5 s, node1 (rank 1) is stuck in write" in cause["detail"]
    assert "--guarantee-timeout" in cause["hint"]
    assert job.records(GUARANTEES)[0]["guarantees"]["disjoint-writes"] == "undecided"


def test_a_stall_in_a_trial_that_is_not_required_does_not_hold_up_the_locks(launch, shared):
    stall = Fault("stall", calls="read", ranks=1, path="*/fresh-data-*")
    job = launch(shared, "--guarantee-timeout", 1, "--interval", "20ms", "--generations", 2, hosts=2,
                 faults=[stall])
    assert job.finish(0)["cluster_lock_verified"]
    assert [record["data_coherent"] for record in job.records(QUALIFICATION)] == [None] * 3
    assert list(shared.iterdir()) == []


def test_a_check_does_not_abort_while_a_slow_trial_ends(launch, shared):
    """An abort keeps its exit code under mpiexec, but becomes 137 under srun."""
    slow = Fault("stall", calls="sync", ranks=1, ms=6000, path="*/fresh-data-*", times=1)
    job = launch("check", shared, hosts=2, faults=[slow])
    job.finish(0)
    assert slow.struck and "Abort" not in job.stderr


@pytest.mark.parametrize("guarantee", ["fresh-data", "close-to-open"])
def test_a_mount_that_becomes_too_slow_for_a_trial_costs_a_warning_but_not_the_job(launch, shared, guarantee):
    slow = Fault("stall", armed=False, ms=500, path=f"*/{guarantee}-*")
    job = launch(shared, "--require", guarantee, *PATIENT, "--probe-timeout", 16, "--interval", 2, hosts=2,
                 faults=[slow])
    job.wait_generation(0)
    slow.arm()
    undecided = job.wait_record(GUARANTEES, lambda record: record["guarantees"][guarantee] != "holds")
    slow.disarm()
    job.wait_record(GUARANTEES, lambda record: record["generation"] > undecided["generation"]
                    and record["guarantees"][guarantee] == "holds")
    job.stop()
    job.finish(0)
    assert f"left {guarantee}" in job.stderr and list(shared.iterdir()) == []


def test_a_file_that_looks_wrong_only_at_first_does_not_end_the_job(launch, shared):
    empty_read = Fault("ignore", armed=False, calls="read", ranks=1, path="*/locked-append-*", times=1)
    job = launch(shared, "--require", "locked-append", *PATIENT, "--interval", "20ms", hosts=2,
                 faults=[empty_read])
    job.wait_generation(0)
    empty_read.arm()
    job.wait_until(lambda: empty_read.struck, "a read that finds nothing")
    job.wait_generation(job.records(QUALIFICATION)[-1]["generation"] + 2)
    job.stop()
    assert job.finish(0)["cluster_lock_verified"]


def test_one_stale_read_stands_for_the_rest_of_the_job(launch, shared):
    lost_write = Fault("ignore", armed=False, calls="write", ranks=1, path="*-round-*", times=1)
    job = launch(shared, "--interval", "20ms", hosts=2, faults=[lost_write])
    job.wait_generation(1)
    lost_write.arm()
    stale = job.wait_record(QUALIFICATION, lambda record: record["data_coherent"] is False)["generation"]
    assert [job.wait_generation(stale + later)["data_coherent"] for later in (1, 2, 3)] == [False] * 3


def test_steps_that_are_too_slow_to_beat_a_cache_never_pass(launch, shared):
    slow = Fault("stall", calls="unlock", ranks=1, ms=500, path="*/fresh-data-*")
    job = launch("check", shared, "--for", "sqlite", hosts=2, faults=[slow])
    assert "fresh-data (posix), needed by sqlite, is undecided" in job.failure(65, "timeout")["detail"]
    assert job.records(GUARANTEES)[0]["applications"] == {"sqlite": "undecided"}


def test_a_refusal_names_the_application_the_guarantee_the_hosts_and_the_cure(launch, shared):
    fault = Fault("ignore", calls="write", ranks=1, path="*/fresh-data-*-grown-*")
    job = launch("check", shared, "--for", "sqlite,filelock", *PATIENT, hosts=3, faults=[fault])
    cause = job.failure(65, "stale_data")
    assert f"sqlite is NOT safe in {shared}: fresh-data (posix) fails on node2" in job.stderr
    assert f"filelock is safe in {shared}" in job.stderr
    assert "cure: " + cause["hint"] in job.stderr


def test_an_application_needs_only_its_own_kind_of_lock(launch, shared):
    def check(application):
        return launch("check", shared, "--for", application, *PATIENT, hosts=2,
                      faults=[Fault("domain", kinds="flock")])

    passed = check("sqlite")
    passed.finish(0)
    assert "safe for sqlite" in passed.stderr.splitlines()[-1]
    assert "flock locks, needed by hdf5, fail" in check("hdf5").failure(65, "not_excluded")["detail"]


def test_guard_never_starts_an_application_on_one_host(start, shared):
    job = start(BINARY, "guard", shared, "--", "touch", shared / "ran", env={"SYMCC_SHARED_STATE_FOR": "git"})
    assert job.wait() == 65
    assert "single_host" in job.stderr and not (shared / "ran").exists()


def test_status_reads_the_records_of_guarantees(launch, start, shared, tmp_path):
    metrics = tmp_path / "job.jsonl"
    launch(shared, "--for", "sqlite", *PATIENT, "--interval", "20ms", "--generations", 2,
           "--metrics", metrics, hosts=2, metrics=metrics).finish(0)
    status = start(BINARY, "status", metrics)
    assert (status.wait(), status.stderr) == (0, "")


def test_a_plain_check_shows_stale_data_and_what_it_did_not_test(launch, shared):
    fault = Fault("ignore", calls="write", ranks=1, path="*/fresh-data-*-grown-*")
    job = launch("check", shared, hosts=2, faults=[fault])
    job.finish(0)
    assert re.search(r"fresh-data +fails", job.stderr)
    assert "Not tested: byte-ranges, shared-locks" in job.stderr
    assert re.search(r"STALE.*--for and audit; exit 0$", job.stderr)
    assert job.records(GUARANTEES) == []
