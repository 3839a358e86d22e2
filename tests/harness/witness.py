"""Witnesses, and jobs that are to prove against them."""

from .paths import BINARY, LAB_BIN

# The words that start a command as a user without root.
AS_NOBODY = ("setpriv", "--reuid=65534", "--regid=65534", "--clear-groups")


def await_locks(witness, times=1):
    """Returns the witness once it has taken its locks that often."""
    witness.wait_until(lambda: (witness.stdout + witness.stderr).count(": holding ") >= times, "its locks")
    return witness


def on_host(host, *arguments, before=(), program=BINARY):
    """The words that run the program on one host of a lab, without a launcher."""
    return [LAB_BIN / "on", host, *before, program, *arguments]
