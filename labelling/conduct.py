"""Signs that a rater is not paying attention."""

from dataclasses import dataclass

import pandas as pd

from labelling.models import Assignment, Campaign, Pair

RUSHED_S = 2.0
RUSHED_SHARE = 1 / 3
"""Of the typical rater's time."""
ENOUGH_RATINGS = 10


@dataclass(frozen=True)
class Conduct:
    median_seconds: float | None
    rushes: bool
    gold_answers: int
    gold_close: int
    """Answers to gold pairs that were right or, on a scale of four or more, one step off."""


def conduct_of(campaign: Campaign, frame: pd.DataFrame) -> dict[str, Conduct]:
    times = frame.groupby("rater")["seconds"].agg(["median", "count"])
    limit_s = max(RUSHED_S, RUSHED_SHARE * times["median"].median())
    keys = [question.key for question in campaign.asked]
    gold = frame[frame["kind"].isin([Assignment.Kind.GOLD])]
    golden = campaign.pairs.filter(answers__isnull=False, role=Pair.Role.GOLD)
    known = pd.DataFrame.from_dict(dict(golden.values_list("number", "answers")), "index")
    errors = (gold[keys] - known.reindex(index=gold["pair"], columns=keys).to_numpy(float)).abs()
    tolerances = [int(len(question.labels) > 3) for question in campaign.asked]
    given, close = (
        marks.sum(axis=1).groupby(gold["rater"]).sum()
        for marks in (errors.notna(), errors <= tolerances)
    )
    return {
        name: Conduct(
            median_seconds=None if pd.isna(median) else median,
            rushes=count >= ENOUGH_RATINGS and median < limit_s,
            gold_answers=int(given.get(name, 0)),
            gold_close=int(close.get(name, 0)),
        )
        for name, median, count in times.itertuples()
    }
