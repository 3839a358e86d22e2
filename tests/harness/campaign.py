"""Campaigns over a known input graph, and what their folders must hold."""

import hashlib
import re
from collections import Counter
from pathlib import Path

from .paths import BUILD
from .records import read_records

GRAPH = BUILD / "tests/targets/graph"
STAND_IN = BUILD / "scripts/example/stand-in"
# Gives a shell script its input in $in, and its output folder in $out.
PROLOGUE = 'in=$(cat); out=$SYMCC_OUTPUT_DIR; yield() { for x; do printf %s "$x" >"$out/$x"; done; }\n'


def name_of(content):
    return hashlib.sha256(content if isinstance(content, bytes) else str(content).encode()).hexdigest()


def shelf(folder):
    """The contents of a folder of inputs, each of which must be whole."""
    contents = set()
    for path in Path(folder).iterdir():
        if path.name not in ("crashes", "hangs") and not path.name.startswith(".symcc"):
            content = path.read_bytes()
            assert name_of(content) == path.name, f"{path} is not what its name says"
            contents.add(content.decode(errors="replace"))
    return contents


def findings(folder):
    """The latest record of each finding, by the content of its input."""
    return {(folder / record["input"]).read_text(): record
            for path in sorted(folder.glob(".symcc/v1/start-*/findings-*")) for record in read_records(path)}


def work(job, *names):
    """The named counts of a job that must end as planned and leave no process."""
    counts = job.finish(0)["work"]
    job.wait_gone()
    return tuple(counts[name] for name in names)


def seed_folder(parent, *contents):
    folder = parent / "seeds"
    folder.mkdir(exist_ok=True)
    for content in contents:
        (folder / name_of(content)[:8]).write_text(content)
    return folder


class GraphCampaign:
    """The target in tests/targets, whose corpus is the numbers below `nodes`. Its files go in `folder`."""

    def __init__(self, folder, nodes, output=None, fan=3):
        self.nodes, self.fan = nodes, fan
        self.output = output or folder / "out"
        self.seeds = seed_folder(folder, "0")
        self.log = folder / "runs.log"
        self.log.touch()

    def command(self, *options, pause_ms=0, file=False, max_idle=0):
        return ["run", "-i", self.seeds, "-o", self.output, "--max-idle", max_idle, *options, "--",
                GRAPH, self.nodes, self.fan, pause_ms, self.log, *(["@@"] if file else [])]

    def runs(self):
        """How often each input has run to its end."""
        return Counter(map(int, self.log.read_text().split()))

    def wait_runs(self, job, count):
        job.wait_until(lambda: self.runs().total() >= count, f"{count} runs")

    def check_complete(self, job, lab=None):
        """Waits for `job`, which must leave the exact corpus, all of it run, and no half-written file."""
        verdict = job.finish(0)
        assert verdict["stop_reason"] == "idle"
        assert verdict["workers_acked"] == verdict["workers"]
        assert (verdict["work"]["corpus"], verdict["work"]["queued"]) == (self.nodes, 0)
        assert set(self.runs()) == set(range(self.nodes))
        if lab:
            listing = lab.on(lab.hosts[-1], "find", self.output, "-maxdepth", 1, "-type", "f",
                             "-exec", "sha256sum", "{}", "+")
            sums = re.findall(r"^(\w+) .*/(.*)$", listing, re.MULTILINE)
            assert sorted(sums) == sorted((name_of(node),) * 2 for node in range(self.nodes))
            assert not lab.on(lab.hosts[-1], "find", self.output, "-name", "*.part")
        else:
            assert shelf(self.output) == set(map(str, range(self.nodes)))
            assert not list(self.output.rglob("*.part"))
        return verdict

    def check_ran_once(self, verdict):
        assert self.runs() == Counter(range(self.nodes))
        assert verdict["work"]["runs"] == self.nodes
        assert verdict["work"]["generated"] == self.nodes * (self.fan + 1)
