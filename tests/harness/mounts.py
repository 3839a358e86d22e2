"""Every mount of the lab, so that a test can be written once for all of them.

    @on_mounts()                     # or on_mounts("nfs4", "smb"), or on_mounts(where=lambda m: m.locks)
    def test_something(launch, lab, mount):
        launch("check", lab.mkdir(mount.path), lab=lab)

The fixture `lab` is a running lab whose `hosts` are the mount's three clients. Tests share it, and must
leave it healthy. One that breaks it takes `own_lab` instead.
"""

from dataclasses import dataclass

import pytest

HOSTS = ("h1", "h2", "h3")
GUESTS = ("g1", "g2", "g3")  # Each has a kernel and a clock of its own, and starts programs slowly.

# For a job whose deadlines are not under test: on a busy machine, guests and Ceph overrun the defaults.
PATIENT = ("--probe-timeout", 100, "--local-probe-timeout", 60)


@dataclass(frozen=True)
class Mount:
    name: str
    group: str  # Mounts of one group share a lab, and their tests an xdist worker.
    services: tuple  # Each is started by tests/lab/bin/SERVICE-up.sh.
    hosts: tuple
    locks: tuple  # The kinds that exclude both other hosts and other processes of one host.
    long: bool  # Whether it is left to `scripts/test --lab --long`.

    @property
    def path(self):
        return f"/mnt/{self.name}"

    @property
    def in_guests(self):
        return self.hosts == GUESTS

    @property
    def marks(self):
        return [pytest.mark.xdist_group(self.group), *([pytest.mark.long] if self.long else [])]

    def param(self, *values, id=None, marks=()):
        """A row (mount, *values) for a test that makes its own `parametrize`."""
        return pytest.param(self, *values, id=id or self.name, marks=[*self.marks, *marks])


def _mounts(group, service, hosts, locks_by_name, long=False):
    return [Mount(name, group, (service,), hosts, tuple(locks.split()), long)
            for name, locks in locks_by_name.items()]


_ALL = "flock posix ofd"

MOUNTS = {mount.name: mount for mount in [
    *_mounts("cluster", "gluster", HOSTS, {"gluster": _ALL}),
    *_mounts("cluster", "moosefs", HOSTS, {"moose": _ALL, "moose-local": ""}),
    *_mounts("cluster", "fuse", HOSTS, {"bindfs": "", "bindfs-fwd": "flock", "sshfs": ""}),
    *_mounts("gluster-tuned", "gluster-tuned", HOSTS, {"gluster-tuned": _ALL, "gluster-direct": _ALL}),
    *_mounts("ceph", "ceph-fuse", HOSTS, {"ceph": _ALL, "ceph-direct": _ALL}),
    *_mounts("ceph", "ceph-kernel", GUESTS, {"kceph": _ALL}),
    *_mounts("smb", "smb", GUESTS, {"smb": _ALL, "smb-loose": _ALL, "smb-none": _ALL, "smb-nobrl": ""}),
    *_mounts("nfs", "nfs", GUESTS, {
        "nfs3": _ALL, "nfs3-nocto": _ALL, "nfs3-nolock": "", "nfs3-localflock": "posix ofd",
        "nfs3-localposix": "flock", "nfs4-lookup": _ALL,
        # Version 4 ignores the options that make locks local.
        "nfs4": _ALL, "nfs4-nolock": _ALL, "nfs4-localflock": _ALL, "nfs4-localposix": _ALL,
    }),
    *_mounts("ganesha", "ganesha", GUESTS, {"ganesha": _ALL}, long=True),
    *_mounts("9p", "9p", GUESTS, {"9p": _ALL, "9p-loose": _ALL}, long=True),
    *_mounts("gfs2", "gfs2", GUESTS, {"gfs2": _ALL, "gfs2-localflocks": ""}, long=True),
    *_mounts("ocfs2", "ocfs2", GUESTS, {"ocfs2": "flock", "ocfs2-localflocks": ""}, long=True),
    *_mounts("s3fs", "s3fs", HOSTS, {"s3fs": ""}, long=True),
]}


def on_mounts(*names, where=lambda mount: True):
    """Runs a test for each named `mount`, by default for all, but only for those that satisfy `where`."""
    chosen = [MOUNTS[name] for name in names or MOUNTS]
    return pytest.mark.parametrize("mount", [mount.param() for mount in chosen if where(mount)])
