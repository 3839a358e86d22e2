"""Has the built program write the fixtures of a release into a folder. README.md says how to call it."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from harness import BINARY, CAMPAIGN, GUARANTEES, MPIEXEC, PROGRESS, RECAP, ROOT, Fault, Job
from harness.campaign import STAND_IN, findings, seed_folder, shelf
from harness.faults import preload, pretend_hosts, suffering
from harness.mpi import LOOPBACK
from harness.witness import await_locks

# Every start has the same -t, since a longer one runs the hangs again.
RUN = ["run", "-i", "seeds", "-o", "out", "--max-idle", "0", "-t", "6"]
TARGET = ["--", "./target", "@@"]


def launch(name, *arguments, ranks=4, hosts=2, faults=()):
    faults = [*pretend_hosts(hosts, ranks), *faults]
    launcher = [MPIEXEC, "-n", ranks, *suffering(faults, tempfile.gettempdir())]
    metrics = f"{name}.jsonl"
    return Job([*launcher, BINARY, "--metrics", metrics, *arguments], env=LOOPBACK, metrics=metrics)


def write_json(path, content):
    path.write_text(json.dumps(content, indent=2) + "\n")


def runs():
    """The inputs that have run. The log also has the controls and the repeats."""
    return sorted(set(Path("runs.log").read_text().split()))


def freeze_status(source, path):
    """Keeps the answer of `status --json`. If `source` is a folder, $DIR stands for its path."""
    status = subprocess.run([BINARY, "status", "--json", source], capture_output=True, text=True)
    assert not status.stderr
    output = status.stdout.replace(str(source), "$DIR") if source.is_dir() else status.stdout
    write_json(path, {"exit_code": status.returncode, "output": json.loads(output)})


def freeze_campaign(folder):
    shutil.copy(folder / "target", ".")
    seed_folder(Path(), "0")
    launch("campaign", *RUN, "--max-runs", 3, *TARGET, ranks=2, hosts=1).finish(0)
    # The hang lasts long enough for a progress record.
    second = launch("campaign", *RUN, "--max-runs", 15, *TARGET)
    before = second.finish(0)["work"]
    assert second.records(PROGRESS) and second.records(CAMPAIGN)
    assert all(before[count] for count in ("queued", "crashes", "hangs", "set_aside")), before
    done = runs()
    assert len(done) == before["runs"]
    for name in ("seeds", "out"):
        shutil.copytree(name, folder / name)
    empty = [str(path) for path in Path("out").rglob("*") if path.is_dir() and not any(path.iterdir())]
    freeze_status(Path("out").resolve(), folder / "status.json")
    queued = shelf("out") - set(done)

    after = launch("finished", *RUN, *TARGET).finish(0)["work"]
    found = findings(Path("out"))
    assert queued & set(found), "no finding takes its parent from the lineage files"
    write_json(folder / "expected.json", {
        "command": RUN + TARGET, "empty_folders": empty, "done": done, "work_before": before,
        "work_after": after,
        "findings_after": {text: {field: found[text][field] for field in ("kind", "cause", "parent")}
                           for text in sorted(found)},
        "shelves": {name: sorted(shelf(name)) for name in ("out", "out/crashes", "out/hangs")}})


def freeze_guided(folder):
    """With one worker and no cap the campaign is the same every time."""
    os.chdir(tempfile.mkdtemp(dir="."))
    Path("stand-in").symlink_to(STAND_IN)
    seed_folder(Path(), "hello, world")
    flags = ["run", "-i", "seeds", "-o", "out", "--max-idle", "0", "--solve-cap", "0",
             "--replay-timeout", "20", "--coverage-target", "./stand-in", "--afl-sync", "sync"]
    target = ["--", "./stand-in", "@@"]
    Path("sync").mkdir()
    launch("guided", *flags, "--max-runs", 12, *target, ranks=2, hosts=1).finish(0)
    for name in ("seeds", "out", "sync"):
        shutil.copytree(name, folder / name)
    freeze_status(Path("out").resolve(), folder / "status.json")
    after = launch("finished", *flags, *target, ranks=2, hosts=1).finish(0)["work"]
    write_json(folder / "expected.json", {"command": flags + target, "work_after": after})
    shutil.copy("guided.jsonl", "..")
    os.chdir("..")


def freeze_witness():
    machine = preload([Fault("host", name="node9", boot=9)], tempfile.gettempdir())
    witness = await_locks(Job([BINARY, "witness", "shared"], env={**machine, "PMI_RANK": 0}))
    job = launch("by-witness", "shared", "--interval", "1s", ranks=1, hosts=1)
    job.wait_generation(0)
    Path("by-witness.jsonl").unlink()
    job.wait_until(lambda: Path("by-witness.jsonl").exists(), "a recap")
    job.stop()
    assert job.process.wait() == 0 and RECAP in Path("by-witness.jsonl").read_text()
    witness.stop()


def freeze_records(folder):
    Path("shared").mkdir()
    launch("passed-watch", "shared", "--interval", "50ms", "--generations", 2).finish(0)
    launch("failed-start", "shared", faults=[Fault("domain")]).finish(65)
    drift = Fault("domain", armed=False)
    job = launch("failed-renewal", "shared", "--interval", 0.5, faults=[drift])
    job.wait_generation(1)
    drift.arm()
    job.finish(70)
    launch("check", "check", "shared").finish(0)
    job = launch("passed-guarantees", "shared", "--for", "sqlite", "--interval", "50ms", "--generations", 1)
    job.finish(0)
    assert job.records(GUARANTEES)
    torn = Fault("ignore", calls="write", path="*/atomic-append-*", times=1)
    job = launch("failed-guarantees", "check", "shared", "--for", "append-log", faults=[torn])
    job.finish(65)
    assert job.records(GUARANTEES)[0]["findings"]

    freeze_witness()

    folder.mkdir()
    for name in ("passed-watch", "failed-start", "failed-renewal", "check", "passed-guarantees",
                 "failed-guarantees", "campaign", "guided", "by-witness"):
        path = Path(shutil.copy(f"{name}.jsonl", folder))
        freeze_status(path, path.with_suffix(".status.json"))


def main(release):
    freeze_campaign(release / "campaign")
    freeze_guided(release / "guided")
    freeze_records(release / "records")
    (release / "schemas").mkdir()
    for schema in ROOT.glob("config/*.schema.json"):
        shutil.copy(schema, release / "schemas")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
