"""Reads the daemon's JSON Lines and holds each record to its schema in config/."""

import functools
import json
from pathlib import Path

import jsonschema

from .paths import ROOT

AUDIT = "symcc-audit-v1"
CAMPAIGN = "symcc-campaign-v1"
GUARANTEES = "symcc-guarantees-v1"
GUIDANCE = "symcc-guidance-v1"
METRICS = "symcc-cluster-lock-renewal-metrics-v2"
PROGRESS = "symcc-progress-v1"
QUALIFICATION = "symcc-qualification-v1"
RECAP = "symcc-recap-v1"
VERDICT = "symcc-verdict-v1"
WITNESS = "symcc-witness-v1"


@functools.lru_cache(maxsize=None)
def _validator(name):
    schemas = {path.name: json.loads(path.read_text()) for path in (ROOT / "config").glob("*.schema.json")}
    schema = schemas[f"{name}.schema.json"]
    # With every schema in the store, a reference between two of them never leaves this machine.
    store = {**schemas, **{each["$id"]: each for each in schemas.values() if "$id" in each}}
    resolver = jsonschema.RefResolver.from_schema(schema, store=store)
    return jsonschema.validators.validator_for(schema)(schema, resolver=resolver)


def validate(record):
    """Raises unless `record` fits the schema that it names."""
    _validator(record["schema"]).validate(record)


def _refuse_constant(name):
    raise ValueError(f"{name} is not JSON")


def parse_line(line):
    """The validated record on a line of bytes; None for other output, such as the launcher's."""
    if not (line.startswith(b"{") and line.endswith(b"\n")):
        return None
    record = json.loads(line.decode("utf-8"), parse_constant=_refuse_constant)
    validate(record)
    return record


def read_records(path):
    """Every whole record in a file, validated."""
    with Path(path).open("rb") as lines:
        return [record for record in map(parse_line, lines) if record]
