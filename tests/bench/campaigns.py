"""Benchmarks of `run`."""

import contextlib
import re
import shutil
import time
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import median

from harness import BINARY, QUALIFICATION, Fault, Job, Lab
from harness.campaign import GRAPH, name_of, seed_folder
from harness.faults import suffering
from harness.paths import LAB_BIN

from .history import lay_out
from .setting import MOOSEFS, PROGRAMS, Setting, completed, cpu_seconds, mpiexec, running, wall_time
from .table import Row

IDLER = PROGRAMS / "idler"


def _run(setting: Setting, output: object, runs: int, *rest: object) -> list[object]:
    return [BINARY, "run", "-i", seed_folder(setting.folder, "0"), "-o", output, "--max-runs", runs, *rest]


def _tree(fan: int, pause_ms: int, log: object = "/dev/null") -> list[object]:
    """A target of which each run yields `fan` new inputs and one duplicate."""
    return ["--", GRAPH, 10**15, fan, pause_ms, log]


def _proved_at(job: Job) -> float:
    return job.records(QUALIFICATION)[0]["time"]


def _rate(job: Job, count: str) -> float:
    """Per second, from the start-up proof to the verdict: claiming the folder and stopping count as work."""
    assert job.verdict["stop_reason"] == "limit", job.describe()
    return job.verdict["work"][count] / (job.verdict["time"] - _proved_at(job))


def _drain(setting: Setting, workers: int, runs: int, pause_ms: int) -> float:
    """Runs per second through a full queue."""
    output = setting.new_folder()
    lay_out(output, queued=runs)
    job = completed(*mpiexec(1 + workers), *_run(setting, output, runs, "--", IDLER, pause_ms, "@@"))
    return _rate(job, "runs")


def _xargs(setting: Setting, runs: int) -> float:
    inputs, names = setting.new_folder(), setting.folder / "names"
    lay_out(inputs, queued=runs)
    names.write_text("".join(f"{inputs / name_of(number)}\0" for number in range(runs)))
    return runs / wall_time("env", f"SYMCC_OUTPUT_DIR={setting.new_folder()}",
                            "xargs", "-0", "-a", names, "-n1", "-P2", IDLER, 0)


def trivial(setting: Setting) -> Iterator[Row]:
    """run with a target that does next to nothing, against xargs"""
    runs = setting.size(3000, 100)
    ours, xargs = setting.in_turn(5, partial(_drain, setting, 2, runs, 0), partial(_xargs, setting, runs))
    yield Row("trivial runs, 2 workers / xargs -P2", ours, "/s", xargs, at_least=0.7)


def sleeping(setting: Setting) -> Iterator[Row]:
    """run with a target that sleeps for 200 ms, against the ideal"""
    for workers in setting.size((1, 8, 32), (2,)):
        [ours] = setting.in_turn(3, partial(_drain, setting, workers, workers * setting.size(20, 3), 200))
        yield Row(f"runs of 200 ms, {workers} at once / ideal", ours, "/s", workers / 0.2, at_least=0.9)


def durable(setting: Setting) -> Iterator[Row]:
    """new inputs made durable, against a plain loop"""
    fan = 100

    def compare(where: str, runs: int, lab: Lab | None = None) -> Row:
        def folder() -> object:
            return lab.mkdir(MOOSEFS) if lab else setting.new_folder()

        def daemon() -> float:
            return _rate(completed(*mpiexec(3, lab), *_run(setting, folder(), runs, *_tree(fan, 0)), lab=lab),
                         "corpus")

        def loop() -> float:
            host = [LAB_BIN / "on", lab.hosts[0]] if lab else []
            job = completed(*host, PROGRAMS / "plain_publish", folder(), runs * fan, fan, lab=lab)
            return runs * fan / float(job.stdout)

        ours, plain = setting.in_turn(3, daemon, loop)
        return Row(f"inputs made durable, {where} / plain loop", ours, "/s", plain, at_least=1)

    yield compare("local disk", setting.size(60, 2))
    with setting.lab(1) as lab:
        yield compare("MooseFS", setting.size(15, 2), lab)


def renewal(setting: Setting) -> Iterator[Row]:
    """a campaign with a renewal every second, against one with none"""
    with setting.lab(2) as lab:
        def rate(interval: int) -> float:
            command = _run(setting, lab.mkdir(MOOSEFS), setting.size(800, 150), "--interval", interval)
            job = completed(*mpiexec(6, lab), *command, *_tree(2, 34), lab=lab)
            # There is always a proof at the start and one at the close.
            assert (len(job.records(QUALIFICATION)) > 2) == (interval > 0), job.describe()
            return _rate(job, "runs")

        renewing, quiet = setting.in_turn(5, partial(rate, 1), partial(rate, 0))
    yield Row("runs with a renewal every second / with none", renewing, "/s", quiet, at_least=0.98)


@dataclass(frozen=True)
class _Resume:
    seconds: float
    runs_per_second: float
    peak_bytes: int


def _peak_memory(job: Job) -> int:
    """Of rank 0, the only master. It waits for the job to end."""
    status, peak = Path(f"/proc/{job.rank(0).pid}/status"), 0
    with contextlib.suppress(OSError):
        while found := re.search(r"VmHWM:\s*(\d+)", status.read_text()):
            peak = 1024 * int(found[1])
            time.sleep(0.1)
    return peak


def _resume(setting: Setting, output: Path, done: int, runs: int) -> _Resume:
    log = setting.new_folder() / "log"
    with running(*mpiexec(3), *_run(setting, output, done + runs, *_tree(2, 0, log))) as job:
        peak = _peak_memory(job)
    assert len(log.read_text().split()) == runs
    first_run = float(completed("env", "LC_ALL=C", "stat", "--format=%.9W", log).stdout)
    return _Resume(first_run - _proved_at(job), runs / (job.verdict["time"] - first_run), peak)


def large(setting: Setting) -> Iterator[Row]:
    """a campaign that knows a million inputs, against one that knows a tenth of that"""
    few, many = setting.size((100_000, 1_000_000), (1000, 10_000))
    runs = setting.size(3000, 100)
    folders = {known: setting.new_folder() for known in (few, many)}
    resumes: dict[int, list[_Resume]] = {few: [], many: []}
    for known, folder in folders.items():
        lay_out(folder, done=known)

    def rate(known: int) -> float:
        resumes[known].append(_resume(setting, folders[known], known + runs * len(resumes[known]), runs))
        return resumes[known][-1].runs_per_second

    small, big = setting.in_turn(5, partial(rate, few), partial(rate, many))
    seconds = {known: median(each.seconds for each in resumes[known]) for known in resumes}
    peak = {known: median(each.peak_bytes for each in resumes[known]) for known in resumes}
    yield Row(f"runs, {many:,} known inputs / {few:,}", big, "/s", small, at_least=0.8)
    yield Row("peak memory for each further input", (peak[many] - peak[few]) / (many - few), "B", at_most=128)
    yield Row(f"resume, for each of {many:,} inputs / of {few:,}", 1e6 * seconds[many] / many, "us",
              1e6 * seconds[few] / few, at_most=1.2)


def bulky(setting: Setting) -> Iterator[Row]:
    """the memory of a master whose workers write 20 MB a run, faster than DIR takes it"""
    script = 'for n in $(seq 20); do { echo $n $$; head -c 1M /dev/zero; } >"$SYMCC_OUTPUT_DIR/$n"; done'
    for workers in setting.size((4, 12, 32), (2,)):
        output = setting.new_folder()
        slow_disk = suffering([Fault("stall", calls="sync", path="*.part", ms=20)], setting.folder)
        target = ["env", "-u", "LD_PRELOAD", "sh", "-c", script]
        command = _run(setting, output, setting.size(150, 3), "--", *target)
        with running(*mpiexec(1 + workers), *slow_disk, *command) as job:
            peak = _peak_memory(job)
        shutil.rmtree(output)
        yield Row(f"master's peak memory, {workers} workers", peak / 1e6, "MB", at_most=400)


def overhead(setting: Setting) -> Iterator[Row]:
    """the CPU time of a campaign for each run and each output, beyond the target's own"""
    runs, fan = setting.size(2000, 50), 50

    def beyond_the_target(outputs: int) -> float:
        """For each run. The target yields `outputs` inputs, which all runs share."""
        folder, loose = setting.new_folder(), setting.new_folder()
        lay_out(folder, queued=runs)
        (names := loose / "names").write_text("".join(f"{folder / name_of(each)}\0" for each in range(runs)))
        target = [PROGRAMS / "writer", outputs]
        plain = cpu_seconds("env", f"SYMCC_OUTPUT_DIR={loose}", "xargs", "-0", "-a", names, "-n1", "-P2",
                            *target)
        return (cpu_seconds(*mpiexec(3), *_run(setting, folder, runs, "--", *target, "@@")) - plain) / runs

    one, many = setting.in_turn(5, partial(beyond_the_target, 1), partial(beyond_the_target, 1 + fan))
    yield Row("our CPU time for each run", 1e3 * one, "ms", at_most=3)
    yield Row("our CPU time for each output", 1e3 * (many - one) / fan, "ms", at_most=0.1)
