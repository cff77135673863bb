"""Working out a report from ratings."""

import re

import numpy as np
import pandas as pd

from labelling.agreement.alpha import LEVELS, Level, Reliability
from labelling.agreement.concordance import ccc, ccc_matrix
from labelling.agreement.findings import (
    EVERYONE,
    Dispute,
    GroupAgreement,
    QuestionAgreement,
    RaterAgreement,
    Report,
)
from labelling.agreement.ratings import Question, Ratings, TableError

MATRIX_RATERS = 40
DISPUTES = 4
ONE_ANSWER_SHARE, ONE_ANSWER_RATINGS = 0.95, 15


def report_on(ratings: Ratings, *, standard: str | None = None, level: Level = "ordinal") -> Report:
    """Without a standard rater there is no CCC. A repeat never counts as another rater."""
    ratings = ratings.fair_sample()
    names = {str(name) for q in ratings.questions for name in q.answers["rater"].unique()}
    raters = sorted(names, key=_natural_order)
    if standard is not None and standard not in names:
        spelt = [name for name in raters if name.casefold() == standard.strip().casefold()]
        if len(spelt) != 1:
            known = ", ".join(raters[:20]) + ", ..." * (len(raters) > 20)
            raise TableError(f"It has no rater named {standard}. Choose the standard from {known}.")
        standard = spelt[0]
    order = sorted(raters, key=lambda name: ratings.groups.get(name, ""))
    questions = [
        _Analysis(question, order, ratings.groups, level).result(standard)
        for question in ratings.questions
    ]
    return Report(standard, raters, questions, ratings.notes)


def alpha_of(question: Question, *, without: set[str]) -> float | None:
    """The headline alpha alone, leaving some raters out."""
    answers = question.answers[~question.answers["rater"].isin(without)]
    answers = answers.drop_duplicates(["item", "rater"]).dropna(subset="value")
    reliability = Reliability(pd.factorize(answers["item"])[0], answers["value"])
    return reliability.alpha("ordinal" if question.ordered else "nominal")


def _natural_order(name: str) -> list[str]:
    parts = re.split(r"(\d+)", name.casefold())
    return [*(part.zfill(20) if part.isdigit() else part for part in parts), name]


def _defined(value: float) -> float | None:
    return None if np.isnan(value) else float(value)


class _Analysis:
    """One question's ratings, with items and raters numbered, and repeats set apart."""

    def __init__(
        self, question: Question, raters: list[str], groups: dict[str, str], level: Level
    ) -> None:
        self.question, self.names = question, raters
        self.level: Level = level if question.ordered else "nominal"
        self.groups = np.array([groups.get(name, "") for name in raters], object)
        item, self.item_names = pd.factorize(question.answers["item"])
        codes, names = pd.factorize(question.answers["rater"])
        rater = pd.Index(raters).get_indexer(names)[codes]
        answers = pd.DataFrame(
            {"item": item, "rater": rater, "value": question.answers["value"].to_numpy()}
        )
        again = pd.Series(item * len(raters) + rater).duplicated()
        self.repeats = int(again.sum())
        firsts = answers[~again].dropna()
        seconds = answers[again].drop_duplicates(["item", "rater"]).dropna()
        twice = seconds.rename(columns={"value": "second"})
        before = firsts[firsts["item"].isin(twice["item"])].rename(columns={"value": "first"})
        self.twice = twice.merge(before, on=["item", "rater"])
        self.item, self.rater, self.value = (firsts[column].to_numpy() for column in firsts)
        self.everyone = Reliability(self.item, self.value)

    def result(self, standard: str | None) -> QuestionAgreement:
        groups = [self._group(EVERYONE, np.ones(len(self.item), bool), self.everyone)]
        for name in sorted(set(self.groups) - {""}):
            rows = (self.groups == name)[self.rater]
            groups.append(self._group(name, rows, Reliability(self.item[rows], self.value[rows])))
        number = self.names.index(standard) if standard and self.question.ordered else None
        matrix, in_common = self._matrix()
        return QuestionAgreement(
            name=self.question.name,
            ordered=self.question.ordered,
            repeats=self.repeats,
            groups=groups,
            raters=self._raters(number),
            matrix=matrix,
            in_common=in_common,
            standard_repeats=self.twice[self.twice["rater"] == number][["first", "second"]],
            disputes=self._disputes(),
        )

    def _group(self, name: str, rows: np.ndarray, reliability: Reliability) -> GroupAgreement:
        levels = LEVELS if self.question.ordered else ("nominal",)
        return GroupAgreement(
            name=name,
            items=int(np.count_nonzero(np.bincount(self.item[rows]))),
            raters=int(np.count_nonzero(np.bincount(self.rater[rows]))),
            shared_items=reliability.items,
            alpha={
                level: reliability.alpha(level) if level in levels else None for level in LEVELS
            },
            level=self.level,
            interval=reliability.interval(self.level),
        )

    def _raters(self, standard: int | None) -> list[RaterAgreement]:
        ordered = self.question.ordered
        reference = np.full(len(self.item_names), np.nan)
        reference[self.item[self.rater == standard]] = self.value[self.rater == standard]
        others = np.bincount(self.item)[self.item] - 1
        sums = np.bincount(self.item, self.value)[self.item] - self.value
        excess = self.value - sums / np.where(others > 0, others, np.nan)
        without = self.everyone.without_each(self.rater, len(self.names), self.level)
        twice, twice_rows = (
            self.twice[["first", "second"]].to_numpy(),
            self.twice.groupby("rater").indices,
        )
        results = []
        for number, rows in pd.Series(self.rater).groupby(self.rater).indices.items():
            number, values, theirs = int(number), self.value[rows], reference[self.item[rows]]  # type: ignore[call-overload]
            common, shared = ~np.isnan(theirs), others[rows] > 0
            commonest = np.unique(values, return_counts=True)[1].max()
            results.append(
                RaterAgreement(
                    name=self.names[number],
                    group=self.groups[number],
                    ratings=len(rows),
                    ccc=None if standard in (None, number) else ccc(theirs[common], values[common]),
                    own=ccc(*twice[twice_rows.get(number, []) if ordered else []].T),
                    bias=float(excess[rows][shared].mean()) if ordered and shared.any() else None,
                    alpha_without=_defined(without[number]),
                    one_answer=bool(
                        commonest >= max(ONE_ANSWER_RATINGS, ONE_ANSWER_SHARE * len(rows))
                    ),
                )
            )
        return results

    def _matrix(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        counts = np.bincount(self.rater)
        shown = np.sort(
            np.argsort(-counts, kind="stable")[: min(MATRIX_RATERS, (counts > 0).sum())]
        )
        shown = shown if self.question.ordered else shown[:0]
        rows = np.isin(self.rater, shown)
        values, in_common = ccc_matrix(
            self.item[rows],
            np.searchsorted(shown, self.rater[rows]),
            self.value[rows],
            size=len(shown),
        )
        np.fill_diagonal(values, np.nan)
        names = [self.names[number] for number in shown]
        return pd.DataFrame(values, names, names), pd.DataFrame(in_common, names, names)

    def _disputes(self) -> list[Dispute]:
        if not self.question.ordered:
            return []
        spread = pd.Series(self.value).groupby(self.item).var()
        return [
            Dispute(
                self.item_names[item],
                [
                    (self.names[rater], self.question.labels.get(value, f"{value:g}"))
                    for value, rater in sorted(
                        zip(
                            self.value[self.item == item],
                            self.rater[self.item == item],
                            strict=True,
                        )
                    )
                ],
            )
            for item in spread[spread > 0].nlargest(DISPUTES).index
        ]
