"""The real AFL++: its compiler, its fuzzer, and afl-showmap as the judge of coverage."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

# afl-fuzz then runs on any machine, without a terminal and beside other tests.
AFL_ENVIRONMENT = {"AFL_I_DONT_CARE_ABOUT_MISSING_CRASHES": "1", "AFL_SKIP_CPUFREQ": "1",
                   "AFL_NO_AFFINITY": "1", "AFL_NO_UI": "1"}


def instrument(source, program, *flags):
    subprocess.run(["afl-clang-fast++", "-std=c++20", "-O0", "-g", *flags, source, "-o", program], check=True,
                   env={**os.environ, "AFL_QUIET": "1", "AFL_DONT_OPTIMIZE": "1"})
    return program


def inputs_in(folder):
    return sorted(path for path in Path(folder).iterdir() if path.is_file() and not path.name.startswith("."))


def hits_of(command, files):
    """Each edge that the command takes on one of the files, with how often it does so."""
    with tempfile.TemporaryDirectory() as folder:
        inputs, maps = Path(folder, "inputs"), Path(folder, "maps")
        inputs.mkdir()
        for number, file in enumerate(files):
            shutil.copy(file, inputs / str(number))
        # Without -r or -e, 4.04c leaves out some of the edges that are taken more than once.
        subprocess.run(["afl-showmap", "-q", "-r", "-t", "1000", "-i", inputs, "-o", maps, "--", *command],
                       cwd=folder, stdout=subprocess.DEVNULL, check=False)
        lines = {line for path in maps.iterdir() for line in path.read_text().split()}
        return {tuple(map(int, line.split(":"))) for line in lines}


def edges_of(command, files):
    return {edge for edge, _ in hits_of(command, files)}
