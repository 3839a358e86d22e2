"""The check that keeps sources in their layers finds each kind of breach."""

import sys

import pytest

from harness import ROOT


@pytest.mark.parametrize("path, line, complaint", [
    ("src/runtime/a.cpp", '#include "proof/litmus.hpp"', None),
    ("src/mpi/a.cpp", "#include <mpi.h>", None),
    ("src/base/a.cpp", "#include <sodium.h>", None),
    ("src/proof/a.cpp", '#include "runtime/loop.hpp"', "proof may not depend on runtime"),
    ("src/store/a.cpp", '#include "mpi/world.hpp"', "store may not depend on mpi"),
    ("src/proof/a.cpp", '#include "../runtime/loop.hpp"', "relative path"),
    ("include/mpi/a.hpp", "#include <mpi.h>", "mpi.h belongs under src/mpi"),
    ("src/campaign/a.cpp", "#include <thread>", "includes thread"),
    ("include/proof/a.hpp", "#include <sys/stat.h>", "includes sys/stat.h"),
    ("src/proof/a.cpp", "auto now = std::chrono::steady_clock::now();", "may not read a clock"),
    ("src/job/a.cpp", "#include <thread>", "job may not touch"),
    ("src/job/a.cpp", '#include "os/clock.hpp"', "job may not depend on os"),
    ("src/guard/a.cpp", "#include <csignal>", "guard may not touch"),
    ("src/guard/a.cpp", '#include "os/file.hpp"', "guard may not depend on os"),
    ("src/report/a.cpp", "#include <fstream>", "report may not touch"),
    ("src/mpi/a.cpp", "auto now = std::chrono::steady_clock::now();", "use read_clock()"),
    ("src/node/a.cpp", "", "belongs to no layer"),
    ("src/utils/a.cpp", "", "belongs to no layer"),
])
def test_a_source_is_held_to_its_layer(start, tmp_path, path, line, complaint):
    (tmp_path / path).parent.mkdir(parents=True)
    (tmp_path / path).write_text(line + "\n")
    job = start(sys.executable, ROOT / "scripts/check_layers.py", tmp_path)
    assert job.wait() == (1 if complaint else 0)
    assert (complaint or "") in job.stdout
