"""Real applications that write to one folder from two hosts, and a judge of what they left.

    mpiexec -hosts A,B -n 2 python3 applications write APPLICATION FOLDER RECORDS A
    python3 applications judge APPLICATION COPY-OF-FOLDER RECORDS

Each writer records what its application acknowledged in a file of its own, in the local folder RECORDS.
The judge prints one JSON object. docs/measured-applications.md describes the method.
"""

import importlib
import json
import os
import sys
from pathlib import Path

from judge import judge
from writer import write

# A driver's module is imported only on demand, since imports take seconds in a guest.
DRIVERS = {
    "sqlite": ("database", "RollbackJournal"),
    "sqlite-wal": ("database", "WriteAheadLog"),
    "hdf5": ("hdf5", "Hdf5"),
    "filelock": ("counter", "UnderFileLock"),
    "lock-file": ("counter", "UnderLockFile"),
    "git": ("repository", "Git"),
    "append-log": ("log", "AppendLog"),
    "mpi-io": ("mpi_io", "MpiIo"),
}


def main(command, application, folder, records, first_host=None):
    module, name = DRIVERS[application]
    driver = getattr(importlib.import_module(module), name)(Path(folder))
    if command == "write":
        write(driver, int(os.environ["PMI_RANK"]), first_host, Path(records))
    else:
        print(json.dumps(judge(driver, Path(records))))


if __name__ == "__main__":
    main(*sys.argv[1:])
