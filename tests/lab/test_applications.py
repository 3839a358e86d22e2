"""Real applications on the lab's mounts, against what `audit` says of them.

docs/measured-applications.md has the method and the results.
"""

import json
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import pytest

from harness import eventually
from harness.mounts import MOUNTS, PATIENT
from harness.paths import LAB_BIN
from harness.proof import APPLICATIONS

PROGRAM = ("/usr/bin/python3", "-B", Path(__file__).with_name("applications"))

# A loss can need a race to be won, and a verdict needs steps that beat a cache. A busy machine may miss
# either, so a pair in LOSING or SOUND gets this many runs or audits to show it.
TRIES = 5
LIMIT = 400


def pairs(applications_by_mount):
    return {(mount, application) for mounts, applications in applications_by_mount.items()
            for mount in mounts.split() for application in applications.split()}


# These lose data reliably, which shows that every application's driver can detect a loss.
LOSING = pairs({
    "gluster": "sqlite sqlite-wal hdf5 filelock lock-file git append-log",
    "gluster-tuned": "sqlite sqlite-wal filelock lock-file append-log",
    "moose kceph": "sqlite-wal",
    "ceph": "sqlite sqlite-wal append-log mpi-io",
    "ceph-direct nfs3 nfs4 ganesha smb": "append-log",
    "bindfs sshfs": "sqlite sqlite-wal hdf5 filelock mpi-io",
    "smb-loose": "lock-file",
    "nfs3-localflock": "hdf5 filelock",
    "nfs3-localposix": "sqlite mpi-io",
})

# These can lose data, but too seldom for a test to show it.
SELDOM_LOSING = pairs({"moose": "sqlite hdf5"})

# These have never lost data, and the mount's design says that they cannot. The docs list the sound pairs
# that are left out, since an audit cannot show them to be safe.
SOUND = pairs({
    "gluster-direct": "sqlite hdf5 filelock lock-file git append-log mpi-io",
    "moose": "filelock lock-file git",
    "ceph-direct": "sqlite hdf5 filelock mpi-io",
    "nfs3 nfs3-localflock": "sqlite",
    "nfs4 ganesha": "sqlite hdf5 filelock lock-file",
    "nfs4-lookup": "git",
    "gfs2": "sqlite hdf5 filelock mpi-io",
})

# The pairs that tell most for their time. The rest is left to --long.
QUICK = pairs({
    "gluster": " ".join(APPLICATIONS),
    "gluster-tuned": "sqlite sqlite-wal filelock lock-file append-log",
    "moose": "sqlite hdf5 filelock lock-file git",
    "ceph": "sqlite sqlite-wal filelock mpi-io",
    "nfs4": "sqlite hdf5 filelock lock-file append-log",
})


@dataclass
class Outcome:
    acknowledged: list  # A count for each writer.
    lost: int
    corrupt: str | None
    errors: list

    @property
    def damaged(self):
        return self.lost > 0 or self.corrupt is not None

    def __str__(self):
        damage = f"corrupt ({self.corrupt[:80]})" if self.corrupt else f"lost {self.lost}"
        first_error = f", first {self.errors[0][:200]!r}" if self.errors else ""
        return f"{damage} of {sum(self.acknowledged)}, {len(self.errors)} errors{first_error}"


@pytest.fixture
def run_application(start, lab, mount, tmp_path):
    """run_application(name) has two hosts write, and judges the files as the third host reads them."""
    def run(application, tries=2):
        *writers, reader = lab.hosts
        folder, records = lab.mkdir(mount.path), Path(tempfile.mkdtemp(dir=tmp_path))
        job = start(LAB_BIN / "mpirun-lab", "-hosts", ",".join(writers), "-n", len(writers),
                    *PROGRAM, "write", application, folder, records, writers[0], lab=lab)

        def done():
            return len(list(records.glob("*.done"))) == len(writers)

        # MPI_Finalize can hang, so this does not wait for the writers to exit.
        deadline = time.monotonic() + LIMIT
        eventually(lambda: done() or not job.running or time.monotonic() > deadline, "the writers", 2 * LIMIT)
        hung = job.running and not done()
        job.kill()
        if hung and tries > 1:  # ceph-fuse has been seen to hang two appenders.
            return run(application, tries - 1)
        assert not hung, f"the writers did not finish in {LIMIT} s"
        lab.on(reader, "cp", "-r", "--reflink=never", "--sparse=never", folder, records / "copy")
        judge = subprocess.run([*PROGRAM, "judge", application, records / "copy", records],
                               stdout=subprocess.PIPE, check=True, timeout=LIMIT)
        outcome = Outcome(**json.loads(judge.stdout))
        if not done():
            outcome.errors.append(f"a writer died: {job.stdout}{job.stderr}")
        return outcome
    return run


@pytest.fixture(scope="session")
def audit_reports():
    return {}


@pytest.fixture
def audit(audit_reports, launch, lab, mount, tmp_path):
    """audit(number, seconds) is this mount's report from that try, with that limit. Tests share reports."""
    def report(number, seconds):
        key = (mount.name, number, seconds)
        if key not in audit_reports:
            output = tmp_path / f"audit-{number}.json"
            with output.open("w") as file:
                job = launch("audit", "--json", "--guarantee-timeout", seconds, *PATIENT,
                             lab.mkdir(mount.path), lab=lab, stdout=file)
            assert job.wait(LIMIT) in (0, 65)
            [audit_reports[key]] = json.loads(output.read_text())["folders"]
        assert set(audit_reports[key]["applications"]) == set(APPLICATIONS)
        return audit_reports[key]
    return report


def test_every_application_is_shown_to_lose_data_in_the_quick_suite():
    assert {application for _, application in LOSING & QUICK} == set(APPLICATIONS)
    assert not LOSING & SOUND
    assert {name for name, _ in LOSING | SOUND | QUICK} <= set(MOUNTS)


@pytest.mark.parametrize("mount, application", [
    mount.param(application, id=f"{mount.name}-{application}",
                marks=[] if (mount.name, application) in QUICK else [pytest.mark.long])
    for mount in MOUNTS.values() for application in APPLICATIONS])
def test_audit_agrees_with_the_real_application(audit, run_application, mount, application):
    losing, sound, quick = ((mount.name, application) in table for table in (LOSING, SOUND, QUICK))
    # MooseFS and Ceph use up a long time limit, which CI cannot afford. Elsewhere it is given, since a
    # verdict that is undecided only for lack of time could hide a wrong one.
    seconds = 10 if quick and not mount.in_guests else 60
    reports, verdicts = [], []
    while len(reports) < (TRIES if sound else 1) and "safe" not in verdicts:
        reports.append(audit(len(reports), seconds))
        verdicts.append(reports[-1]["applications"][application])
    for _ in range(TRIES if losing else 1):
        outcome = run_application(application)
        if outcome.damaged:
            break
    print(f"{mount.name} {application}: {'/'.join(verdicts)}; {outcome}")

    evidence = f"{outcome}; audit: {[report['guarantees'] for report in reports]}"
    if outcome.damaged or (mount.name, application) in SELDOM_LOSING:
        assert "safe" not in verdicts, evidence
    if losing:
        assert outcome.damaged, evidence
    if sound:
        assert not outcome.damaged and not outcome.errors and all(outcome.acknowledged), evidence
        assert "safe" in verdicts, evidence
        assert "unsafe" not in verdicts, evidence
