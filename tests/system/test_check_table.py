"""What `check` shows to people."""

import contextlib
import os
import pty
import re

import pytest

from harness import Fault


def test_a_failure_shows_the_table_then_the_cause_and_its_cure(launch, shared):
    job = launch("check", shared, hosts=3, faults=[Fault("domain", kinds="flock")])
    cause = job.failure(65, "not_excluded")
    parts = [r"HOSTS +flock +posix", r"node\[0-2\] +not_excluded +\w+", r"HOSTS +TYPE +SOURCE +OPTIONS",
             "cause: .*" + re.escape(cause["detail"]), "cure: " + re.escape(cause["hint"])]
    assert re.search(".*".join(parts), job.stderr, re.DOTALL)
    assert "\x1b" not in job.stderr and "Every double grant" not in job.stderr


@pytest.mark.parametrize("odd", [0, 2])
def test_one_wrongly_mounted_host_is_singled_out(launch, shared, odd):
    job = launch("check", shared, hosts=4, faults=[Fault("domain", ranks=odd)])
    hint = job.failure(65, "not_excluded")["hint"]
    assert hint.startswith(f"Every double grant on record involves node{odd}.")
    assert re.findall(r"(\S+) +not_excluded +not_excluded", job.stderr) == [f"node{odd}"]


@pytest.mark.parametrize("no_color, coloured", [("", True), ("1", False)])
def test_colour_follows_the_terminal_behind_mpiexec(launch, shared, no_color, coloured):
    screen, terminal = pty.openpty()
    job = launch("check", shared, hosts=2, stderr=terminal, env={"TERM": "xterm", "NO_COLOR": no_color})
    os.close(terminal)
    shown = b""
    with contextlib.suppress(OSError):  # EIO is a terminal's end of file.
        while piece := os.read(screen, 4096):
            shown += piece
    os.close(screen)
    job.finish(0)
    assert b"node[0-1]" in shown
    assert (b"\x1b[32mok" in shown, b"\x1b" in shown) == (coloured, coloured)
