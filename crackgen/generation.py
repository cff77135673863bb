"""From an archetype and a seed to a pattern."""

from collections.abc import Sequence

import numpy as np

from crackgen.catalogue import Anchor, Archetype, CatalogueError, CrackRule
from crackgen.patterns import (
    WIDTH_CATEGORIES_MM,
    Crack,
    Facade,
    Floats,
    Pattern,
    Provenance,
    taper,
)
from crackgen.walks import CELL_M, corners, first_stretch, leave_edge, walk

CATEGORIES = tuple(WIDTH_CATEGORIES_MM)
ATTEMPTS = 200
SHORTEST_M = 0.3
COLUMN_M = 0.5
"""Openings whose centres are this close, left to right, stand one above the other."""


def generate(
    archetype: Archetype,
    facades: Sequence[Facade],
    *,
    seed: int,
    width_category: str | None = None,
) -> Pattern:
    """One pattern of the archetype, on one of the facades.

    `width_category` is that of the widest crack; the others keep their distance below it.
    """
    rng = np.random.default_rng(seed)
    for _ in range(ATTEMPTS):
        facade = facades[int(rng.integers(len(facades)))]
        chosen = np.sort(rng.permutation(len(archetype.cracks))[: archetype.choose])
        rules = [archetype.cracks[index] for index in chosen]
        default = max(rule.width for rule in rules)
        category = width_category or default
        shift = CATEGORIES.index(category) - CATEGORIES.index(default)
        cracks = [crack for rule in rules if (crack := _crack(rule, facade, shift, rng))]
        if len(cracks) == len(rules):
            provenance = Provenance(archetype=archetype.id, width_category=category, seed=seed)
            return Pattern(facade=facade, cracks=tuple(cracks), provenance=provenance)
    raise CatalogueError(
        f"Archetype {archetype.id} does not fit the facades of family {archetype.family}. Check "
        f"that each crack's anchor exists, and that it points into {SHORTEST_M} m of masonry."
    )


def _crack(rule: CrackRule, facade: Facade, shift: int, rng: np.random.Generator) -> Crack | None:
    start = np.array([rng.uniform(*rule.x), rng.uniform(*rule.y)])
    if rule.anchor is None:
        start *= facade.size
    elif (corner := _corner(rule.anchor, facade, rng)) is not None:
        start += corner
    else:
        return None
    angle = np.radians(rng.uniform(*rule.angle_deg))
    length = min(rng.uniform(*rule.length), 2.0)
    run = length * np.array([np.cos(angle), np.sin(angle)]) * facade.size
    points = walk(start, run, jaggedness=rule.jaggedness, rng=rng)
    points = first_stretch(leave_edge(points, facade), facade)
    if rule.anchor is None and np.hypot(*(points[0] - start)) > 3 * CELL_M:
        return None  # It began in a doorway or a window.
    points = points[: 1 + round((len(points) - 1) * rng.uniform(*rule.reach))]
    if np.hypot(*(points[-1] - points[0])) < SHORTEST_M:
        return None
    points = corners(points)
    category = CATEGORIES[max(0, CATEGORIES.index(rule.width) + shift)]
    return Crack.through(points, taper(points, rng.uniform(*WIDTH_CATEGORIES_MM[category])))


def _corner(anchor: Anchor, facade: Facade, rng: np.random.Generator) -> Floats | None:
    openings = [opening for opening in facade.openings if anchor.kind in ("any", opening.kind)]
    if not openings:
        return None
    target = facade.width_m * {"left": 0, "middle": 0.5, "right": 1}[anchor.side]
    gaps = np.array([abs(opening.x_m + opening.width_m / 2 - target) for opening in openings])
    left, bottom, right, top = openings[
        rng.choice(np.flatnonzero(gaps < gaps.min() + COLUMN_M))
    ].bounds
    return np.array(
        [left if "left" in anchor.corner else right, top if "top" in anchor.corner else bottom]
    )
