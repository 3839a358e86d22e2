"""A running command, its output, its records and its processes."""

import contextlib
import os
import shlex
import signal
import subprocess
import threading
import time
import uuid
from pathlib import Path

import psutil

from .mpi import RANK_VARIABLE, STOP_SIGNAL
from .paths import BINARY
from .records import QUALIFICATION, VERDICT, parse_line

# Limits only turn a hang into a failure, so they are generous: a loaded machine must pass.
LIMIT = 120

_TAG = "HARNESS_JOB"
_FOREIGN = ("SYMCC_", "SLURM_", "PMI_", "OMPI_", "HYDRA_", "MPI_LOCAL")


def eventually(condition, what, limit=LIMIT):
    """Polls until `condition()` is true, and returns its value."""
    deadline = time.monotonic() + limit
    while not (value := condition()):
        assert time.monotonic() < deadline, f"waited {limit} s for {what}"
        time.sleep(0.02)
    return value


def clean_environment():
    """The caller's environment without settings, or a batch job, that would change a result."""
    return {name: value for name, value in os.environ.items() if not name.startswith(_FOREIGN)}


def output(*argv, **options):
    """The output of a command that must succeed. It may be a whole build."""
    return subprocess.check_output(list(map(str, argv)), text=True, timeout=30 * LIMIT, **options)


def status(*arguments, text=True, **options):
    """Runs `symcc-mpid status` to its end."""
    return subprocess.run([BINARY, "status", *arguments], capture_output=True, text=text, timeout=LIMIT,
                          **options)


class _Capture:
    """Collects the lines of a pipe as they come."""

    def __init__(self, pipe):
        self.lines = []
        self.thread = threading.Thread(target=self._read, args=[pipe], daemon=True)
        self.thread.start()

    def _read(self, pipe):
        if pipe:
            with pipe:
                for line in pipe:
                    self.lines.append(line)

    def text(self):
        return b"".join(self.lines).decode(errors="replace")


class Job:
    """Starts `argv`. Records come from standard output, or from the file `metrics` if one is named."""

    def __init__(self, argv, env=None, cwd=None, metrics=None, stdin=subprocess.DEVNULL,
                 stdout=subprocess.PIPE, stderr=subprocess.PIPE):
        self.argv = [os.fsdecode(word) if isinstance(word, bytes) else str(word) for word in argv]
        self._tag = uuid.uuid4().hex
        self._metrics = metrics and Path(metrics)
        self._records = []
        self._consumed = 0
        settings = {name: str(value) for name, value in (env or {}).items()}
        self.process = subprocess.Popen(
            self.argv, env={**clean_environment(), **settings, _TAG: self._tag}, cwd=cwd, stdin=stdin,
            stdout=stdout, stderr=stderr, start_new_session=True)
        self._born = psutil.Process(self.process.pid).create_time()
        self._out = _Capture(self.process.stdout)
        self._err = _Capture(self.process.stderr)

    @property
    def stdout(self):
        return self._out.text()

    @property
    def stderr(self):
        return self._err.text()

    @property
    def running(self):
        return self.process.poll() is None

    def _new_lines(self):
        if not self._metrics:
            lines = self._out.lines[self._consumed:]
            self._consumed += len(lines)
            return lines
        if not self._metrics.exists():
            return []
        with self._metrics.open("rb") as file:
            file.seek(self._consumed)
            lines = [line for line in file.readlines() if line.endswith(b"\n")]
        self._consumed += sum(map(len, lines))
        return lines

    def records(self, schema=None):
        """The records so far, each validated; only those of `schema` if it is given."""
        self._records += filter(None, map(parse_line, self._new_lines()))
        return [record for record in self._records if schema in (None, record["schema"])]

    def wait_until(self, condition, what, limit=LIMIT):
        """Returns the first true value of `condition()`. Fails at once if the job ends before that."""
        def check():
            ended = not self.running
            if ended:
                self.wait()
            value = condition()
            assert value or not ended, f"the job exited {self.process.returncode} before {what}"
            return value
        return eventually(check, what, limit)

    def wait_record(self, schema, matches=lambda record: True, limit=LIMIT):
        """The first record of `schema` that `matches`."""
        return self.wait_until(lambda: next(filter(matches, self.records(schema)), None),
                               f"a matching {schema} record", limit)

    def wait_generation(self, generation=0, limit=LIMIT):
        """The qualification record of `generation`, which must have passed."""
        record = self.wait_record(QUALIFICATION, lambda each: each["generation"] == generation, limit)
        assert record["passed"], f"generation {generation} failed"
        return record

    def wait(self, limit=LIMIT):
        """The exit status, once the command has ended and its records are validated."""
        eventually(lambda: not self.running, "the job to end", limit)
        for capture in (self._out, self._err):
            capture.thread.join(10)  # A rank that is stuck in the kernel may keep the pipe open.
        self.records()
        return self.process.returncode

    def finish(self, code, limit=LIMIT):
        """Waits for exit status `code`, and returns the verdict, which must agree with it."""
        status = self.wait(limit)
        assert status == code, f"exit status {status}, expected {code}"
        assert self.verdict["exit_code"] == code
        return self.verdict

    def failure(self, code, category, limit=LIMIT):
        """Like `finish`, but returns the root cause, which must be of `category`."""
        cause = self.finish(code, limit)["errors"][0]
        assert cause["category"] == category, cause
        return cause

    @property
    def verdict(self):
        """The last start's only verdict, which must be the last record."""
        records = self.records()
        assert records and records[-1]["schema"] == VERDICT, "the last record is not a verdict"
        verdicts = [each for each in self.records(VERDICT) if each["start_id"] == records[-1]["start_id"]]
        assert len(verdicts) == 1, f"{len(verdicts)} verdicts"
        return verdicts[0]

    def processes(self, named=lambda name: True):
        """The live processes that this job started, on every test host, orphans included.

        Any may end at once, so choose among them with `named`, which takes a process's name.
        """
        found = []
        for pid in psutil.pids():
            with contextlib.suppress(psutil.Error, OSError):
                process = psutil.Process(pid)
                is_ours = process.create_time() >= self._born and process.environ().get(_TAG) == self._tag
                if is_ours and named(process.name()):
                    found.append(process)
        return found

    def count(self, name):
        """How many of its processes have this name."""
        return len(self.processes(lambda each: each == name))

    def rank(self, number):
        """The psutil.Process of one rank of the daemon."""
        def find():
            matching = {}
            for process in self.processes():
                with contextlib.suppress(psutil.Error, OSError):
                    if process.name() == BINARY.name and process.environ().get(RANK_VARIABLE) == str(number):
                        matching[process] = process.ppid()
            pids = {process.pid for process in matching}
            # A rank's forked children look just like it.
            return next((process for process, parent in matching.items() if parent not in pids), None)
        return self.wait_until(find, f"rank {number} to start")

    def signal(self, number, rank=None):
        """Signals one rank or, by default, the command itself."""
        process = psutil.Process(self.process.pid) if rank is None else self.rank(rank)
        if process.name() == "nsenter":  # It stays as the parent of a command in the lab.
            process = process.children()[0]
        process.send_signal(number)

    def stop(self):
        """Asks for a planned stop, as a user does."""
        launched = any(Path(word).name.startswith(("mpiexec", "mpirun")) for word in self.argv[:2])
        self.signal(STOP_SIGNAL if launched else signal.SIGTERM)

    def wait_gone(self, limit=30):
        """Fails if a process of the job stays behind."""
        eventually(lambda: not self.processes(), "all of the job's processes to end", limit)

    def kill(self):
        """Sends SIGKILL to every process of the job."""
        killed = set()
        while fresh := set(self.processes()) - killed:
            # Stopping them first keeps the last from reacting to the death of the first.
            for number in (signal.SIGSTOP, signal.SIGKILL):
                for process in fresh:
                    with contextlib.suppress(psutil.NoSuchProcess):
                        process.send_signal(number)
            killed |= fresh
        self.process.kill()
        self.process.wait()

    def describe(self):
        """What a reader of a failed test needs."""
        parts = [f"$ {shlex.join(self.argv)}", f"status: {self.process.poll()}",
                 f"-- output\n{self.stdout[-4000:]}", f"-- errors\n{self.stderr[-4000:]}"]
        if self._metrics and self._metrics.is_file():
            parts.append(f"-- {self._metrics}\n{self._metrics.read_text(errors='replace')[-4000:]}")
        return "\n".join(parts).encode(errors="backslashreplace").decode()
