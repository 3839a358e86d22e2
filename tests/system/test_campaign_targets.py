"""Targets that misbehave, and commands that are mistaken."""

import signal
import time

import pytest

from harness import Fault
from harness.campaign import PROLOGUE, STAND_IN, GraphCampaign, seed_folder, shelf, work


def test_two_inputs_that_yield_each_other_end_after_two_runs(run):
    assert work(run("[ $in = A ] && yield B || yield A; exit 1"), "runs", "corpus", "crashes") == (2, 2, 0)


def test_a_target_that_closes_a_large_input_unread_is_fine(run, tmp_path):
    script = 'exec <&-; head -c 20000000 /dev/zero >"$SYMCC_OUTPUT_DIR/0"; : >"$SYMCC_OUTPUT_DIR/1"'
    assert work(run(script, prologue=""), "runs", "corpus") == (3, 3)


@pytest.mark.parametrize("escape", ["sleep 600 &", "setsid sleep 600 &",
                                    "(setsid sh -c 'sleep 600 & wait' &) ;"])
def test_nothing_that_a_target_starts_is_left_behind(run, tmp_path, escape):
    assert work(run(f"{escape} yield B"), "runs", "hangs") == (2, 0)
    assert not list((tmp_path / "scratch").glob("symcc-*"))


def test_a_target_does_not_outlive_a_rank_that_is_killed(run, tmp_path):
    job = run("setsid sleep 600 & touch started; sleep 600")
    job.wait_until((tmp_path / "started").exists, "the target to start")
    job.signal(signal.SIGKILL, rank=1)
    assert job.wait() != 0
    job.wait_gone()


def test_a_target_gets_a_clean_start(run, tmp_path):
    script = """ls -A "$out" >listing; env >environment; sh -c 'exec ls /proc/self/fd' >descriptors
                echo not a record; yield B"""
    job = run(script, env={"SYMCC_INPUT_FILE": "stale"})
    assert work(job, "runs") == (2,)
    names = {line.split("=")[0] for line in (tmp_path / "environment").read_text().splitlines()}
    assert {"SYMCC_OUTPUT_DIR", "SYMCC_AFL_COVERAGE_MAP", "SYMCC_ENABLE_LINEARIZATION"} <= names
    assert not [name for name in names if name.startswith(("PMI_", "OMPI_", "MPI_LOCAL", "SYMCC_INPUT_FILE"))]
    assert (tmp_path / "descriptors").read_text().split() == ["0", "1", "2", "3"]
    assert (tmp_path / "listing").read_text() == ""
    assert "not a record" not in job.stdout


def test_nothing_of_one_run_is_beside_the_input_of_the_next(launch, tmp_path):
    script = """ls "${1%/*}" | grep -v -e solver-map -e outputs >>listings
                touch "$1.index"; mkdir -p "$1.d/a"; printf B >"$SYMCC_OUTPUT_DIR/0" """
    job = launch("run", "-i", seed_folder(tmp_path, "A"), "-o", "out", "--max-idle", 0,
                 "--extension", "tar.gz", "--", "sh", "-c", script, "-", "@@", cwd=tmp_path)
    assert work(job, "runs") == (2,)
    assert (tmp_path / "listings").read_text().split() == ["input.tar.gz"] * 2


def test_time_spent_suspended_does_not_make_a_run_a_hang(run, tmp_path):
    job = run("touch started; until [ -e resumed ]; do sleep 0.1; done; sleep 0.2; yield B", "-t", 4)
    job.wait_until((tmp_path / "started").exists, "the target to start")
    job.signal(signal.SIGSTOP, rank=1)
    time.sleep(5)
    job.signal(signal.SIGCONT, rank=1)
    (tmp_path / "resumed").touch()
    assert work(job, "runs", "hangs") == (2, 0)


def test_the_memory_limit_holds(run, tmp_path):
    script = "dd if=/dev/zero of=/dev/null bs=300M count=1 && yield granted || yield refused"
    work(run(script, "--memory-limit", "100MiB"))
    assert shelf(tmp_path / "out") == {"A", "refused"}


def test_a_flood_of_standard_error_is_harmless(run):
    job = run("head -c 50000000 /dev/zero >&2; yield B")
    assert work(job, "runs") == (2,)
    assert len(job.stderr) < 10000


@pytest.mark.parametrize("mischief, kept", [
    ('n=0; while :; do : >"$out/$((n += 1))"; done', set()),
    ('while :; do echo 0123456789; done >"$out/endless"', set()),
    ('mkdir "$out/deep"; while :; do echo 0123456789; done >"$out/deep/endless"', set()),
    ("yield 1 2 3 4 5", set()),
    ('head -c 101 /dev/zero >"$out/large"', {"B"}),
    ('ln -s "$PWD/secret" "$out/link"', {"B"}),
    ('mkfifo "$out/pipe"', {"B"}),
    ('mkdir -p "$out/a/b"', {"B"}),
    ('rm -r "$out"', set()),
    ('rm -r "$out"; ln -s "$PWD" "$out"', set()),
])
def test_an_input_whose_run_breaks_a_limit_or_leaves_odd_entries_is_set_aside(run, tmp_path, mischief, kept):
    (tmp_path / "secret").write_text("secret")
    limits = {"SYMCC_STANDALONE_INPUT_MAX_BYTES": 100, "SYMCC_STANDALONE_RESULT_MAX_BYTES": 1000,
              "SYMCC_STANDALONE_RESULT_MAX_OBJECTS": 5}
    job = run(f"[ $in = A ] || exit; yield B; {mischief}", env=limits)
    assert work(job, "set_aside", "hangs", "queued") == (1, 0, 0)
    assert shelf(tmp_path / "out") == {"A"} | kept
    assert shelf(tmp_path / "out/.symcc/v1/set-aside") == {"A"}
    assert (tmp_path / "secret").exists()


def test_hint_files_are_not_inputs(run, tmp_path):
    assert work(run("yield B B.hints"), "set_aside") == (0,)
    assert shelf(tmp_path / "out") == {"A", "B"}


def test_the_solver_map_lasts_until_an_output_is_dropped_and_a_control_gets_an_empty_one(run, tmp_path):
    script = """map=$SYMCC_AFL_COVERAGE_MAP
                case $map in */control-map) cat "$map" >>history; echo stale >"$map"; yield C; exit;; esac
                printf $in >>"$map"; echo $(cat "$map") >>history
                case $in in A) yield B;; B) yield C; mkfifo "$out/pipe";; C) yield D;; esac"""
    work(run(script))
    assert (tmp_path / "history").read_text().split() == ["A", "AB", "C", "CD"]


def test_the_solver_map_can_be_left_out(run, tmp_path):
    work(run('yield "map${SYMCC_AFL_COVERAGE_MAP+ is set}"', "--no-solver-map"))
    assert shelf(tmp_path / "out") == {"A", "map"}


@pytest.mark.parametrize("target, words", [
    (["./missing"], ["./missing", "No such file"]),
    (["/etc/passwd"], ["Permission denied"]),
    (["sh", "-c", "echo usage: parser FILE >&2"], ["not instrumented", "usage: parser FILE"]),
    (["sh", "-c", "exec ./missing"], ["127", "not found"]),
    ([STAND_IN, "/dev/null"], ["add @@"]),
    (["sh", "-c", f"exec {STAND_IN}", "@@"], ["leave @@ out"]),
    (["sh", "-c", "echo This is SymCC running with the simple backend >&2"], ["with the QSYM backend"]),
    (["sh", "-c", "echo This is SymCC >&2; exit 255"], ["exited 255"]),
], ids=["missing", "not executable", "not instrumented", "broken wrapper", "needs a file", "needs stdin",
        "simple backend", "status 255"])
def test_a_mistaken_target_exits_64_and_the_corrected_command_runs_the_seeds(launch, tmp_path, target, words):
    graph = GraphCampaign(tmp_path, 10)
    job = launch("run", "-i", graph.seeds, "-o", graph.output, "--", *target, ranks=4, hosts=2)
    detail = job.failure(64, "target")["detail"]
    assert all(word in detail and word in job.stderr for word in words), detail
    graph.check_ran_once(graph.check_complete(launch(*graph.command())))


@pytest.mark.parametrize("mistake", ["argument", "rebuild"])
def test_a_mistaken_target_on_a_resume_exits_64_and_uses_up_nothing(launch, tmp_path, mistake):
    def resume(script, *options, arguments=()):
        (tmp_path / "target").write_text(f"#!/bin/sh\n{PROLOGUE}{script}\n")
        (tmp_path / "target").chmod(0o755)
        return launch("run", "-i", seed_folder(tmp_path, "A"), "-o", "out", "--max-idle", 0, *options, "--",
                      "./target", *arguments, cwd=tmp_path)

    # Only the seed yields anything, so the same command must be trusted with a queue that is all dead ends.
    working = '[ "$in" = A ] && yield $(seq 120)'
    assert work(resume(working, "--max-runs", 1), "runs", "queued") == (1, 120)
    for _ in range(2):
        job = resume(working, arguments=["@@"]) if mistake == "argument" else resume("exit")
        assert "the changed target yielded no output" in job.failure(64, "target")["detail"]
        assert "100 runs have yielded no output" in job.stderr
        assert job.verdict["work"]["queued"] == 120
    assert work(resume(working), "runs", "queued") == (121, 0)


def test_a_library_that_goes_missing_exits_64_and_uses_up_nothing(run, tmp_path):
    script = """[ $in = A ] && yield B && exit; [ -e library ] && yield C && exit
                echo "parser: error while loading shared libraries: libz3.so.4" >&2; exit 127"""
    assert "libz3.so.4" in run(script).failure(64, "target")["detail"]
    (tmp_path / "library").touch()
    work(run(script))
    assert shelf(tmp_path / "out") == {"A", "B", "C"}


@pytest.mark.parametrize("seeds, words", [("empty", "no seeds"), ("missing", "No such file"),
                                          ("file", "Not a directory"), ("out", "is the output folder")])
def test_a_mistaken_seed_folder_exits_64(launch, tmp_path, seeds, words):
    (tmp_path / "empty").mkdir()
    (tmp_path / "file").write_text("A")
    job = launch("run", "-i", tmp_path / seeds, "-o", tmp_path / "out", "--", STAND_IN)
    assert words in job.failure(64, "usage")["detail"]


def test_seeds_that_vanish_or_are_too_large_are_skipped(launch, tmp_path):
    graph = GraphCampaign(tmp_path, 10)
    (graph.seeds / "vanishes").write_text("55")
    (graph.seeds / "large").write_text("66" + " " * 100)
    gone = Fault("fail", calls="open", path="*/vanishes", errno=2)
    job = launch(*graph.command(), faults=[gone], env={"SYMCC_STANDALONE_INPUT_MAX_BYTES": 100})
    assert graph.check_complete(job)["work"]["set_aside"] == 1
    assert gone.struck and "seeds/large" in job.stderr
