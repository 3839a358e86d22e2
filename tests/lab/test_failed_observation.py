"""A master that cannot observe its host, between two real clients of one file system."""

import pytest

from harness import Fault
from harness.proof import assert_all_blame

pytestmark = pytest.mark.xdist_group("cluster")


@pytest.mark.parametrize("code, rule", [
    (65, {"calls": "name"}),
    (65, {"calls": "mkdir", "path": "*/.symcc-probe-*"}),
    (70, {"calls": "name", "skip": 2}),
])
def test_both_masters_report_the_same_cause_without_waiting(launch, cluster, code, rule):
    job = launch(cluster.mkdir("/mnt/moose"), "--interval", "50ms", "--probe-timeout", "1h",
                 lab=cluster, hosts=["h1", "h2"], faults=[Fault("fail", ranks=1, **rule)])
    job.failure(code, "observation")
    assert_all_blame(job, 1)
