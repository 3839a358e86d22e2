"""`run --afl-sync`, beside the real afl-fuzz."""

import errno
import os
from pathlib import Path

import pytest

from harness import GUIDANCE, Fault
from harness.afl import AFL_ENVIRONMENT, inputs_in, instrument
from harness.campaign import PROLOGUE, GraphCampaign, seed_folder, shelf, work

# No mutation finds the word, which is compared by its hash.
WORD = "open-sesame"
SOURCE = """
#include <iostream>
#include <string>
int main() {
  std::string word;
  std::cin >> word;
  if (word.size() > 3) std::cout << "long";
  if (std::hash<std::string>()(word) == std::hash<std::string>()("%s")) std::cout << "found";
}
""" % WORD


def exported(sync):
    """The contents of our queue, whose ids must have no gap."""
    files = inputs_in(sync / "symcc-mpid/queue")
    assert [file.name for file in files] == [f"id:{number:06}" for number in range(len(files))]
    return [file.read_text() for file in files]


@pytest.mark.parametrize("with_coverage", [True, False], ids=["guided", "plain"])
def test_test_cases_flow_both_ways_with_afl_fuzz(launch, start, tmp_path, with_coverage):
    (tmp_path / "lock.cpp").write_text(SOURCE)
    program = instrument(tmp_path / "lock.cpp", tmp_path / "lock")
    sync = tmp_path / "sync"

    def fuzz(name):
        return start("afl-fuzz", "-M", name, "-i", seed_folder(tmp_path, "a"), "-o", sync, "-t", 10000,
                     "--", program, env={**AFL_ENVIRONMENT, "AFL_IMPORT_FIRST": 1})

    # It has no seeds of its own, and gets to the word only from a test case that afl-fuzz has made.
    script = f'{PROLOGUE}if [ "${{#in}}" -gt 3 ]; then yield {WORD}; else yield b; fi'
    job = launch("run", "-o", tmp_path / "out", "--afl-sync", sync,
                 *(["--coverage-target", program] if with_coverage else []), "--", "sh", "-c", script)
    job.wait_generation(0)
    fuzzer = fuzz("first")
    job.wait_until(lambda: (sync / "symcc-mpid/queue").exists() and WORD in exported(sync), "the word")
    # It syncs by itself only every few minutes, so another instance takes its place.
    fuzzer.stop()
    fuzzer.wait()
    imports = "second/queue/id:*sync:*"
    fuzz("second").wait_until(lambda: WORD.encode() in map(Path.read_bytes, sync.glob(imports)), "the word")
    job.stop()
    assert job.finish(0)["stop_reason"] == "signal"
    counts = job.records(GUIDANCE)[-1]["afl_sync"]
    assert counts["imported"] >= 2 and counts["exported"] == len(exported(sync))
    assert "a" not in exported(sync)


def test_kills_and_resumes_export_each_input_once_and_without_a_gap(launch, tmp_path):
    graph, sync = GraphCampaign(tmp_path, 300), tmp_path / "sync"
    for done, call in ((40, "link"), (50, "unlink"), (30, "write")):
        stuck = Fault("stall", calls=call, path=f"{sync}/*", skip=done)
        job = launch(*graph.command("--afl-sync", sync, max_idle=600), ranks=4, hosts=2, faults=[stuck])
        job.wait_until(lambda: stuck.struck, "an export to be stuck")
        job.kill()
        assert len(exported(sync)) >= done
    graph.check_complete(launch(*graph.command("--afl-sync", sync), ranks=5, hosts=2))
    assert sorted(map(int, exported(sync))) == list(range(300))
    assert len(os.listdir(sync / "symcc-mpid/queue")) == 300


def test_only_test_cases_are_taken_and_only_what_afl_fuzz_reads_is_given(run, tmp_path):
    sync = tmp_path / "sync"
    test_cases = {"one/queue/id:000000,orig:x": "B", "two/queue/id:000007": "C", "two/queue/id:000008": ""}
    others = ["one/queue/.state/id:000000", "one/queue/README", "one/crashes/id:000000", "one/fuzzer_stats",
              ".hidden/queue/id:000000", "notes"]
    for name, content in (test_cases | dict.fromkeys(others, "no")).items():
        (sync / name).parent.mkdir(parents=True, exist_ok=True)
        (sync / name).write_text(content)
    script = ': >"$out/empty"; yield D; head -c 1048577 /dev/zero >"$out/large"'
    assert work(run(script, "--afl-sync", sync), "corpus") == (6,)
    assert {"A", "B", "C", "D", ""} < shelf(tmp_path / "out")
    assert sorted(exported(sync)) == ["A", "D"]
    assert os.listdir(sync / "symcc-mpid") == ["queue"]


def test_a_campaign_without_seeds_or_a_peer_ends_if_it_is_told_to(launch, tmp_path):
    job = launch("run", "-o", tmp_path / "out", "--afl-sync", tmp_path / "sync", "--max-idle", 0,
                 "--", "true")
    assert "--afl-sync" in job.failure(64, "usage")["detail"]


def test_the_folder_of_one_instance_is_refused(run, tmp_path):
    (tmp_path / "sync/default/queue").mkdir(parents=True)
    (tmp_path / "sync/default/fuzzer_stats").touch()
    job = run("yield B", "--afl-sync", "sync/default")
    assert "give the folder above it" in job.failure(64, "usage")["detail"]


def test_a_sync_folder_that_cannot_be_made_is_named_by_the_cure(run, tmp_path):
    (tmp_path / "file").touch()
    hint = run("yield B", "--afl-sync", "file/sync").failure(65, "io_error")["hint"]
    assert f"{tmp_path}/file/sync must be" in hint


def test_a_queue_that_cannot_be_written_ends_the_job_and_costs_nothing(launch, tmp_path):
    graph, sync = GraphCampaign(tmp_path, 20), tmp_path / "sync"
    full = Fault("fail", calls="link", path=f"{sync}/*", skip=5, errno=errno.ENOSPC)
    job = launch(*graph.command("--afl-sync", sync), faults=[full])
    assert f"{sync}/symcc-mpid/queue/id:000005" in job.failure(70, "io_error")["detail"]
    graph.check_complete(launch(*graph.command("--afl-sync", sync)))
    assert sorted(map(int, exported(sync))) == list(range(20))
