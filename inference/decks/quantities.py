"""How much of a deck, or of a part of it, is delaminated, and in which condition state."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache, cached_property, lru_cache

import numpy as np
import shapely
from numpy.typing import NDArray

from inference.decks.defects import Found
from inference.decks.ranges import Share, starter_margins
from inference.decks.shapes import (
    NOTHING,
    Pieces,
    Shape,
    Shapes,
    as_one,
    both,
    joined,
    parts,
    without,
)
from inference.decks.verdicts import NOTHING_PERCENT
from inference.segmentation.rasters import Floats

STATES = {1: "Good", 2: "Fair", 3: "Poor", 4: "Severe"}
"""Of AASHTO's defect 1080: delamination, spall or patched area."""


@dataclass(frozen=True)
class Quantity:
    """In pixels. The states and the unassessed area add up to the whole."""

    whole_px: float
    assessed_px: float
    delaminated_px: float
    range_px: tuple[float, float] | None
    states_px: dict[int, float]
    conclusive: bool

    @property
    def unassessed_px(self) -> float:
        return max(0, self.whole_px - sum(self.states_px.values()))

    @property
    def percent(self) -> float | None:
        """Of the assessed area. Finding nothing means nothing if nothing could have shown."""
        percent = self.percent_of(self.delaminated_px)
        return percent if self.conclusive or percent >= NOTHING_PERCENT else None

    def percent_of(self, area_px: float) -> float:
        return 100 * area_px / (self.assessed_px or 1)


@dataclass(frozen=True)
class Evidence:
    """The engineer overrules the model, and the hammer overrules both."""

    outline: Shape
    found: Found
    conclusive: bool
    pixel_m: float | None
    proposed: Shape
    """The model's defects on which nobody has ruled."""
    confirmed: Shape = NOTHING
    hollow: Shape = NOTHING
    solid: Shape = NOTHING
    left_out: Shape = NOTHING
    entered: Mapping[int, Shape] = field(default_factory=dict)
    """Patches and spalls, by their condition states."""
    severe: Shape = NOTHING
    """What warrants a structural review. It is in state 4, and is assessed as the rest is."""

    @cached_property
    def judged(self) -> Shape:
        """Where the model's word counts."""
        return both(self.found.seen, self._bare) - self.left_out

    @cached_property
    def sounded(self) -> Shape:
        return joined(self._heard)

    @cached_property
    def assessed(self) -> Shape:
        known = [self.sounded, both(self.confirmed, self._bare)]
        return self.judged | joined(without(shape, self.judged) for shape in known)

    @cached_property
    def delaminated(self) -> Shape:
        claimed = both(self.proposed, self.judged), both(self.confirmed, self._bare)
        return joined([*(without(shape, self.solid) for shape in claimed), self._heard[0]])

    @cached_property
    def cleared(self) -> Shape:
        """What would have shown a delamination. In an inconclusive survey, only the sounded."""
        return self.assessed if self.conclusive else joined([self.sounded, self.delaminated])

    @cached_property
    def unassessed(self) -> Shape:
        return self._bare - self.cleared - self.severe

    def counted_px(self, defects: Shapes, *, confirmed: bool) -> NDArray[np.float64]:
        """How much each of all the confirmed, or proposed, defects adds to the quantity."""
        region = self._bare if confirmed else self.judged
        over = np.append(parts(self.solid), parts(NOTHING if confirmed else self.confirmed))
        tree = shapely.STRtree(defects)
        own = defects.copy()
        cut = np.delete(np.arange(len(defects)), tree.query(region, "contains"))
        own[cut] = shapely.intersection(defects[cut], region)
        in_order = np.append(over, defects)
        for earlier, later in tree.query(in_order, "intersects").T:
            if earlier < len(over) + later:
                own[later] -= in_order[earlier]
        return shapely.area(own)

    def quantity(self, part: Shape | None = None) -> Quantity:
        areas = {pieces: pieces.area(part) for pieces in set(self._measured.values())}
        px = {name: areas[pieces] for name, pieces in self._measured.items()}
        assessed_px, delaminated_px = px["assessed"], px["delaminated"]
        fair_px = delaminated_px - px["delaminated and severe"]
        states_px = {state: px.get(state, 0) for state in STATES}
        states_px[1] = max(0, px["cleared and not severe"] - fair_px)
        states_px[2] += fair_px
        conclusive = assessed_px >= 1 and px["cleared"] > assessed_px - 1
        range_px = None
        if conclusive:
            doubts = self._open_doubts
            doubt_px = (doubts if part is None else _lying_in(doubts, part))[:, 2].sum()
            share = Share(round(assessed_px), round(delaminated_px), float(doubt_px))
            area_m2 = self.pixel_m and assessed_px * self.pixel_m**2
            ends = starter_margins().around(share, area_m2=area_m2)
            low, high = (assessed_px * end / 100 for end in ends)
            range_px = max(low, px["hollow"]), min(high, assessed_px - px["solid"])
        return Quantity(px["whole"], assessed_px, delaminated_px, range_px, states_px, conclusive)

    @cached_property
    def _bare(self) -> Shape:
        return self.outline - joined(self.entered.values())

    @cached_property
    def _heard(self) -> tuple[Shape, Shape]:
        return both(self.hollow, self._bare), both(self.solid, self._bare)

    @cached_property
    def _measured(self) -> dict[str | int, Pieces]:
        """Several are mostly one shape, which is then cut only once for each span and lane."""
        shapes: dict[str | int, Shape] = {
            "whole": self.outline,
            "assessed": self.assessed,
            "cleared": self.cleared,
            "cleared and not severe": without(self.cleared, self.severe),
            "delaminated": self.delaminated,
            "delaminated and severe": both(self.delaminated, self.severe),
            "hollow": self._heard[0],
            "solid": self._heard[1],
        }
        once, named = cache(Pieces), [*shapes.items(), *self._states.items()]
        return {name: once(as_one(parts(shape))) for name, shape in named}

    @cached_property
    def _states(self) -> dict[int, Shape]:
        """Where two overlap, the worse counts."""
        entered = {**self.entered, 4: self.severe}
        return {
            state: both(shape, self.outline)
            - joined(other for worse, other in entered.items() if worse > state)
            for state, shape in entered.items()
        }

    @cached_property
    def _open_doubts(self) -> Floats:
        return _unsettled(self.found, self.judged, self.sounded)


@lru_cache(maxsize=4)
def _unsettled(found: Found, judged: Shape, sounded: Shape) -> Floats:
    """A sounding settles the model's doubt. Looking at the same picture does not."""
    return _lying_in(found.doubts, judged - sounded)


def _lying_in(doubts: Floats, region: Shape) -> Floats:
    (left, top, right, bottom), (x, y, _) = region.bounds, doubts.T
    near = doubts[(x >= left) & (x <= right) & (y >= top) & (y <= bottom)]
    return near[shapely.contains_xy(region, near[:, :2])]
