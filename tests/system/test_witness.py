"""Jobs on one pretend host, and witnesses on others."""

import json
import os
import shlex
import shutil
import signal
import stat
import subprocess

import pytest

from harness import BINARY, METRICS, MPIEXEC, QUALIFICATION, WITNESS, Fault, eventually
from harness.faults import preload, suffering
from harness.job import status
from harness.mpi import SRUN_MPI
from harness.witness import await_locks

FOLDER = ".symcc-witnesses"
IMPATIENT = ("--probe-timeout", 3)
PATIENT = ("--probe-timeout", 90)
as_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can give files away")


def machine(tmp_path, boot, name, *faults):
    """The environment of a process on the pretend machine `boot`. The library serves only ranks."""
    host = Fault("host", name=name or f"node{boot}", boot=boot)
    return {**preload([host, *faults], tmp_path), "PMI_RANK": 0}


@pytest.fixture
def witness(start, shared, tmp_path):
    def start_witness(folder=shared, boot=9, name=None, faults=(), before=()):
        env = machine(tmp_path, boot, name, *faults) if boot else {}
        return await_locks(start(*before, BINARY, "witness", folder, env=env))
    return start_witness


@pytest.fixture
def alone(launch, shared):
    """alone(command, *flags) starts a job of one rank, on a machine that has no witness."""
    return lambda command, *flags, **options: launch(command, shared, *flags, hosts=1, **options)


def instances(folder):
    return sorted(path for path in (folder / FOLDER).iterdir() if path.is_dir())


def await_answers(job, folder, count):
    job.wait_until(lambda: len(list((folder / FOLDER).glob("*/answers/*"))) >= count, f"{count} answers")


def await_outcome(job, outcome):
    seen = len(job.records(WITNESS))
    return job.wait_until(lambda: next((each for each in job.records(WITNESS)[seen:]
                                        if each["outcome"] == outcome), None), f"a generation that {outcome}")


def test_a_check_without_a_launcher_proves_against_a_witness_in_a_parent(start, witness, shared):
    shared.chmod(0o2775)
    held = witness(before=["sh", "-c", 'umask 077; exec "$@"', "-"])
    (shared / "a/b").mkdir(parents=True)
    job = start(BINARY, "check", shared / "a/b", "--locks", "ofd,flock")
    verdict = job.finish(0)
    assert (verdict["cluster_lock_verified"], verdict["hosts"]) == (True, 1) and not job.records(METRICS)
    [record] = job.records(WITNESS)
    [instance] = instances(shared)
    assert record["covers"] == {"guarantees": ["cross-host", "exclusion"], "lock_kinds": ["flock", "ofd"]}
    assert (record["witness"]["folder"], record["witness"]["user"]) == (str(instance), os.geteuid())
    assert "against the witness on" in job.stderr and not list((shared / "a/b").iterdir())
    modes = [stat.S_IMODE(path.stat().st_mode)
             for path in (instance.parent, instance, instance / "questions", instance / "posix")]
    assert modes == [0o3777, 0o2755, 0o3777, 0o644]

    held.stop()
    assert held.wait() == 0 and not list((shared / FOLDER).iterdir())


@pytest.mark.parametrize("kinds", [["flock"], ["flock", "posix"]], ids=" ".join)
def test_local_locks_fail_the_jobs_that_have_them_and_no_other(witness, alone, kinds):
    witness()
    jobs = [alone("check", *PATIENT, faults=[Fault("domain", kinds=kinds)]) for _ in range(3)]
    for job in jobs:
        errors = job.finish(65)["errors"]
        assert [(each["category"], each["lock_kind"]) for each in errors] == [("not_excluded", kind)
                                                                              for kind in kinds]
        assert "witness's mount" in errors[0]["hint"]
        assert job.records(WITNESS)[0]["covers"]["guarantees"] == []
    alone("check").finish(0)


def test_one_sound_witness_is_enough(witness, alone, shared):
    witness(faults=[Fault("domain")])
    witness(shared.parent, boot=8)
    assert alone("check").finish(0)["cluster_lock_verified"]


@pytest.mark.parametrize("boot", [None, 9], ids=["same boot id", "same name and mount"])
def test_a_witness_on_the_same_machine_gives_no_pass(start, witness, shared, boot):
    witness(boot=boot, name=os.uname().nodename)
    cause = start(BINARY, "check", shared, *IMPATIENT).failure(65, "single_host")
    assert "this very machine" in cause["detail"]


def test_leftovers_give_no_pass_and_no_alarm_and_the_next_witness_removes_them(witness, alone, shared):
    witness().kill()
    [leftover] = instances(shared)
    assert "has not answered" in alone("check", *IMPATIENT).failure(65, "single_host")["detail"]
    unverified = alone("watch", "--generations", 5, *IMPATIENT)
    assert not unverified.finish(0)["cluster_lock_verified"] and len(unverified.records(QUALIFICATION)) == 1
    assert not list((leftover / "questions").iterdir())
    witness()
    eventually(lambda: not leftover.exists(), "the leftover to go")


def test_a_link_to_another_folder_s_witness_is_not_followed(witness, alone, shared, tmp_path):
    (tmp_path / "elsewhere").mkdir()
    witness(tmp_path / "elsewhere")
    (shared / FOLDER).symlink_to(tmp_path / "elsewhere" / FOLDER)
    alone("check", *IMPATIENT).failure(65, "single_host")


def test_a_mount_that_refuses_every_lock_gives_no_pass(witness, alone):
    witness()
    refusals = Fault("fail", calls="lock", path=f"*/{FOLDER}/*", errno=11)
    cause = alone("check", *IMPATIENT, faults=[refusals]).failure(65, "single_host")
    assert "cannot be tried" in cause["detail"]


@as_root
def test_only_trusted_users_witnesses_count(witness, alone, shared):
    witness()
    subprocess.run(["chown", "-R", "65534", *instances(shared)], check=True)
    assert "--trust-witness 65534" in alone("check", *IMPATIENT).failure(65, "single_host")["detail"]
    alone("check", "--trust-witness", " 17, nobody\r").finish(0)
    assert "no-such-user" in alone("check", "--trust-witness", "no-such-user").failure(64, "usage")["detail"]


@pytest.mark.parametrize("flags", [["--trust-witness", "None"], ["--for", "sqlite"],
                                   ["--require", "close-to-open"]], ids=" ".join)
def test_a_witness_is_not_used_when_it_is_unwanted_or_shows_too_little(witness, alone, flags):
    witness()
    job = alone("check", *flags)
    job.failure(65, "single_host")
    assert not job.records(WITNESS)


def test_a_watch_outlives_its_witness_and_is_verified_again_by_the_next(witness, alone, tmp_path):
    first, metrics = witness(), tmp_path / "metrics"
    job = alone("watch", "--require", "cross-host", "--interval", "50ms", *IMPATIENT, "--metrics", metrics,
                metrics=metrics)
    job.wait_generation(1)
    assert "RUNNING: locks verified against the witness on" in status(metrics).stdout
    first.kill()
    await_outcome(job, "undecided")
    eventually(lambda: status(metrics).returncode == 3, "status to say so")
    witness()
    assert await_outcome(job, "holds")["renewals"]["undecided"] > 0
    job.stop()
    assert job.finish(0)["cluster_lock_verified"] and not job.records(METRICS)
    assert json.loads(status(metrics, "--json").stdout)["witness_host"] == "node9"


@pytest.mark.parametrize("effect, fields, category", [
    ("fail", {"errno": 107, "calls": "mkdir"}, "io_error"),
    ("fail", {"errno": 37, "calls": "lock"}, "unsupported"),
    ("stall", {"calls": "mkdir"}, "timeout")], ids=["lost server", "no locks", "hang"])
def test_a_mount_that_fails_is_not_taken_for_a_dead_witness(witness, alone, effect, fields, category):
    witness()
    fault = Fault(effect, armed=False, **fields)
    job = alone("watch", "--interval", "50ms", "--probe-timeout", 10, faults=[fault])
    job.wait_generation(1)
    fault.arm()
    job.failure(70, category)


@pytest.fixture
def accused(witness, alone, shared):
    """accused(*flags) gives a job whose locks have turned local, and the new witness that has shown it."""
    def accuse(*flags, accuser_faults=(), **local):
        first, drift = witness(), Fault("domain", armed=False, **local)
        job = alone("watch", "--interval", "50ms", *flags, faults=[drift])
        job.wait_generation(1)
        first.stop()
        first.wait()
        drift.arm()
        accuser = witness(boot=8, faults=accuser_faults)
        await_answers(job, shared, 1)
        return job, drift, accuser
    return accuse


def test_a_double_grant_with_a_new_witness_stands_when_the_locks_have_healed(accused):
    job, drift, _ = accused(*PATIENT)
    drift.disarm()
    assert "node8" in job.failure(70, "not_excluded")["detail"]


def test_a_double_grant_stands_when_the_locks_heal_and_another_witness_returns(accused, witness):
    job, drift, accuser = accused(*PATIENT)
    accuser.signal(signal.SIGSTOP)
    drift.disarm()
    witness()
    assert "node8" in job.failure(70, "not_excluded")["detail"]


def test_a_witness_with_one_local_kind_does_not_excuse_a_double_grant_of_another(accused, witness):
    job, drift, _ = accused(kinds="posix", accuser_faults=[Fault("domain", kinds="flock")])
    drift.disarm()
    witness()
    assert "posix" in [error["lock_kind"] for error in job.finish(70)["errors"]]


def test_a_witness_with_local_locks_is_overruled_by_one_that_restarts(witness, alone, shared):
    first = witness()
    job = alone("watch", "--interval", "50ms", *PATIENT)
    job.wait_generation(1)
    first.stop()
    first.wait()
    witness(boot=8, faults=[Fault("domain")])
    await_answers(job, shared, 1)
    witness()
    job.wait_until(lambda: "node8 seems to have local locks" in job.stderr, "a warning")
    job.stop()
    assert job.finish(0)["cluster_lock_verified"]


def test_a_planned_stop_leaves_time_to_overrule_a_witness(witness, alone, shared):
    first = witness()
    job = alone("watch", "--interval", "50ms", *PATIENT, "--shutdown-grace", 30)
    job.wait_generation(1)
    first.stop()
    first.wait()
    witness(boot=8, faults=[Fault("domain")])
    await_answers(job, shared, 2)
    job.stop()
    # Two a second at most, so they outlast the 3 s after which a renewal without a doubt is cut short.
    await_answers(job, shared, 10)
    witness()
    assert job.finish(0)["cluster_lock_verified"]


def test_a_witness_is_not_taken_for_a_sound_one_of_the_same_host_name(witness, alone, shared):
    first = witness(shared.parent, name="login")
    job = alone("watch", "--interval", "50ms", *PATIENT)
    job.wait_generation(1)
    first.stop()
    first.wait()
    witness(boot=8, name="login", faults=[Fault("domain")])
    await_answers(job, shared, 2)
    witness(shared.parent, name="login")
    job.wait_until(lambda: "login seems to have local locks" in job.stderr, "a warning")


@pytest.mark.parametrize("next_look", ["returns", "hangs"])
def test_a_double_grant_that_is_seen_too_late_fails_the_next_generation(witness, alone, next_look):
    witness()
    drift = Fault("domain", armed=False)
    late = Fault("stall", calls="open", path="*/answers", ms=9000)
    hang = Fault("stall", armed=False, calls="open", path="*/about")
    job = alone("watch", "--interval", "50ms", "--probe-timeout", 6, faults=[drift, late, hang])
    job.wait_generation(1)
    drift.arm()
    job.wait_until(lambda: late.struck, "it to look for an answer")
    drift.disarm()
    if next_look == "hangs":
        hang.arm()
    job.failure(70, "not_excluded")
    assert [each["outcome"] for each in job.records(WITNESS)[-2:]] == ["undecided", "fails"]


@pytest.mark.parametrize("flags, advised", [([], True), (["--for", "sqlite"], False)])
def test_a_witness_is_advised_only_where_it_would_do(alone, flags, advised):
    hint = alone("check", *flags).failure(65, "single_host")["hint"]
    assert ("Run `symcc-mpid witness" in hint) == advised and f"srun -N 2 {SRUN_MPI} " in hint


def test_a_job_finds_its_answer_among_thousands(witness, alone, shared):
    held = witness()
    for number in range(5000):
        (instances(shared)[0] / f"answers/{number}").touch()
    for job in [alone("check", *PATIENT, faults=[Fault("domain")]) for _ in range(3)]:
        job.failure(65, "not_excluded")
    held.stop()
    assert held.wait() == 0 and not list((shared / FOLDER).iterdir())


def test_a_job_that_starts_during_a_restart_waits_for_the_witness(witness, alone, shared):
    first = witness()
    first.stop()
    first.wait()
    looked = Fault("stall", calls="open", path=f"*/{FOLDER}", ms=1)
    job = alone("check", *PATIENT, faults=[looked])
    job.wait_until(lambda: looked.struck, "it to look")
    witness()
    job.finish(0)


def test_a_witness_that_has_lost_its_locks_starts_over_and_raises_no_alarm(witness, alone):
    lost = Fault("domain", calls="lock")
    held = witness(faults=[lost])
    lost.disarm()
    assert alone("check", *PATIENT).finish(0)["cluster_lock_verified"]
    await_locks(held, 2)
    assert "a job has a lock that this witness had held" in held.stderr


def test_a_frozen_witness_still_gives_a_pass(witness, alone):
    witness().signal(signal.SIGSTOP)
    alone("check").finish(0)


@pytest.mark.parametrize("remove", [lambda folder: shutil.rmtree(folder / FOLDER),
                                    lambda folder: (instances(folder)[0] / "posix").unlink()],
                         ids=["all", "one file"])
def test_a_witness_makes_purged_files_again(witness, alone, shared, remove):
    held = witness()
    remove(shared)
    await_locks(held, 2)
    alone("check").finish(0)
    assert len(instances(shared)) == 1


def test_a_witness_holds_the_kinds_that_its_mount_has(witness, alone):
    assert "no flock locks" in witness(faults=[Fault("fail", calls="lock", kinds="flock", errno=38)]).stderr
    alone("check", "--locks", "posix").finish(0)
    alone("check", *IMPATIENT).failure(65, "single_host")


def test_a_witness_that_cannot_start_says_why(start, shared):
    missing = start(BINARY, "witness", shared / "missing")
    assert missing.wait() == 65 and "No such file" in missing.stderr and "cure:" in missing.stderr
    assert start(BINARY, "witness", shared, "--interval", 1).wait() == 64 and not list(shared.iterdir())


@pytest.fixture
def guard_alone(start, shared, tmp_path):
    def start_guard(script, *faults):
        launcher = [MPIEXEC, "-n", "1", *suffering(faults, tmp_path)]
        return start(BINARY, "guard", shared, "--require", "cross-host", "--launcher", shlex.join(launcher),
                     "--metrics", tmp_path / "metrics", "--", "sh", "-c", script,
                     metrics=tmp_path / "metrics", cwd=tmp_path)
    return start_guard


UNTIL_DONE = "touch started; until [ -e done ]; do sleep 0.05; done; exit 3"


def test_guard_s_closing_proof_catches_locks_that_have_turned_local(witness, guard_alone, tmp_path):
    witness()
    drift = Fault("domain", armed=False)
    job = guard_alone(UNTIL_DONE, drift)
    job.wait_until((tmp_path / "started").exists, "the command")
    drift.arm()
    (tmp_path / "done").touch()
    assert job.failure(70, "not_excluded")["generation"] == 1


def test_a_guarded_command_keeps_its_status_when_the_witness_dies(witness, guard_alone, tmp_path):
    held, job = witness(), guard_alone(UNTIL_DONE)
    job.wait_until((tmp_path / "started").exists, "the command")
    held.kill()
    (tmp_path / "done").touch()
    assert job.wait() == 3
    assert not job.verdict["cluster_lock_verified"] and "UNPROVED since" in job.stderr
