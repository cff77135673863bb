"""From a snapshot of ratings to what a network learns from."""

import hashlib
from collections.abc import Callable, Collection

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from crackgen.rasters import SHAPE, draw_raster
from crackgen.raters import QUESTIONS
from fissura import storage
from fissura.errors import Refused
from fissura.files.prefetching import prefetch
from inference.similarity.examples import MIN_PAIRS, Examples
from inference.similarity.photos import raster_of
from labelling.agreement.report import alpha_of
from labelling.frames import as_ratings, fair_sample, first_sights
from labelling.models import Campaign, Item
from labelling.questions import CampaignQuestion

MOST_LEVELS = 20

Progress = Callable[[float], None]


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
    if (pairs := fair_sample(rows)["pair"].nunique()) < MIN_PAIRS:
        raise Refused(
            f"Training needs at least {MIN_PAIRS} pairs with {campaign.ratings_per_pair} ratings "
            f"each, and {campaign} has {pairs}. Collect more, or leave fewer raters out."
        )


def alpha_before_and_after(
    campaign: Campaign, frame: pd.DataFrame, left_out: Collection[str]
) -> dict[str, tuple[float | None, float | None]]:
    alphas = {}
    for question in as_ratings(frame, learnable(campaign)).questions:
        before = alpha_of(question, without=set())
        after = alpha_of(question, without=set(left_out)) if left_out else before
        alphas[question.name] = before, after
    return alphas


class Rated:
    """The pairs that these rows are about, in the order of their numbers, with their images."""

    def __init__(self, campaign: Campaign, rows: pd.DataFrame, progress: Progress) -> None:
        self.questions, self.numbers = learnable(campaign), pd.Index(np.unique(rows["pair"]))
        listed = campaign.pairs.values_list("number", "first", "second")
        sides = {number: both for number, *both in listed}
        ids, pairs = np.unique([sides[number] for number in self.numbers], return_inverse=True)
        self.item_ids: list[int] = ids.tolist()
        rasters = rasters_of(campaign, self.item_ids, progress)
        if campaign.source != Campaign.Source.GENERATED:
            pairs = _first_copies(rasters)[pairs]
        self.examples = Examples(
            [question.key for question in self.questions],
            rasters,
            pairs.reshape(-1, 2),
            self.votes(rows),
            chosen=~self.numbers.isin(fair_sample(rows)["pair"]),
        )

    def votes(self, rows: pd.DataFrame) -> NDArray[np.float32]:
        """Rows about other pairs cast none."""
        levels = max(len(question.labels) for question in self.questions)
        votes = np.zeros((len(self.numbers), len(self.questions), levels), np.float32)
        row_of = self.numbers.get_indexer(pd.Index(rows["pair"]))
        for column, question in enumerate(self.questions):
            said = rows[question.key].notna().to_numpy() & (row_of >= 0)
            given = np.searchsorted(question.values, rows[question.key][said])
            np.add.at(votes[:, column], (row_of[said], given), 1)
        return votes


def examples_of(campaign: Campaign, rows: pd.DataFrame, progress: Progress) -> Examples:
    return Rated(campaign, rows, progress).examples


def rasters_of(campaign: Campaign, ids: list[int], progress: Progress) -> NDArray[np.uint8]:
    """Of the items with these ids, which must be in ascending order."""
    rasters = np.empty((len(ids), *SHAPE), np.uint8)
    step = 500 if campaign.source == Campaign.Source.GENERATED else 20
    for start in range(0, len(ids), step):
        progress(start / len(ids))
        items = campaign.items.filter(pk__in=ids[start : start + step]).order_by("pk")
        prefetch(item.file for item in items)
        rasters[start : start + step] = [raster_of_item(item) for item in items]
    return rasters


def raster_of_item(item: Item) -> NDArray[np.uint8]:
    return raster_of(storage.local_path(item.file)) if item.file else draw_raster(item.pattern)


def _first_copies(rasters: NDArray[np.uint8]) -> NDArray[np.intp]:
    """An image that was uploaded under two names is one, and must stay on one side of a split."""
    firsts: dict[bytes, int] = {}
    digests = (hashlib.sha256(raster.data).digest() for raster in rasters)
    return np.array([firsts.setdefault(digest, row) for row, digest in enumerate(digests)])
