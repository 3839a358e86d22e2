"""tidy.py BUILD [FOLDER...]: runs clang-tidy on the C++ that Meson has configured in BUILD.

Most of clang-tidy's time goes into library headers, so each folder is checked as one translation unit.
"""

import json
import os
import shlex
import subprocess
import sys
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
MEANINGFUL_FLAGS = ("-I", "-isystem", "-D", "-U", "-std")


@dataclass(frozen=True)
class Unit:
    """Sources that can be compiled together: one folder's share of one target."""

    folder: Path
    target: str
    flags: tuple[str, ...]


def find_units(build: Path) -> dict[Unit, list[Path]]:
    units = defaultdict(list)
    seen = set()
    for entry in json.loads((build / "compile_commands.json").read_text()):
        source = (build / entry["file"]).resolve()
        if source in seen or build in source.parents:
            continue
        seen.add(source)
        flags = tuple(word for word in shlex.split(entry["command"]) if word.startswith(MEANINGFUL_FLAGS))
        units[Unit(source.parent, str(Path(entry["output"]).parent), flags)].append(source)
    return units


def check(build: Path, number: int, unit: Unit, sources: list[Path]) -> bool:
    unified = build / f"UnifiedSource{number}.cpp"
    unified.write_text("".join(f'#include "{source}"\n' for source in sources))
    command = ["clang-tidy", "--quiet", f"--config-file={ROOT}/.clang-tidy", str(unified), "--", *unit.flags]
    result = subprocess.run(command, cwd=build, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    if result.returncode != 0:
        print(result.stdout, flush=True)
    return result.returncode == 0


def main() -> int:
    build, *folders = (Path(argument).resolve() for argument in sys.argv[1:])
    units = [each for each in find_units(build).items() if not folders or each[0].folder in folders]
    if not units:
        sys.exit("tidy.py: found nothing to check")
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        results = [pool.submit(check, build, number, *each) for number, each in enumerate(units)]
    return 0 if all(result.result() for result in results) else 1


if __name__ == "__main__":
    sys.exit(main())
