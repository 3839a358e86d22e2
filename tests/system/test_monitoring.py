"""Rotated records, lists of jobs, and the examples for a standing watch."""

import json
import os
import shutil
import signal
import subprocess

import pytest

from harness import BINARY, BUILD, QUALIFICATION, RECAP, ROOT, Fault, eventually, read_records
from harness.job import status

HOURLY = ("--interval", "1h")


def needs(tool):
    return pytest.mark.skipif(not shutil.which(tool), reason=f"{tool} comes with scripts/test --lab")


def rename(path):
    path.rename(path.with_suffix(".1"))


def truncate(path):
    os.truncate(path, 0)


def logrotate(*directives):
    def rotate(path):
        rules = path.with_suffix(".conf")
        rules.write_text("\n".join([f"{path} {{", "rotate 1", *directives, "}"]))
        rules.chmod(0o644)
        subprocess.run(["logrotate", "--force", "--state", path.with_suffix(".state"), rules], check=True)
    return pytest.param(rotate, id=f"logrotate {directives[0]}", marks=needs("logrotate"))


@pytest.fixture
def watch(launch, shared, metrics):
    def launch_watch(*flags, file=metrics, batch_job=None, **options):
        return launch(shared, "--metrics", file, *flags, hosts=2,
                      env={"PBS_JOBID": batch_job} if batch_job else {}, **options)
    return launch_watch


def await_running(path):
    """What `status` says once the file has all of a start-up's records."""
    def summary():
        result = status("--json", path)
        shown = json.loads(result.stdout) if result.returncode == 0 else {}
        return shown.get("next_proof_at") and shown
    return eventually(summary, f"{path} to show a running job")


@pytest.mark.parametrize("rotate", [rename, truncate, logrotate("create"), logrotate("copytruncate")])
@pytest.mark.parametrize("command", ["watch", "guard"])
def test_a_rotated_file_stands_alone_and_gets_the_verdict(start, watch, guard, metrics, command, rotate):
    job = watch(*HOURLY) if command == "watch" else guard("sleep 1000", *HOURLY)
    before = await_running(metrics)
    follower = start(BINARY, "status", "--follow", metrics)
    follower.wait_until(lambda: "RUNNING" in follower.stdout, "the first view")
    for _ in range(2):
        rotate(metrics)
        after = await_running(metrics)
        assert {**after, "last_heard_at": 0} == {**before, "last_heard_at": 0} and after["hosts"] == 2
        assert len([each for each in read_records(metrics) if each["schema"] == RECAP]) == 1
    job.stop()
    assert follower.wait() == 0 and "STOPPED" in follower.stdout


def test_each_job_of_a_shared_file_writes_its_recap(watch, metrics):
    for number in range(3):
        watch(*HOURLY, batch_job=f"job{number}")

    def running():
        result = status("--all", "--json", metrics)
        rows = [each["status"] for each in json.loads(result.stdout)["jobs"] if each["state"] == "running"]
        return {each["batch_job_id"] for each in rows if each["next_proof_at"]} == {"job0", "job1", "job2"}
    eventually(running, "three jobs")
    truncate(metrics)
    eventually(running, "three recaps")


def test_a_job_goes_on_in_the_old_file_if_no_new_one_can_be_made(watch, tmp_path):
    (tmp_path / "logs").mkdir()
    job = watch("--interval", "50ms", file=tmp_path / "logs/metrics", metrics=tmp_path / "moved/metrics")
    await_running(tmp_path / "logs/metrics")
    (tmp_path / "logs").rename(tmp_path / "moved")
    job.wait_generation(job.records(QUALIFICATION)[-1]["generation"] + 2)
    job.stop()
    job.finish(0)


def test_a_look_for_rotation_that_hangs_holds_up_no_record(watch, metrics):
    hang = Fault("stall", calls="stat", path=metrics, armed=False)
    job = watch("--interval", "50ms", faults=[hang], metrics=metrics)
    job.wait_generation(0)
    hang.arm()
    job.wait_until(lambda: hang.struck, "a look")
    job.wait_generation(job.records(QUALIFICATION)[-1]["generation"] + 3)
    job.stop()
    job.finish(0)


def test_follow_reads_a_renamed_file_to_its_end(start, watch, metrics):
    job = watch(*HOURLY)
    follower = start(BINARY, "status", "--follow", metrics)
    follower.wait_until(lambda: "RUNNING" in follower.stdout, "the first view")
    follower.signal(signal.SIGSTOP)
    job.stop()
    job.wait()
    rename(metrics)
    metrics.touch()
    follower.signal(signal.SIGCONT)
    assert follower.wait() == 0


def test_a_log_whose_start_is_gone_claims_no_number_of_hosts(metrics):
    metrics.write_text(json.dumps({"schema": "symcc-progress-v1", "time": 2e9, "start_id": "a", "work": None,
                                   "cluster_lock_verified": True, "last_proved_at": 2e9}))
    shown = status(metrics).stdout
    assert "locks verified across hosts" in shown and "none is planned" not in shown
    assert "ahead of this host's" in shown and "ahead of this host's" in status("--json", metrics).stderr
    assert "symcc_mpid_hosts" not in status("--prometheus", metrics).stdout


def test_a_missing_file_is_a_sample_to_alert_on(metrics):
    result = status("--prometheus", metrics)
    assert result.returncode == 64 and result.stdout.endswith(f'symcc_mpid_readable{{file="{metrics}"}} 0\n')


@pytest.fixture
def site(watch, metrics, tmp_path):
    """A file with a failed job and two that stopped, one with a running job, and one that is missing."""
    for number, faults in enumerate([[], [Fault("domain")], []]):
        watch("--generations", 0, batch_job=f"job{number}", faults=faults).wait()
    watch(*HOURLY, file=tmp_path / "live")
    await_running(tmp_path / "live")
    return ["live", "missing", "metrics"]


def test_several_files_give_a_row_for_each_job_and_the_worst_exit_code(site, tmp_path):
    table = status(*site, cwd=tmp_path)
    assert [line.split()[:3] for line in table.stdout.splitlines()[1:]] == [
        ["failed", "metrics", "job1"], ["unreadable", "missing", "-"], ["running", "live", "-"],
        ["stopped", "metrics", "job0"], ["stopped", "metrics", "job2"]]
    listed = json.loads(status("--json", *site, cwd=tmp_path).stdout)
    assert table.returncode == listed["exit_code"] == 1
    assert listed["jobs"][0]["status"]["error"]["category"] == "not_excluded"
    assert [status("live", other, cwd=tmp_path).returncode for other in ("missing", "live")] == [64, 0]
    assert status("--follow", *site, cwd=tmp_path).returncode == 64

    one = status("metrics", cwd=tmp_path)
    assert one.returncode == 0 and "2 other starts: 1 stopped, 1 failed (not_excluded)" in one.stdout


@needs("promtool")
def test_the_alerts_fire_on_the_samples_of_real_jobs(site, tmp_path):
    page = status("--prometheus", *site, cwd=tmp_path).stdout
    subprocess.run(["promtool", "check", "metrics"], input=page, text=True, check=True)
    samples = dict(line.rsplit(" ", 1) for line in page.splitlines() if not line.startswith("#"))
    assert len(samples) == sum(not line.startswith("#") for line in page.splitlines())

    def count(name):
        return {"expr": f'count(ALERTS{{alertname="{name}",alertstate="firing"}})', "eval_time": "10m",
                "exp_samples": [{"labels": "{}", "value": 1}]}
    everything = {"expr": "count(ALERTS)", "eval_time": "10m", "exp_samples": [{"labels": "{}", "value": 2}]}
    test = {"interval": "1m",
            "input_series": [{"series": name, "values": f"{value}x10"} for name, value in samples.items()],
            "promql_expr_test": [count("LockProofFailed"), count("LockRecordsUnreadable"), everything]}
    (tmp_path / "test.yml").write_text(
        json.dumps({"rule_files": [str(ROOT / "config/prometheus-alerts.yml")], "tests": [test]}))
    subprocess.run(["promtool", "test", "rules", tmp_path / "test.yml"], check=True)


@needs("promtool")
def test_each_alert_has_its_cause_and_its_delay():
    subprocess.run(["promtool", "test", "rules", ROOT / "tests/system/alerts.yml"], check=True)


@needs("systemd-analyze")
@pytest.mark.parametrize("name", ["witness", "watch"])
def test_systemd_accepts_a_unit_and_its_command_runs(start, shared, tmp_path, name):
    text = (ROOT / f"config/symcc-mpid-{name}@.service").read_text()
    unit = tmp_path / f"symcc-mpid-{name}@shared.service"
    unit.write_text(text.replace("ExecStart=", f"ExecStart={BUILD}/"))
    verified = subprocess.run(["systemd-analyze", "verify", "--man=no", unit], capture_output=True, text=True)
    assert verified.returncode == 0 and unit.name not in verified.stderr, verified.stderr

    command = next(line for line in text.splitlines() if line.startswith("ExecStart="))
    for old, new in {"ExecStart=": f"exec {BUILD}/", "%f": str(shared), "%i": "shared"}.items():
        command = command.replace(old, new)
    job = start("sh", "-c", command, env={"LOGS_DIRECTORY": tmp_path}, metrics=tmp_path / "shared.jsonl")
    if name == "watch":
        job.failure(65, "single_host")
    else:
        job.wait_until(lambda: "holding" in job.stderr, "its locks")
