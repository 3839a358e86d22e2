"""Jobs of `watch`, `guard` and `run` on MooseFS, each under faults that follow from its seed.

SOAK_JOBS says how many, and SOAK_SEED is the first seed. A seed fixes the faults, but not how they fall
within the job. tests/conftest.py adds up the figures. A sleep is a fault's length, or the time before one.
"""

import contextlib
import math
import os
import random
import signal
import time

import psutil
import pytest

from harness import BINARY, QUALIFICATION, VERDICT, Lab, eventually
from harness.campaign import GraphCampaign
from harness.paths import LAB_BIN
from harness.proof import SLACK

pytestmark = pytest.mark.long

FIRST_SEED = int(os.environ.get("SOAK_SEED", 0))
SEEDS = range(FIRST_SEED, FIRST_SEED + int(os.environ.get("SOAK_JOBS", 102)))
COMMANDS = ["watch", "guard", "run"]
GRACE = 4
# Silence, and then a stop in which both the masters and the scratch folder use up their time.
TIME_TO_FAIL = 33 + 2 * GRACE + 3 + SLACK
# After a long cut, TCP tries again only every two minutes.
TIME_TO_END = 120 + TIME_TO_FAIL


@pytest.fixture(scope="session")
def soak_lab(tmp_path_factory):
    with Lab(tmp_path_factory.mktemp("lab"), 3, "net-ssh", "moosefs") as lab:
        yield lab


@pytest.fixture
def lab(soak_lab):
    """The lab of this pytest worker, once every host can write to its mount again."""
    soak_lab.heal()
    soak_lab.up("moosefs")
    for host in soak_lab.hosts:
        write = ["dd", "if=/dev/zero", f"of=/mnt/moose/{host}", "count=1", "conv=fsync", "status=none"]
        eventually(lambda: not soak_lab.on(host, *write, check=False), f"the mount of {host} to work")
    return soak_lab


class Trial:
    """One job, the faults that it can be given, and what must hold afterwards."""

    def __init__(self, seed, lab, launch, start, local):
        self.dice = random.Random(seed)
        self.command = COMMANDS[seed % len(COMMANDS)]
        self.lab, self.launch, self.start, self.local = lab, launch, start, local
        self.folder = lab.mkdir("/mnt/moose")
        self.graph = GraphCampaign(local, 120, output=self.folder)
        self.faults = []
        self.unprovable = []  # Spans of time within which no generation may pass.
        self.killed = False
        self.host_with_local_locks = None
        self.job = self._begin()

    def _begin(self):
        metrics = self.local / "metrics"
        flags = ["--metrics", metrics, "--shutdown-grace", GRACE, "--local-probe-timeout", 30,
                 "--interval", self.dice.choice([1, 3, 45]), "--probe-timeout", self.dice.choice([15, 30])]
        options = {"lab": self.lab, "metrics": metrics, "env": {"TMPDIR": self.local}}
        if self.command == "watch":
            job = self.launch(self.folder, *flags, ranks=self.dice.choice([3, 6]), **options)
        elif self.command == "run":
            job = self.launch(*self.graph.command(*flags, pause_ms=500, max_idle=600), ranks=6, **options)
        else:
            launcher = [LAB_BIN / "mpirun-lab", "-hosts", ",".join(self.lab.hosts), "-n", "3"]
            script = 'touch "$0/began-$PMI_RANK"; until [ -e "$0/finish" ]; do sleep 0.5; done'
            job = self.start(LAB_BIN / "on", "h1", BINARY, "guard", self.folder, *flags,
                             "--launcher", " ".join(map(str, launcher)), "--", *launcher,
                             "sh", "-c", script, self.local, **options)
            job.wait_until(lambda: len(list(self.local.glob("began-*"))) == 3, "the command to start")
        job.wait_generation(0)
        return job

    def _over(self):
        return not self.job.running or self.job.records(VERDICT)

    def _pause(self, seconds):
        """Ends early with the job."""
        end = time.monotonic() + seconds
        while time.monotonic() < end and not self._over():
            time.sleep(0.2)

    @contextlib.contextmanager
    def _host_cut_off(self):
        self.lab.cut(self.dice.choice(self.lab.hosts))
        began = time.time()
        yield
        self.unprovable.append((began, time.time()))
        self.lab.heal()

    def short_cut(self):
        with self._host_cut_off():
            self._pause(self.dice.choice([self.dice.uniform(1, 8), self.dice.uniform(8, 22)]))

    def lasting_cut(self):
        with self._host_cut_off():
            if self.command == "guard":
                self.job.wait(TIME_TO_END)
                self._check_command_ended()
            else:
                eventually(self._over, "the job to notice the cut", TIME_TO_FAIL)

    def cut_of_a_pair(self):
        self.lab.cut(*self.dice.sample(self.lab.hosts, 2))
        self._pause(self.dice.choice([5, 15, 30, 70 if self.command == "run" else 5]))
        self.lab.heal()

    def packet_loss(self):
        """It lasts to the end of the job, unless a cut is healed first."""
        self.lab.lose(self.dice.randint(2, 12), self.dice.choice([None, *self.lab.hosts]))
        self._pause(self.dice.uniform(1, 5))

    def killed_rank(self):
        rank = self.dice.randrange(3)
        self._kill(lambda: self.job.signal(signal.SIGKILL, rank))

    def killed_launcher(self):
        self._kill(lambda: self.job.signal(signal.SIGKILL))

    def _kill(self, send):
        self.killed = True
        self._unless_ended(send)
        self.job.wait(TIME_TO_END)

    def _unless_ended(self, send):
        """A job may end by itself just as it is to be signalled."""
        try:
            send()
        except (psutil.NoSuchProcess, IndexError, AssertionError):
            assert self.job.wait(SLACK) is not None

    def server_restart(self):
        program, settings = self.dice.choice([("mfsmaster", "master.cfg"), ("mfschunkserver", "chunk.cfg")])
        self.lab.hub(program, "-c", self.lab.folder / "data/moose" / settings, "stop")
        self._pause(self.dice.uniform(0, 3))
        self.lab.up("moosefs")
        self._pause(self.dice.uniform(0, 5))

    def local_locks(self):
        host = self.dice.choice(self.lab.hosts)
        self.lab.on(host, "mount", "--bind", self.folder.replace("moose", "moose-local"), self.folder)
        self.unprovable.append((time.time(), math.inf))
        self.host_with_local_locks = host
        self._pause(self.dice.uniform(2, 4))

    def suffer(self):
        mild = [self.short_cut, self.cut_of_a_pair, self.packet_loss, self.server_restart]
        fatal = [self.lasting_cut, self.killed_rank, self.killed_launcher, self.local_locks]
        plan = self.dice.sample(mild, self.dice.choice([0, 1, 1, 1, 2]))
        if not plan or self.dice.random() < 0.25:
            plan.append(self.dice.choice(fatal))
        for fault in plan:
            self._pause(self.dice.uniform(0, 2))
            if not self._over():
                self.faults.append(fault.__name__.replace("_", " "))
                fault()

    def end(self):
        """Asks for a planned stop, and returns the exit status once no process is left."""
        if self.command == "guard":
            (self.local / "finish").touch()
        elif not self._over():
            self._unless_ended(self.job.stop)
        status = self.job.wait(TIME_TO_END)
        self._check_command_ended()
        self.lab.heal()
        self.job.wait_gone(TIME_TO_END)
        if self.host_with_local_locks:
            self.lab.unmount(self.host_with_local_locks, self.folder)
        return status

    def _check_command_ended(self):
        if self.command != "guard" or "was ended" not in self.job.stderr:
            return
        for process in self.job.processes():
            with contextlib.suppress(psutil.Error):
                words = process.cmdline()
                assert words[:2] != ["sh", "-c"] or "began-" not in words[2], "the command outlives guard"

    def check_no_false_pass(self, verdict):
        for record in self.job.records(QUALIFICATION):
            began = record["time"] - record["elapsed"]
            for first, last in self.unprovable:
                assert not (record["passed"] and first < began and record["time"] < last), record
        if self.host_with_local_locks and verdict:
            assert not verdict["cluster_lock_verified"]

    def check_status(self, status, verdict):
        if self.killed:
            assert status != 0 or verdict["exit_code"] == 0
        elif not verdict:
            assert status == 70
        elif self.command == "guard":
            assert status == (0 if verdict["cluster_lock_verified"] else 70)
        else:
            assert status == verdict["exit_code"]

    def check_no_input_lost(self):
        """A resume must complete the corpus. The server may hold a dead job's lock for a while."""
        def resume():
            job = self.launch(*self.graph.command("--local-probe-timeout", 60, "--probe-timeout", 90),
                              lab=self.lab, ranks=6, env={"TMPDIR": self.local})
            refused = job.wait() == 65 and job.verdict["errors"][0]["category"] == "in_use"
            return None if refused else job
        self.graph.check_complete(eventually(resume, "the job lock to come free"), self.lab)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_job_under_random_faults_ends_truthfully(seed, lab, launch, start, tmp_path, record_property):
    trial = Trial(seed, lab, launch, start, tmp_path)
    record_property("soak jobs", trial.command)
    try:
        trial.suffer()
    finally:
        print("faults:", trial.faults)
    for fault in trial.faults:
        record_property("soak faults", fault)
    status = trial.end()
    verdict = trial.job.verdict if trial.job.records(VERDICT) else None
    cause = "killed" if trial.killed else "no verdict" if not verdict else (
        verdict["errors"][0]["category"] if verdict["errors"] else
        "verified" if verdict["cluster_lock_verified"] else "not verified")
    record_property("soak endings", cause if trial.killed else f"exit {status} {cause}")

    trial.check_no_false_pass(verdict)
    trial.check_status(status, verdict)
    if trial.command == "run":
        trial.check_no_input_lost()
    record_property("soak checks", "passed")
