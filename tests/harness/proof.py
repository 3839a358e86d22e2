"""What the records of a proof must say, wherever it ran."""

from .records import METRICS, QUALIFICATION

KINDS = ["flock", "posix", "ofd"]
ALL_KINDS = ["--locks", ",".join(KINDS)]
APPLICATIONS = ["sqlite", "sqlite-wal", "hdf5", "filelock", "lock-file", "git", "append-log", "mpi-io"]
EPOCH = "b9d9ec210ac50c16ce5f17cf2e77a065cabcfa11be55287d37eb02dbe2428001"
SILENCE = 30

# Lateness allowed on top of a stated bound, for a machine that runs other tests too.
SLACK = 15


def counts(record, kind):
    """Rounds, contention checks and release checks of one kind in a qualification record."""
    lock = record["locks"][kind]
    return lock["rounds"], lock["contention_checks"], lock["release_checks"]


def failed_renewal(job, category, **limit):
    """The root cause of a job that must end with a renewal that failed, and say so in every record."""
    cause = job.failure(70, category, **limit)
    *passed, failed = job.records(QUALIFICATION)
    metrics = job.records(METRICS)[-1]
    assert (cause["stage"], job.verdict["stop_reason"]) == ("renewal", "failure")
    assert all(record["passed"] for record in passed)
    assert not failed["passed"] and not failed["cluster_lock_verified"]
    assert not job.verdict["cluster_lock_verified"]
    assert cause["generation"] == failed["generation"] == metrics["generation"] == metrics["attempts"]
    assert (metrics["successes"], metrics["failures"]) == (metrics["attempts"] - 1, 1)
    return cause


def failed_start(job, category, **limit):
    """The root cause of a job that must fail before it has proved anything."""
    cause = job.failure(65, category, **limit)
    assert cause["stage"] == "startup"
    assert not job.verdict["cluster_lock_verified"]
    assert not job.records(METRICS)
    return cause


def assert_all_blame(job, rank):
    """Every master gives the failed observation of `rank` as the cause, and no lock round has run."""
    cause = job.verdict["errors"][0]
    assert cause["rank"] == rank
    assert cause["detail"].startswith(f"master {rank} local probe failed: ")
    assert len(job.verdict["masters"]) >= 2
    assert {master["error"]["detail"] for master in job.verdict["masters"]} == {cause["detail"]}
    record = job.records(QUALIFICATION)[-1]
    assert record["transcript"] is None
    assert counts(record, "flock") == counts(record, "posix") == (0, 0, 0)
