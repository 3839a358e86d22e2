"""A log: a descriptor with O_APPEND that stays open, one write for each record, and no lock."""

import os

from driver import Driver


def record(number):
    # Many records of this size straddle two pages, where a client may split the write.
    return f"<{number}>".encode().center(1500, b".") + b"\n"


class AppendLog(Driver):
    burst = 10
    buffered = True

    def __init__(self, folder):
        super().__init__(folder)
        self._path = folder / "log"

    def create(self):
        self._path.touch()

    def open(self):
        self._descriptor = os.open(self._path, os.O_WRONLY | os.O_APPEND)

    def store(self, number, pause):
        if os.write(self._descriptor, record(number)) != len(record(number)):
            raise OSError("short write")

    def close(self):
        os.close(self._descriptor)

    def count_lost(self, numbers):
        content = self._path.read_bytes()
        return sum(record(number) not in content for number in numbers)
