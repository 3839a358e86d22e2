"""Writes the plan that the preloaded library in tests/faults follows."""

import tempfile
from pathlib import Path

from .mpi import with_variables
from .paths import FAULT_LIBRARY


class Fault:
    """One rule of the library. With `armed=False` it has no effect until `arm()` is called."""

    def __init__(self, effect, armed=True, **fields):
        self._effect = effect
        self._fields = fields
        self._armed = armed
        self._stem = None

    def arm(self):
        self._stem.with_suffix(".armed").touch()

    def disarm(self):
        self._stem.with_suffix(".armed").unlink()

    @property
    def struck(self):
        """Whether the rule has changed a call yet: a test of a tolerated fault means nothing otherwise."""
        return self._stem.with_suffix(".struck").exists()

    def install(self, stem):
        self._stem = stem
        if self._armed:
            self.arm()
        words = [f"{name}={','.join(map(str, value)) if isinstance(value, (list, tuple)) else value}"
                 for name, value in self._fields.items()]
        return " ".join([self._effect, *words])


def pretend_hosts(hosts, ranks):
    """Rules that spread the ranks over `hosts` machines in turn, or give rank r the machine `hosts[r]`."""
    names = [f"node{rank % hosts}" for rank in range(ranks)] if isinstance(hosts, int) else hosts
    return [Fault("host", ranks=rank, name=name, boot=names.index(name)) for rank, name in enumerate(names)]


def preload(faults, parent):
    """The environment under which ranks suffer `faults`."""
    assert FAULT_LIBRARY.exists(), f"{FAULT_LIBRARY} is not built"
    folder = Path(tempfile.mkdtemp(prefix="faults-", dir=parent))
    (folder / "plan").write_text("".join(f"{fault.install(folder / str(index))}\n"
                                         for index, fault in enumerate(faults)))
    return {"LD_PRELOAD": str(FAULT_LIBRARY), "FAULT_DIR": str(folder)}


def suffering(faults, parent):
    """The words between a launcher and its program under which ranks suffer `faults`."""
    return with_variables(preload(faults, parent))
