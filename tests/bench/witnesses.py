"""The benchmark of witnesses."""

import time
from collections.abc import Iterator
from functools import partial

from harness import BINARY, Job
from harness.witness import await_locks, on_host

from .setting import MOOSEFS, Setting, cpu_seconds_so_far, wall_time
from .table import Row


def witness(setting: Setting) -> Iterator[Row]:
    """check by witness from launch to exit, and the CPU time of an idle witness"""
    with setting.lab(2) as lab:
        folder = lab.mkdir(MOOSEFS)
        held = await_locks(Job(on_host("h1", "witness", folder), env=lab.env))
        ours, entering = setting.in_turn(15, *(partial(wall_time, *words, lab=lab) for words in (
            on_host("h2", "check", folder), on_host("h2", program="true"))))
        yield Row("check by witness, 1 host", ours - entering, "s", at_most=0.3)

        [process] = held.processes(lambda name: name == BINARY.name)
        began, before = time.monotonic(), cpu_seconds_so_far(process.pid)
        time.sleep(setting.size(60, 1))
        share = (cpu_seconds_so_far(process.pid) - before) / (time.monotonic() - began)
    yield Row("idle witness, share of a core", 100 * share, "%", at_most=0.1)
