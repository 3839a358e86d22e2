"""What the writer and the judge need from an application."""

WRITERS = 2

# Seconds for which an operation waits for the application's lock.
PATIENCE = 20


class Refused(Exception):
    """The application turned an operation down, as it should have. That is not an error."""


class Corrupt(Exception):
    """The application cannot read its own files."""


class Driver:
    """One application in `folder`. An operation stores a number, which no other operation uses."""

    rounds = 8  # In each phase.
    burst = 1  # The operations of each writer in a round.
    buffered = False  # Whether operations count as acknowledged only once `close` has succeeded.

    def __init__(self, folder):
        self.folder = folder

    def create(self):
        """Makes the files. Only the first writer calls it."""

    def open(self):
        """Every writer calls it, once the files are made."""

    def prepare(self, number):
        """Does the part of a round's first operation that comes before either writer's turn."""

    def store(self, number, pause):
        """Does an operation, which is acknowledged unless this raises.

        Calls `pause` between reading and writing, where a lock must keep the other writer out.
        """
        raise NotImplementedError

    def close(self):
        """Ends the use of the files."""

    def leave(self):
        """Runs after the writer's last record, so it may hang."""

    def count_lost(self, numbers):
        """How many of these operations the files lack. Raises Corrupt."""
        raise NotImplementedError
