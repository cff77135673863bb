"""Pairs as the API takes them: each side is pattern JSON, or a grid of crack widths."""

from typing import Annotated, Any

import numpy as np
from pydantic import Discriminator, Field, Tag, ValidationError

from crackgen import Pattern
from crackgen.patterns import Record, first_fault
from fissura.errors import Refused
from inference.facades.grids import pattern_from_grid

MOST_PAIRS, MOST_GRIDS = 1000, 100


class GridOfWidths(Record):
    grid: list[list[float | None]]
    size_m: tuple[float, float] | None = None


def _kind(side: Any) -> str:
    return "as a grid" if isinstance(side, dict) and "grid" in side else "as a pattern"


Side = Annotated[
    Annotated[GridOfWidths, Tag("as a grid")] | Annotated[Pattern, Tag("as a pattern")],
    Discriminator(_kind),
]


class Pair(Record):
    first: Side
    second: Side


class Batch(Record):
    pairs: list[Pair] = Field(min_length=1, max_length=MOST_PAIRS)


def read_pairs(sent: Any) -> list[tuple[Pattern, Pattern]]:
    try:
        pairs = Batch.model_validate(sent).pairs if is_batch(sent) else [Pair.model_validate(sent)]
    except ValidationError as error:
        raise Refused(f"{first_fault(error)}.") from error
    if (
        sum(isinstance(side, GridOfWidths) for p in pairs for side in (p.first, p.second))
        > MOST_GRIDS
    ):
        raise Refused(f"A batch may hold {MOST_GRIDS} grids. Send several smaller ones.")
    return [(_pattern(p.first, n), _pattern(p.second, n)) for n, p in enumerate(pairs, 1)]


def is_batch(sent: Any) -> bool:
    return isinstance(sent, dict) and "pairs" in sent


def _pattern(side: GridOfWidths | Pattern, number: int) -> Pattern:
    if isinstance(side, Pattern):
        return side
    if len(set(map(len, side.grid))) > 1:
        raise Refused(f"The rows of a grid in pair {number} differ in length.")
    try:
        return pattern_from_grid(np.array(side.grid, float), size_m=side.size_m)
    except ValueError as error:
        raise Refused(f"A grid in pair {number}: {error}") from error
