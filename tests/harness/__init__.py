"""Drives the built program from outside, as a user does. docs/testing.md describes it."""

from .faults import Fault
from .job import Job, eventually
from .lab import Lab
from .mpi import MPIEXEC
from .paths import BINARY, BUILD, ROOT
from .records import (AUDIT, CAMPAIGN, GUARANTEES, GUIDANCE, METRICS, PROGRESS, QUALIFICATION, RECAP, VERDICT,
                      WITNESS, read_records, validate)

__all__ = ["AUDIT", "BINARY", "BUILD", "CAMPAIGN", "Fault", "GUARANTEES", "GUIDANCE", "Job", "Lab", "METRICS",
           "MPIEXEC", "PROGRESS", "QUALIFICATION", "RECAP", "ROOT", "VERDICT", "WITNESS", "eventually",
           "read_records", "validate"]
