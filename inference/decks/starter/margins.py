"""Calibrating the range of the delaminated share, on decks that the model has not learnt from."""

import numpy as np

from inference.decks.contrasts import SEEN_MM, Contrast
from inference.decks.grids import InMemory
from inference.decks.ranges import Margins, Share, calibrated
from inference.decks.simulation.decks import simulate
from inference.decks.simulation.sheets import sized
from inference.decks.simulation.variety import any_scene
from inference.decks.verdicts import by_noise
from inference.segmentation.files import Model
from inference.segmentation.sampling import Sampler
from inference.segmentation.signals import Source

SEEDS, SIZE_M = range(200_000, 200_500), (7.2, 9.6)


def measured_margins(model: Model, seeds: range = SEEDS) -> Margins:
    """Inconclusive decks are given no range, so they are left out."""
    frozen, shares, truths = model.network.frozen(), [], []
    for seed in seeds:
        rng = np.random.default_rng([seed, 1])
        pixel_mm = max(SEEN_MM, sized(15, 100, rng))  # Finer ones are seen reduced.
        height, width = (round(1000 * side / pixel_mm) for side in SIZE_M)
        deck = simulate(any_scene(rng, pixel_mm=pixel_mm), (height, width), seed=seed)
        seen = Contrast(InMemory(deck.celsius), reduction=1, pixel_mm=pixel_mm, night=deck.night)
        if by_noise(seen.noise).conclusive:
            sampler, share = Sampler(frozen, Source(seen, model.kind), seen.extent), Share()
            share.add(sampler.plain().cpu().numpy()[sampler.valid])
            shares.append(share)
            truths.append(deck.delaminated_percent)
    return calibrated(shares, truths, fingerprint=model.card.fingerprint)
