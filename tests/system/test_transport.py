"""The MPI adapter alone: tests/targets/transport_check.cpp has what each rank expects of it."""

import subprocess

import pytest

from harness import BUILD, MPIEXEC, Fault
from harness.faults import suffering

CHECK = BUILD / "tests/targets/transport_check"


@pytest.mark.parametrize("ranks, code", [(1, 0), (2, 0), (4, 0), (1, 65), (4, 70)])
def test_messages_arrive_in_order_and_the_job_exits_with_the_code(start, ranks, code):
    job = start(MPIEXEC, "-n", ranks, CHECK, code)
    assert job.wait() == code
    assert "internal error" not in job.stderr
    job.wait_gone()


def test_a_failed_call_is_reported_once_and_does_not_end_the_rank(start):
    job = start(MPIEXEC, "-n", 1, CHECK, "bad-rank")
    assert job.wait() == 70


def test_ranks_in_user_namespaces_of_their_own_exchange_messages(start):
    if subprocess.call(["unshare", "--user", "--map-root-user", "true"]) != 0:
        pytest.skip("this machine allows no user namespaces")
    job = start(MPIEXEC, "-n", 3, "unshare", "--user", "--map-root-user", CHECK, 0)
    assert job.wait() == 0


def test_the_defaults_for_ucx_cause_no_warning_where_tcp_is_not_used(start):
    job = start(MPIEXEC, "-n", 2, CHECK, 0, env={"UCX_TLS": "sm,self", "UCX_NET_DEVICES": "all"})
    assert (job.wait(), job.stdout) == (0, "")


@pytest.mark.mpich("only its launcher takes a status from a rank that cannot call MPI")
def test_the_status_survives_a_finalize_that_hangs(start, tmp_path):
    hang = Fault("stall", calls="finalize", ranks=1)
    job = start(MPIEXEC, "-n", 3, *suffering([hang], tmp_path), CHECK, 0)
    assert job.wait() == 0 and hang.struck
    assert "Fatal error" not in job.stderr
    job.wait_gone()


def test_a_library_without_threads_is_refused(start, tmp_path):
    job = start(MPIEXEC, "-n", 2, *suffering([Fault("fail", calls="threads")], tmp_path), CHECK, 0)
    assert job.wait() == 65
    assert "MPI_THREAD_FUNNELED" in job.stderr
