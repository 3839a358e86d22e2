"""Runs the benchmarks that are named, or all, and prints each figure beside its baseline and target."""

import argparse
import tempfile
from pathlib import Path

from . import campaigns, cohorts, guidance, proofs, witnesses
from .setting import Setting
from .table import HEADING

BENCHMARKS = {each.__name__: each for each in (
    proofs.generation, proofs.scale, proofs.startup, proofs.check, proofs.guard, proofs.audit, proofs.earlier,
    proofs.idle, proofs.jitter, cohorts.cohort, witnesses.witness, campaigns.trivial, campaigns.sleeping,
    campaigns.durable, campaigns.renewal, campaigns.large, campaigns.bulky, campaigns.overhead)}
ON_TARGETS = {each.__name__: each
              for each in (guidance.guided, guidance.hybrid, guidance.workers, guidance.replay)}
ALL = BENCHMARKS | ON_TARGETS
TARGET_PARTS = ("symcc", "afl", "seeds")


def targets_in(name: str) -> list[Path]:
    folder = Path(name).absolute()
    targets = sorted(path for path in folder.glob("[!.]*") if path.is_dir())
    if not targets:
        raise argparse.ArgumentTypeError(f"{name} must have a folder for each program")
    parts = [target / name for target in targets for name in TARGET_PARTS]
    if missing := [part for part in parts if not part.exists()]:
        raise argparse.ArgumentTypeError(f"{missing[0]} is missing")
    return targets


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="scripts/bench", description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter,
        epilog="\n".join(f"  {name:11} {each.__doc__}" for name, each in ALL.items()))
    parser.add_argument("names", nargs="*", metavar="NAME", help="one of the benchmarks below")
    parser.add_argument("--quick", action="store_true", help="tiny sizes, to see that the benchmarks work")
    parser.add_argument("--targets", type=targets_in, default=[], metavar="FOLDER",
                        help=f"for {', '.join(ON_TARGETS)}, which are then the default: a folder for each of "
                             "your programs, with its builds `symcc` and `afl`, a folder `seeds`, and a file "
                             "`arguments` unless they are just @@")
    arguments = parser.parse_args()
    if unknown := [name for name in arguments.names if name not in ALL]:
        parser.error(f"no benchmark is called {unknown[0]}; choose from {', '.join(ALL)}")
    if not arguments.targets and (wanting := [name for name in arguments.names if name in ON_TARGETS]):
        parser.error(f"{wanting[0]} needs --targets")
    print(HEADING, flush=True)
    for name in arguments.names or (ON_TARGETS if arguments.targets else BENCHMARKS):
        with tempfile.TemporaryDirectory(prefix="symcc-bench-") as folder:
            for row in ALL[name](Setting(Path(folder), arguments.quick, arguments.targets)):
                print(row, flush=True)


main()
