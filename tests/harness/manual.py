"""The commands that the manual tells a user to type."""

import re

from .paths import ROOT


def commands_under(page, heading):
    """The first block of commands after a heading of docs/`page`, as a script."""
    text = (ROOT / "docs" / page).read_text().split(f"# {heading}\n")[1]
    return re.sub(r"(?m)^    ", "", re.search(r"\n\n((?:    .*\n)+)", text)[1])
