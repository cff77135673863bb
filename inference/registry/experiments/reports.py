"""What the results of all experiments share: how they are headed, aligned and exported."""

from collections.abc import Iterable, Iterator, Sequence

from fissura.spreadsheets import as_text, csv_chunks
from inference.registry.models import Experiment


def heading(experiment: Experiment) -> str:
    return f"{experiment}, on {experiment.data}" + ", at a reduced scale" * experiment.reduced + "."


def aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    """For a terminal: titles to the left, and figures to the right."""
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    return [
        "  ".join([title.ljust(first), *map(str.rjust, cells, widths, strict=True)])
        for title, *cells in rows
    ]


def flagged_csv(
    experiment: Experiment, header: Iterable[str], rows: Iterable[Iterable[object]]
) -> Iterator[bytes]:
    """Each row says whether it is simulated and reduced, since rows get copied elsewhere."""
    flags = int(experiment.simulated), int(experiment.reduced)
    return csv_chunks(
        [*header, "simulated", "reduced"], ([*map(_cell, row), *flags] for row in rows)
    )


def _cell(value: object) -> object:
    if isinstance(value, str):
        return as_text(value)
    return round(value, 6) if isinstance(value, float) else value
