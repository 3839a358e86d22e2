"""File systems that are slow or unusual, but lock as they should: the job must go on."""

import errno
import sys

import pytest

from harness import METRICS, QUALIFICATION, Fault
from harness.faults import preload
from harness.proof import ALL_KINDS

THRICE = [*ALL_KINDS, "--interval", "20ms", "--generations", 3, "--require", "cross-host,fresh-data"]


@pytest.mark.parametrize("effect, fields", [("mandatory", {}), ("late_release", {"ms": 200})])
@pytest.mark.parametrize("command", ["watch", "check"])
def test_mandatory_locks_and_late_releases_pass(launch, shared, command, effect, fields):
    fault = Fault(effect, **fields)
    assert launch(command, shared, *THRICE, hosts=3, faults=[fault]).finish(0)["cluster_lock_verified"]
    assert fault.struck


@pytest.mark.parametrize("effect", ["needs_write", "cache_misses"])
def test_the_traps_of_nfs_are_never_sprung(launch, shared, effect):
    trap = Fault(effect)
    job = launch(shared, *THRICE, hosts=3, faults=[trap])
    job.finish(0)
    assert job.records(METRICS)[-1]["successes"] == 3
    assert not trap.struck


@pytest.mark.parametrize("effect, mistake, number", [
    ("needs_write", "open(name, 'w'); flock(open(name), LOCK_EX)", errno.EBADF),
    ("cache_misses", "os.path.exists(name); open(name, 'w'); open(name)", errno.ENOENT),
    ("mandatory", "held = open(name, 'w'); flock(held, LOCK_EX); open(name).read()", errno.EACCES),
])
def test_a_careless_program_does_spring_the_traps(start, tmp_path, effect, mistake, number):
    program = f"import os; from fcntl import *; name = '{tmp_path}/.symcc-file'; {mistake}"
    job = start(sys.executable, "-c", program, env={**preload([Fault(effect)], tmp_path), "PMI_RANK": 0})
    assert job.wait() == 1
    assert f"[Errno {number}]" in job.stderr


def test_a_stall_just_shorter_than_the_timeout_passes(launch, shared):
    stall = Fault("stall", armed=False, calls="lock", ranks=1, ms=13_000, times=1)
    job = launch(shared, "--interval", "20ms", "--probe-timeout", 15, hosts=2, faults=[stall])
    job.wait_generation(1)
    stall.arm()
    slow = job.wait_record(QUALIFICATION, lambda record: record["elapsed"] > 12)
    assert slow["passed"]
    job.wait_generation(slow["generation"] + 1)


def test_an_interrupted_call_is_made_again(launch, shared):
    interruptions = [Fault("fail", calls=call, errno=errno.EINTR, path="*/.symcc-litmus-*/*", skip=2, times=1)
                     for call in ("open", "lock", "unlock", "read", "write")]
    launch(shared, *THRICE, hosts=2, faults=interruptions).finish(0)
    assert all(each.struck for each in interruptions)


def test_eight_jobs_with_one_epoch_share_a_folder(launch, shared):
    (shared / "results").write_text("precious")
    (shared / ".symcc-litmus-of-another-job").mkdir()
    jobs = [launch(shared, *ALL_KINDS, "--interval", "0.2", "--epoch", "ab" * 32, hosts=2) for _ in range(8)]
    for job in jobs:
        job.wait_generation(0)
    # All eight are renewing by now. Each goes on past the moment at which the one before has cleaned up.
    for job in jobs:
        job.wait_generation(len(job.records(QUALIFICATION)) + 3)
        job.stop()
        assert job.finish(0)["cluster_lock_verified"]
    assert sorted(path.name for path in shared.iterdir()) == [".symcc-litmus-of-another-job", "results"]
    assert (shared / "results").read_text() == "precious"


def test_late_releases_of_several_kinds_do_not_add_up_in_the_local_probe(launch, shared):
    late = Fault("late_release", ms=3000, path="*/.symcc-probe-*")
    launch(shared, "--locks", "flock,posix,ofd", "--local-probe-timeout", 10, "--generations", 0,
           ranks=1, faults=[late]).finish(0)
    assert late.struck
