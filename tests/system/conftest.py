"""Fixtures for the tests on one machine."""

import shlex

import pytest

from harness import BINARY, MPIEXEC
from harness.faults import preload, pretend_hosts


@pytest.fixture
def guard(start, shared, tmp_path):
    """guard(script, *flags, faults=(), before=()) guards a shell script with a daemon on two pretend hosts.

    The words `before` start guard itself.
    """
    def start_guard(script, *flags, faults=(), before=(), **options):
        launcher = [MPIEXEC, "-n", "2"]
        for name, value in preload([*pretend_hosts(2, 2), *faults], tmp_path).items():
            launcher += ["-genv", name, value]
        metrics = tmp_path / "metrics"
        command = ["sh", "-c", script] if isinstance(script, str) else script
        return start(*before, BINARY, "guard", shared, "--launcher", shlex.join(launcher), "--metrics",
                     metrics,
                     *flags, "--", *command, metrics=metrics, **{"cwd": tmp_path, **options})
    return start_guard
