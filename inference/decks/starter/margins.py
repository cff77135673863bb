"""Calibrating the range of the delaminated share, on decks that the model has not learnt from."""

from math import prod

import numpy as np

from inference.decks.contrasts import SEEN_MM, Contrast
from inference.decks.grids import InMemory
from inference.decks.ranges import Margins, Share, calibrated
from inference.decks.simulation.decks import simulate
from inference.decks.simulation.sheets import sized
from inference.decks.simulation.variety import any_scene
from inference.decks.starter.stock import DELAMINATION
from inference.decks.verdicts import by_noise
from inference.segmentation.files import Model
from inference.segmentation.networks import Network
from inference.segmentation.rasters import Floats, Mask
from inference.segmentation.sampling import Sampler
from inference.segmentation.signals import Source

SEEDS, SIZE_M = range(200_000, 200_400), (7.2, 38.4)
FAINT_SHARE = 0.1
CUTS, USUAL_CUT = (16, 4, 1), 4
"""Each deck is cut across into this many spans. A deck of unknown area counts as a usual one."""

Mapped = tuple[Floats, Mask]


def measured_margins(model: Model, seeds: range = SEEDS) -> Margins:
    frozen = model.network.frozen()
    decks = [deck for seed in seeds if (deck := _mapped(frozen, seed))]
    margins = {cut: _of_spans(decks, cut, model.card.fingerprint) for cut in CUTS}
    by_area = [(round(prod(SIZE_M) / cut), own.below, own.above) for cut, own in margins.items()]
    return margins[USUAL_CUT].model_copy(update={"decks": len(decks), "by_area": by_area})


def _of_spans(decks: list[Mapped], cut: int, fingerprint: str) -> Margins:
    shares, truths = [], []
    for deck in decks:
        for chances, truth in zip(*(np.array_split(plane, cut, 1) for plane in deck), strict=True):
            share = Share()
            share.add(chances)
            if share.assessed_px > chances.size / 2:
                shares.append(share)
                truths.append(100 * truth.sum() / share.assessed_px)
    return calibrated(shares, truths, fingerprint=fingerprint)


def _mapped(frozen: Network, seed: int) -> Mapped | None:
    """A deck's probabilities, NaN beside it, and its truth. An inconclusive one gets no range."""
    rng = np.random.default_rng([seed, 1])
    pixel_mm = max(SEEN_MM, sized(15, 100, rng))  # Finer ones are seen reduced.
    height, width = (round(1000 * side / pixel_mm) for side in SIZE_M)
    scene = any_scene(rng, pixel_mm=pixel_mm, faint=rng.random() < FAINT_SHARE)
    deck = simulate(scene, (height, width), seed=seed)
    seen = Contrast(InMemory(deck.celsius), reduction=1, pixel_mm=pixel_mm, night=deck.night)
    if not by_noise(seen.noise).conclusive:
        return None
    sampler = Sampler(frozen, Source(seen, DELAMINATION), seen.extent)
    return np.where(sampler.valid, sampler.plain().cpu().numpy(), np.nan), deck.delaminated
