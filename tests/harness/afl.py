"""Debian's AFL++: its compiler, and afl-showmap as the judge of coverage."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

# afl-fuzz then runs on any machine, without a terminal and beside other tests.
AFL_ENVIRONMENT = {"AFL_I_DONT_CARE_ABOUT_MISSING_CRASHES": "1", "AFL_SKIP_CPUFREQ": "1", "AFL_NO_AFFINITY": "1",
                   "AFL_NO_UI": "1"}


def instrument(source, program, *flags, env=None):
    compiler = os.environ.get("AFL_COMPILER", "afl-clang-fast++")
    subprocess.run([compiler, "-O0", *flags, source, "-o", program], check=True,
                   env={**os.environ, "AFL_QUIET": "1", "AFL_DONT_OPTIMIZE": "1", **(env or {})})
    return program


def inputs_in(folder):
    return sorted(path for path in Path(folder).iterdir() if path.is_file() and not path.name.startswith("."))


def counts_of(command, files):
    """For each of the files, how often the command takes each edge."""
    showmap = Path(os.environ.get("AFL_COMPILER", "afl-clang-fast++")).with_name("afl-showmap")
    with tempfile.TemporaryDirectory() as folder:
        inputs, maps = Path(folder, "inputs"), Path(folder, "maps")
        inputs.mkdir()
        for number, file in enumerate(files):
            shutil.copy(file, inputs / str(number))
        # Without -r or -e, 4.04c leaves out the edges whose counts are no powers of two.
        subprocess.run([showmap, "-q", "-r", "-t", "1000", "-i", inputs, "-o", maps, "--", *command],
                       cwd=folder, stdout=subprocess.DEVNULL, check=False)
        return [dict(map(int, line.split(":")) for line in path.read_text().split()) for path in maps.iterdir()]


def edges_of(command, files):
    return {edge for counts in counts_of(command, files) for edge in counts}
