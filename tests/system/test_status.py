"""`status`, on the records of real jobs."""

import functools
import json
import os
import shutil
import signal
import subprocess

import pytest

from harness import BINARY, QUALIFICATION, VERDICT, Fault
from harness.job import status

QUICK = ["--interval", "10ms"]

raw_status = functools.partial(status, text=False)


def summary(path, code):
    result = raw_status("--json", path)
    assert result.returncode == code, result
    return json.loads(result.stdout)


@pytest.fixture
def watch(launch, shared, metrics):
    return lambda *flags, hosts=2, **options: launch(shared, "--metrics", metrics, *flags, hosts=hosts,
                                                     metrics=metrics, **options)


def test_it_follows_a_job_through_two_starts(watch, metrics, shared):
    job = watch("--interval", "1h", "--jitter", 0)
    proof = job.wait_generation(0)
    job.wait_until(lambda: summary(metrics, 0)["next_proof_at"] == proof["time"] + 3600, "the plan")
    text = raw_status(metrics).stdout.decode()
    assert "RUNNING: locks verified across 2 hosts" in text and str(shared) in text and "\x1b" not in text
    job.stop()
    job.finish(0)
    assert summary(metrics, 0)["stop_reason"] == "signal"

    cause = watch(faults=[Fault("domain")]).failure(65, "not_excluded")
    failed = raw_status(metrics)
    assert failed.returncode == 1
    assert cause["detail"] in failed.stdout.decode() and cause["hint"] in failed.stdout.decode()


@pytest.mark.parametrize("flags, hosts, words", [([], 1, "one host"), (["--rehearse", 2], None, "rehearsal")])
def test_an_unverified_job_exits_3(watch, metrics, flags, hosts, words):
    watch(*flags, hosts=hosts).wait_generation(0)
    result = raw_status(metrics)
    assert result.returncode == 3 and words in result.stdout.decode()


def test_follow_waits_for_the_file_and_ends_with_the_verdict(start, watch, metrics):
    follower = start(BINARY, "status", "--follow", metrics)
    follower.wait_until(lambda: "waiting" in follower.stderr, "it to wait")
    job = watch("--interval", 0.2)
    follower.wait_until(lambda: follower.stdout.count("RUNNING") >= 2, "two updates")
    job.stop()
    assert follower.wait() == 0
    assert follower.stdout.split("\n\n")[-1].count("STOPPED") == 1


def test_a_killed_job_falls_silent(start, watch, metrics):
    job = watch("--interval", 1, "--probe-timeout", 4)
    job.wait_generation(1)
    job.signal(signal.SIGSTOP, rank=0)
    job.kill()
    assert start(BINARY, "status", "--follow", metrics).wait() == 2
    assert summary(metrics, 2)["state"] == "silent"


def test_a_batch_log_says_the_same_as_a_clean_file(watch, metrics, tmp_path):
    watch(*QUICK, "--generations", 3).finish(0)
    clean = summary(metrics, 0)
    assert (clean["generation"], len(clean["proof_seconds"])) == (3, 4)
    lines = metrics.read_bytes().splitlines()
    noise = b'step 1 {"loss": 0.5} \xff\x00 "symcc-mpid"\n{"schema":"symcc-verdict-v1"}\n\n'
    logs = {
        "CRLF and a mark of the encoding": b"\xef\xbb\xbf" + b"\r\n".join(lines) + b"\r\n",
        "progress bars": b"".join(b"10%\r20%\r" + line + b"\r" for line in lines),
        "other output": b"".join(noise + line + b"\n" for line in lines) + noise,
        "labels of srun": b"".join(b" 0: " + line + b"\n" for line in lines),
        "no last line break": b"\n".join(lines),
        "a torn last line": b"\n".join([*lines, lines[0][:200]]),
        "rewritten by a JSON tool":
            "\n".join(json.dumps(json.loads(line), sort_keys=True) for line in lines).encode(),
    }
    for name, content in logs.items():
        result = raw_status("--json", "-", input=content)
        assert json.loads(result.stdout) == clean, name
        assert (b"1 torn or damaged record" in result.stderr) == ("torn" in name), name


@pytest.mark.parametrize("content, words", [
    (None, "No such file"), ("", "no whole record"), ("slurmstepd: error\n", "no whole record"),
    ('{"schema":"symcc-verdict-v9","time":1,"start_id":"a"}\n', "later release"),
])
def test_a_file_that_cannot_be_judged_exits_64(metrics, content, words):
    if content is not None:
        metrics.write_text(content)
    result = raw_status(metrics)
    assert (result.returncode, result.stdout) == (64, b"")
    assert words in result.stderr.decode() and str(metrics) in result.stderr.decode()


@pytest.mark.skipif(not shutil.which("promtool"), reason="promtool comes with scripts/test --lab")
def test_promtool_accepts_the_metrics_of_a_failed_campaign_with_odd_names(launch, tmp_path):
    folder = tmp_path / os.fsdecode(b'a "b" \\ \n \xff')
    folder.mkdir()
    metrics = folder / "metrics"
    drift = Fault("domain", armed=False)
    job = launch(folder, *QUICK, "--metrics", metrics, hosts=2, faults=[drift], metrics=metrics)
    job.wait_generation(1)
    drift.arm()
    verdict = job.finish(70)
    counts = ["runs", "generated", "corpus", "queued", "crashes", "hangs", "set_aside", "busy_workers"]
    with metrics.open("a") as file:
        print(json.dumps({**verdict, "work": dict(zip(counts, range(8)))}), file=file)

    page = raw_status("--prometheus", metrics).stdout
    subprocess.run(["promtool", "check", "metrics"], input=page, check=True)
    samples = {(line.split("{")[0], line.split('/metrics"')[1].rsplit("} ")[0]): float(line.split()[-1])
               for line in page.decode().splitlines() if not line.startswith("#")}
    assert samples["symcc_mpid_state", ',state="failed"'] == 1
    assert samples["symcc_mpid_verified", ""] == 0
    assert samples["symcc_mpid_renewals_total", ',result="passed"'] == len(job.records(QUALIFICATION)) - 2
    assert samples["symcc_mpid_crashes_total", ""] == 4


@pytest.mark.parametrize("megabytes", [30, pytest.param(1024, marks=pytest.mark.long)])
def test_a_long_stream_takes_no_more_memory_than_a_short_one(watch, metrics, megabytes):
    watch(*QUICK, "--generations", 2).finish(0)
    *body, verdict = metrics.read_bytes().splitlines(keepends=True)
    assert VERDICT.encode() in verdict
    renewal = b"".join(body[-2:])

    def peak_kilobytes(size):
        with subprocess.Popen([BINARY, "status", "-"], stdin=subprocess.PIPE,
                              stdout=subprocess.PIPE) as reader:
            reader.stdin.write(b"".join(body))
            for _ in range(size):
                reader.stdin.write(renewal * (2**20 // len(renewal)))
            with open(f"/proc/{reader.pid}/status") as facts:
                peak = next(int(line.split()[1]) for line in facts if line.startswith("VmHWM"))
            assert b"STOPPED" in reader.communicate(verdict)[0]
        return peak
    assert peak_kilobytes(megabytes) < peak_kilobytes(2) + 2048
