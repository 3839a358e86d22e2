"""Each cure that the lab can apply: the check fails and gives the cure, and passes once it is applied."""

import contextlib
import re
import uuid

import pytest

from harness import Fault
from harness.campaign import GraphCampaign
from harness.mounts import MOUNTS, PATIENT, on_mounts
from harness.proof import failed_renewal, failed_start

LONG = [pytest.mark.long]
GLUSTER_CURE = ("write-behind, and mount every client with "
                "direct-io-mode=enable,attribute-timeout=0,entry-timeout=0")
FUSE_CURE = "direct_io,attr_timeout=0,entry_timeout=0"


@pytest.fixture
def check(launch, lab):
    """check(folder, *flags) on two hosts, which are enough to see a fault."""
    def start_check(folder, *flags, hosts=None):
        return launch("check", folder, *flags, *PATIENT, "--guarantee-timeout", 100, lab=lab,
                      hosts=hosts or lab.hosts[:2])
    return start_check


@pytest.fixture
def mount_at(lab):
    """mount_at(path, *command) mounts something until the test ends. The command gets `path` appended."""
    with contextlib.ExitStack() as mounted:
        def mount_on(path, *command, hosts=None):
            for host in hosts or lab.hosts[:2]:
                lab.on(host, "mkdir", "-p", path)
                lab.on(host, *command, path)
                mounted.callback(lab.unmount, host, path)
        yield mount_on


def assert_cure(job, category, folder, words):
    hint = failed_start(job, category)["hint"]
    assert words in hint and str(folder) in hint


def lock_row(name, words, cured, locks="flock,posix", marks=()):
    return MOUNTS[name].param(words, cured, locks, id=f"{name}-to-{cured}", marks=marks)


@pytest.mark.parametrize("mount, words, cured, locks", [
    lock_row("moose-local", "mfsnobsdlocks", "moose"),
    lock_row("bindfs", "--enable-lock-forwarding --multithreaded", "bindfs-fwd", "flock"),
    lock_row("smb-nobrl", "with nobrl on g[1-2]", "smb", marks=LONG),
    lock_row("nfs3-nolock", "with nolock on g[1-2]", "nfs3"),
    lock_row("nfs3-nolock", "use NFS 4", "nfs4-nolock", marks=LONG),
    lock_row("nfs3-localflock", "local_lock=none", "nfs3", marks=LONG),
    lock_row("nfs3-localflock", "--locks posix", "nfs3-localflock", "posix", marks=LONG),
    lock_row("nfs3-localposix", "local_lock=none", "nfs3", marks=LONG),
    lock_row("gfs2-localflocks", "with localflocks on g[1-2]", "gfs2"),
    lock_row("ocfs2-localflocks", "with localflocks on g[1-2]", "ocfs2", "flock"),
    lock_row("ocfs2", "--locks flock", "ocfs2", "flock"),
])
def test_local_locks_are_cured(check, lab, mount, words, cured, locks):
    folder = lab.mkdir(mount.path)
    assert_cure(check(folder), "not_excluded", folder, words)
    assert check(lab.mkdir(MOUNTS[cured].path), "--locks", locks).finish(0)["cluster_lock_verified"]


def guarantee_row(name, guarantee, words, cured, marks=()):
    return MOUNTS[name].param(guarantee, words, cured, id=f"{name}-{guarantee}", marks=marks)


def fails_with_cure(check, folder, guarantee, words, *flags):
    category = "stale_data" if guarantee == "fresh-data" else "broken_guarantee"
    assert_cure(check(folder, "--require", guarantee, *flags), category, folder, words)


@pytest.mark.parametrize("mount, guarantee, words, cured", [
    guarantee_row("gluster-tuned", "fresh-data", GLUSTER_CURE, "gluster-direct"),
    guarantee_row("gluster-tuned", "close-to-open", GLUSTER_CURE, "gluster-direct"),
    guarantee_row("gluster-tuned", "atomic-rename", GLUSTER_CURE, "gluster-direct"),
    guarantee_row("gluster-tuned", "atomic-append", GLUSTER_CURE, "gluster-direct", LONG),
    guarantee_row("ceph", "fresh-data", "fuse_disable_pagecache = true", "ceph-direct"),
    guarantee_row("smb", "fresh-data", "cache=none,actimeo=0", "smb-none"),
    guarantee_row("smb-loose", "fresh-data", "cache=none,actimeo=0", "smb-none", LONG),
    guarantee_row("smb-loose", "close-to-open", "cache=none,actimeo=0", "smb-none"),
    guarantee_row("nfs3-nocto", "close-to-open", "with nocto on g[1-2]", "nfs4", LONG),
    guarantee_row("9p-loose", "fresh-data", "cache=none", "9p"),
    guarantee_row("9p-loose", "close-to-open", "cache=none", "9p"),
    guarantee_row("9p-loose", "atomic-rename", "cache=none", "9p"),
    guarantee_row("9p-loose", "locked-append", "cache=none", "9p"),
    guarantee_row("9p-loose", "atomic-append", "cache=none", "9p"),
    guarantee_row("9p-loose", "disjoint-writes", "cache=none", "9p"),
])
def test_a_guarantee_holds_on_the_mount_that_has_its_cure(check, lab, mount, guarantee, words, cured):
    fails_with_cure(check, lab.mkdir(mount.path), guarantee, words)
    check(lab.mkdir(MOUNTS[cured].path), "--require", guarantee).finish(0)


@on_mounts("nfs4")
def test_nfs_of_unknown_version_is_taken_for_nfs_3(launch, lab, mount):
    hidden = Fault("fail", calls="open", path="/proc/*/mountinfo")
    job = launch("check", lab.mkdir(mount.path), "--require", "close-to-open", "--guarantee-timeout", 100,
                 *PATIENT, lab=lab, hosts=lab.hosts[:2], faults=[hidden])
    assert "/proc/self/mountinfo" in failed_start(job, "timeout")["hint"]


@on_mounts("nfs4")
def test_atomic_rename_holds_on_nfs_only_without_its_cache_of_names(check, lab, mount):
    def read_after_a_rename(parent):
        # The link keeps the old file on the server. The reader has made nothing in this folder.
        folder = f"{parent}/by-g2"
        lab.on("g2", "sh", "-c", f"mkdir {folder}; cd {folder}; echo old >file; ln file kept; sleep 1")
        lab.on("g1", "cat", f"{folder}/file", f"{folder}/file")
        lab.on("g2", "sh", "-c", f"echo new >{folder}/draft; mv {folder}/draft {folder}/file")
        return lab.on("g1", "cat", f"{folder}/file").strip()

    # The client asks again after 30 s, which a busy machine may take.
    assert any(read_after_a_rename(lab.mkdir(mount.path)) == "old" for _ in range(3))
    cause = check(lab.mkdir(mount.path), "--require", "atomic-rename").finish(65)["errors"][0]
    assert "lookupcache=none" in cause["hint"]
    cured = MOUNTS["nfs4-lookup"].path
    assert read_after_a_rename(lab.mkdir(cured)) == "new"
    check(lab.mkdir(cured), "--require", "atomic-rename").finish(0)


@on_mounts("nfs4")
def test_git_loses_a_push_on_nfs_through_its_cache_of_names(lab, mount):
    def branch_after_two_pushes(folder):
        origin, clone = f"{folder}/origin.git", f"/dev/shm/{uuid.uuid4().hex}"

        def run(host, script, check=True):
            git = 'git() { command git -c user.name=lab -c user.email=lab "$@"; }; '
            return lab.on(host, "sh", "-ec", git + script, check=check)

        # A push to HEAD's branch makes HEAD.lock beside packed-refs, which clears the cache.
        run("g2", f"git init --bare --template= -b other {origin}; cd {origin}; "
                  "git update-ref refs/heads/topic $(git commit-tree -m root $(git mktree </dev/null)); "
                  "git pack-refs --all; sleep 1")
        for host in ("g2", "g1"):
            run(host, f"git clone --template= -b topic {origin} {clone}; "
                      f"git -C {clone} commit --allow-empty -m {host}")
        # The old packed-refs is open, as in any git command that runs meanwhile.
        run("g2", f"exec 3<{origin}/packed-refs; git -C {clone} push; git -C {origin} pack-refs --all; "
                  "sleep 60 >/dev/null 2>&1 &")
        run("g1", f"git -C {clone} push", check=False)
        return run("g3", f"git -C {origin} log --format=%s topic").split()

    assert any(branch_after_two_pushes(lab.mkdir(mount.path)) == ["g1", "root"] for _ in range(3))
    assert branch_after_two_pushes(lab.mkdir(MOUNTS["nfs4-lookup"].path)) == ["g2", "root"]


@on_mounts("nfs3")
def test_close_to_open_never_holds_on_nfs_3_and_does_on_nfs_4(check, lab, mount):
    cause = check(lab.mkdir(mount.path), "--require", "close-to-open").finish(65)["errors"][0]
    # It fails if the hosts are quick enough to meet the fault, and is undecided if not.
    assert cause["category"] == "broken_guarantee" or "NFS 3" in cause["detail"], cause
    assert "vers=4.2" in cause["hint"]
    check(lab.mkdir(MOUNTS["nfs4"].path), "--require", "close-to-open").finish(0)


@pytest.mark.long
@pytest.mark.parametrize("guarantee", ["fresh-data", "close-to-open", "atomic-rename"])
@on_mounts("gluster")
def test_the_cure_for_glusterfs_works_from_its_defaults(launch, check, lab, new_lab, mount, guarantee):
    fails_with_cure(check, lab.mkdir(mount.path), guarantee, GLUSTER_CURE)
    cured = new_lab(2, "gluster-tuned")
    launch("check", cured.mkdir("/mnt/gluster-direct"), "--require", guarantee, "--guarantee-timeout", 100,
           lab=cured).finish(0)


@pytest.mark.parametrize("guarantee", ["fresh-data", "close-to-open", "atomic-rename",
                                       pytest.param("atomic-append", marks=LONG)])
@on_mounts("bindfs-fwd")
def test_the_options_for_any_fuse_mount_cure_bindfs(check, lab, mount_at, mount, guarantee):
    fails_with_cure(check, lab.mkdir(mount.path), guarantee, FUSE_CURE, "--locks", "flock")
    cured = f"/mnt/{uuid.uuid4().hex}"
    mount_at(cured, "bindfs", "--no-allow-other", "--multithreaded", "--enable-lock-forwarding",
             "-o", FUSE_CURE, lab.folder / "data/export")
    check(lab.mkdir(cured), "--require", guarantee, "--locks", "flock").finish(0)


@pytest.mark.long
@on_mounts("kceph")
def test_stale_data_on_the_kernels_ceph_client_is_cured_by_ceph_fuse(launch, check, lab, lab_for, mount):
    fails_with_cure(check, lab.mkdir(mount.path), "fresh-data", "ceph-fuse with fuse_disable_pagecache")
    cured = lab_for(MOUNTS["ceph-direct"])
    launch("check", cured.mkdir("/mnt/ceph-direct"), "--require", "fresh-data", "--guarantee-timeout", 100,
           *PATIENT, lab=cured).finish(0)


@pytest.mark.parametrize("mount", [MOUNTS["ceph"].param(), MOUNTS["kceph"].param(marks=LONG)])
def test_an_evicted_ceph_client_loses_its_locks_until_it_remounts(launch, check, lab, mount):
    folder, evicted = lab.mkdir(mount.path), lab.hosts[1]
    # Evicting takes seconds, and must be over before the renewal. In its midst, the EACCES that the kernel's
    # client then gives for a free lock would be the first fault, and is `unsupported`.
    job = launch(folder, "--interval", 15, *PATIENT, lab=lab, hosts=lab.hosts[:2])
    job.wait_generation(0)
    # Linux 6.1 can panic after it has unmounted a client that was evicted with unwritten data.
    lab.on(evicted, "sync", "--file-system", folder)
    try:
        lab.evict(evicted, mount.path)
        assert "remount" in failed_renewal(job, "lock_lost")["hint"]
        later = check(folder)
        assert_cure(later, "observation", folder, f"evicted the client on {evicted}")
    finally:
        job.kill()
        lab.unmount(evicted, mount.path)
        for service in mount.services:
            lab.up(service)
    check(folder).finish(0)


@on_mounts("moose")
def test_only_the_first_host_is_marked_if_it_alone_lacks_the_mount(check, lab, mount_at, mount, shared):
    bind = ["mount", "--bind", lab.mkdir(mount.path)]
    mount_at(shared, *bind, hosts=["h2", "h3"])
    job = check(shared, hosts=lab.hosts)
    assert_cure(job, "not_shared", shared, "On h1, ")
    assert {error["host"] for error in job.verdict["errors"]} == {"h1"}
    assert re.findall(r"^  (\S+) +not_shared ", job.stderr, re.MULTILINE) == ["h1"]
    mount_at(shared, *bind, hosts=["h1"])
    check(shared, hosts=lab.hosts).finish(0)


@on_mounts("s3fs")
def test_a_mount_that_hides_open_files_is_shared_but_does_not_exclude(check, lab, mount):
    folder = lab.mkdir(mount.path)
    assert_cure(check(folder), "not_excluded", folder, "object store")


@on_mounts("nfs4")
def test_nfs_4_hosts_share_a_row_though_each_has_its_own_address(check, lab, mount):
    job = check(lab.mkdir(mount.path))
    job.finish(0)
    assert re.findall(r"^  (\S+) +nfs4 ", job.stderr, re.MULTILINE) == ["g[1-2]"]


@on_mounts("smb")
def test_a_campaign_runs_on_smb_and_leaves_no_scratch_folder(launch, lab, mount, tmp_path):
    # Both ranks are masters, and one has the worker: two guests must not append to one log.
    graph = GraphCampaign(tmp_path, 10, output=lab.mkdir(mount.path))
    job = launch(*graph.command(*PATIENT), lab=lab, hosts=["g1", "g2"], ranks=3)
    graph.check_complete(job, lab)
    assert "could not remove" not in job.stderr
    assert not any(name.startswith((".symcc-litmus", ".symcc-probe")) for name in lab.listing(graph.output))
