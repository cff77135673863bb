"""From an archetype and a seed to a pattern."""

from collections.abc import Sequence

import numpy as np
import shapely

from crackgen.catalogue import Anchor, Archetype, CatalogueError, CrackRule
from crackgen.patterns import (
    WIDTH_CATEGORIES_MM,
    Crack,
    Facade,
    Floats,
    Opening,
    Pattern,
    Provenance,
    taper,
)
from crackgen.walks import CELL_M, corners, first_stretch, leave_edge, walk

CATEGORIES = tuple(WIDTH_CATEGORIES_MM)
SHORTEST_M = 0.3
COLUMN_M = 0.5
"""Openings whose centres are this close, left to right, stand one above the other."""

Anchored = dict[tuple[str, str], Opening]
"""The opening that a pattern's anchors of one side and kind share."""


def generate(
    archetype: Archetype,
    facades: Sequence[Facade],
    *,
    seed: int,
    width_category: str | None = None,
    attempts: int = 200,
) -> Pattern:
    """One pattern of the archetype, on one of the facades.

    `width_category` is that of the widest crack; the others keep their distance below it.
    """
    rng = np.random.default_rng(seed)
    for _ in range(attempts):
        facade = facades[int(rng.integers(len(facades)))]
        chosen = np.sort(rng.permutation(len(archetype.cracks))[: archetype.choose])
        rules = [archetype.cracks[index] for index in chosen]
        default = max(rule.width for rule in rules)
        category = width_category or default
        shift = CATEGORIES.index(category) - CATEGORIES.index(default)
        anchored: Anchored = {}
        cracks = [crack for rule in rules if (crack := _crack(rule, facade, shift, anchored, rng))]
        if len(cracks) == len(rules):
            provenance = Provenance(archetype=archetype.id, width_category=category, seed=seed)
            return Pattern(facade=facade, cracks=tuple(cracks), provenance=provenance)
    raise CatalogueError(
        f"Archetype {archetype.id} does not fit the facades of family {archetype.family}. Check "
        f"that each crack's anchor exists, and that it points into {SHORTEST_M} m of masonry."
    )


def _crack(
    rule: CrackRule, facade: Facade, shift: int, anchored: Anchored, rng: np.random.Generator
) -> Crack | None:
    start = np.array([rng.uniform(*rule.x), rng.uniform(*rule.y)])
    wall = np.array([facade.width_m, facade.eaves_m])
    if rule.anchor is None:
        start = _on_the_rake(start[0] * wall[0], facade) if start[1] == 1 else start * wall
    elif (corner := _corner(rule.anchor, facade, anchored, rng)) is not None:
        start += corner
    else:
        return None
    angle = np.radians(rng.uniform(*rule.angle_deg))
    length, heading = rng.uniform(*rule.length), np.array([np.cos(angle), np.sin(angle)])
    if rule.units == "metres":
        run = min(length, wall.sum()) * heading
    else:
        run = min(length, 2.0) * heading * wall
    points = walk(start, run, jaggedness=rule.jaggedness, rng=rng)
    points = first_stretch(leave_edge(points, facade), facade)
    if rule.anchor is None and np.hypot(*(points[0] - start)) > 3 * CELL_M:
        return None  # It began in a doorway or a window.
    points = points[: 1 + round((len(points) - 1) * rng.uniform(*rule.reach))]
    if np.hypot(*(points[-1] - points[0])) < SHORTEST_M:
        return None
    points = corners(points)
    category = CATEGORIES[max(0, CATEGORIES.index(rule.width) + shift)]
    width_mm = rng.uniform(*WIDTH_CATEGORIES_MM[category])
    return Crack.through(
        points, taper(points, width_mm) if rule.tapers else np.full(len(points), width_mm)
    )


def _on_the_rake(x_m: float, facade: Facade) -> Floats:
    """The top of the facade at this distance from its left end."""
    if facade.outline_m is None:
        return np.array([x_m, facade.height_m])
    above = shapely.Polygon(facade.outline_m) & shapely.LineString(
        [(x_m, 0), (x_m, facade.height_m)]
    )
    return np.array([x_m, 0 if above.is_empty else above.bounds[3]])


def _corner(
    anchor: Anchor, facade: Facade, anchored: Anchored, rng: np.random.Generator
) -> Floats | None:
    openings = [opening for opening in facade.openings if anchor.kind in ("any", opening.kind)]
    if anchor.storey == "lowest":
        lowest_head_m = min((opening.bounds[3] for opening in openings), default=0)
        openings = [opening for opening in openings if opening.y_m < lowest_head_m]
    if not openings:
        return None
    gaps = np.zeros(len(openings))
    if anchor.side != "any":
        target = facade.width_m * {"left": 0, "middle": 0.5, "right": 1}[anchor.side]
        gaps += [abs(opening.x_m + opening.width_m / 2 - target) for opening in openings]
    drawn = openings[rng.choice(np.flatnonzero(gaps < gaps.min() + COLUMN_M))]
    left, bottom, right, top = anchored.setdefault((anchor.side, anchor.kind), drawn).bounds
    return np.array(
        [left if "left" in anchor.corner else right, top if "top" in anchor.corner else bottom]
    )
