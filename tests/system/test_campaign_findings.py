"""Crashes, hangs and their look-alikes: how they are judged, recorded, grouped and repeated."""

import json
import signal
import subprocess
import time

import pytest

from harness import CAMPAIGN, ROOT
from harness.campaign import findings, name_of, seed_folder, shelf, work
from harness.job import status

OVERFLOW = r"""
#include <stdio.h>
#include <stdlib.h>
int main(void) {
  char path[4096], *leak = (char*)malloc(2);
  const int byte = getchar();
  if (byte == 'A') {
    snprintf(path, sizeof path, "%s/0", getenv("SYMCC_OUTPUT_DIR"));
    fputs("B", fopen(path, "w"));
    return 0;
  }
  return leak[byte - 'B' + 2];
}
"""


def groups(folder):
    return json.loads(status("--json", folder).stdout)["groups"]


def kinds(folder):
    return {text: finding["kind"] for text, finding in findings(folder).items()}


def test_a_death_is_judged_without_the_solver_and_keeps_every_output(run, tmp_path):
    script = """case $in in
                  A) yield program engine once;;
                  program) yield p1 p2; kill -SEGV $$;;
                  engine) [ "$SYMCC_NO_SYMBOLIC_INPUT" ] && yield replayed && exit
                          yield e1 e2; kill -ABRT $$;;
                  once) [ -e died ] || { touch died; kill -BUS $$; };;
                esac"""
    job = run(script)
    assert work(job, "crashes") == (1,)
    assert shelf(tmp_path / "out/crashes") == {"program"}
    assert shelf(tmp_path / "out") == {"A", "program", "engine", "once", "p1", "p2", "e1", "e2"}
    assert kinds(tmp_path / "out") == {"program": "crash", "engine": "engine_crash", "once": "not_repeated"}
    assert [job.records(CAMPAIGN)[0][count] for count in ("engine_crashes", "not_repeated")] == [1, 1]
    assert "crashes the engine" in job.stderr and "1 engine crash, 1 unrepeated crash" in job.stderr
    assert not list(tmp_path.glob("core*"))


def test_a_hang_is_confirmed_without_the_solver_and_runs_again_with_more_time(run, tmp_path):
    script = """case $in in
                  A) yield hang slow;;
                  hang) trap '' TERM; yield h1 h2; [ -e patient ] || sleep 600;;
                  slow) [ "$SYMCC_NO_SYMBOLIC_INPUT" ] && exit
                        yield s1; [ -e patient ] || sleep 600; yield s2;;
                esac"""
    job = run(script, "-t", 2, "-f", "failed")
    assert work(job, "runs", "hangs", "crashes") == (6, 1, 0)
    assert job.records(CAMPAIGN)[0]["slow_solves"] == 1
    assert shelf(tmp_path / "failed/hangs") == {"hang"}
    assert kinds(tmp_path / "out") == {"hang": "hang", "slow": "slow_solve"}
    (tmp_path / "patient").touch()
    assert work(run(script, "-t", 2, "-f", "failed"), "runs", "hangs") == (6, 1)
    assert work(run(script, "-t", 60, "-f", "failed"), "runs", "hangs", "queued") == (9, 0, 0)
    assert shelf(tmp_path / "out") == {"A", "hang", "slow", "h1", "h2", "s1", "s2"}
    assert not shelf(tmp_path / "failed/hangs") and not groups(tmp_path / "out")


@pytest.mark.parametrize("number", [signal.SIGABRT, signal.SIGSEGV])
def test_a_crash_behind_a_wrapper_without_exec_is_a_crash(run, tmp_path, number):
    assert work(run(f"[ $in = A ] && yield B || sh -c 'kill -{number:d} $$'; exit $?"), "crashes") == (1,)
    assert [findings(tmp_path / "out")["B"][field] for field in ("signal", "cause")] == [number, number.name]


@pytest.fixture(scope="module")
def sanitized(tmp_path_factory):
    """The words that run a target which overflows a buffer on input B, and leaks on any."""
    folder = tmp_path_factory.mktemp("asan")
    (folder / "overflow.cpp").write_text(OVERFLOW)
    subprocess.run(["c++", "-g", "-fsanitize=address", "overflow.cpp", "-o", "overflow"], cwd=folder,
                   check=True)
    # Older sanitizers cannot place their shadow memory under the address randomisation of recent kernels.
    return ["setarch", "-R", folder / "overflow"]


@pytest.mark.parametrize("options, number", [
    ({}, signal.SIGABRT), ({"ASAN_OPTIONS": "abort_on_error=0"}, None),
])
def test_asan_s_report_is_a_crash_and_the_user_s_options_stand(launch, tmp_path, sanitized, options, number):
    command = ["run", "-i", seed_folder(tmp_path, "A"), "-o", tmp_path / "out", "--max-idle", 0]
    job = launch(*command, "--memory-limit", "2G", "--", *sanitized, env=options)
    assert "--memory-limit" in job.failure(64, "target")["detail"]
    assert work(launch(*command, "--", *sanitized, env=options), "runs", "crashes") == (2, 1)
    finding = findings(tmp_path / "out")["B"]
    assert finding["cause"].startswith("AddressSanitizer: heap-buffer-overflow")
    assert "overflow.cpp:12 in main" in finding["cause"]
    assert "allocated by thread" in finding["sanitizer_report"] and finding["signal"] == number


def test_an_input_that_runs_into_the_memory_limit_says_so_and_runs_again_under_a_wider_one(run, tmp_path):
    script = "[ $in = A ] && yield B && exit; dd if=/dev/zero of=/dev/null bs=300M count=1 || kill -ABRT $$"
    job = run(script, "--memory-limit", "100M")
    assert work(job, "crashes") == (1,)
    assert "SIGABRT, out of memory under --memory-limit" in job.stderr
    assert work(run(script, "--memory-limit", "1G"), "crashes", "queued") == (0, 0)
    assert not shelf(tmp_path / "out/crashes")


def test_a_run_that_comes_close_to_the_memory_limit_runs_again_without_one(run, tmp_path):
    script = """[ $in = A ] && yield B && exit; [ $in = B ] || exit
                for size in 120M 600M; do
                  dd if=/dev/zero of=/dev/null bs=$size count=1 2>/dev/null && yield $size
                done"""
    job = run(script, "--memory-limit", "400M")
    assert work(job, "runs") == (3,) and kinds(tmp_path / "out") == {"B": "cramped"}
    assert "close to the --memory-limit of 400 MiB" in job.stderr
    assert work(run(script), "runs") == (5,)
    assert shelf(tmp_path / "out") == {"A", "B", "120M", "600M"}


def test_a_crash_whose_solving_ran_out_of_time_runs_again_with_more(run, tmp_path):
    script = """[ $in = A ] && yield B && exit; [ $in = B ] || exit
                [ "$SYMCC_NO_SYMBOLIC_INPUT" ] || [ -e patient ] || sleep 600; yield deep; kill -ABRT $$"""
    assert work(run(script, "-t", 2), "crashes", "corpus") == (1, 2)
    (tmp_path / "patient").touch()
    assert work(run(script, "-t", 60), "crashes", "corpus", "runs") == (1, 3, 4)
    assert work(run(script, "-t", 90), "crashes", "runs") == (1, 4)
    assert shelf(tmp_path / "out/crashes") == {"B"}


def test_a_crash_that_the_solver_hides_still_stands_after_a_run_with_more_time(run, tmp_path):
    script = """[ $in = A ] && yield B && exit
                [ "$SYMCC_NO_SYMBOLIC_INPUT" ] && kill -SEGV $$; [ -e patient ] || sleep 600"""
    assert work(run(script, "-t", 2), "crashes", "runs") == (1, 2)
    (tmp_path / "patient").touch()
    assert work(run(script, "-t", 60), "crashes", "runs") == (1, 3)
    assert shelf(tmp_path / "out/crashes") == {"B"}


def test_a_slow_solve_runs_again_without_the_memory_limit(run, tmp_path):
    script = """[ $in = A ] && yield B && exit; [ $in = B ] && [ -z "$SYMCC_NO_SYMBOLIC_INPUT" ] || exit
                [ $(ulimit -v) = unlimited ] && yield big; sleep 600"""
    assert work(run(script, "-t", 2, "--memory-limit", "400M"), "corpus") == (2,)
    assert work(run(script, "-t", 2), "corpus") == (3,)


def test_findings_have_records_and_are_grouped_with_a_command_that_repeats_them(launch, tmp_path):
    (home := tmp_path / "it's $here").mkdir()
    script = """in=$(cat "${1#--in=}"); case $1 in *.png) ;; *) exit;; esac
                case $in in
                  A) for n in $(seq 31) other; do printf $n >"$SYMCC_OUTPUT_DIR/$n"; done;;
                  other) printf 'other \\033[31m\\377\\n' >&2; kill -SEGV $$;;
                  *) echo "bad length $in in $1" >&2; rm "${1#--in=}"; kill -ABRT $$;;
                esac"""
    began = time.time()
    command = ["run", "-i", seed_folder(home, "A"), "-o", "out", "--max-idle", 0, "--extension", ".png"]
    target = ["--", "sh", "-c", script, "-", "--in=@@"]
    # The parents must outlast a resume.
    launch(*command, "--max-runs", 1, *target, cwd=home).finish(0)
    job = launch(*command, *target, cwd=home, ranks=4, hosts=2)
    assert work(job, "crashes") == (32,)
    assert job.stderr.count("found a crash") <= 3 and "\033" not in job.stderr
    assert shelf(home / "out/crashes") == {*map(str, range(1, 32)), "other"}
    for number in range(1, 32):
        finding = findings(home / "out")[str(number)]
        assert (finding["signal"], finding["parent"]) == (signal.SIGABRT, name_of("A"))
        assert finding["stderr"].startswith(f"bad length {number} in ")
        assert finding["host"] in ("node0", "node1") and began < finding["time"] < time.time()

    many, other = groups(home / "out")
    assert (many["count"], many["smallest_bytes"], other["count"]) == (31, 1, 1)
    text = status(home / "out")
    assert text.returncode == 0 and "33 runs, corpus 33, 0 queued, 32 crashes" in text.stdout
    assert "31 crashes: SIGABRT: bad length N in @@" in text.stdout and "\033" not in text.stdout
    assert many["command"] in text.stdout
    repeated = subprocess.run(["bash", "-c", many["command"] + "; echo $?"], capture_output=True, text=True,
                              env={"PATH": "/usr/bin:/bin", "TMPDIR": str(tmp_path)})
    assert repeated.stdout == "134\n" and "bad length" in repeated.stderr
    assert len(shelf(home / "out")) == 33


def test_status_shows_the_findings_of_a_release_that_kept_no_records():
    folder = ROOT / "tests/compatibility/cced986/campaign/out"
    assert [(each["kind"], each["count"], each["command"]) for each in groups(folder)][:2] == [
        ("crash", 1, None), ("hang", 1, None)]
    assert "1 crash: found by a release that kept no record" in status(folder).stdout


def test_status_of_a_folder_without_a_campaign_says_where_records_are(tmp_path):
    result = status(tmp_path)
    assert result.returncode == 64 and "--metrics file" in result.stderr
