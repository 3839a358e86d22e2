"""Runs the benchmarks that are named, or all, and prints each figure beside its baseline and target."""

import argparse
import tempfile
from pathlib import Path

from . import campaigns, proofs
from .setting import Setting
from .table import HEADING

BENCHMARKS = {each.__name__: each for each in (
    proofs.generation, proofs.scale, proofs.startup, proofs.check, proofs.guard, proofs.audit, proofs.earlier,
    proofs.idle, proofs.jitter, campaigns.trivial, campaigns.sleeping, campaigns.durable, campaigns.renewal,
    campaigns.large, campaigns.bulky, campaigns.overhead)}


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="scripts/bench", description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter,
        epilog="\n".join(f"  {name:11} {each.__doc__}" for name, each in BENCHMARKS.items()))
    parser.add_argument("names", nargs="*", metavar="NAME", help="one of the benchmarks below")
    parser.add_argument("--quick", action="store_true", help="tiny sizes, to see that the benchmarks work")
    arguments = parser.parse_args()
    if unknown := [name for name in arguments.names if name not in BENCHMARKS]:
        parser.error(f"no benchmark is called {unknown[0]}; choose from {', '.join(BENCHMARKS)}")
    print(HEADING, flush=True)
    for name in arguments.names or BENCHMARKS:
        with tempfile.TemporaryDirectory(prefix="symcc-bench-") as folder:
            for row in BENCHMARKS[name](Setting(Path(folder), arguments.quick)):
                print(row, flush=True)


main()
