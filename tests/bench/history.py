"""Lays out the folder of a stopped campaign, in the format that docs/campaign.md gives."""

import hashlib
import os
import struct
from pathlib import Path

from harness.campaign import name_of

# ext4 allows a file 65,000 names.
_NAMES_PER_FILE = 50_000


def lay_out(folder: Path, done: int = 0, queued: int = 0) -> None:
    """Inputs that are done are listed but never read, so to save time they are links to a few files."""
    start = folder / ".symcc/v1/start-000001"
    start.mkdir(parents=True)
    with (start / "journal-0").open("wb") as journal, (start / "lineage-0").open("wb") as lineage:
        journal.write(b"symcc-journal-v1\n")
        for number in range(done):
            content = f"done {number}"
            name = name_of(content)
            if number % _NAMES_PER_FILE == 0:
                original = folder / name
                original.write_text(content)
            else:
                os.link(original, f"{folder}/{name}")
            record = struct.pack(">32sBI", bytes.fromhex(name), 0, 1)
            journal.write(record + hashlib.sha256(record).digest()[:8])
            lineage.write(2 * bytes.fromhex(name))
    for number in range(queued):
        (folder / name_of(number)).write_text(str(number))
