"""Ratings, in the one form that every reader produces and every statistic takes."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Self

if TYPE_CHECKING:
    import pandas as pd  # Slow to import, and most commands need none.

MOST_LINES = 20
CHOSEN = "chosen by a model"
"""The stratum of such pairs. They are the hard ones, and so no fair sample."""


class TableError(ValueError):
    """The table cannot be read. The message names the cause and the remedy."""

    @classmethod
    def on_lines(cls, faults: Sequence[tuple[int, str]], remedy: str) -> Self:
        """One message that lists what is wrong on each line."""
        lines = [f"Line {line} {fault}." for line, fault in sorted(faults)[:MOST_LINES]]
        if len(faults) > MOST_LINES:
            lines.append(f"There are {len(faults) - MOST_LINES:,} more like these.")
        return cls(("\n" if len(lines) > 1 else " ").join([*lines, remedy]))


@dataclass(frozen=True)
class Question:
    name: str
    answers: pd.DataFrame
    """Columns `item`, `rater` and `value`, in the order given. NaN is "I cannot say"."""
    ordered: bool = True
    """False where the values only stand for labels whose order is not known."""
    labels: dict[float, str] = field(default_factory=dict)
    """The words for each value, where the ratings were words."""


@dataclass(frozen=True)
class Ratings:
    questions: list[Question]
    groups: dict[str, str] = field(default_factory=dict)
    """The group of each rater who has one."""
    notes: list[str] = field(default_factory=list)
    """How the file was read, and what was left out."""
    metadata: dict[str, list[str]] = field(default_factory=dict)
    """Text that comes with each item, among which may be the names of its images."""
    simulated: bool = False
    identities: dict[str, str] = field(default_factory=dict)
    """For a rater whose name changes from one export to the next, something that does not."""
    chosen: frozenset[object] = frozenset()
    """The items that a model chose."""

    def __post_init__(self) -> None:
        if self.chosen and any(q.answers["item"].isin(self.chosen).all() for q in self.questions):
            raise TableError(
                "A model chose all of the rated pairs, so they are no fair sample of agreement. "
                "Add the ratings of the campaign's other pairs."
            )

    def fair_sample(self) -> Self:
        if not self.chosen:
            return self
        questions = [
            replace(question, answers=question.answers[~question.answers["item"].isin(self.chosen)])
            for question in self.questions
        ]
        note = f"Pairs that a model chose are left out: {len(self.chosen):,}."
        return replace(self, questions=questions, notes=[*self.notes, note], chosen=frozenset())


def with_order(ratings: Ratings, order: str) -> Ratings:
    """Put worded answers on a scale given as "Poor < Fair < Good", wherever they are its words."""
    words = [word.strip() for word in order.split("<") if word.strip()]
    if not words:
        return ratings
    levels = {word.casefold(): float(level) for level, word in enumerate(words)}

    def ordered(question: Question) -> Question:
        used = {
            value: question.labels.get(value, "")
            for value in question.answers["value"].dropna().unique()
        }
        if not all(label.casefold() in levels for label in used.values()):
            return question
        values = question.answers["value"].map(
            {v: levels[label.casefold()] for v, label in used.items()}
        )
        labels = {levels[word.casefold()]: word for word in words}
        return Question(question.name, question.answers.assign(value=values), True, labels)

    questions = [ordered(question) for question in ratings.questions]
    if all(new is old for new, old in zip(questions, ratings.questions, strict=True)):
        raise TableError(
            f"No question has only the answers {order}. List every answer, as spelt there."
        )
    return replace(ratings, questions=questions)
