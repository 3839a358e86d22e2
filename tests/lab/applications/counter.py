"""Python's filelock, around files that each operation opens, reads, rewrites and closes.

A counter keeps its size and a list grows, since a client can cache content and size separately.
"""

import filelock

from driver import PATIENCE, Corrupt, Driver


def overwrite(path, text):
    # Without truncation, an operation that fails cannot take earlier ones with it.
    with path.open("r+") as file:
        file.write(text)


class UnderFileLock(Driver):
    lock_type = filelock.UnixFileLock

    def __init__(self, folder):
        super().__init__(folder)
        self._counter = folder / "counter"
        self._list = folder / "list"

    def create(self):
        self._counter.write_text(f"{0:8}")
        self._list.write_text("")

    def store(self, number, pause):
        with self.lock_type(self.folder / "lock").acquire(PATIENCE, poll_interval=0.01):
            count, listed = int(self._counter.read_text()), self._list.read_text()
            pause()
            overwrite(self._counter, f"{count + 1:8}")
            overwrite(self._list, f"{listed}{number:7}\n")

    def count_lost(self, numbers):
        try:
            count, listed = int(self._counter.read_text()), set(map(int, self._list.read_text().split()))
        except ValueError as error:
            raise Corrupt(error) from error
        return max(len(numbers) - count, len(numbers - listed))


class UnderLockFile(UnderFileLock):
    """The lock is a file that is made with O_EXCL, and removed."""

    lock_type = filelock.SoftFileLock
