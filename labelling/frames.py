"""A campaign's ratings as one table, live or from a snapshot, and as input for the statistics.

A frame has a row for each assignment, oldest first, with its pair's number, rater, group, kind,
seconds and stratum, and a column for each question that holds the answer's value or NaN.
"""

import json
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd
from django.db.models import Count, F, Q, QuerySet, Sum, TextField
from django.db.models.functions import Cast
from django.db.models.lookups import Exact

from fissura import storage
from labelling.agreement.ratings import CHOSEN, Question, Ratings
from labelling.models import Assignment, Campaign, Rating, Snapshot
from labelling.questions import CampaignQuestion

COLUMNS = ["pair", "rater", "group", "kind", "seconds", "stratum"]
MANY_RATINGS, MANY_RATERS = 5000, 20
RECENT = 2000
"""Up to so many of the installation's latest ratings are read again after each new one."""


def current_ratings() -> QuerySet[Any]:
    """With `text`, the answers' JSON, which takes so few forms that each is best parsed once."""
    return Rating.objects.filter(current=True).annotate(text=Cast("answers", TextField()))


def values_in(text: str, questions: list[CampaignQuestion]) -> list[float | None]:
    levels = json.loads(text)
    return [None if (level := levels.get(q.key)) is None else q.values[level] for q in questions]


def is_large(campaign: Campaign) -> bool:
    """Whether its statistics take longer than a page may, and so are fetched after the page."""
    size = campaign.raters.aggregate(ratings=Sum("answered", default=0), raters=Count("pk"))
    return bool(size["ratings"] > MANY_RATINGS or size["raters"] > MANY_RATERS)


def live_frame(campaign: Campaign) -> pd.DataFrame:
    last = Rating.objects.values_list("pk", flat=True).last() or 0
    cut = last - last % RECENT
    earlier, recent = _ratings_in(campaign, 0, cut), _ratings_in(campaign, cut, None)
    frame = pd.concat([earlier[~earlier["id"].isin(recent["id"])], recent])
    frame = frame.sort_values("id", kind="stable", ignore_index=True)
    raters = campaign.raters.select_related("group")
    named = frame.assign(
        group=frame["rater"].map({rater.pk: str(rater.group or "") for rater in raters}),
        rater=frame["rater"].map({rater.pk: rater.name for rater in raters}),
    )
    return named[[*COLUMNS, *(question.key for question in campaign.asked)]]


def _ratings_in(campaign: Campaign, after: int, up_to: int | None) -> pd.DataFrame:
    """Those with such ids, and with raters by id. Reading takes half of a report, so they are kept.

    A changed answer is a new row. Counting this campaign's alone would cost a third of the read.
    """
    span = Q(pk__gt=after) if up_to is None else Q(pk__gt=after, pk__lte=up_to)
    stored = Rating.objects.filter(span)
    tally = stored.count(), stored.values_list("pk", "created_at").last()
    owned = _owned_by(campaign) if after else Q(assignment__pair__campaign=campaign)
    return _read(campaign, span & owned, (*tally, campaign.chosen_count, *campaign.asked))


def _owned_by(campaign: Campaign) -> Q:
    """For a few ratings. Adding 0 keeps the database from walking the campaign's whole index."""
    return Q(Exact(F("assignment__pair__campaign") + 0, campaign.pk))


@lru_cache(maxsize=4)
def _read(campaign: Campaign, wanted: Q, state: object) -> pd.DataFrame:
    ratings = current_ratings().filter(wanted)
    rows = ratings.values_list(
        "assignment",
        "assignment__pair__number",
        "assignment__rater",
        "assignment__kind",
        "seconds",
        "assignment__pair__stratum",
        "text",
    )
    types = {"id": int, "pair": int, "rater": int, "kind": str, "seconds": float, "stratum": str}
    frame = pd.DataFrame(list(rows), columns=[*types, "text"]).astype(types)
    frame = frame.sort_values("id", ignore_index=True)
    codes, texts = pd.factorize(frame.pop("text"))
    questions = campaign.asked
    values = np.array([values_in(text, questions) for text in texts], float)
    answers = pd.DataFrame(
        values.reshape(-1, len(questions))[codes], columns=[question.key for question in questions]
    )
    return frame.join(answers)


def latest_comments(campaign: Campaign, count: int) -> QuerySet[Rating]:
    owned = Rating.objects.filter(_owned_by(campaign), current=True).exclude(comment="")
    return owned.select_related("assignment__rater", "assignment__pair").order_by("-pk")[:count]


def snapshot_frame(snapshot: Snapshot) -> pd.DataFrame:
    numbers = ["seconds", *(question.key for question in snapshot.campaign.asked)]
    return pd.read_csv(
        storage.local_path(snapshot.file),
        usecols=list({*COLUMNS, *numbers}),
        dtype={"rater": str, "group": str, "stratum": str, **dict.fromkeys(numbers, float)},
        keep_default_na=False,
        na_values={column: [""] for column in numbers},
    )


def first_sights(frame: pd.DataFrame) -> pd.DataFrame:
    """What counts toward a pair's mean: neither repeats nor gold pairs."""
    return frame[~frame["kind"].isin([Assignment.Kind.REPEAT, Assignment.Kind.GOLD])]


def fair_sample(frame: pd.DataFrame) -> pd.DataFrame:
    """Without the pairs that a model chose."""
    return frame[~frame["stratum"].isin([CHOSEN])]


def as_ratings(frame: pd.DataFrame, questions: list[CampaignQuestion]) -> Ratings:
    """What counts toward agreement."""
    rows = fair_sample(frame[~frame["kind"].isin([Assignment.Kind.GOLD])])
    who = pd.DataFrame({"item": rows["pair"], "rater": rows["rater"].astype("category")})
    members = rows.drop_duplicates("rater")
    return Ratings(
        [
            Question(
                q.key,
                who.assign(value=rows[q.key]),
                q.ordered,
                dict(zip(q.values, q.labels, strict=True)),
            )
            for q in questions
        ],
        groups=dict(zip(members["rater"], members["group"], strict=True)),
    )
