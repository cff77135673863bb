"""What the surveys of tunnels and of decks share."""

import random
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import cycle
from pathlib import Path
from typing import NamedTuple

from benchmarks.features.costs import Cost
from benchmarks.features.installations import Installation
from benchmarks.features.timings import Timing
from inference.segmentation.boxes import PATCH_PX

TILES, LEVELS = 48, 4


class Surveyed(NamedTuple):
    pk: int
    page: str
    first_result: Cost
    whole: Cost
    """Both run from the start of the upload."""


def upload(site: Installation, path: Path, to: str, **settings: object) -> Surveyed:
    def send() -> None:
        site.client.upload(path, to, **settings)
        pk = site.client.survey["id"]
        site.wait_until(f"SELECT assessment_id FROM surveys_survey WHERE id = {pk}")

    first, rest = site.cost(send), site.cost(site.settle)
    whole = Cost(first.seconds + rest.seconds, max(first.peak_bytes, rest.peak_bytes))
    return Surveyed(site.client.survey["id"], site.client.survey["url"], first, whole)


def uploading(name: str, given: str, surveyed: Surveyed) -> Iterator[Timing]:
    yield Timing(f"{name}, to a first result", given, "Page, API", surveyed.first_result)
    yield Timing(f"{name}, with all samples", "The same", "Page, API", surveyed.whole)


def report(site: Installation, page: str) -> Cost:
    return site.cost_with_jobs(partial(site.request, "POST", f"/api{page}reports/", json={}))


def tile(site: Installation, page: str, shape: Sequence[int], layers: Sequence[str]) -> Cost:
    """Of each layer in turn, at random places and scales."""
    rng, names = random.Random(site.seed), cycle(layers)

    def fetch() -> None:
        side = PATCH_PX << (level := rng.randrange(LEVELS))
        row, column = (rng.randrange(length) // side for length in shape)
        site.client.call("GET", f"{page}tiles/{next(names)}/{level}/{column}/{row}")

    return site.cost(fetch, times=TILES)
