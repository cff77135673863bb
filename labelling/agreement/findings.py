"""What an agreement report holds, and how each figure is to be read."""

from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import pandas as pd

from labelling.agreement.alpha import Level
from labelling.agreement.concordance import Concordance

SUFFICIENT_CCC = 0.70
TENTATIVE_ALPHA, RELIABLE_ALPHA = 0.67, 0.80
FEW_ITEMS = 10
EVERYONE = "All raters"


class Verdict(NamedTuple):
    word: str
    tone: Literal["good", "fair", "bad", "unknown"]
    reason: str


def _undefined(reason: str) -> Verdict:
    return Verdict("Undefined", "unknown", reason)


@dataclass(frozen=True)
class GroupAgreement:
    name: str
    items: int
    raters: int
    shared_items: int
    """Items that at least two of the group rated. Only these count toward alpha."""
    alpha: dict[Level, float | None]
    level: Level
    interval: tuple[float, float] | None
    """The 95 % interval of alpha at `level`."""

    @property
    def value(self) -> float | None:
        return self.alpha[self.level]

    @property
    def verdict(self) -> Verdict:
        if self.shared_items == 0:
            return _undefined("No item was rated by two of these raters.")
        if self.value is None:
            return _undefined("Every rating is the same, so chance cannot be told from agreement.")
        if self.shared_items < FEW_ITEMS or self.interval is None:
            return Verdict("Undecided", "unknown", "Too few items were rated twice to judge.")
        low, high = self.interval
        if low >= RELIABLE_ALPHA:
            return Verdict(
                "Reliable", "good", "The raters agree well enough to rely on the ratings."
            )
        if low >= TENTATIVE_ALPHA:
            return Verdict(
                "Tentative",
                "fair",
                "Good enough for tentative conclusions; not shown to be reliable.",
            )
        if high < TENTATIVE_ALPHA:
            return Verdict(
                "Not reliable", "bad", "The raters disagree too much to trust single ratings."
            )
        return Verdict(
            "Undecided", "unknown", "More ratings are needed to tell if they can be trusted."
        )

    def as_json(self) -> dict[str, Any]:
        low, high = self.interval or (None, None)
        return {
            **{"name": self.name, "items": self.items, "raters": self.raters},
            **{"shared_items": self.shared_items, "alpha": self.alpha},
            "alpha_interval": {"level": self.level, "low": low, "high": high},
            **{"verdict": self.verdict.word.lower(), "reason": self.verdict.reason},
        }


def judge_ccc(ccc: Concordance) -> Verdict:
    if ccc.n < 2:
        return _undefined("Fewer than two items in common.")
    if ccc.value is None:
        return _undefined("Every rating is the same.")
    if ccc.n < FEW_ITEMS:
        return Verdict("Undecided", "unknown", f"Fewer than {FEW_ITEMS} items in common.")
    if (ccc.value if ccc.low is None else ccc.low) >= SUFFICIENT_CCC:
        return Verdict("Sufficient", "good", f"At least {SUFFICIENT_CCC:.2f}.")
    if (ccc.value if ccc.high is None else ccc.high) < SUFFICIENT_CCC:
        return Verdict("Not sufficient", "bad", f"Under {SUFFICIENT_CCC:.2f}.")
    return Verdict("Undecided", "unknown", f"The interval spans {SUFFICIENT_CCC:.2f}.")


@dataclass(frozen=True)
class RaterAgreement:
    name: str
    group: str
    ratings: int
    ccc: Concordance | None
    """Against the standard rater. None for that rater, or without one."""
    own: Concordance
    """Between this rater's first and second answers to the items that came twice."""
    bias: float | None
    """How much higher this rater answers than the others who rated the same items."""
    alpha_without: float | None
    one_answer: bool

    @property
    def verdict(self) -> Verdict | None:
        return judge_ccc(self.ccc) if self.ccc else None


class Dispute(NamedTuple):
    item: Any
    answers: list[tuple[str, str]]
    """Each rater's name and answer."""


@dataclass(frozen=True)
class QuestionAgreement:
    name: str
    ordered: bool
    repeats: int
    groups: list[GroupAgreement]
    """Everyone first."""
    raters: list[RaterAgreement]
    matrix: pd.DataFrame
    """The CCC between every two of the most active raters."""
    in_common: pd.DataFrame
    standard_repeats: pd.DataFrame
    """The standard rater's `first` and `second` answers to repeated items."""
    disputes: list[Dispute]

    @property
    def compared(self) -> list[tuple[RaterAgreement, Concordance]]:
        return [(rater, rater.ccc) for rater in self.raters if rater.ccc]

    def as_json(self) -> dict[str, Any]:
        everyone, *groups = self.groups
        return everyone.as_json() | {
            "name": self.name,
            "repeats": self.repeats,
            "groups": [group.as_json() for group in groups],
            "ccc": [
                {"rater": rater.name, **vars(ccc), "verdict": judge_ccc(ccc).word.lower()}
                for rater, ccc in self.compared
            ],
            "by_rater": [
                {
                    **{"rater": rater.name, "ratings": rater.ratings, "bias": rater.bias},
                    **{"alpha_without": rater.alpha_without, "own_ccc": vars(rater.own)},
                    "one_answer": rater.one_answer,
                }
                for rater in self.raters
            ],
        }


@dataclass(frozen=True)
class Report:
    standard: str | None
    raters: list[str]
    questions: list[QuestionAgreement]
    notes: list[str]

    def as_json(self) -> dict[str, Any]:
        questions = [question.as_json() for question in self.questions]
        return {"standard": self.standard, "notes": self.notes, "questions": questions}
