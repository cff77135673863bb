"""Agreement for each question: alpha for each group of raters, and CCC against a standard."""

import re
from dataclasses import asdict, dataclass
from typing import Any

import pandas as pd

from labelling.agreement.ratings import Question, Ratings, TableError
from labelling.agreement.statistics import LEVELS, Concordance, Level, alpha, ccc

SUFFICIENT_CCC = 0.70
FEW_IN_COMMON = 10
TENTATIVE_ALPHA, RELIABLE_ALPHA = 0.67, 0.80
EVERYONE = "All raters"


@dataclass(frozen=True)
class GroupAgreement:
    name: str
    items: int
    raters: int
    shared_items: int
    """Items that at least two of the group rated. Only these count toward alpha."""
    alpha: dict[Level, float | None]

    @property
    def headline(self) -> float | None:
        """Ordinal alpha, or nominal where the answers have no order."""
        return self.alpha["nominal"] if self.alpha["ordinal"] is None else self.alpha["ordinal"]

    @property
    def verdict(self) -> str:
        if self.shared_items == 0:
            return "Undefined: no item was rated by two raters"
        if self.headline is None:
            return "Undefined: every rating is the same"
        if self.shared_items < FEW_IN_COMMON:
            return "Too few shared items to judge"
        if self.headline >= RELIABLE_ALPHA:
            return "Reliable"
        return "Tentative conclusions only" if self.headline >= TENTATIVE_ALPHA else "Not reliable"


@dataclass(frozen=True)
class RaterAgreement:
    rater: str
    group: str
    ccc: Concordance

    @property
    def verdict(self) -> str:
        if self.ccc.n < 2:
            return "Undefined: fewer than two items in common"
        if self.ccc.value is None:
            return "Undefined: every rating is the same"
        if self.ccc.n < FEW_IN_COMMON:
            return "Too few in common to judge"
        return "Sufficient" if self.ccc.value >= SUFFICIENT_CCC else "Not sufficient"


@dataclass(frozen=True)
class QuestionAgreement:
    name: str
    ordered: bool
    repeats: int
    groups: list[GroupAgreement]
    """Everyone first."""
    raters: list[RaterAgreement]

    def as_json(self) -> dict[str, Any]:
        everyone, *groups = self.groups
        return asdict(everyone) | {
            "name": self.name,
            "repeats": self.repeats,
            "groups": [asdict(group) for group in groups],
            "ccc": [{"rater": rater.rater} | asdict(rater.ccc) for rater in self.raters],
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


def report_on(ratings: Ratings, *, standard: str | None = None) -> Report:
    """Without a standard rater there is no CCC. A rater's repeat of an item is left out."""
    names = {str(name) for question in ratings.questions for name in question.answers["rater"].unique()}
    raters = sorted(names, key=_natural_order)
    if standard is not None and standard not in names:
        spelt = [name for name in raters if name.casefold() == standard.strip().casefold()]
        if len(spelt) != 1:
            known = ", ".join(raters[:20]) + ", ..." * (len(raters) > 20)
            raise TableError(f"It has no rater named {standard}. Choose the standard from {known}.")
        standard = spelt[0]
    questions = [_question(question, ratings.groups, standard) for question in ratings.questions]
    return Report(standard, raters, questions, ratings.notes)


def _natural_order(name: str) -> list[str]:
    return [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", name.casefold())]


def _question(question: Question, groups: dict[str, str], standard: str | None) -> QuestionAgreement:
    is_repeat = question.answers.duplicated(["item", "rater"]).to_numpy()
    answers = question.answers[~is_repeat].dropna(subset="value")
    answers = answers.assign(item=pd.factorize(answers["item"])[0])
    by_group = [(EVERYONE, answers), *answers.groupby(answers["rater"].map(groups))]
    raters = []
    if standard is not None and question.ordered:
        is_standard = answers["rater"] == standard
        reference = answers[is_standard].set_index("item")["value"]
        others = answers[~is_standard]
        both = others.assign(reference=others["item"].map(reference))[["reference", "value"]].to_numpy()
        for name, rows in others.groupby("rater").indices.items():
            common = both[rows][pd.notna(both[rows, 0])]
            raters.append(RaterAgreement(str(name), groups.get(str(name), ""), ccc(*common.T)))
    return QuestionAgreement(
        name=question.name,
        ordered=question.ordered,
        repeats=int(is_repeat.sum()),
        groups=[_group(str(name), part, question.ordered) for name, part in by_group],
        raters=sorted(raters, key=lambda rater: (rater.group, _natural_order(rater.rater))),
    )


def _group(name: str, answers: pd.DataFrame, ordered: bool) -> GroupAgreement:
    sizes = answers["item"].value_counts()
    return GroupAgreement(
        name=name,
        items=len(sizes),
        raters=answers["rater"].nunique(),
        shared_items=int((sizes > 1).sum()),
        alpha={
            level: alpha(answers["item"], answers["value"], level) if ordered or level == "nominal" else None
            for level in LEVELS
        },
    )
