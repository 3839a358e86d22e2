"""Where `guard` starts, and which hosts it and the example scripts cover, under a real Slurm."""

import contextlib
import os
import shlex
import shutil

import psutil
import pytest

from harness import BINARY, BUILD, MPIEXEC, QUALIFICATION, ROOT, eventually
from harness.mpi import OPEN_MPI, RANK_VARIABLE, SRUN_MPI
from harness.paths import LAB_BIN

pytestmark = pytest.mark.xdist_group("slurm")

PATH = {"PATH": f"{BUILD}:{os.environ['PATH']}"}
TWO_GROUPS = "-N1 --ntasks-per-node=2 -w h1 : -N1 --ntasks-per-node=2 -w h2".split()
ONE_GROUP = pytest.mark.mpich("under Open MPI, guard asks for --launcher in a heterogeneous job")
# `sbatch --wait` looks only every ten seconds. The link gives an example's records a fixed name.
SUBMIT = r"""
id=$("$@")
[[ $0 == - ]] || ln -s "$0-$id.jsonl" metrics
echo "$id" >id
while [[ $(squeue -hj "$id") ]]; do sleep 0.2; done
[[ $(scontrol show job "$id" | grep -A9 "^JobId=$id ") =~ \ ExitCode=([0-9]+) ]]
exit "${BASH_REMATCH[1]}"
"""
SBATCH = ["sbatch", "--parsable", "-o", "log"]


@pytest.fixture
def run(start, slurm, tmp_path):
    """run(*command) runs it in the hub, which stands for a login host. Records come from `metrics`."""
    def run_in_hub(*command, env=None, **options):
        return start(*command, lab=slurm, cwd=tmp_path, metrics=tmp_path / "metrics",
                     env={**PATH, **(env or {})}, **options)
    yield run_in_hub
    slurm.hub("scancel", "--me")


@pytest.fixture
def folder(slurm):
    return slurm.mkdir("/mnt/moose")


@pytest.fixture
def terminal():
    """The streams that `srun --pty` needs. Nobody reads the screen, which holds a few kilobytes."""
    ends = os.openpty()
    yield {"stdin": ends[1], "stdout": ends[1]}
    for end in ends:
        os.close(end)


def guard(folder, *command, flags=()):
    return [BINARY, "guard", folder, "--metrics", "metrics", *flags, "--", *command]


def line(words):
    return shlex.join(map(str, words))


def submission(example, options, *arguments):
    return ["bash", "-ec", SUBMIT, example, *SBATCH, *options, ROOT / f"config/slurm-{example}.sbatch",
            *arguments]


def proved_hosts(job):
    """Also asserts that no host had a second rank."""
    assert job.verdict["workers"] == 0
    return [member["host"] for member in job.records(QUALIFICATION)[0]["members"]]


def give_local_locks(lab, host, folder):
    lab.on(host, "mount", "--bind", folder.replace("moose", "moose-local"), folder)


@pytest.mark.parametrize("example", ["check", pytest.param("guard", marks=ONE_GROUP), "campaign"])
def test_an_example_finds_local_locks_in_the_second_group(run, slurm, folder, tmp_path, example):
    (tmp_path / "seeds").mkdir()
    (tmp_path / "seeds/seed").write_text("seed")
    give_local_locks(slurm, "h2", folder)
    arguments = {"check": [folder], "guard": [folder, "--", "true"],
                 "campaign": ["-i", "seeds", "-o", folder, "--", "true"]}[example]
    run(*submission(example, TWO_GROUPS, *arguments)).failure(65, "not_excluded")


@ONE_GROUP
def test_the_steps_of_a_heterogeneous_job_keep_their_layout(run, folder, tmp_path):
    job = run(*submission("guard", TWO_GROUPS, folder, "--", "srun", "--het-group=0,1", "hostname"))
    job.finish(0)
    assert proved_hosts(job) == ["h1", "h2"]
    lines = (tmp_path / "log").read_text().splitlines()
    assert sorted(each for each in lines if "symcc-mpid" not in each) == ["h1", "h1", "h2", "h2"]


@pytest.fixture
def mount_on_hub(slurm):
    yield lambda *options: slurm.hub("mfsmount", "/mnt/moose", "-H", "hub", *options)
    slurm.hub("umount", "--lazy", "/mnt/moose")


@pytest.mark.parametrize("shape", [["-N2"], pytest.param(TWO_GROUPS, marks=ONE_GROUP)],
                         ids=["plain", "heterogeneous"])
def test_the_login_host_of_salloc_is_proved(run, folder, mount_on_hub, shape):
    mount_on_hub()
    job = run("salloc", *shape, *guard(folder, "true"))
    job.finish(0)
    assert proved_hosts(job) == ["hub", "h1", "h2"]


def test_local_locks_on_the_login_host_keep_the_command_from_starting(run, folder, mount_on_hub):
    mount_on_hub("-o", "mfsnobsdlocks,mfsnoposixlocks")
    job = run("salloc", "-N2", *guard(folder, "echo", "ran"))
    job.failure(65, "not_excluded")
    assert job.stdout == ""


@pytest.mark.skipif(not OPEN_MPI, reason="guard itself starts Hydra's proxies")
def test_a_launcher_that_misses_a_node_keeps_the_command_from_starting(run, folder, tmp_path):
    astray = {"OMPI_MCA_plm_slurm_args": "--nodelist=h1"}
    script = line(guard(folder, "touch", "ran"))
    job = run("bash", "-ec", SUBMIT, "-", *SBATCH, "-N2", "--wrap", script, env=astray)
    assert job.wait() == 65 and job.verdict["hosts"] == 1 and not (tmp_path / "ran").exists()


def test_a_login_host_without_the_folder_is_left_out(run, folder):
    job = run("salloc", "-N2", *guard(folder, "true"))
    job.finish(0)
    assert proved_hosts(job) == ["h1", "h2"]


@pytest.mark.parametrize("step", [["-N2", "-n2"], ["-N1", "-n1"]], ids=["two shells", "one of two nodes"])
def test_guard_runs_in_an_interactive_shell(run, folder, terminal, tmp_path, step):
    (tmp_path / "typed").write_text(line(guard(folder, "true")) + "; exit")
    job = run("salloc", "-N2", "-n2", "srun", *step, "--pty", "bash", "--rcfile", "typed", **terminal)
    job.finish(0)
    assert proved_hosts(job) == ["h1", "h2"]


@pytest.mark.parametrize("submitter, first", [
    (["-N2", "-n2", "srun", SRUN_MPI, "--cpu-bind=none"], "SLURM_PROCID"),
    (["-N2", "-n2", MPIEXEC], RANK_VARIABLE),
    (["-n1", ":", "-n1", "srun", "--het-group=0,1"], "SLURM_PROCID"),
], ids=["step", "rank", "heterogeneous step"])
def test_guard_runs_in_a_job_that_was_submitted_by(run, folder, submitter, first):
    submit = [*SBATCH, "-N2", "-n2", ROOT / "config/slurm-guard.sbatch", folder, "--", "true"]
    job = run("bash", "-ec", SUBMIT, "guard", "salloc", *submitter,
              "sh", "-c", f'[ "${first}" != 0 ] || {line(submit)}')
    job.finish(0)
    assert proved_hosts(job) == ["h1", "h2"]


def test_a_step_keeps_its_status_in_a_job_that_a_rank_submitted(run, slurm):
    broken = slurm.mkdir("/mnt/moose-local")
    check = line(["srun", SRUN_MPI, BINARY, "check", broken, "--metrics", "metrics"])
    job = run("bash", "-ec", SUBMIT, "-", MPIEXEC, "-n", 1, *SBATCH, "-N2", "-n2", "--wrap", check)
    job.failure(65, "not_excluded")


@pytest.mark.parametrize("launcher", [["srun"], [MPIEXEC], ["srun", "--pty"]], ids=["srun", "mpiexec", "pty"])
def test_a_guard_that_is_started_twice_is_refused(run, folder, terminal, tmp_path, launcher):
    job = run("salloc", "-N2", "-n2", *launcher, "sh", "-c", 'exec "$@" 2>>errors', "-",
              *guard(folder, "touch", "ran"), **terminal)
    assert job.wait() == 64
    assert "from the batch shell" in (tmp_path / "errors").read_text() and not (tmp_path / "ran").exists()


def test_an_older_slurm_is_refused_until_all_steps_overlap(run, folder, tmp_path):
    # As in 21.08, a step that does not ask to overlap waits for the daemon's.
    (tmp_path / "srun").write_text(f"""#!/bin/sh
[ "$1" != --version ] || exec echo slurm 21.08.8
[ "$SLURM_OVERLAP" ] || exec sleep 600
exec {shutil.which("srun")} "$@"
""")
    (tmp_path / "srun").chmod(0o755)
    command = ["salloc", "-N2", *guard(folder, "srun", "true")]
    older = {"PATH": f"{tmp_path}:{os.environ['PATH']}"}
    job = run(*command, env=older)
    assert job.wait(30) == 64 and "export SLURM_OVERLAP=1" in job.stderr
    run(*command, env={**older, "SLURM_OVERLAP": 1}).finish(0)


@pytest.mark.mpich("it follows the advice for Hydra")
def test_a_flux_job_is_told_how_to_cover_its_hosts(run, folder, tmp_path):
    flux = {"FLUX_URI": "local:///nowhere", "HYDRA_LAUNCHER_EXEC": LAB_BIN / "fake-ssh"}
    job = run(LAB_BIN / "on", "h1", *guard(folder, "true"), env=flux)
    assert job.wait() == 0 and "HYDRA_HOST_FILE=hosts" in job.stderr
    (tmp_path / "hosts").write_text("h1\nh2\n")
    job = run(LAB_BIN / "on", "h1", *guard(folder, "true"), env={**flux, "HYDRA_HOST_FILE": "hosts"})
    assert job.finish(0)["hosts"] == 2 and "Flux" not in job.stderr


@pytest.mark.parametrize("mount, warned", [("/mnt/moose", True), ("/mnt/moose-local", False)])
def test_a_library_on_the_mount_of_the_folder_gets_a_warning(run, slurm, folder, mount, warned):
    library = next(each.path for each in psutil.Process().memory_maps() if "/libm." in each.path)
    libraries = slurm.mkdir(mount)
    slurm.on("h1", "cp", library, f"{libraries}/libm.so.6")
    job = run(LAB_BIN / "on", "h1", "env", f"LD_LIBRARY_PATH={libraries}", *guard(folder, "true"))
    assert job.wait() == 0
    assert (f"{libraries}/libm.so.6 is on the same mount" in job.stderr) == warned


def test_a_signal_to_the_batch_shell_reaches_the_application_once(run, slurm, folder, tmp_path):
    counter = """
import os, signal
awaited = {signal.SIGUSR1, signal.SIGUSR2, signal.SIGINT, signal.SIGTERM}
signal.pthread_sigmask(signal.SIG_BLOCK, awaited)
with open("signals", "w", buffering=1) as seen:
    while (number := signal.sigwait(awaited)) != signal.SIGTERM:
        print(signal.Signals(number).name, file=seen)
os._exit(3)
"""
    job = run(*submission("guard", [], folder, "--", "/usr/bin/python3", "-c", counter))
    seen = tmp_path / "signals"
    job.wait_until(seen.exists, "the application")
    job_id = (tmp_path / "id").read_text().strip()
    for name in "SIGUSR1", "SIGINT", "SIGUSR2":
        slurm.hub("scancel", "--batch", f"--signal={name}", job_id)
        job.wait_until(lambda: name in seen.read_text(), name)
    slurm.hub("scancel", "--batch", "--signal=TERM", job_id)
    assert job.wait() == 3
    assert seen.read_text().split() == ["SIGUSR1", "SIGINT", "SIGUSR2"]


def state_of(lab, job_id):
    return lab.hub("squeue", "-h", "-t", "all", "-j", job_id, "-o", "%T").strip()


def test_a_failed_proof_on_live_nodes_is_not_requeued(run, slurm, folder, tmp_path):
    job = run(*submission("guard", ["--requeue"], folder, "--interval", 0.5, "--", "sleep", 600))
    job_id = job.wait_generation(0)["batch_job_id"]
    give_local_locks(slurm, "h2", folder)
    assert job.wait() == 70
    assert state_of(slurm, job_id) == "FAILED" and "does not answer" not in (tmp_path / "log").read_text()


@pytest.mark.long
@pytest.mark.parametrize("event, state", [
    ("scontrol update NodeName=h2 State=DOWN Reason=dead", "PENDING"), ("scancel --me", "CANCELLED"),
], ids=["requeued", "cancelled"])
def test_after_the_death_of_a_node_slurm_decides(start, new_lab, tmp_path, event, state):
    lab = new_lab(2, "moosefs", "slurm")
    job = start(*submission("guard", ["--requeue"], lab.mkdir("/mnt/moose"), "--", "srun", "sleep", 600),
                lab=lab, cwd=tmp_path, metrics=tmp_path / "metrics", env=PATH)
    job_id = job.wait_generation(0)["batch_job_id"]
    lab.hub("ip", "link", "set", "vh2", "nomaster")
    job.wait_until(lambda: "a node does not answer" in (tmp_path / "log").read_text(), "the wait", 240)
    lab.hub(*event.split())  # Slurm itself would find the node dead after SlurmdTimeout, which is 5 minutes.
    eventually(lambda: not runs_batch_script(job), "the batch script to end")
    # The job is completing until the dead node is given up.
    lab.hub("scontrol", "update", "NodeName=h2", "State=DOWN", "Reason=dead")
    eventually(lambda: state_of(lab, job_id) == state, f"the job to be {state}")


def runs_batch_script(job):
    for process in job.processes():
        with contextlib.suppress(psutil.Error):
            if any(word.endswith("slurm_script") for word in process.cmdline()):
                return True
    return False
