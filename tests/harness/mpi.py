"""The MPI of the build under test, and what differs between MPICH's launcher and Open MPI's."""

import os
import re
import signal
import subprocess

from .paths import BINARY


def launcher_of(program, before=()):
    version = subprocess.check_output([*before, program, "--version"], text=True)
    return re.search("^Launcher: (.*)", version, re.M)[1]


MPIEXEC = os.environ.get("MPIEXEC") or launcher_of(BINARY)
OPEN_MPI = "Open MPI" in subprocess.check_output([BINARY, "--version"], text=True)
RANK_VARIABLE = "OMPI_COMM_WORLD_RANK" if OPEN_MPI else "PMI_RANK"
SRUN_MPI = "--mpi=pmix" if OPEN_MPI else "--mpi=pmi2"
# What a user sends to mpiexec for a planned stop.
STOP_SIGNAL = signal.SIGUSR2 if OPEN_MPI else signal.SIGTERM

# Lets Open MPI start any number of ranks on this machine, for any user. MPICH ignores it.
PERMISSIVE = {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
              "OMPI_MCA_rmaps_base_oversubscribe": "1", "OMPI_MCA_hwloc_base_binding_policy": "none",
              "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",
              # It would spend 0.2 s of each start on looking for an interconnect.
              "OMPI_MCA_pml": "ob1", "OMPI_MCA_btl": "^openib,ofi,uct"}
# Keeps MPI's traffic between ranks of this machine off the real network interfaces.
LOOPBACK = {"HYDRA_IFACE": "lo", "UCX_NET_DEVICES": "lo", "OMPI_MCA_btl_tcp_if_include": "lo",
            "OMPI_MCA_oob_tcp_if_include": "lo", **PERMISSIVE}


def with_variables(variables):
    """The words between a launcher and its program that give these variables to the ranks alone."""
    return ["env", *(f"{name}={value}" for name, value in variables.items())]
