"""The MPI adapter alone: tests/targets/transport_check.cpp has what each rank expects of it."""

import pytest

from harness import BUILD, MPIEXEC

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
