"""The simulated decks that the starter learns from."""

import hashlib

import numpy as np

from inference.decks.contrasts import SEEN_MM, Contrast
from inference.decks.grids import InMemory
from inference.decks.simulation.cameras import in_grey
from inference.decks.simulation.decks import Deck, simulate
from inference.decks.simulation.plain import mottled_deck, plain_deck, with_shapes
from inference.decks.simulation.sheets import sized
from inference.decks.simulation.variety import any_scene, cluttered, shaded
from inference.segmentation.examples import LABEL, Example, planes_of
from inference.segmentation.kinds import KINDS
from inference.segmentation.signals import Source

DELAMINATION = KINDS["delamination"]
PLAIN_SHARE, SOUND_SHARE, GREY_SHARE = 0.27, 0.2, 0.15
MOTTLED_SHARE, SHAPED_SHARE = 0.03, 0.1
FAINT_SHARE, CLUTTERED_SHARE, SHADED_SHARE = 0.35, 0.3, 0.4
"""Of the decks that are meant to be misleading."""


def any_deck(seed: int, shape: tuple[int, int], *, misleading: bool = False) -> Deck:
    """At a scale that the model meets: reduced, coarse, or fine because its size was not known."""
    rng = np.random.default_rng([seed, 1])
    if misleading and rng.random() < MOTTLED_SHARE:
        return mottled_deck(shape, seed=seed)
    sound = rng.random() < SOUND_SHARE
    if rng.random() < PLAIN_SHARE:
        return plain_deck(shape, seed=seed, sound=sound)
    scales = SEEN_MM, sized(SEEN_MM, 110, rng), sized(22, SEEN_MM, rng)
    pixel_mm = rng.choice(scales, p=[0.45, 0.43, 0.12]).item()
    if not misleading:
        return simulate(any_scene(rng, pixel_mm=pixel_mm, sound=sound), shape, seed=seed)
    if rng.random() < SHAPED_SHARE:
        surface = simulate(any_scene(rng, pixel_mm=pixel_mm, sound=True), shape, seed=seed)
        return with_shapes(surface, seed=seed)
    scene = any_scene(rng, pixel_mm=pixel_mm, sound=sound, faint=rng.random() < FAINT_SHARE)
    for harder, share in ((cluttered, CLUTTERED_SHARE), (shaded, SHADED_SHARE)):
        if rng.random() < share:
            scene = harder(scene, rng)
    return simulate(scene, shape, seed=seed)


def simulated_example(seed: int, shape: tuple[int, int], *, misleading: bool = False) -> Example:
    return example_of(any_deck(seed, shape, misleading=misleading), seed)


def example_of(deck: Deck, seed: int) -> Example:
    mosaic, rng = InMemory(deck.celsius), np.random.default_rng([seed, 2])
    if rng.random() < GREY_SHARE:
        least_span_c = rng.choice([0, sized(3, 20, rng)])
        mosaic = InMemory(in_grey(deck.celsius, least_span_c=least_span_c), deck.on_deck)
    contrast = Contrast(mosaic, reduction=1, pixel_mm=deck.pixel_mm, night=deck.night)
    planes = planes_of(Source(contrast, DELAMINATION), InMemory(deck.delaminated), mosaic.extent)
    digests = (hashlib.sha256(p.data).hexdigest()[:16] for p in (planes[:LABEL], planes[LABEL]))
    return Example(f"deck {seed}", f"deck {seed}", planes, *digests)
