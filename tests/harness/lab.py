"""A cluster of test hosts on this machine, built by the scripts in tests/lab/bin."""

import copy
import json
import subprocess
import uuid
from pathlib import Path

from .job import LIMIT, clean_environment
from .mpi import MPIEXEC, PERMISSIVE
from .paths import LAB_BIN


class Lab:
    """Hosts h1..hN with `services`, each named after its SERVICE-up.sh. A context manager.

    A service whose clients need a kernel of their own boots the guests g1..g3, which count as hosts too.
    """

    def __init__(self, folder, hosts, *services):
        self.folder = Path(folder)
        self.hosts = [f"h{number}" for number in range(1, hosts + 1)]
        self.env = {"LAB": str(self.folder), "MPIEXEC": MPIEXEC, **PERMISSIVE}
        self._services = services
        self._started = set()

    def __enter__(self):
        try:
            self._script("hosts-up.sh", len(self.hosts))
            for service in self._services:
                self.up(service)
        except BaseException:
            self._script("down.sh")
            raise
        return self

    def __exit__(self, *exception):
        self._script("down.sh")

    def _script(self, name, *words, check=True):
        # Output goes to a file, since a daemon that a script starts would hold a pipe open.
        self.folder.mkdir(parents=True, exist_ok=True)
        with (self.folder / f"output-{uuid.uuid4().hex}").open("w+", errors="replace") as output:
            Path(output.name).unlink()
            status = subprocess.call([LAB_BIN / name, *map(str, words)], stdin=subprocess.DEVNULL,
                                     stdout=output, stderr=output, timeout=4 * LIMIT,
                                     env={**clean_environment(), **self.env})
            output.seek(0)
            text = output.read()
        assert status == 0 or not check, f"{name} {words} exited {status}:\n{text}"
        return text

    def up(self, service, *arguments):
        """Starts a service, or those of its servers that have died, and mounts what is not mounted."""
        self._script(f"{service}-up.sh", *arguments)
        self._started.add(service)

    def serving(self, mount):
        """This lab with the clients of `mount` as its hosts. Starts what the mount still lacks."""
        for service in mount.services:
            if service not in self._started:
                self.up(service)
        view = copy.copy(self)
        view.hosts = list(mount.hosts)
        return view

    def hub(self, *command, check=True):
        """Runs a command where the servers and launchers run, and returns its output."""
        return self._script("hub", *command, check=check)

    def on(self, host, *command, check=True):
        """Runs a command on one test host or guest, and returns its output."""
        return self._script("on", host, *command, check=check)

    def mkdir(self, mount):
        """Makes a fresh folder on a shared mount, and returns its path on the hosts."""
        path = f"{mount}/{uuid.uuid4().hex[:12]}"
        self.on(self.hosts[0], "mkdir", path)
        return path

    def listing(self, path):
        """The names in a folder, as the first host sees them."""
        return self.on(self.hosts[0], "ls", "-A", path).split()

    def unmount(self, host, path):
        """Takes a mount away from one host, even while it is in use. Open files stay open."""
        self.on(host, "umount", "--lazy", "--internal-only", "--no-canonicalize", path)

    @property
    def launcher_env(self):
        """Makes a plain mpiexec in this lab, such as guard's, launch as `launch` does."""
        shell = str(LAB_BIN / ("net-ssh" if "net-ssh" in self._started else "fake-ssh"))
        return {"HYDRA_LAUNCHER": "ssh", "HYDRA_LAUNCHER_EXEC": shell, "OMPI_MCA_plm_rsh_agent": shell}

    def cut(self, host, other=None):
        """Drops every packet between `host` and `other`, or by default everyone else, the hub included."""
        self._script("network", "cut", host, *([other] if other else []))

    def lose(self, percent, host=None):
        """Drops that share of all packets at random, or of those to and from `host`."""
        self._script("network", "lose", percent, *([host] if host else []))

    def heal(self):
        """Ends all cuts and all loss."""
        self._script("network", "heal")

    def evict(self, host, path):
        """Makes Ceph evict one host's client of a mount. To heal it, `unmount` it and call `up`."""
        mds = ["ceph", "daemon", "mds.a", "session"]
        # The kernel's client does not say where it is mounted, and a guest has only one.
        sessions = [each["id"] for each in json.loads(self.hub(*mds, "ls"))
                    if each["client_metadata"].get("hostname") == host
                    and each["client_metadata"].get("mount_point", path) == path]
        assert sessions, f"{host} has no Ceph session for {path}"
        for session in sessions:
            self.hub(*mds, "evict", session)
