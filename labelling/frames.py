"""A campaign's ratings as one table, live or from a snapshot, and as input for the statistics.

A frame has a row for each assignment, oldest first, with its pair's number, rater, group, kind,
seconds and stratum, and a column for each question that holds the answer's value or NaN.
"""

import json
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd
from django.db.models import Count, F, QuerySet, Sum, TextField
from django.db.models.functions import Cast

from fissura import storage
from labelling.agreement.ratings import CHOSEN, Question, Ratings
from labelling.models import Assignment, Campaign, Rating, Snapshot
from labelling.questions import CampaignQuestion

COLUMNS = ["pair", "rater", "group", "kind", "seconds", "stratum"]
MANY_RATINGS, MANY_RATERS = 5000, 20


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
    # A changed answer is a new row. Counting this campaign's alone would cost a third of the read.
    tally = Rating.objects.count(), Rating.objects.values_list("pk", "created_at").last()
    frame = _read_ratings(campaign, (*tally, campaign.chosen_count, *campaign.asked))
    raters = campaign.raters.select_related("group")
    named = frame.assign(
        group=frame["rater"].map({rater.pk: str(rater.group or "") for rater in raters}),
        rater=frame["rater"].map({rater.pk: rater.name for rater in raters}),
    )
    return named[[*COLUMNS, *(question.key for question in campaign.asked)]]


@lru_cache(maxsize=2)
def _read_ratings(campaign: Campaign, state: object) -> pd.DataFrame:
    """With raters by id. It is kept while `state` stays, since reading takes half of a report."""
    ratings = current_ratings().filter(assignment__pair__campaign=campaign)
    rows = ratings.values_list(
        "assignment",
        "assignment__pair__number",
        "assignment__rater",
        "assignment__kind",
        "seconds",
        "assignment__pair__stratum",
        "text",
    )
    frame = pd.DataFrame(
        list(rows), columns=["id", "pair", "rater", "kind", "seconds", "stratum", "text"]
    )
    frame = frame.sort_values("id", ignore_index=True).drop(columns="id")
    codes, texts = pd.factorize(frame.pop("text"))
    questions = campaign.asked
    values = np.array([values_in(text, questions) for text in texts], float)
    answers = pd.DataFrame(
        values.reshape(-1, len(questions))[codes], columns=[question.key for question in questions]
    )
    return frame.astype({"seconds": float}).join(answers)


def latest_comments(campaign: Campaign, count: int) -> QuerySet[Rating]:
    commented = Rating.objects.filter(current=True).exclude(comment="")
    # Adding 0 keeps the database from walking the campaign's index: comments are far fewer.
    owned = commented.alias(owner=F("assignment__pair__campaign") + 0).filter(owner=campaign.pk)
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
    return frame[frame["stratum"] != CHOSEN]


def as_ratings(frame: pd.DataFrame, questions: list[CampaignQuestion]) -> Ratings:
    """What counts toward agreement."""
    rows = fair_sample(frame[frame["kind"] != Assignment.Kind.GOLD])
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
