"""What every benchmark needs: a folder, sizes, ways to launch, and trials taken in turn."""

import contextlib
import os
import resource
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import TypeVar

from harness import BUILD, MPIEXEC, Job, Lab
from harness.job import LIMIT
from harness.mpi import LOOPBACK
from harness.paths import LAB_BIN

PROGRAMS = BUILD / "tests/bench"
MOOSEFS = "/mnt/moose"

Size = TypeVar("Size")


@dataclass(frozen=True)
class Setting:
    folder: Path
    quick: bool
    targets: list[Path]

    def size(self, full: Size, quick: Size) -> Size:
        return quick if self.quick else full

    def new_folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.folder))

    @contextlib.contextmanager
    def lab(self, hosts: int) -> Iterator[Lab]:
        with Lab(self.new_folder(), hosts, "moosefs") as lab:
            # A new MooseFS holds up its first write, and then its first rewrite, for some ten seconds in all.
            for _ in range(2):
                lab.on(lab.hosts[0], "dd", "if=/dev/zero", f"of={MOOSEFS}/first", "count=1",
                       "conv=notrunc,fsync")
            yield lab

    def in_turn(self, trials: int, *measures: Callable[[], float]) -> list[float]:
        """The median of each measure. They take turns, so that a drift of the machine touches all alike."""
        def settled(measure: Callable[[], float]) -> float:
            os.sync()  # No trial pays for the writes of the one before.
            return measure()
        rounds = [[settled(measure) for measure in measures] for _ in range(self.size(trials, 1))]
        return [median(column) for column in zip(*rounds)]


def mpiexec(ranks: int, lab: Lab | None = None, hosts: int | None = None) -> list[object]:
    """The words that start `ranks` on this machine, or on the first `hosts` of a lab."""
    if not lab:
        return [MPIEXEC, "-n", ranks]
    return [LAB_BIN / "mpirun-lab", "-hosts", ",".join(lab.hosts[:hosts]), "-n", ranks]


@contextlib.contextmanager
def running(*argv: object, lab: Lab | None = None) -> Iterator[Job]:
    """A job that has ended with status 0 when the block is left."""
    job = Job(argv, env=lab.env if lab else LOOPBACK)
    try:
        yield job
        job.process.wait(5 * LIMIT)
        assert job.wait() == 0, job.describe()
    finally:
        job.kill()


def completed(*argv: object, lab: Lab | None = None) -> Job:
    with running(*argv, lab=lab) as job:
        return job


def cpu_seconds(*argv: object) -> float:
    """Of a command and all its descendants."""
    def so_far() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    before = so_far()
    completed(*argv)
    return so_far() - before


def cpu_seconds_so_far(pid: int) -> float:
    """Of all threads, and finer than the ticks in /proc/PID/stat."""
    threads = Path(f"/proc/{pid}/task").glob("*/schedstat")
    return sum(int(thread.read_text().split()[0]) for thread in threads) / 1e9


def wall_time(*argv: object, lab: Lab | None = None) -> float:
    began = time.monotonic()
    with running(*argv, lab=lab) as job:
        job.process.wait()  # With a limit it would poll, and so round the time up.
        return time.monotonic() - began
