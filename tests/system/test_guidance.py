"""`run --coverage-target`, with a coverage target that the real AFL++ has built."""

import bisect
import json
import subprocess
from pathlib import Path

import pytest

from harness import BUILD, GUIDANCE, PROGRESS, ROOT, eventually
from harness.afl import hits_of, inputs_in, instrument
from harness.campaign import findings, shelf, work
from harness.job import status

SOURCE = ROOT / "tests/targets/branches.cpp"
RANGE_STARTS = [1, 2, 3, 4, 8, 16, 32, 128]


def coverage(job):
    return job.records(GUIDANCE)[-1]["coverage"]


def runs(folder):
    return (folder / "runs").read_text().split()


@pytest.mark.parametrize("arguments", [[], ["@@"]], ids=["standard input", "file"])
def test_the_coverage_is_that_of_afl_showmap_and_no_output_adds_to_it(guided, branches, tmp_path, arguments):
    outputs = [letter * count for letter in "bcd" for count in (200, 1, 40, 2, 3, 5, 6, 7, 9, 15, 17, 130)]
    job = guided(f'[ "$in" != a ] || yield {" ".join(outputs)}', arguments=arguments, ranks=5, hosts=2)
    job.finish(0)
    for output in [*outputs, "a"]:
        (tmp_path / "seeds" / output).write_text(output)
    hits = hits_of([branches, *arguments], inputs_in(tmp_path / "seeds"))
    features = {(edge, bisect.bisect(RANGE_STARTS, count)) for edge, count in hits}
    assert (coverage(job)["edges"], coverage(job)["features"]) == (len(dict(features)), len(features))
    kept = hits_of([branches, *arguments], inputs_in(tmp_path / "out"))
    assert {(edge, bisect.bisect(RANGE_STARTS, count)) for edge, count in kept} == features


def test_inputs_run_by_what_they_add_and_the_reserve_is_bounded(guided, tmp_path):
    alike = [f"a{number:03}" for number in range(1, 100)]
    script = f'[ "$in" != a000 ] || yield {" ".join(alike)} aa000 b000 cdefghijklmn000'
    assert work(guided(script, "--no-solver-map", seeds=["a000"]), "generated") == (102,)
    first_runs = list(dict.fromkeys(runs(tmp_path)))
    assert first_runs[:4] == ["a000", "cdefghijklmn000", "b000", "aa000"]
    assert set(first_runs[4:]) < set(alike) and 8 <= len(first_runs[4:]) <= 9
    assert shelf(tmp_path / "out") == set(first_runs)


def test_a_crash_is_filed_by_the_run_that_makes_it_and_grouped_by_its_edge(guided, branches, tmp_path):
    script = "[ \"$in\" != a ] || yield a1 'a!' 'aa!' 'a?'"
    assert work(guided(script, "--max-runs", 1), "runs", "crashes") == (1, 3)
    out = tmp_path / "out"
    assert shelf(out / "crashes") == {"a!", "aa!", "a?"}
    assert findings(out)["a?"]["target"] == [str(branches)]
    groups = json.loads(status("--json", out).stdout)["groups"]
    assert [group["count"] for group in groups] == [2, 1]
    assert subprocess.run(["bash", "-c", groups[0]["command"]], capture_output=True).returncode in (139, -11)
    # They are still solved, and counted once though the target crashes on them too.
    assert work(guided(script + '; case $in in *!) kill -SEGV $$;; esac'), "crashes", "queued") == (3, 0)
    assert {"a!", "a?"} <= set(runs(tmp_path)) and "3 crashes" in status(out).stdout.splitlines()[0]


def test_a_crash_that_only_a_sanitizer_sees_has_its_report(guided, tmp_path):
    sanitized = instrument(SOURCE, tmp_path / "sanitized", "-fsanitize=address")
    assert work(guided("yield a% 'a#'", "--memory-limit", "1G", coverage=sanitized), "crashes") == (1,)
    record = findings(tmp_path / "out")["a%"]
    assert "heap-buffer-overflow" in record["cause"] and "READ of size 1" in record["sanitizer_report"]


AROUND_MAIN = {
    "persistent": "int main(int argc, char** argv) { while (__AFL_LOOP(5)) parse(argc, argv); }",
    "deferred": """int main(int argc, char** argv) {
      if (::open("set-up-once", O_CREAT | O_EXCL, 0666) < 0) return 1;
      __AFL_INIT();
      parse(argc, argv);
    }""",
    "dying on an empty input": """int main(int argc, char** argv) {
      if (char byte; ::read(::open(argv[1], O_RDONLY), &byte, 1) == 0) std::abort();
      parse(argc, argv);
    }""",
    "libFuzzer": """extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
      for (const char byte : std::string_view(data, size)) count_letter<'a'>(byte), misbehave(byte);
      return 0;
    }""",
}


@pytest.mark.parametrize("style, more", [*((style, []) for style in AROUND_MAIN), ("libFuzzer", ["-x=1"])])
def test_other_kinds_of_harness_guide_and_find_crashes_too(guided, tmp_path, style, more):
    source = SOURCE.read_text().replace("int main(", "void parse(")
    (tmp_path / "harness.cpp").write_text(source + AROUND_MAIN[style])
    flags = ["-fsanitize=fuzzer"] if style == "libFuzzer" else []
    harness = instrument(tmp_path / "harness.cpp", tmp_path / "harness", *flags)
    job = guided("yield 'a!' $(seq -f a%g 10 99) b c", "--max-runs", 1, coverage=harness, seeds=["a00"],
                 arguments=["@@", *more])
    assert work(job, "crashes") == (1,)
    kept = shelf(tmp_path / "out")
    assert {"b", "c"} < kept and len(kept) < 20


def test_a_persistent_harness_that_gets_no_input_drops_no_output(guided, tmp_path):
    source = SOURCE.read_text().replace("int main(", "void parse(")
    (tmp_path / "harness.cpp").write_text(source + "int main() { while (__AFL_LOOP(5)) parse(1, nullptr); }")
    job = guided("yield $(seq -f a%g 10 99)", "--max-runs", 1, arguments=["@@"],
                 coverage=instrument(tmp_path / "harness.cpp", tmp_path / "harness"))
    assert work(job, "corpus") == (91,) and "has not told 64 inputs apart" in job.stderr


def test_outputs_that_a_run_has_no_time_to_replay_are_replayed_later(guided, tmp_path):
    job = guided("yield $(seq -f 'W!%g' 10 21)", "-t", 2, "--max-runs", 1)
    assert work(job, "crashes") == (12,)
    assert {record["kind"] for record in findings(tmp_path / "out").values()} == {"crash"}


def test_what_replays_leave_behind_does_not_pile_up(guided, tmp_path):
    job = guided("[ $in != a ] || yield '&' $(seq 300)", "--max-idle", 600)
    job.wait_until(lambda: (tmp_path / "runs").exists() and len(runs(tmp_path)) > 1, "the replays")
    assert job.count("branches") == 1


def test_a_replay_that_crashes_only_once_is_no_crash_but_can_be_found(guided, tmp_path):
    assert work(guided("yield 'a~'"), "crashes") == (0,)
    assert findings(tmp_path / "out")["a~"]["kind"] == "not_repeated"


def test_an_input_that_kills_stops_or_outlasts_the_fork_server_is_kept(guided, tmp_path):
    script = 'case $in in a) yield K b S c H d;; H) sleep 600;; esac'
    job = guided(script, "--replay-timeout", 1, "-t", 8)
    assert work(job, "hangs", "crashes", "queued") == (1, 0, 0)
    assert shelf(tmp_path / "out") == set("aKbScHd") and shelf(tmp_path / "out/hangs") == {"H"}
    assert "retired" not in job.stderr and not list((tmp_path / "scratch").iterdir())


@pytest.mark.parametrize("program, words", [
    (BUILD / "tests/targets/branches", "probably not instrumented"),
    ("./missing", "No such file"),
    ("branches", "looked for on PATH"),
    ("./silent", "no fork server within -t 2 s"),
])
def test_a_coverage_target_that_cannot_serve_is_named_and_costs_no_input(guided, tmp_path, program, words):
    (tmp_path / "silent").write_text("#!/bin/sh\nsleep 600\n")
    (tmp_path / "silent").chmod(0o755)
    job = guided("yield b", "-t", 2, coverage=program, ranks=3)
    cause = job.failure(64, "target")
    assert f"the coverage target {program} " in cause["detail"] and words in cause["detail"]
    assert "afl-clang-fast" in cause["hint"]
    job.wait_gone()
    assert work(guided("yield b"), "corpus", "queued") == (2, 0)


def test_a_coverage_target_that_ignores_its_input_drops_no_output(guided, branches, tmp_path):
    (tmp_path / "deaf").write_text(f'#!/bin/sh\nexec {branches} </dev/null\n')
    (tmp_path / "deaf").chmod(0o755)
    job = guided('[ "$in" != a ] || yield $(seq 100)', "--max-runs", 1, coverage="./deaf")
    assert work(job, "corpus") == (101,)
    assert "has not told 64 inputs apart" in job.stderr and "`./deaf` reads standard input" in job.stderr


def test_the_cap_counts_the_cpu_time_of_a_whole_run_and_longer_retries_come_last(guided, tmp_path):
    burn = "(ulimit -t 1; while :; do :; done) & wait"
    script = f'case $in in a) yield b c d;; b) yield e; {burn}; yield f;; c) sleep 1; yield g;; esac'
    job = guided(script, "--solve-cap", 0.1)
    assert work(job, "hangs", "queued") == (0, 0)
    assert shelf(tmp_path / "out") == set("abcdefg") and not findings(tmp_path / "out")
    order = runs(tmp_path)
    assert coverage(job)["capped_runs"] == 3  # At 0.1 s with the map and without, and at 0.4 s.
    assert max(map(order.index, "acdeg")) < order.index("f")


def test_a_finding_of_a_later_pass_keeps_its_record_and_runs_again_with_more_time(guided, tmp_path):
    script = 'yield b; [ $in = a ] || { [ -e mended ] || [ "$SYMCC_NO_SYMBOLIC_INPUT" ] || yes; yield c; }'
    guided(script, "--solve-cap", 0.05, "-t", 3).finish(0)
    assert "1 slow solve: no end within -t 3 s" in status(tmp_path / "out").stdout
    (tmp_path / "mended").touch()
    assert work(guided(script, "-t", 30), "corpus") == (3,)


def test_a_rebuilt_coverage_target_measures_the_inputs_that_crashed_the_old_one(guided, tmp_path):
    first = guided("yield 'b!'")
    assert work(first, "crashes") == (1,)
    (tmp_path / "mended.cpp").write_text(SOURCE.read_text().replace("*nowhere = 1", "total = 1"))
    second = guided("yield 'b!'", coverage=instrument(tmp_path / "mended.cpp", tmp_path / "mended"))
    assert work(second, "crashes") == (1,) and coverage(second)["edges"] > coverage(first)["edges"]


def test_seeds_that_add_nothing_leave_the_reserve_to_outputs(guided, tmp_path):
    seeds = [f"a{number}" for number in range(10, 40)]
    job = guided("yield $(seq -f a%g 50 99)", "--no-solver-map", seeds=seeds)
    reserve = 8 + len(seeds) // 4
    assert work(job, "corpus") == (len(seeds) + reserve,)


# Like QSYM, it notes a branch in its map, and solves only a branch that was not there.
SOLVER = r"""
map=$SYMCC_AFL_COVERAGE_MAP
[ -f "$map" ] || head -c 131072 /dev/zero >"$map"
solves() {
  [ "$(od -An -tu1 -j "$1" -N1 "$map")" -eq 0 ] && printf x | dd of="$map" bs=1 seek="$1" conv=notrunc
}
"""


def test_the_solver_s_map_reaches_all_workers_and_the_next_start(guided, tmp_path):
    script = SOLVER + 'if solves 70000; then yield b c d e f g h i j k l m n o p q r s t u; fi'
    assert work(guided(script, "--max-runs", 11, ranks=5), "generated") == (20,)
    assert work(guided(script, "--max-runs", 21, ranks=3), "generated") == (20,)


def test_what_the_map_hides_is_solved_once_nothing_else_is_left(guided, tmp_path):
    script = SOLVER + 'if solves 1; then case $in in a) yield b;; b) yield c;; esac; fi'
    assert work(guided(script, "--max-runs", 2), "corpus", "queued") == (2, 2)
    assert work(guided(script), "corpus", "queued") == (3, 0)


def test_a_plain_campaign_can_go_on_guided_and_the_other_way_round(guided, launch, tmp_path):
    script = 'case $in in a) yield a1 a2 b;; b) yield c;; esac'
    assert work(guided(script, "--max-runs", 1), "queued") == (4,)
    plain = ["run", "-i", "seeds", "-o", "out", "--max-idle", 0]
    job = launch(*plain, "--", "./target", cwd=tmp_path)
    assert work(job, "corpus", "queued") == (5, 0) and not job.records(GUIDANCE)
    job = guided(script)
    assert work(job, "runs") == (6,) and coverage(job)["edges"] > 0


def test_edges_and_the_last_find_show_everywhere_and_outlast_a_resume(guided, tmp_path):
    metrics = tmp_path / "metrics"
    job = guided("yield b c", "--max-idle", 600, "--metrics", metrics, metrics=metrics)
    job.wait_record(PROGRESS, lambda record: record["work"] and record["work"]["runs"] == 6)
    job.stop()
    job.finish(0)
    first = coverage(job)
    edges = first["edges"]
    assert first["edges_over_time"][-1] == edges
    assert f"0 workers busy; {edges} edges, last find " in job.stderr
    for view in (status(metrics).stdout, status(tmp_path / "out").stdout):
        assert f"{edges} edges, last find " in view and f" to {edges} edges in " in view and "█" in view
    assert json.loads(status("--json", metrics).stdout)["coverage"]["last_find_at"] == first["last_find_at"]
    page = status("--prometheus", metrics).stdout
    assert f'symcc_mpid_covered_edges{{file="{metrics}"}} {edges}\n' in page
    assert "symcc_mpid_last_find_timestamp_seconds{" in page
    noted = json.loads(status("--json", tmp_path / "out").stdout)["coverage"]
    again = guided("yield b c")
    again.finish(0)
    assert coverage(again)["edges"] == noted["edges"] == edges
    assert json.loads(status("--json", tmp_path / "out").stdout)["coverage"] == noted
    assert coverage(again)["last_find_at"] < again.records()[0]["time"]


def test_sigkill_of_the_ranks_leaves_no_fork_server_folder_or_shared_memory(guided, tmp_path):
    job = guided("yield H", "--replay-timeout", 600, "-t", 600)
    job.wait_until(lambda: job.count("branches") == 2, "a replay")
    worker = job.rank(1)

    def segments():
        rows = [line.split() for line in Path("/proc/sysvipc/shm").read_text().splitlines()]
        return [row for row in rows if row[4] == str(worker.pid) and row[3] == str(8 << 20)]
    assert segments()
    worker.kill()
    job.wait()
    job.wait_gone()
    eventually(lambda: not segments() and not list((tmp_path / "scratch").iterdir()), "the clean-up")
