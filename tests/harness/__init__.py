"""Drives the built program from outside, as a user does. docs/testing.md describes it."""

from .faults import Fault
from .job import Job, eventually
from .lab import Lab
from .paths import BINARY, BUILD, MPIEXEC, ROOT
from .records import (AUDIT, CAMPAIGN, GUARANTEES, GUIDANCE, METRICS, PROGRESS, QUALIFICATION, VERDICT,
                      read_records, validate)

__all__ = ["AUDIT", "BINARY", "BUILD", "CAMPAIGN", "Fault", "GUARANTEES", "GUIDANCE", "Job", "Lab", "METRICS",
           "MPIEXEC", "PROGRESS", "QUALIFICATION", "ROOT", "VERDICT", "eventually", "read_records",
           "validate"]
