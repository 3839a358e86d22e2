"""check_layers.py ROOT: checks, by their #include lines, that the sources keep to their layers."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

ROWS = [["cli"], ["runtime"], ["mpi", "lockfs", "store"], ["os"], ["guard"], ["job", "report"],
        ["proof", "campaign"], ["base"]]
DEPTH = {layer: depth for depth, row in enumerate(ROWS) for layer in row}
PURE = {layer for layer, depth in DEPTH.items() if depth > DEPTH["os"]}

INCLUDE = re.compile(r'\s*#\s*include\s*[<"]([^>"]+)[>"]')
# Standard headers for files, clocks, signals and threads; and C headers, bar hashing and formatting.
IMPURE_HEADER = re.compile(r"cstdio|csignal|ctime|condition_variable|filesystem|fstream|future|iostream"
                           r"|(shared_)?mutex|thread|(?!sodium|spdlog/fmt/|fmt/).*\.h")
# A broken invariant is reported on the way to abort().
EXEMPT = {Path("src/base/ensure.cpp")}
# Cores need the numbers of signals.
EXEMPT_INCLUDES = {(Path("include/base/process.hpp"), "csignal")}
CLOCK_READING = re.compile(r"[cC]lock::now\b")
MONOTONIC_READING = re.compile(r"steady_clock::now\b")


def include_fault(layer: str, header: str) -> str | None:
    other = header.split("/")[0]
    if other in DEPTH and other != layer and DEPTH[other] <= DEPTH[layer]:
        return f"{layer} may not depend on {other}"
    if ".." in header.split("/"):
        return "name a header from include/, not by a relative path"
    if layer in PURE and IMPURE_HEADER.fullmatch(header):
        return f"{layer} may not touch MPI, files, clocks or threads, but includes {header}"
    return None


def faults(root: Path, path: Path) -> Iterator[str]:
    name = path.relative_to(root)
    layer = name.parts[1]
    if name in EXEMPT:
        return
    if layer not in DEPTH:
        yield f"{name}: belongs to no layer"
        return
    for number, line in enumerate(path.read_text().splitlines(), 1):
        if include := INCLUDE.match(line):
            if include[1] == "mpi.h" and name.parts[:2] != ("src", "mpi"):
                yield f"{name}:{number}: mpi.h belongs under src/mpi"
            elif (name, include[1]) not in EXEMPT_INCLUDES and (fault := include_fault(layer, include[1])):
                yield f"{name}:{number}: {fault}"
        elif layer in PURE and CLOCK_READING.search(line):
            yield f"{name}:{number}: {layer} may not read a clock"
        elif layer != "os" and MONOTONIC_READING.search(line):
            yield f"{name}:{number}: time limits use read_clock(), which allows for suspension"


def main() -> int:
    root = Path(sys.argv[1])
    sources = sorted(path for top in ("include", "src") for path in (root / top).rglob("*.[ch]pp"))
    found = [fault for path in sources for fault in faults(root, path)]
    for fault in found:
        print(fault)
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
