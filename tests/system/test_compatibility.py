"""What earlier releases wrote and accepted still works. tests/compatibility has a folder for each."""

import json
import shutil
import subprocess

import jsonschema
import pytest

from harness import (AUDIT, BINARY, CAMPAIGN, GUARANTEES, GUIDANCE, METRICS, MPIEXEC, PROGRESS,
                     QUALIFICATION, ROOT, VERDICT, WITNESS, Fault, read_records)
from harness.campaign import STAND_IN, findings, seed_folder, shelf
from harness.job import clean_environment

RELEASES = sorted(path.parent for path in ROOT.glob("tests/compatibility/*/settings.json"))
assert RELEASES, "the fixtures are missing"

# One run that notes its solver map and yields an output, and one that crashes on that output.
TARGET = ["sh", "-c", """[ "$(cat)" = A ] || kill -SEGV $$
                         echo "$SYMCC_AFL_COVERAGE_MAP" >>map; printf B >"$SYMCC_OUTPUT_DIR/B" """]
TAILS = {"run": ["--", *TARGET], "guard": ["--", "true"]}


@pytest.fixture(params=RELEASES, ids=lambda folder: folder.name)
def release(request):
    return request.param


def load(path):
    return json.loads(path.read_text())


def releases_with(condition):
    """Narrows a test to the releases that had what it is about."""
    chosen = list(filter(condition, RELEASES))
    assert chosen, "the fixtures are missing"
    return pytest.mark.parametrize("release", chosen, ids=lambda folder: folder.name)


def has_setting(release, name):
    return any(name in setting["names"] for setting in load(release / "settings.json")["settings"])


WITH_FINDINGS = releases_with(lambda release: any(release.glob("campaign/out/.symcc/*/start-*/findings-*")))


def ask(*arguments, env=None, cwd=None):
    """Runs the program without a launcher."""
    return subprocess.run([BINARY, *arguments], env={**clean_environment(), **(env or {})}, cwd=cwd,
                          stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=120)


def files(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def campaign(release, tmp_path):
    """Copies the half-done campaign to `tmp_path`, and returns what its release made of it."""
    shutil.copytree(release / "campaign", tmp_path, dirs_exist_ok=True)
    expected = load(tmp_path / "expected.json")
    for name in expected["empty_folders"]:
        (tmp_path / name).mkdir(parents=True)
    return expected


def test_an_old_campaign_resumes_where_it_stopped(launch, campaign, tmp_path):
    old_files = files(tmp_path / "out")
    verdict = launch(*campaign["command"], ranks=5, hosts=2, cwd=tmp_path).finish(0)
    assert (verdict["stop_reason"], verdict["work"]) == ("idle", campaign["work_after"])
    for name, contents in campaign["shelves"].items():
        assert shelf(tmp_path / name) == set(contents), name
    not_done = set(campaign["shelves"]["out"]) - set(campaign["done"])
    # The log also has the controls, and the repeat of an engine crash. The verdict's count of runs is exact.
    assert set((tmp_path / "runs.log").read_text().split()) >= not_done
    assert verdict["work"]["runs"] - campaign["work_before"]["runs"] == len(not_done)
    assert old_files.items() <= files(tmp_path / "out").items()
    if "findings_after" in campaign:
        # The parent of an input that was still queued is known only from the old lineage files.
        assert {text: {field: record[field] for field in ("kind", "cause", "parent")}
                for text, record in findings(tmp_path / "out").items()} == campaign["findings_after"]


@WITH_FINDINGS
def test_status_reads_an_old_campaign_whole(release, campaign, tmp_path):
    result = ask("status", tmp_path / "out", "--json")
    assert result.stderr == ""
    output = json.loads(result.stdout.replace(str(tmp_path / "out"), "$DIR"))
    assert {"exit_code": result.returncode, "output": output} == load(tmp_path / "status.json")
    assert files(tmp_path / "out") == {tmp_path / path.relative_to(release / "campaign"): content
                                       for path, content in files(release / "campaign/out").items()}


@WITH_FINDINGS
def test_what_ran_out_of_time_in_an_old_campaign_runs_again_with_more(launch, campaign, tmp_path):
    timed_out = {text for text, record in findings(tmp_path / "out").items() if record["timed_out"]}
    command = campaign["command"]
    command[command.index("-t") + 1] = "60"
    work = launch(*command, cwd=tmp_path, env={"PATIENT": 1}).finish(0)["work"]
    assert (work["hangs"], work["queued"], shelf(tmp_path / "out/hangs")) == (0, 0, set())
    assert timed_out and timed_out <= set((tmp_path / "runs.log").read_text().split())


@releases_with(lambda release: (release / "guided").exists())
def test_an_old_guided_campaign_keeps_its_coverage_map_and_retries(release, launch, tmp_path):
    shutil.copytree(release / "guided", tmp_path, dirs_exist_ok=True)
    (tmp_path / "stand-in").symlink_to(STAND_IN)
    shown = ask("status", tmp_path / "out", "--json").stdout.replace(str(tmp_path / "out"), "$DIR")
    assert json.loads(shown) == load(tmp_path / "status.json")["output"]
    old_files = {**files(tmp_path / "out"), **files(tmp_path / "sync")}
    expected = load(tmp_path / "expected.json")
    assert launch(*expected["command"], cwd=tmp_path).finish(0)["work"] == expected["work_after"]
    assert old_files.items() <= files(tmp_path).items()


def test_the_journals_of_an_old_campaign_expose_a_target_that_no_longer_works(launch, campaign, tmp_path):
    job = launch(*campaign["command"], cwd=tmp_path, env={"BARREN": 1})
    job.failure(64, "target")
    assert job.verdict["work"]["queued"] == campaign["work_before"]["queued"]


@pytest.mark.parametrize("path", [path for each in RELEASES for path in sorted(each.glob("records/*.jsonl"))],
                         ids=lambda path: f"{path.parents[1].name}-{path.stem}")
def test_status_reads_old_records_whole(path):
    """Each file ends in a verdict, so nothing in the answer depends on the current time."""
    result = ask("status", "--json", path)
    assert result.stderr == ""
    answer = {"exit_code": result.returncode, "output": json.loads(result.stdout)}
    assert answer == load(path.with_suffix(".status.json"))


def test_new_records_fit_the_old_schemas(release, launch, start, shared, tmp_path):
    schemas = {path.name.removesuffix(".schema.json"): load(path) for path in release.glob("schemas/*")}
    metrics = tmp_path / "guard.jsonl"
    seen = set()

    def fit(record):
        schema = schemas[record["schema"]]
        # A reference between two schemas must lead to the release's own copy.
        store = {f"{name}.schema.json": each for name, each in schemas.items()}
        jsonschema.validate(record, schema, resolver=jsonschema.RefResolver.from_schema(schema, store=store))
        seen.add(record["schema"])

    def check(job, code):
        job.finish(code)
        assert job.records()[-1]["schema"] == VERDICT
        for record in job.records():
            fit(record)

    # It starts first, since its first progress record takes a few seconds.
    run = launch("run", "-i", seed_folder(tmp_path, "A"), "-o", "out", *TAILS["run"], ranks=3, hosts=2,
                 cwd=tmp_path)
    check(launch(shared, "--interval", "10ms", "--generations", 2, ranks=3, hosts=2), 0)
    check(launch("check", shared, hosts=2), 0)
    check(launch("check", shared, hosts=2, faults=[Fault("domain")]), 65)
    check(launch(shared, "--jitter", 1), 64)
    drift = Fault("domain", armed=False)
    job = launch(shared, "--interval", "10ms", hosts=2, faults=[drift])
    job.wait_generation(1)
    drift.arm()
    check(job, 70)
    check(start(BINARY, "guard", shared, "--rehearse", 2, "--metrics", metrics, *TAILS["guard"],
                metrics=metrics), 0)
    run.wait_record(PROGRESS)
    run.stop()
    check(run, 0)
    if GUARANTEES in schemas:
        check(launch(shared, "--for", "sqlite", "--guarantee-timeout", 60, "--interval", "10ms",
                     "--generations", 1, hosts=2), 0)
        torn = Fault("ignore", calls="write", path="*/atomic-append-*", times=1)
        check(launch("check", shared, "--for", "append-log", hosts=2, faults=[torn]), 65)
    if AUDIT in schemas:
        for faults, code in (([], 0), ([Fault("domain")], 65)):
            job = launch("audit", shared, "--json", "--guarantee-timeout", 60, hosts=2, faults=faults)
            assert job.wait() == code
            fit(json.loads(job.stdout))
    if CAMPAIGN in schemas:
        # The release's own target, which ends in each way that the release's campaign did.
        (home := tmp_path / "afresh").mkdir()
        shutil.copy(release / "campaign/target", home)
        seed_folder(home, "0")
        check(launch(*load(release / "campaign/expected.json")["command"], ranks=4, cwd=home), 0)
        for record in findings(home / "out").values():
            fit(record)
    if GUIDANCE in schemas:
        check(launch("run", "-i", "seeds", "-o", "guided", "--max-idle", 0, "--coverage-target", STAND_IN,
                     "--afl-sync", "sync", "--max-runs", 3, "--", STAND_IN, "@@", cwd=tmp_path), 0)
    if WITNESS in schemas:
        (shared / ".symcc-witnesses").mkdir()
        rotated = tmp_path / "rotated.jsonl"
        job = launch(shared, "--metrics", rotated, ranks=1, metrics=rotated)
        fit(job.wait_record(WITNESS))
        job.wait_generation(0)
        rotated.unlink()
        job.wait_until(lambda: rotated.exists() and rotated.read_text().endswith("\n"), "a recap")
        fit(read_records(rotated)[0])
    assert seen == set(schemas)


def settings_of(release, command=None):
    """The settings that take a value; only those of `command` if it is given."""
    return [setting for setting in load(release / "settings.json")["settings"]
            if "sample" in setting and command in (None, *setting["commands"])]


def spell(values):
    """The words and the environment that give each flag or variable its value."""
    words = [word for name, value in values.items() if name.startswith("-") for word in (name, value)]
    return words, {name: value for name, value in values.items() if not name.startswith("-")}


def samples(release, command, spelling, without=()):
    """Every sample for `command`, under a name that starts with `spelling` where the setting has one."""
    def name_of(setting):
        # Long flags come first in the list, so from the end a short one is met before them.
        return next((name for name in reversed(setting["names"]) if name.startswith(spelling)),
                    setting["names"][0])
    return spell({name_of(setting): setting["sample"] for setting in settings_of(release, command)
                  if setting["names"][0] not in without})


SPELLINGS = pytest.mark.parametrize("spelling", ["--", "-", "SYMCC_"], ids=["long", "short", "variables"])


@SPELLINGS
@pytest.mark.parametrize("command", ["watch", "check", "run", "guard"])
def test_a_job_takes_every_old_setting(release, launch, start, shared, tmp_path, command, spelling):
    seed_folder(tmp_path, "A")
    (tmp_path / "scratch").mkdir()
    # These would change what the campaign keeps. The guided campaign of a release has them.
    guidance = ("--coverage-target", "--solve-cap", "--replay-timeout")
    words, env = samples(release, command, spelling, without=guidance)
    words = [command, *words, *TAILS.get(command, [])]
    options = {"env": {**env, "MPIEXEC": MPIEXEC}, "cwd": tmp_path, "metrics": tmp_path / "metrics.jsonl"}
    job = start(BINARY, *words, **options) if command == "guard" else launch(*words, ranks=3, **options)
    proof = job.wait_generation(0)
    if command == "watch":
        if has_setting(release, "--scratch"):
            assert any((tmp_path / "scratch").iterdir()) and not any(shared.iterdir())
        job.wait_record(METRICS)
        job.stop()
    verdict = job.finish(0)
    assert "is not a setting" not in job.stderr
    assert (proof["directory"], proof["epoch"]) == (str(shared), "0123456789abcdef" * 4)
    assert (set(proof["locks"]), verdict["hosts"]) == ({"flock", "ofd"}, 2)
    if command != "check":
        plan = job.records(METRICS)[0]
        assert (plan["interval"], plan["jitter_fraction"], plan["timeout"]) == (90, 0.25, 45)
    if command == "run":
        assert (shelf(shared), shelf(tmp_path / "failed/crashes")) == ({"A", "B"}, {"B"})
        assert (tmp_path / "map").read_text().strip()
        if has_setting(release, "--extension"):
            assert findings(shared)["B"]["extension"] == "png"
    elif has_setting(release, "--for"):
        # The samples ask for a rehearsal, which calls nothing safe.
        assert job.records(GUARANTEES)[0]["applications"] == {"hdf5": "undecided"}


@SPELLINGS
@releases_with(lambda release: "audit" in load(release / "settings.json")["commands"])
def test_audit_takes_every_old_setting(release, launch, shared, tmp_path, spelling):
    words, env = samples(release, "audit", spelling)
    job = launch("audit", "--json", *words, ranks=3, env=env, cwd=tmp_path)
    assert job.wait() == 0 and "is not a setting" not in job.stderr
    [folder] = json.loads(job.stdout)["folders"]
    assert (folder["directory"], folder["passed"], len(folder["hosts"])) == (str(shared), True, 2)
    assert [name for name, outcome in folder["guarantees"].items() if outcome != "holds"] == ["cross-host"]
    assert folder["applications"]["hdf5"] == "undecided"


@SPELLINGS
def test_schedule_takes_every_old_setting(release, spelling):
    words, env = samples(release, "schedule", spelling)
    result = ask("schedule", "--json", *words, env=env)
    assert (result.returncode, result.stderr) == (0, "")
    cohort = json.loads(result.stdout)
    assert [cohort[field] for field in ("jobs", "generations", "interval", "bucket")] == [16, 3, 90, 0.5]
    assert ask("schedule", "--json", *words, "--cohort-prefix", "day-", env=env).stdout != result.stdout


@pytest.fixture
def try_settings(shared, tmp_path):
    """Has `command` read `values`, and go no further: guard's launcher fails, and run has no worker."""
    def try_out(command, values):
        needs = {"guard": {"--launcher": "false"}, "run": {"-i": "seeds"}}[command]
        words, env = spell({**needs, **values})
        return ask(command, shared, *words, *TAILS[command], env=env, cwd=tmp_path)
    return try_out


def test_a_bad_value_is_refused_under_every_old_name(release, try_settings):
    for setting in settings_of(release):
        command = next((each for each in ("guard", "run") if each in setting["commands"]), None)
        for name in setting["names"] if "bad" in setting else []:
            bad = setting["bad"]
            result = try_settings(command, {name: bad}) if command else ask("schedule", name, bad)
            assert result.returncode == 64, name
            # A short flag is reported by its long name.
            reported = setting["names"][0] if name.startswith("-") else name
            assert reported in result.stderr and f"'{bad}'" in result.stderr, name


def test_every_old_way_to_write_a_value_is_accepted(release, try_settings):
    for setting in settings_of(release, "guard"):
        for value in setting.get("also", []):
            result = try_settings("guard", {setting["names"][0]: value})
            assert result.returncode == 65, (setting["names"], value, result.stderr)


@releases_with(lambda release: has_setting(release, "--on-failure"))
def test_a_guard_that_only_warns_still_runs_its_command(release, shared):
    result = ask("guard", shared, "--launcher", "false", "--on-failure", "warn", "--", "sh", "-c", "exit 7")
    assert result.returncode == 7


def test_a_name_that_no_release_had_is_not_taken_in_silence(try_settings):
    flag = try_settings("guard", {"--no-such-flag": "1"})
    assert flag.returncode == 64 and "--no-such-flag" in flag.stderr
    for name in ("SYMCC_SHARED_STATE_NO_SUCH", "SYMCC_STANDALONE_NO_SUCH"):
        assert f"{name} is not a setting" in try_settings("guard", {name: "1"}).stderr


def test_every_old_switch_still_acts(release, launch, start, tmp_path):
    def run(*flags, **env):
        shutil.rmtree(tmp_path / "out", ignore_errors=True)
        (tmp_path / "map").unlink(missing_ok=True)
        job = launch("run", "-i", seed_folder(tmp_path, "A"), "-o", "out", "--max-idle", 0, *flags,
                     *TAILS["run"], cwd=tmp_path, env=env)
        job.finish(0)
        return job

    def follows():
        follower = start(BINARY, "status", "--follow", tmp_path / "later.jsonl")
        follower.wait_until(lambda: "waiting" in follower.stderr, "it to wait")
        shutil.copy(records, tmp_path / "later.jsonl")
        return follower.wait() == 0

    records = release / "records/check.jsonl"
    acts = {
        "--no-probe": lambda: not (run("--no-probe").records(QUALIFICATION)
                                   or run(SYMCC_SHARED_STATE_FS_PROBE="off").records(QUALIFICATION)),
        "--no-solver-map": lambda: run("--no-solver-map") and not (tmp_path / "map").read_text().strip(),
        "--all": lambda: ask("status", "--all", records).stdout.startswith("STATE"),
        "--follow": follows,
        "--prometheus": lambda: "symcc_mpid_hosts{" in ask("status", "--prometheus", records).stdout,
        "--json": lambda: json.loads(ask("schedule", "--json").stdout)["schema"] == "symcc-schedule-v1",
    }
    for setting in load(release / "settings.json")["settings"]:
        if "sample" not in setting:
            assert acts[setting["names"][0]](), setting["names"]


def test_every_old_command_has_help_and_the_version_is_told(release):
    names = load(release / "settings.json")
    for word in names["help"]:
        for command in names["commands"]:
            result = ask(word, command)
            assert result.returncode == 0 and command in result.stdout, (word, command)
            assert result.stdout != ask(word).stdout, (word, command)
    for word in names["version"]:
        result = ask(word)
        assert result.returncode == 0 and result.stdout.startswith("symcc-mpid "), word
