"""From a snapshot of ratings to what a network learns from."""

from collections.abc import Callable, Collection

import numpy as np
import pandas as pd

from crackgen.rasters import SHAPE, draw_raster
from crackgen.raters import QUESTIONS
from fissura import storage
from fissura.errors import Refused
from inference.similarity.examples import MIN_PAIRS, Examples
from inference.similarity.photos import raster_of
from labelling.agreement.report import alpha_of
from labelling.frames import as_ratings, first_sights
from labelling.models import Campaign
from labelling.questions import CampaignQuestion

MOST_LEVELS = 20


def learnable(campaign: Campaign) -> list[CampaignQuestion]:
    """The questions with an ordered scale, in the paper's order if they are the paper's."""
    questions = [q for q in campaign.asked if q.ordered and 2 <= len(q.labels) <= MOST_LEVELS]
    return sorted(questions, key=lambda q: (*QUESTIONS, q.key).index(q.key))


def usable_rows(campaign: Campaign, frame: pd.DataFrame, left_out: Collection[str]) -> pd.DataFrame:
    """As in the paper, a pair counts once enough raters have seen it, whatever they answered."""
    rows = first_sights(frame)
    rows = rows[rows.groupby("pair")["rater"].transform("size") >= campaign.ratings_per_pair]
    rows = rows[~rows["rater"].isin(left_out)]
    if campaign.source == Campaign.Source.IMPORTED:
        rows = rows[
            rows["pair"].isin(campaign.pairs.exclude(first=None).values_list("number", flat=True))
        ]
    return rows.dropna(subset=[question.key for question in learnable(campaign)], how="all")


def require_enough(campaign: Campaign, rows: pd.DataFrame) -> None:
    if not learnable(campaign):
        raise Refused(
            f"No question of {campaign} has an ordered scale, so there is nothing to learn."
        )
    if not campaign.items.exists():
        raise Refused(f"{campaign} has no images. Import its table again, with a zip of them.")
    if (pairs := rows["pair"].nunique()) < MIN_PAIRS:
        raise Refused(
            f"Training needs at least {MIN_PAIRS} pairs with {campaign.ratings_per_pair} ratings "
            f"each, and {campaign} has {pairs}. Collect more, or leave fewer raters out."
        )


def alpha_before_and_after(
    campaign: Campaign, frame: pd.DataFrame, left_out: Collection[str]
) -> dict[str, tuple[float | None, float | None]]:
    return {
        question.name: (
            alpha_of(question, without=set()),
            alpha_of(question, without=set(left_out)),
        )
        for question in as_ratings(frame, learnable(campaign)).questions
    }


def examples_of(
    campaign: Campaign, rows: pd.DataFrame, progress: Callable[[float], None]
) -> Examples:
    questions = learnable(campaign)
    row_of, numbers = pd.factorize(rows["pair"], sort=True)
    votes = np.zeros(
        (len(numbers), len(questions), max(len(q.labels) for q in questions)), np.float32
    )
    for column, question in enumerate(questions):
        said = rows[question.key].notna().to_numpy()
        levels = np.searchsorted(question.values, rows[question.key][said])
        np.add.at(votes[:, column], (row_of[said], levels), 1)
    sides = {
        number: both for number, *both in campaign.pairs.values_list("number", "first", "second")
    }
    ids, pairs = np.unique([sides[number] for number in numbers], return_inverse=True)
    rasters = np.empty((len(ids), *SHAPE), np.uint8)
    step = 500 if campaign.source == Campaign.Source.GENERATED else 20
    for start in range(0, len(ids), step):
        progress(start / len(ids))
        items = campaign.items.filter(pk__in=ids[start : start + step].tolist()).order_by("pk")
        rasters[start : start + step] = [
            raster_of(storage.local_path(item.file)) if item.file else draw_raster(item.pattern)
            for item in items
        ]
    return Examples([question.key for question in questions], rasters, pairs.reshape(-1, 2), votes)
