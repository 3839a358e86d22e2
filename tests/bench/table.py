"""The rows that scripts/bench prints."""

from dataclasses import dataclass

_LAYOUT = "{:58} {:>11} {:>11} {:>7}  {:12} {}"
HEADING = _LAYOUT.format("", "median", "baseline", "ratio", "target", "").rstrip()


def _number(value: float) -> str:
    return f"{value:.0f}" if value >= 100 else f"{value:.3g}"


@dataclass(frozen=True)
class Row:
    """The bounds apply to the ratio where there is a baseline, and otherwise to the figure."""

    what: str
    figure: float
    unit: str = ""
    baseline: float | None = None
    at_least: float | None = None
    at_most: float | None = None

    def __str__(self) -> str:
        judged = self.figure if self.baseline is None else self.figure / self.baseline
        low, high = self.at_least, self.at_most
        if low is not None and high is not None:
            target = f"{low:.3g}..{high:.3g}"
        else:
            target = f">= {low:.3g}" if low is not None else f"<= {high:.3g}" if high is not None else ""
        met = (low is None or judged >= low) and (high is None or judged <= high)
        compared = ("", "") if self.baseline is None else (self._text(self.baseline), f"{judged:.3f}")
        verdict = target and ("met" if met else "MISSED")
        return _LAYOUT.format(self.what, self._text(self.figure), *compared, target, verdict).rstrip()

    def _text(self, value: float) -> str:
        return f"{_number(value)} {self.unit}".rstrip()
