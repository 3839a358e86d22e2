"""Commands for guard to run, and what to ask of a guarded job."""

import contextlib

import psutil

# It takes no notice of TERM, and neither does the orphan that it leaves in a session of its own.
STUBBORN = "trap '' TERM; (setsid sleep 600 &); echo ready; while :; do sleep 0.1; done"
UNTIL_DONE = "echo ready; until [ -e done ]; do sleep 0.05; done; exit 3"

# It prints the number of each signal that it gets, until the file `done` exists. Its words are run first.
SIGNAL_COUNTER = ["/usr/bin/python3", "-uc", """
import os, signal, sys
exec(" ".join(sys.argv[1:]))
signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
os.write(1, b"ready\\n")
while not os.path.exists("done"):
    if caught := signal.sigtimedwait(signal.valid_signals(), 0.05):
        os.write(1, b"got %d\\n" % caught.si_signo)
"""]


def await_output(job, word="ready", times=1):
    job.wait_until(lambda: job.stdout.count(word) >= times, f"the command to say {word}")


def signals_counted(job):
    return [int(line.split()[1]) for line in job.stdout.splitlines() if line.startswith("got ")]


def last_message(job, status):
    assert job.wait() == status
    job.wait_gone()
    return job.stderr.splitlines()[-1]


def processes_with(job, word):
    """Those of the job that have `word` among their first three."""
    found = []
    for process in job.processes():
        with contextlib.suppress(psutil.Error):
            found += [process] * (word in process.cmdline()[:3])
    return found
