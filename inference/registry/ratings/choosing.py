"""The job that adds to a campaign the pairs that a model is least sure of."""

from collections.abc import Iterator
from heapq import nlargest
from itertools import islice
from operator import itemgetter

import numpy as np

from fissura import storage
from fissura.jobs.running import Run
from inference.registry.models import ModelVersion
from inference.registry.ratings.datasets import raster_of_item, rasters_of
from inference.similarity.doubt import doubt
from inference.similarity.files import load_network
from inference.similarity.network import SiameseNetwork
from labelling.additions import add_chosen, fresh_couples, fresh_pairs
from labelling.models import Campaign, Pair

CANDIDATES_A_PAIR = 10
BATCH = 250


def add_doubtful_pairs(run: Run, *, campaign_id: int, version_id: int, count: int) -> None:
    campaign, version = (
        Campaign.objects.get(pk=campaign_id),
        ModelVersion.objects.get(pk=version_id),
    )
    network = load_network(storage.local_path(version.file))
    run.report(f"Asking {version} about new pairs.")
    judged = _of_patterns if campaign.source == Campaign.Source.GENERATED else _of_images
    found = nlargest(
        count, judged(run, campaign, network, CANDIDATES_A_PAIR * count), itemgetter(0)
    )
    with run.finishing() as job:
        added = add_chosen(campaign, [pair for _, pair in found])
        job.message = f"Added the {added:,} new pairs that {version} is least sure of."
        job.result_url = campaign.get_absolute_url()


def _of_patterns(
    run: Run, campaign: Campaign, network: SiameseNetwork, count: int
) -> Iterator[tuple[float, Pair]]:
    candidates = fresh_pairs(campaign, count)
    for start in range(0, count, BATCH):
        run.write(progress=start / count)
        pairs = list(islice(candidates, BATCH))
        items = [item for pair in pairs for item in (pair.first, pair.second) if item]
        rasters = np.stack([raster_of_item(item) for item in items])
        yield from zip(
            doubt(network, rasters, np.arange(len(items)).reshape(-1, 2)), pairs, strict=True
        )


def _of_images(
    run: Run, campaign: Campaign, network: SiameseNetwork, count: int
) -> Iterator[tuple[float, Pair]]:
    couples = fresh_couples(campaign, count)
    ids, rows = np.unique(couples, return_inverse=True)
    rasters = rasters_of(campaign, ids.tolist(), lambda share: run.write(progress=share))
    doubts = doubt(network, rasters, rows.reshape(-1, 2))
    for unsure, (first, second) in zip(doubts, couples, strict=True):
        yield unsure, Pair(campaign=campaign, first_id=first, second_id=second)
