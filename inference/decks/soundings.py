"""Where to sound a deck with a hammer, and what the soundings say of a map."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np
import shapely

from inference.decks.quantities import Evidence
from inference.decks.shapes import NOTHING, Shape, both, joined, middle, parts, wider_than
from inference.segmentation.boxes import Box
from inference.segmentation.scores import Confusion

TAP_M = 0.3
"""The width of the disc that a sounding at one point stands for."""
LARGEST, LEAST_SURE, DISPUTED, RANDOM, DRAWS = 10, 10, 5, 30, 50_000
AT_RANDOM = "Random, seems sound"


class Sounded(NamedTuple):
    shape: Shape
    hollow: bool
    note: str = ""


class Candidate(NamedTuple):
    number: int
    shape: Shape
    confidence: float


class Place(NamedTuple):
    name: str
    why: str
    x: float
    y: float


def tapped(point: Shape, metre_px: float) -> Shape:
    return point.buffer(TAP_M / 2 * metre_px, quad_segs=3)


def hollow_and_solid(soundings: Iterable[Sounded]) -> tuple[Shape, Shape]:
    """A later sounding lies over an earlier."""
    found: dict[bool, Shape] = {True: NOTHING, False: NOTHING}
    for hollow, run in groupby(soundings, key=lambda sounding: sounding.hollow):
        shape = joined(sounding.shape for sounding in run)
        found = {hollow: found[hollow] | shape, not hollow: found[not hollow] - shape}
    return found[True], found[False]


def places_to_sound(
    evidence: Evidence, defects: Sequence[Candidate], extent: Box, *, metre_px: float, seed: int
) -> Iterator[Place]:
    """They do not depend on the soundings, so the list stands while it is worked through."""
    wide = [defect for defect in defects if defect.shape.area >= (TAP_M * metre_px) ** 2]
    wide.sort(key=lambda defect: -defect.shape.area)
    unsure = sorted(wide[LARGEST:], key=lambda defect: defect.confidence)[:LEAST_SURE]
    for why, chosen in (("A large defect", wide[:LARGEST]), ("A doubtful defect", unsure)):
        yield from (Place(f"D{defect.number}", why, *middle(defect.shape)) for defect in chosen)
    sound = evidence.judged - evidence.found.delaminated
    disputed = parts(wider_than(both(evidence.found.classical, sound), 1.5 * TAP_M * metre_px))
    for number, shape in enumerate(sorted(disputed, key=lambda s: -s.area)[:DISPUTED], 1):
        yield Place(f"C{number}", "Classical method only", *middle(shape))
    draws = np.random.default_rng(seed).random((DRAWS, 2)) * extent.shape[::-1]
    for number, (x, y) in enumerate(draws[shapely.contains_xy(sound, draws)][:RANDOM].tolist(), 1):
        yield Place(f"R{number}", AT_RANDOM, x, y)


def heard_at(evidence: Evidence, x: float, y: float) -> bool | None:
    """Whether it rang hollow, or None if it has not been sounded."""
    hollow, solid = shapely.intersects_xy([evidence.hollow, evidence.solid], x, y)
    return bool(hollow) if hollow or solid else None


def against_soundings(marked: Shape, evidence: Evidence) -> Confusion:
    """In pixels, where the model could judge and somebody has sounded."""
    hollow, solid = (both(shape, evidence.judged) for shape in (evidence.hollow, evidence.solid))
    hits, false_alarms = (marked & hollow).area, (marked & solid).area
    areas = hits, false_alarms, hollow.area - hits, solid.area - false_alarms
    return Confusion(*map(round, areas))
