"""Where the things under test are."""

import os
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("BUILD_DIR") or ROOT / "build").resolve()
BINARY = BUILD / "symcc-mpid"
FAULT_LIBRARY = BUILD / "tests/faults/libfaults.so"
LAB_BIN = ROOT / "tests/lab/bin"
