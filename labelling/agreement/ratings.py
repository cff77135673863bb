"""Ratings, in the one form that every reader produces and every statistic takes."""

from dataclasses import dataclass, field

import pandas as pd


class TableError(ValueError):
    """The table cannot be read. The message names the cause and the remedy."""


@dataclass(frozen=True)
class Question:
    name: str
    answers: pd.DataFrame
    """Columns `item`, `rater` and `value`, in the order given. NaN is "I cannot say"."""
    ordered: bool = True
    """False where the values only stand for labels whose order is not known."""


@dataclass(frozen=True)
class Ratings:
    questions: list[Question]
    groups: dict[str, str] = field(default_factory=dict)
    """The group of each rater who has one."""
    notes: list[str] = field(default_factory=list)
    """How the file was read, and what was left out."""
