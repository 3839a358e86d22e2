"""Fixtures that start jobs and labs, end them after the test, and show their output when it fails."""

import contextlib
import signal
from collections import Counter, defaultdict

import pytest

pytest.register_assert_rewrite("harness")

from harness import BINARY, MPIEXEC, Job, Lab  # noqa: E402
from harness.faults import pretend_hosts, suffering  # noqa: E402
from harness.mpi import LOOPBACK, OPEN_MPI  # noqa: E402
from harness.paths import LAB_BIN  # noqa: E402

_JOBS = pytest.StashKey[list]()

# `nohup` and a shell's `&` make these ignored, which jobs would inherit.
signal.signal(signal.SIGHUP, signal.SIG_DFL)
signal.signal(signal.SIGQUIT, signal.SIG_DFL)
signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_runtest_setup(item):
    if OPEN_MPI and (mark := item.get_closest_marker("mpich")):
        pytest.skip(*mark.args)


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item):
    report = (yield).get_result()
    if report.failed:
        report.sections += [("job", job.describe()) for job in item.stash.get(_JOBS, [])[-3:]]


def pytest_terminal_summary(terminalreporter):
    """Prints how often tests recorded each value of a property, such as the faults of the lab's soak."""
    figures = defaultdict(Counter)
    for report in terminalreporter.getreports("passed") + terminalreporter.getreports("failed"):
        for name, value in getattr(report, "user_properties", []):
            figures[name][value] += 1
    for name, counts in figures.items():
        parts = ", ".join(f"{count} {value}" for value, count in counts.most_common())
        terminalreporter.write_line(f"{name}: {parts}")


@pytest.fixture
def start(request):
    """start(*argv, lab=None, env=None, ...) runs any command, in the hub of `lab` if one is given."""
    jobs = request.node.stash[_JOBS] = []

    def start_job(*argv, lab=None, env=None, **options):
        prefix, base = ([LAB_BIN / "hub"], lab.env) if lab else ([], LOOPBACK)
        jobs.append(Job([*prefix, *argv], env={**base, **(env or {})}, **options))
        return jobs[-1]

    yield start_job
    for job in jobs:
        job.kill()


@pytest.fixture
def launch(start, tmp_path):
    """launch(*arguments, ranks=2, hosts=None, faults=(), lab=None, ...) runs the daemon under mpiexec."""
    def launch_job(*arguments, ranks=None, hosts=None, faults=(), lab=None, **options):
        if lab:
            hosts = hosts or lab.hosts
            launcher = [LAB_BIN / "mpirun-lab", "-hosts", ",".join(hosts), "-n", ranks or len(hosts)]
        else:
            ranks = ranks or (len(hosts) if isinstance(hosts, list) else hosts or 2)
            launcher = [MPIEXEC, "-n", ranks]
            faults = [*pretend_hosts(hosts or [], ranks), *faults]
        if faults:
            launcher += suffering(faults, tmp_path)
        return start(*launcher, BINARY, *arguments, lab=lab, **options)
    return launch_job


@pytest.fixture
def shared(tmp_path):
    """An empty folder to use as DIR."""
    (tmp_path / "shared").mkdir()
    return tmp_path / "shared"


@pytest.fixture
def new_lab(tmp_path_factory):
    """new_lab(hosts, *services) builds a lab that this test is free to break."""
    with contextlib.ExitStack() as labs:
        yield lambda *shape: labs.enter_context(Lab(tmp_path_factory.mktemp("lab"), *shape))
