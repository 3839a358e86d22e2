"""A target that is broken on one host, or by a setting, uses up no input."""

import pytest

from harness import CAMPAIGN
from harness.campaign import GRAPH, PROLOGUE, GraphCampaign, findings, name_of, seed_folder, shelf, work
from harness.mpi import RANK_VARIABLE

NODES = 169
DEFECTS = {
    "missing": "exec ./missing",
    "illegal instruction": "kill -ILL $$",
    "silent": "exit 0",
    "hangs": "sleep 600",
    "dies after writing": '"$@"; kill -ILL $$',
    "engine dies after writing": '[ "$SYMCC_NO_SYMBOLIC_INPUT" ] || { "$@"; kill -ILL $$; }',
}


def behind_wrapper(graph, *options, script):
    """The graph's command, with `script` before the target."""
    command = graph.command(*options)
    at = command.index(GRAPH)
    return [*command[:at], "sh", "-c", f'{script}; exec "$@"', "-", *command[at:]]


def on_second_host(defect):
    """With two pretend hosts, the odd ranks are on node1. A worker's keeper is the target's parent."""
    environment = "tr '\\0' '\\n' </proc/$(cut -d' ' -f4 /proc/$PPID/stat)/environ"
    rank = f"$({environment} | sed -n 's/^{RANK_VARIABLE}=//p')"
    return f"if [ $(({rank} % 2)) = 1 ] && [ -e broken ]; then {defect}; fi"


@pytest.mark.parametrize("defect, when", [*((each, "at once") for each in DEFECTS), ("silent", "later")])
def test_a_broken_host_is_named_and_the_others_finish_its_work(launch, tmp_path, defect, when):
    graph = GraphCampaign(tmp_path, NODES)
    script = on_second_host(DEFECTS[defect])
    if when == "later":
        script += "; [ $(wc -l <runs.log) -lt 40 ] || touch broken"
    else:
        (tmp_path / "broken").touch()
    options = ["-t", 1.5] if defect == "hangs" else []
    job = launch(*behind_wrapper(graph, *options, script=script), ranks=4, hosts=2, cwd=tmp_path)
    counts = graph.check_complete(job)["work"]
    assert (counts["runs"], counts["crashes"], counts["hangs"]) == (NODES, 0, 0)
    assert not findings(graph.output) and not shelf(graph.output / "crashes")
    assert job.records(CAMPAIGN)[0]["retired_hosts"] == ["node1"]
    assert "on node1 is retired" in job.stderr and "the target did not work on node1" in job.stderr


@pytest.mark.parametrize("setting, script, words", [
    (["--memory-limit", "64M"], "dd if=/dev/zero of=/dev/null bs=100M count=1 2>/dev/null || exit 1",
     "--memory-limit"),
    (["--memory-limit", "64M"], "dd if=/dev/zero of=/dev/null bs=100M count=1 || kill -ABRT $$",
     "--memory-limit"),
    (["-t", "2ms"], "sleep 0.05", "raise -t"),
], ids=["quiet memory", "memory", "time"])
def test_a_resume_with_too_narrow_a_limit_exits_64_and_the_corrected_command_runs_the_queue(
        launch, tmp_path, setting, script, words):
    graph = GraphCampaign(tmp_path, 60)
    [queued] = work(launch(*graph.command("--max-runs", 10)), "queued")
    job = launch(*behind_wrapper(graph, *setting, script=script), ranks=4, hosts=2)
    assert words in job.failure(64, "target")["detail"]
    counts = job.verdict["work"]
    assert (counts["runs"], counts["queued"], counts["crashes"], counts["hangs"]) == (10, queued, 0, 0)
    graph.check_ran_once(graph.check_complete(launch(*graph.command())))
    assert not findings(graph.output)


def test_a_resume_with_too_low_a_limit_on_outputs_keeps_the_queue(run):
    script = "case $in in A|B) yield ${in}1 B;; esac"
    run(script, "--max-runs", 1).finish(0)
    job = run("yield x y", env={"SYMCC_STANDALONE_RESULT_MAX_OBJECTS": 1})
    cause = job.failure(64, "target")
    assert "RESULT_MAX_OBJECTS" in cause["detail"] and "limits on outputs" in cause["hint"]
    assert work(run(script), "runs", "set_aside") == (4, 0)


def test_an_engine_that_dies_late_on_a_resume_uses_up_no_input(run, tmp_path):
    script = """[ "$SYMCC_NO_SYMBOLIC_INPUT" ] && exit
                case $in in A) yield B;; B) yield first;; *) exit;; esac
                [ -e broken ] && sleep 1.5 && kill -ILL $$
                yield second$in"""
    run(script, "--max-runs", 1).finish(0)
    (tmp_path / "broken").touch()
    assert "SIGILL" in run(script).failure(64, "target")["detail"]
    (tmp_path / "broken").unlink()
    run(script).finish(0)
    assert shelf(tmp_path / "out") == {"A", "B", "first", "secondA", "secondB"}
    assert not findings(tmp_path / "out")


# Like QSYM, it notes a branch in its map and then solves it. An input's first branch yields its successor.
FATAL_BRANCH = """[ "$SYMCC_NO_SYMBOLIC_INPUT" ] && exit
                  map=${SYMCC_AFL_COVERAGE_MAP:-/dev/null}
                  new() { ! grep -sqx $1 "$map" && echo $1 >>"$map"; }
                  solve() { [ $in = A ] && in=0; [ $in -lt 12 ] && new $in && yield $((in + 1)); }
                  fatal() { for turn in $(seq $1); do new fatal$turn && kill -ABRT $$; done; }
               """


@pytest.mark.parametrize("order", ["solve; fatal 1", "[ $in = A ] && solve; fatal 1; solve"],
                         ids=["after an output", "before any"])
def test_a_branch_that_kills_the_engine_once_for_each_map_retires_no_worker(run, tmp_path, order):
    assert work(run(FATAL_BRANCH + order), "runs", "queued") == (13, 0)
    assert {text: each["kind"] for text, each in findings(tmp_path / "out").items()} == {"A": "engine_crash"}


def test_a_known_death_of_the_engine_retires_no_worker_on_another_host_or_after_a_resume(launch, tmp_path):
    # From the fifth input on, every run dies in a loop.
    script = PROLOGUE + FATAL_BRANCH + "solve; fatal 1; [ $in -lt 4 ] || fatal 100"
    command = ["run", "-i", seed_folder(tmp_path, "A"), "-o", tmp_path / "out", "--max-idle", 0]
    for runs in (9, 13):
        job = launch(*command, "--max-runs", runs, "--", "sh", "-c", script, ranks=4, hosts=2)
        assert work(job, "runs") == (runs,) and job.records(CAMPAIGN)[0]["retired_workers"] == 0


def test_dead_ends_under_a_small_memory_limit_do_not_end_the_search_for_an_output(run, tmp_path):
    seed_folder(tmp_path, *map(str, range(200)))
    script = "echo >>count; [ $(wc -l <count) -lt 150 ] || yield B"
    assert work(run(script, "--memory-limit", "150M"), "runs") == (202,)


@pytest.mark.parametrize("replay", ["", '[ "$SYMCC_NO_SYMBOLIC_INPUT" ] && exit;'], ids=["program", "engine"])
def test_a_stop_tells_of_a_crash_that_is_still_held(run, replay):
    job = run(f"{replay} [ $in = A ] || sleep 600; yield B; kill -SEGV $$", "--max-corpus", 2)
    assert work(job, "crashes", "queued") == (0, 2)
    assert "1 unconfirmed" in job.stderr and f"{name_of('A')}: SIGSEGV" in job.stderr


def test_a_limit_on_runs_that_ends_the_search_for_an_output_is_named(run):
    assert "--max-runs" in run("exit", "--max-runs", 1).failure(64, "target")["detail"]
