"""However a campaign ends, the same command finishes it."""

import contextlib
import errno
import random
import signal

import psutil
import pytest

from harness import Fault
from harness.campaign import GraphCampaign, name_of, shelf

LAYOUTS = [{"ranks": 2}, {"ranks": 4}, {"ranks": 4, "hosts": 2}, {"ranks": 5, "hosts": 3}]
TWO_HOSTS = {"ranks": 4, "hosts": 2}


def snapshot(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def test_twenty_kills_lose_nothing(launch, tmp_path):
    moments = random.Random(3)
    graph = GraphCampaign(tmp_path, 1500)
    for _ in range(20):
        # The target's pause keeps work left for the last start, however late a kill comes.
        job = launch(*graph.command(pause_ms=10, max_idle=600), **moments.choice(LAYOUTS),
                     env={"TMPDIR": tmp_path})
        wanted = graph.runs().total() + moments.randrange(40)
        job.wait_until(lambda: job.records() and graph.runs().total() >= min(wanted, 1500), "its moment")
        job.kill()
        job.wait_gone()
        shelf(graph.output)
    assert graph.check_complete(launch(*graph.command(), ranks=3))["work"]["runs"] == 1500


@pytest.mark.parametrize("how", ["launcher", "worker", "every process", "wall time"])
def test_a_planned_stop_resumes(launch, tmp_path, how):
    graph = GraphCampaign(tmp_path, 400)
    (scratch := tmp_path / "scratch").mkdir()
    options = ["--wall-timeout", 4] if how == "wall time" else []
    job = launch(*graph.command(*options, pause_ms=50), **TWO_HOSTS, env={"TMPDIR": scratch})
    if how != "wall time":
        graph.wait_runs(job, 10)
    if how == "every process":
        for process in job.processes(lambda name: name in ("graph", "symcc-keeper", "symcc-mpid")):
            with contextlib.suppress(psutil.NoSuchProcess):
                process.terminate()
    elif how == "worker":
        job.signal(signal.SIGTERM, rank=3)
    elif how == "launcher":
        job.stop()
    verdict = job.finish(0)
    job.wait_gone()
    assert verdict["stop_reason"] == ("wall_timeout" if how == "wall time" else "signal")
    assert (verdict["workers_acked"], verdict["work"]["crashes"]) == (2, 0)
    assert verdict["work"]["queued"] > 0
    assert not list(scratch.glob("symcc-*"))
    before = graph.runs().total()
    assert graph.check_complete(launch(*graph.command(), ranks=3))["work"]["runs"] == 400
    assert graph.runs().total() - before == 400 - verdict["work"]["runs"]


@pytest.mark.parametrize("calls, path", [
    ("write", "*.part"), ("sync", "*.part"), ("close", "*.part"), ("rename", "*/out/[0-9a-f]*"),
    ("write", "*/journal-*"), ("sync", "*/journal-*"), ("write", "*/symcc-worker-*/space-check"),
])
def test_a_full_disk_ends_the_job_and_it_resumes(launch, tmp_path, calls, path):
    graph = GraphCampaign(tmp_path, 120)
    full = Fault("fail", calls=calls, path=path, errno=28, skip=3)
    job = launch(*graph.command(pause_ms=20), **TWO_HOSTS, faults=[full])
    assert job.failure(70, "io_error")["errno"] == 28
    shelf(graph.output)
    graph.check_complete(launch(*graph.command(), ranks=3))


def test_a_cut_journal_only_repeats_runs(launch, tmp_path):
    graph = GraphCampaign(tmp_path, 30)
    graph.check_complete(launch(*graph.command()))
    header, record = 17, 45
    for size, kept in [(header + 29 * record + 44, 29), (header + 3 * record + 1, 3), (5, 0)]:
        first, *later = sorted(graph.output.glob(".symcc/v1/start-*/journal-0"))
        for journal in later:
            journal.write_bytes(b"")
        first.write_bytes(first.read_bytes()[:size])
        before = graph.runs().total()
        graph.check_complete(launch(*graph.command()))
        assert graph.runs().total() - before == 30 - kept


def test_an_unreadable_input_is_skipped_with_a_warning_and_runs_once_it_can_be_read(launch, tmp_path):
    graph = GraphCampaign(tmp_path, 30)
    launch(*graph.command("--max-runs", 1)).finish(0)
    unreadable = Fault("fail", calls="open", path=f"*/out/{name_of(1)}", errno=errno.EACCES)
    job = launch(*graph.command(), faults=[unreadable])
    assert job.finish(0)["work"]["set_aside"] > 0
    assert f"{name_of(1)} is not run: its file cannot be read" in job.stderr and not graph.runs()[1]
    graph.check_complete(launch(*graph.command()))


def test_too_many_open_files_has_a_cure_about_that_limit(launch, tmp_path):
    graph = GraphCampaign(tmp_path, 30)
    job = launch(*graph.command(), faults=[Fault("fail", calls="open", path="*.part", errno=errno.EMFILE)])
    assert "ulimit -n" in job.failure(70, "io_error")["hint"]


def test_a_long_resume_shows_its_progress_and_is_not_taken_for_a_hang(launch, tmp_path):
    graph = GraphCampaign(tmp_path, 30)
    graph.check_complete(launch(*graph.command()))
    journal = graph.output / ".symcc/v1/start-000001/journal-0"
    journal.write_bytes(journal.read_bytes() + 2700 * journal.read_bytes()[17:])
    slow = Fault("stall", calls="read", path="*/start-000001/journal-0", ms=75)
    job = launch(*graph.command("--lease-ttl", 6, "--probe-timeout", 2), faults=[slow])
    assert graph.check_complete(job)["work"]["runs"] == 2701 * 30
    assert job.stderr.count("runs read from the journals") >= 3
    assert "resumed: corpus 30, 0 queued" in job.stderr


def test_a_state_of_an_unknown_version_is_left_untouched(launch, tmp_path):
    graph = GraphCampaign(tmp_path, 10)
    graph.check_complete(launch(*graph.command()))
    (graph.output / ".symcc/v1").rename(graph.output / ".symcc/v2")
    before = snapshot(graph.output)
    assert ".symcc/v2" in launch(*graph.command()).finish(65)["errors"][0]["detail"]
    assert snapshot(graph.output) == before


def test_a_second_run_is_refused_and_the_first_goes_on(launch, tmp_path):
    graph = GraphCampaign(tmp_path, 50)
    first = launch(*graph.command("--interval", 0.1, max_idle=600), **TWO_HOSTS)
    graph.wait_runs(first, 50)
    second = launch(*graph.command("--locks", "posix"), **TWO_HOSTS)
    assert "its node died" in second.failure(65, "in_use")["hint"]
    first.stop()
    graph.check_ran_once(first.finish(0))


def test_where_the_job_lock_fails_the_older_job_yields(launch, tmp_path):
    graph = GraphCampaign(tmp_path, 400)
    older = launch(*graph.command("--interval", 0.2, pause_ms=50, max_idle=600), **TWO_HOSTS)
    graph.wait_runs(older, 10)
    broken = Fault("ignore", calls="lock", path="*/v1/lock-*")
    newer = launch(*graph.command(), ranks=3, faults=[broken])
    older.failure(70, "lease_lost")
    assert older.verdict["workers_acked"] == 2
    assert newer.finish(0)["work"]["queued"] == 0
    graph.check_complete(launch(*graph.command()))


def test_a_hung_heartbeat_costs_the_lease(launch, tmp_path):
    graph = GraphCampaign(tmp_path, 200)
    hang = Fault("stall", calls="sync", path="*/journal-*", armed=False)
    job = launch(*graph.command("--lease-ttl", 6, pause_ms=50, max_idle=600), ranks=3, faults=[hang])
    graph.wait_runs(job, 5)
    hang.arm()
    assert "fsync(journal-0)" in job.failure(70, "lease_lost")["detail"]
    graph.check_complete(launch(*graph.command()))


def test_a_hung_publication_is_a_timeout_that_names_the_call(launch, tmp_path):
    graph = GraphCampaign(tmp_path, 50)
    hang = Fault("stall", calls="sync", path="*.part", skip=5)
    job = launch(*graph.command("--lease-ttl", 6, "--probe-timeout", 2), ranks=3, faults=[hang])
    assert "fsync(" in job.failure(70, "timeout")["detail"]


def test_lock_drift_ends_the_campaign_cleanly_and_it_resumes(launch, tmp_path):
    graph = GraphCampaign(tmp_path, 400)
    drift = Fault("domain", armed=False)
    job = launch(*graph.command("--interval", 0.2, pause_ms=100), ranks=7, hosts=2, faults=[drift])
    graph.wait_runs(job, 10)
    drift.arm()
    verdict = job.finish(70)
    assert verdict["errors"][0]["category"] in ("not_excluded", "lock_lost")
    assert verdict["workers_acked"] == 5 and verdict["work"]["queued"] > 0
    job.wait_gone()
    graph.check_complete(launch(*graph.command(), **TWO_HOSTS))
