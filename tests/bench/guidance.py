"""Benchmarks of guidance, on the user's own programs. Each arm gets the same CPU time in all."""

import contextlib
import os
import shutil
import subprocess
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import geometric_mean, median

import psutil

from harness import BINARY, Job
from harness.afl import AFL_ENVIRONMENT, edges_of, inputs_in
from harness.mpi import LOOPBACK

from .setting import Setting, completed, cpu_seconds, mpiexec
from .table import Row

HELPER = "symcc_fuzzing_helper"


@dataclass(frozen=True)
class Result:
    edges: float
    files: float
    outputs: float = 0


Arm = Callable[[Setting, Path], Result]


def _arguments(target: Path) -> list[str]:
    return (target / "arguments").read_text().split() if (target / "arguments").exists() else ["@@"]


def _result(target: Path, *folders: Path, outputs: int = 0) -> Result:
    files = [file for folder in folders for file in inputs_in(folder)]
    return Result(len(edges_of([target / "afl", *_arguments(target)], files)), len(files), outputs)


def _cpu_used(job: Job) -> float:
    used = 0.0
    for process in job.processes():
        with contextlib.suppress(psutil.Error):
            used += sum(process.cpu_times()[:4])  # Its own, and that of the children that it has reaped.
    return used


def _spend(setting: Setting, *jobs: Job) -> None:
    """Kills the jobs once they have used the CPU time of one arm, unless they have ended well by then."""
    used = dict.fromkeys(jobs, 0.0)
    try:
        while any(job.running for job in jobs) and (left := setting.size(60, 2) - sum(used.values())) > 0:
            time.sleep(min(1.0, max(0.05, left / 4)))
            used = {job: max(used[job], _cpu_used(job)) for job in jobs}
        for job in jobs:
            assert job.running or job.wait() == 0, job.describe()
    finally:
        for job in jobs:
            # A killed afl-fuzz would leave its shared memory behind.
            if job.running and job.argv[0] == "afl-fuzz":
                job.stop()
                job.wait()
            job.kill()


def _campaign(target: Path, output: Path, *options: object, workers: int = 1) -> list[object]:
    return [*mpiexec(1 + workers), BINARY, "run", "-i", target / "seeds", "-o", output, *options,
            "--", target / "symcc", *_arguments(target)]


def _alone(guided: bool, setting: Setting, target: Path) -> Result:
    output = setting.new_folder()
    options = ["--coverage-target", target / "afl"] if guided else []
    _spend(setting, Job(_campaign(target, output, "--max-idle", 0, *options), env=LOOPBACK))
    return _result(target, output)


def _afl(target: Path, sync: Path) -> Job:
    job = Job(["afl-fuzz", "-M", "afl", "-i", target / "seeds", "-o", sync, "--", target / "afl",
               *_arguments(target)], env={**AFL_ENVIRONMENT, "AFL_SYNC_TIME": 1})
    stats = sync / "afl/fuzzer_stats"
    job.wait_until(lambda: stats.exists() and "command_line" in stats.read_text(), "afl-fuzz to start")
    return job


def _all_kept(sync: Path) -> list[Path]:
    """Those of both partners, since afl-fuzz hardly imports within a trial. Our queue has our crashes."""
    return [*sync.glob("*/queue"), *sync.glob("*/crashes")]


def _with_helper(setting: Setting, target: Path) -> Result:
    sync = setting.new_folder()
    _spend(setting, _afl(target, sync),
           Job([HELPER, "-o", sync, "-a", "afl", "-n", "symcc", "--", target / "symcc", *_arguments(target)]))
    return _result(target, *_all_kept(sync))


def _with_campaign(setting: Setting, target: Path) -> Result:
    sync = setting.new_folder()
    command = _campaign(target, setting.new_folder(), "--coverage-target", target / "afl", "--afl-sync", sync)
    _spend(setting, _afl(target, sync), Job(command, env=LOOPBACK))
    return _result(target, *_all_kept(sync))


def _with_workers(workers: int, setting: Setting, target: Path) -> Result:
    output = setting.new_folder()
    job = completed(*_campaign(target, output, "--coverage-target", target / "afl", "--max-idle", 0,
                               "--max-runs", setting.size(200, 10), workers=workers))
    return _result(target, output, outputs=job.verdict["work"]["generated"])


def _compare(setting: Setting, ours: Arm, baseline: Arm) -> Iterator[tuple[str, Result, Result]]:
    """The medians of three trials. Arms run side by side, so that the machine's load touches both alike."""
    def middle(results: Sequence[Result]) -> Result:
        return Result(*(median(getattr(each, field) for each in results) for field in vars(results[0])))

    with ThreadPoolExecutor(min(6, len(os.sched_getaffinity(0)))) as pool:
        trials = {target: [pool.submit(arm, setting, target) for arm in (ours, baseline) * setting.size(3, 1)]
                  for target in setting.targets}
        for target, futures in trials.items():
            results = [future.result() for future in futures]
            yield target.name, middle(results[::2]), middle(results[1::2])


def _rows(what: str, pairs: dict[str, tuple[float, float]], each: dict[str, float],
          mean: dict[str, float], by_name: dict[str, dict[str, float]] | None = None) -> Iterator[Row]:
    """One for each target, and one for the geometric means. `each` and `mean` are their bounds."""
    for name, (ours, baseline) in pairs.items():
        yield Row(f"{what}: {name}", ours, "", baseline, **(by_name or {}).get(name, each))
    ours, baseline = (geometric_mean(column) for column in zip(*pairs.values()))
    yield Row(f"{what}: geometric mean", ours, "", baseline, **mean)


def guided(setting: Setting) -> Iterator[Row]:
    """run with --coverage-target, against run without"""
    results = list(_compare(setting, partial(_alone, True), partial(_alone, False)))
    yield from _rows("edges, guided / plain", {name: (a.edges, b.edges) for name, a, b in results},
                     {"at_least": 0.98}, {"at_least": 1.15}, {"stb_image": {"at_least": 1.6}})
    yield from _rows("files, guided / plain", {name: (a.files, b.files) for name, a, b in results},
                     {"at_most": 0.5}, {"at_most": 0.5})


def hybrid(setting: Setting) -> Iterator[Row]:
    """AFL++ with run --afl-sync, against AFL++ with symcc_fuzzing_helper"""
    if not shutil.which(HELPER):
        raise SystemExit(f"hybrid needs SymCC's {HELPER} on PATH")
    results = _compare(setting, _with_campaign, _with_helper)
    yield from _rows("edges beside AFL++, run / helper", {name: (a.edges, b.edges) for name, a, b in results},
                     {"at_least": 1}, {"at_least": 1.1})


def workers(setting: Setting) -> Iterator[Row]:
    """a guided campaign of 8 workers, against one of 1, at equal runs"""
    results = list(_compare(setting, partial(_with_workers, 8), partial(_with_workers, 1)))
    yield from _rows("outputs, 8 workers / 1", {name: (a.outputs, b.outputs) for name, a, b in results},
                     {"at_most": 1.5}, {"at_most": 1.5})
    yield from _rows("edges, 8 workers / 1", {name: (a.edges, b.edges) for name, a, b in results},
                     {"at_least": 1}, {"at_least": 1})


def _is_quick(target: Path, file: Path) -> bool:
    """A slow input would measure the program, and not the way in which it is run."""
    command = [target / "afl", *(file if word == "@@" else word for word in _arguments(target))]
    with file.open() as content, contextlib.suppress(subprocess.TimeoutExpired):
        return subprocess.run(command, stdin=content, capture_output=True, timeout=0.02).returncode >= 0
    return False


def _replay_rates(setting: Setting, target: Path) -> tuple[float, float]:
    """Inputs for each CPU second: ours, and afl-showmap's. They are the outputs of a few real runs."""
    corpus = setting.new_folder()
    completed(*_campaign(target, corpus, "--coverage-target", target / "afl", "--max-idle", 0,
                         "--max-runs", 10))
    inputs = [file for file in inputs_in(corpus) if _is_quick(target, file)]
    count = setting.size(2000, 500)

    def as_outputs(outputs: int) -> float:
        """The CPU time of a campaign whose only run moves that many into its output folder."""
        stand_in = setting.new_folder()
        (stand_in / "outputs").mkdir()
        for number in range(outputs):
            shutil.copy(inputs[number % len(inputs)], stand_in / f"outputs/{number}")
        (stand_in / "symcc").write_text(f'#!/bin/sh\nmv -T "{stand_in}/outputs" "$SYMCC_OUTPUT_DIR"\n')
        (stand_in / "symcc").chmod(0o755)
        (stand_in / "seeds").symlink_to(target / "seeds")
        (stand_in / "arguments").write_text(" ".join(_arguments(target)))
        return cpu_seconds(*_campaign(stand_in, setting.new_folder(), "--coverage-target", target / "afl",
                                      "--max-runs", 1))

    def showmap() -> float:
        each = " ".join('"$f"' if word == "@@" else word for word in _arguments(target))
        loop = f'for f; do afl-showmap -q -t 1000 -o /dev/null -- "$0" {each} <"$f"; done; true'
        return cpu_seconds("sh", "-c", loop, target / "afl", *inputs)

    many, one, theirs = setting.in_turn(3, partial(as_outputs, 1 + count), partial(as_outputs, 1), showmap)
    return count / max(many - one, 1e-3), len(inputs) / theirs


def replay(setting: Setting) -> Iterator[Row]:
    """the replay of an output, against afl-showmap for each file"""
    rates = {target.name: _replay_rates(setting, target) for target in setting.targets}
    yield from _rows("replays a second, run / afl-showmap", rates, {"at_least": 5}, {"at_least": 5})
