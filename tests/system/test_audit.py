"""`audit`: one report on several folders, whatever is wrong with some hosts."""

import errno
import json
import re

import pytest

from harness import Fault
from harness.proof import APPLICATIONS


def audit(launch, *arguments, code, **options):
    job = launch("audit", "--json", "--guarantee-timeout", 60, *arguments, **options)
    assert job.wait() == code
    [report] = job.records()
    assert json.loads(job.stdout) == report and report["exit_code"] == code
    return report


def test_two_audits_differ_only_in_run(launch, shared):
    first, second = [audit(launch, shared, "--for", "sqlite", hosts=3, code=0) for _ in range(2)]
    assert first.pop("run") != second.pop("run")
    assert first == second
    [folder] = first["folders"]
    assert (folder["directory"], folder["faulty_hosts"]) == (str(shared), [])
    assert set(folder["guarantees"].values()) == {"holds"}
    assert folder["applications"] == dict.fromkeys(APPLICATIONS, "safe")
    assert list(shared.iterdir()) == []


def test_one_run_names_every_faulty_host(launch, shared, tmp_path):
    private = tmp_path / "private"
    private.mkdir()
    faults = [Fault("redirect", ranks=0, dir=shared, to=private), Fault("domain", ranks=2),
              Fault("fail", ranks=4, calls="mkdir", errno=errno.EROFS)]
    report = audit(launch, shared, hosts=6, faults=faults, code=65)
    [folder] = report["folders"]
    assert folder["faulty_hosts"] == ["node0", "node2", "node4"]
    assert set(folder["applications"].values()) == {"unsafe"}
    found = {(each["category"], *each["hosts"]) for each in report["run"]["folders"][0]["findings"]}
    assert found == {("not_shared", "node0"), ("not_excluded", "node2"), ("observation", "node4")}
    assert list(shared.iterdir()) == list(private.iterdir()) == []


@pytest.mark.parametrize("call", ["read", "write"])
def test_stale_data_is_put_down_to_the_reader_or_the_writer_that_causes_it(launch, shared, call):
    fault = Fault("ignore", ranks=1, calls=call, path="*/fresh-data-*")
    assert audit(launch, shared, hosts=4, faults=[fault], code=0)["folders"][0]["faulty_hosts"] == ["node1"]


def test_each_kind_of_lock_gets_its_own_verdict(launch, shared):
    def folder(*arguments, code):
        faults = [Fault("ignore", calls="lock", kinds="posix")]
        return audit(launch, shared, *arguments, hosts=2, faults=faults, code=code)["folders"][0]

    found = folder(code=65)
    assert [found["guarantees"][kind] for kind in ("flock", "posix")] == ["holds", "fails"]
    assert [found["applications"][name] for name in ("hdf5", "sqlite")] == ["safe", "unsafe"]
    assert folder("--for", "hdf5", code=0)["faulty_hosts"] == []


def test_only_what_is_required_decides_the_exit_code(launch, shared):
    def torn_appends():
        return [Fault("ignore", calls="write", path="*/atomic-append-*", times=1)]

    report = audit(launch, shared, hosts=2, faults=torn_appends(), code=0)
    assert report["folders"][0]["applications"]["append-log"] == "unsafe"
    audit(launch, shared, "--for", "append-log", hosts=2, faults=torn_appends(), code=65)


def test_it_goes_on_past_a_missing_folder_and_one_that_hangs(launch, shared, tmp_path):
    hung = tmp_path / "hung"
    hung.mkdir()
    odd = shared / 'a "b"\n\udcff'
    odd.mkdir()
    stall = Fault("stall", ranks=1, calls="mkdir", path="*/hung/*")
    report = audit(launch, tmp_path / "missing", hung, odd, "--local-probe-timeout", 10, hosts=3,
                   faults=[stall], code=65)
    assert [(each["passed"], each["faulty_hosts"]) for each in report["folders"]] == [
        (False, ["node0", "node1", "node2"]), (False, ["node1"]), (True, [])]
    assert set(report["folders"][1]["applications"].values()) == {"undecided"}
    assert report["folders"][2]["directory"].endswith('a "b"\n\ufffd')


def test_a_stalled_call_may_end_before_the_next_folder_is_begun(launch, shared):
    stall = Fault("stall", ranks=1, calls="write", ms=9000, path="*/disjoint-writes-0.*", times=1)
    job = launch("audit", "--json", "--guarantee-timeout", 5, shared, shared, hosts=2, faults=[stall])
    assert job.wait() == 0
    [report] = job.records()
    assert report["folders"][0]["guarantees"]["disjoint-writes"] == "undecided"
    assert report["run"]["folders"][0]["elapsed"] > 9
    assert list(shared.iterdir()) == []


def test_one_host_leaves_everything_undecided(launch, shared):
    [folder] = audit(launch, shared, ranks=2, code=65)["folders"]
    assert {*folder["guarantees"].values(), *folder["applications"].values()} == {"undecided"}


def test_a_rehearsal_passes_but_calls_no_application_safe(launch, shared):
    job = launch("audit", shared, "--rehearse", 2, "--for", "sqlite", "--guarantee-timeout", 60, ranks=2)
    assert job.wait() == 0
    assert re.search("sqlite +undecided", job.stdout)
    assert job.stderr.endswith("a rehearsal proves nothing; exit 0\n")


def test_people_get_progress_and_two_tables(launch, shared):
    job = launch("audit", shared, hosts=3, faults=[Fault("domain", ranks=1, kinds="flock")])
    assert job.wait() == 65
    assert f"{shared}: posix locks hold" in job.stderr
    parts = [r"Audit of 20\d\d-\d\d-\d\d \d\d:\d\d UTC, by symcc-mpid \d",
             r"GUARANTEE +RESULT +flock +posix", r"exclusion +fails +fails +holds", "APPLICATION",
             r"hdf5 +unsafe +flock locks fail on node1", "Faulty hosts: node1", "cause: ", "cure: "]
    assert re.search(".*".join(parts), job.stdout, re.DOTALL)


def test_a_signal_gives_the_folders_that_are_finished(launch, shared, tmp_path):
    (tmp_path / "slow").mkdir()
    stall = Fault("stall", calls="write", ms=1000, path="*/slow/*/atomic-append-*", times=5)
    job = launch("audit", "--json", shared, tmp_path / "slow", hosts=2, faults=[stall])
    job.wait_until(lambda: stall.struck, "the second folder")
    job.stop()
    job.wait()
    [report] = job.records()
    assert (report["exit_code"], report["complete"], len(report["folders"])) == (65, False, 1)
    assert list((tmp_path / "slow").iterdir()) == []
