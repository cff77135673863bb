"""The table of features."""

from collections.abc import Sequence
from typing import NamedTuple

from benchmarks.features.costs import Cost
from benchmarks.measuring import row, table


class Timing(NamedTuple):
    feature: str
    given: str
    """The input. Only the small one is printed."""
    interface: str
    cost: Cost
    baseline: str = ""


def duration(seconds: float) -> str:
    return f"{1000 * seconds:.0f} ms" if seconds < 0.9995 else f"{seconds:.1f} s"


def print_headings() -> None:
    table(
        *("Feature", "Small input", "Interface", "Small", "Tenfold", "Growth"),
        *("Peak memory, MB", "Baseline's time over Fissura's"),
    )


def print_rows(small: Sequence[Timing], tenfold: Sequence[Timing]) -> None:
    """A part yields last what has no tenfold size, and only for the small installation."""
    named = ("", "")
    for number, timing in enumerate(small):
        costs = [timing.cost, *(other.cost for other in tenfold[number : number + 1])]
        laps = [duration(cost.seconds) for cost in costs]
        laps += [f"{costs[1].seconds / costs[0].seconds:.1f}x"] if costs[1:] else ["", ""]
        ratios = [f"{c.baseline_seconds / c.seconds:.1f}x" for c in costs if c.baseline_seconds]
        row(
            *(("", "") if timing[:2] == named else (named := timing[:2])),
            timing.interface,
            *laps,
            " / ".join(f"{cost.peak_bytes / 1e6:.0f}" for cost in costs),
            f"{' / '.join(ratios)}, {timing.baseline}" if ratios else "",
        )
