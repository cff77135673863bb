"""Where to sound a deck with a hammer, and what the soundings say of a map."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from heapq import nlargest
from itertools import groupby, islice
from operator import itemgetter
from typing import NamedTuple

import numpy as np
import shapely
from numpy.typing import NDArray

from inference.decks.defects import Found
from inference.decks.quantities import Evidence
from inference.decks.shapes import (
    Pieces,
    Shape,
    Shapes,
    as_one,
    both,
    joined,
    middle,
    parts,
    wider_than,
)
from inference.segmentation.boxes import Box
from inference.segmentation.scores import Confusion

TAP_M = 0.3
"""The width of the disc that a sounding at one point stands for."""
LARGEST, LEAST_SURE, DISPUTED, RANDOM = 10, 10, 5, 30
DRAWS, ROUNDS = 200, 250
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


def hollow_and_solid(soundings: Sequence[Sounded]) -> tuple[Shape, Shape]:
    """A later sounding lies over an earlier."""
    shapes = np.array([sounding.shape for sounding in soundings], object)
    hollow = np.array([sounding.hollow for sounding in soundings], bool)
    earlier, later = shapely.STRtree(shapes).query(shapes, "intersects")
    overruled = (earlier < later) & (hollow[earlier] != hollow[later])
    pairs = zip(earlier[overruled], later[overruled], strict=True)
    left = shapes.copy()
    for number, run in groupby(pairs, key=itemgetter(0)):
        left[number] -= joined(shapes[other] for _, other in run)
    return joined(left[hollow]), joined(left[~hollow])


def places_to_sound(
    evidence: Evidence, defects: Sequence[Candidate], extent: Box, *, metre_px: float, seed: int
) -> Iterator[Place]:
    """They do not depend on the soundings, so the list stands while it is worked through."""
    shapes = np.array([defect.shape for defect in defects], object)
    areas = shapely.area(shapes) * shapely.intersects(
        evidence.judged, shapely.point_on_surface(shapes)
    )
    order = np.argsort(-areas, kind="stable")
    wide = [defects[n] for n in order[areas[order] >= (TAP_M * metre_px) ** 2]]
    unsure = sorted(wide[LARGEST:], key=lambda defect: defect.confidence)[:LEAST_SURE]
    for why, chosen in (("A large defect", wide[:LARGEST]), ("A doubtful defect", unsure)):
        yield from (Place(f"D{defect.number}", why, *middle(defect.shape)) for defect in chosen)
    disputed = _disputed(evidence.found, evidence.judged, 1.5 * TAP_M * metre_px)
    for number, shape in enumerate(disputed, 1):
        yield Place(f"C{number}", "Classical method only", *middle(shape))
    for number, (x, y) in enumerate(islice(_seemingly_sound(evidence, extent, seed), RANDOM), 1):
        yield Place(f"R{number}", AT_RANDOM, x, y)


@lru_cache(maxsize=4)
def _disputed(found: Found, judged: Shape, width_px: float) -> list[Shape]:
    """The largest areas that only the classical method marks."""
    marks, defects = parts(found.classical), Pieces(found.delaminated)
    largest: list[Shape] = []
    for mark in marks[np.argsort(-shapely.area(marks))]:
        least_px = largest[-1].area if len(largest) == DISPUTED else 0
        if mark.area <= least_px:
            break
        if (own := mark - as_one(defects.parts[defects.tree.query(mark)])).area > least_px:
            wide = parts(wider_than(own & judged, width_px))
            largest = nlargest(DISPUTED, [*largest, *wide], shapely.area)
    return largest


def _seemingly_sound(evidence: Evidence, extent: Box, seed: int) -> Iterator[list[float]]:
    rng = np.random.default_rng(seed)
    for _ in range(ROUNDS):
        draws = rng.random((DRAWS, 2)) * extent.shape[::-1]
        draws = draws[shapely.contains_xy(evidence.judged, draws)]
        yield from draws[~shapely.intersects_xy(evidence.found.delaminated, draws)].tolist()


def heard_at(evidence: Evidence, x: float, y: float) -> bool | None:
    """Whether it rang hollow, or None if it has not been sounded."""
    hollow, solid = shapely.intersects_xy([evidence.hollow, evidence.solid], x, y)
    return bool(hollow) if hollow or solid else None


def heard_in(defects: Shapes, sounded: Shape, metre_px: float) -> NDArray[np.bool_]:
    """Whether half a tap, or half the defect, was sounded. A tap beside it says nothing of it."""
    pieces = parts(sounded)
    piece, defect = shapely.STRtree(defects).query(pieces, "intersects")
    shared = shapely.area(shapely.intersection(defects[defect], pieces[piece]))
    least = np.minimum(shapely.area(defects), tapped(shapely.Point(0, 0), metre_px).area) / 2
    return np.bincount(defect, shared, len(defects)) >= least


def against_soundings(marked: Shape, evidence: Evidence) -> Confusion:
    """In pixels, where the model could judge and somebody has sounded."""
    hollow, solid = (both(shape, evidence.judged) for shape in (evidence.hollow, evidence.solid))
    hits, false_alarms = map(Pieces(marked).area, (hollow, solid))
    areas = hits, false_alarms, hollow.area - hits, solid.area - false_alarms
    return Confusion(*map(round, areas))
