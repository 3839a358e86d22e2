"""HDF5: each operation opens the file, adds a dataset and closes it, under the library's own flock."""

import time

import h5py

from driver import PATIENCE, Corrupt, Driver


class Hdf5(Driver):
    def __init__(self, folder):
        super().__init__(folder)
        self._path = folder / "data.h5"

    def create(self):
        h5py.File(self._path, "w", locking=True).close()

    def _open_when_free(self):
        deadline = time.monotonic() + PATIENCE
        while True:
            try:
                return h5py.File(self._path, "r+", locking=True)
            except OSError as error:
                # The library does not wait for its lock. It also takes the file's size before the lock,
                # so a file that grew in between seems truncated, even on a local disk.
                busy = "unable to lock file" in str(error) or "truncated file" in str(error)
                if not busy or time.monotonic() > deadline:
                    raise
            time.sleep(0.01)

    def store(self, number, pause):
        with self._open_when_free() as file:
            file[str(number)] = [number] * 10
            pause()

    def count_lost(self, numbers):
        try:
            with h5py.File(self._path, "r") as file:
                found = {name: list(dataset) for name, dataset in file.items()}
        except Exception as error:  # h5py has a different exception for each damaged structure.
            raise Corrupt(error) from error
        return sum(found.get(str(number)) != [number] * 10 for number in numbers)
