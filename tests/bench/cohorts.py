"""The benchmark of jitter: many jobs that start together on one lock server."""

import hashlib
import json
import subprocess
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import accumulate
from statistics import quantiles

from harness import BINARY, QUALIFICATION, Job, Lab, eventually, read_records

from .setting import MOOSEFS, Setting, mpiexec
from .table import Row

BUCKET = 0.1
PATIENT = ("--probe-timeout", 300, "--local-probe-timeout", 60)

Span = tuple[float, float]


def _renewals(setting: Setting, lab: Lab, count: int, *schedule: object) -> list[Span]:
    """When each renewal began and ended. The jobs have the epochs that `schedule --cohort` assumes."""
    files = [setting.new_folder() / "metrics" for _ in range(count)]
    folders = [lab.mkdir(MOOSEFS) for _ in files]
    # Two cores take seconds to launch them all, so the server holds them up until the last has come.
    lab.hub("pkill", "-STOP", "mfsmaster")
    jobs = [Job([*mpiexec(2, lab), BINARY, folder, "--metrics", file, *PATIENT, *schedule,
                 "--epoch", hashlib.sha256(f"symcc-f331-job-{number}".encode()).hexdigest()], env=lab.env)
            for number, (folder, file) in enumerate(zip(folders, files))]
    eventually(lambda: all(file.exists() for file in files), "all jobs to start")
    lab.hub("pkill", "-CONT", "mfsmaster")
    for job in jobs:
        job.process.wait()
        assert job.wait() == 0, job.describe()
    return [(each["time"] - each["elapsed"], each["time"]) for file in files for each in read_records(file)
            if each["schema"] == QUALIFICATION and each["generation"] > 0]


def _most_at_once(spans: Sequence[Span]) -> int:
    steps = sorted(step for began, ended in spans for step in ((began, 1), (ended, -1)))
    return max(accumulate(change for _, change in steps))


def cohort(setting: Setting) -> Iterator[Row]:
    """renewals of 100 jobs that start together on one MooseFS, without and with jitter"""
    count = setting.size(100, 3)
    plan = ("--interval", setting.size(60, 0.2), "--generations", 3)
    schedule = (BINARY, "schedule", "--json", "--cohort", count, "--bucket", BUCKET, *plan)
    with setting.lab(2) as lab:
        for load in json.loads(subprocess.check_output(list(map(str, schedule))))["loads"]:
            spans = _renewals(setting, lab, count, "--jitter", load["jitter_fraction"], *plan)
            starts = Counter(began // BUCKET for began, _ in spans)
            slow = quantiles((ended - began for began, ended in spans), n=100, method="inclusive")[-1]
            what = f"jitter {load['jitter_fraction']}"
            yield Row(f"{what}: most renewals at once / calculated", _most_at_once(spans), "", load["peak"])
            yield Row(f"{what}: most starts in a bucket / calculated", max(starts.values()), "", load["peak"])
            yield Row(f"{what}: their time, 99th percentile", 1e3 * slow, "ms")
