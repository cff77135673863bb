"""Patterns beyond the paper's, so that a model also meets what engineers bring."""

from contextlib import suppress
from functools import partial

import numpy as np
import shapely

from crackgen.catalogue import Archetype, Catalogue, CatalogueError, CrackRule
from crackgen.facades import RANDOM_FACADES, random_dwelling
from crackgen.generation import generate
from crackgen.patterns import Crack, Facade, Pattern, distance_along

NEW_FACADE_SHARE, AMONG_OPENINGS_SHARE = 0.8, 0.4
ATTEMPTS = 6
"""On one random facade, which the archetype may not fit at all."""
SHORTEST_PIECE_M = 0.2
WIDTHS_MM = (0.1, 60.0)


def varied(
    catalogue: Catalogue,
    archetype: Archetype,
    rng: np.random.Generator,
    *,
    width_category: str | None = None,
) -> Pattern:
    """A pattern on a facade of its family, which is most often a new one."""
    draw = partial(
        generate, archetype, seed=int(rng.integers(2**53)), width_category=width_category
    )
    with suppress(CatalogueError):
        if archetype.among_openings and rng.random() < AMONG_OPENINGS_SHARE:
            house = random_dwelling(rng)
            pierced = _pierced(
                draw([house.model_copy(update={"openings": ()})], attempts=ATTEMPTS), house
            )
            if pierced.cracks:
                return pierced
        if archetype.family in RANDOM_FACADES and rng.random() < NEW_FACADE_SHARE:
            return draw([RANDOM_FACADES[archetype.family](rng)], attempts=ATTEMPTS)
    return draw(catalogue.families[archetype.family])


def _pierced(pattern: Pattern, facade: Facade) -> Pattern:
    """The same cracks on a facade whose openings interrupt them."""
    holes = shapely.union_all([shapely.box(*opening.bounds) for opening in facade.openings])
    pieces = []
    for crack in pattern.cracks:
        line, along = shapely.LineString(crack.points_m), distance_along(np.array(crack.points_m))
        for piece in shapely.get_parts(line - holes):
            if piece.length >= SHORTEST_PIECE_M:
                points = shapely.get_coordinates(piece)
                stations = shapely.line_locate_point(line, shapely.points(points))
                widths_mm = np.interp(stations, along, np.array(crack.widths_mm))
                pieces.append(Crack.through(points, widths_mm))
    return pattern.model_copy(update={"facade": facade, "cracks": tuple(pieces)})


def any_width(pattern: Pattern, rng: np.random.Generator) -> Pattern:
    """Half the time as wide as it is, and otherwise anything from a hairline up."""
    width_mm = float(np.exp(rng.uniform(*np.log(WIDTHS_MM))))
    return pattern.with_widest(width_mm) if rng.random() < 0.5 else pattern


def free_archetype(rng: np.random.Generator) -> Archetype:
    """One to eight cracks, anywhere and in any direction, that follow no cause."""
    rules = []
    for _ in range(rng.choice([1, 1, 1, 2, 2, 3, 4, 6, 8])):
        x, y, angle = rng.uniform(0.05, 0.8), rng.uniform(0.05, 0.8), rng.uniform(0, 360)
        rules.append(
            CrackRule(
                x=(x, x + 0.15), y=(y, y + 0.15), angle_deg=(angle, angle + 20), length=(0.15, 1.0)
            )
        )
    family = "wall" if rng.random() < 0.6 else "dwelling"
    return Archetype(id="free", name="Free", cause="None", family=family, cracks=tuple(rules))


def sketched(pattern: Pattern, rng: np.random.Generator) -> Pattern:
    """The pattern as a hand would draw it: a few straight strokes for each crack."""
    cracks = []
    for crack in pattern.cracks:
        points = np.array(crack.points_m)
        along = distance_along(points)
        stations = np.linspace(0, along[-1], rng.integers(2, 12))
        x, y, widths = (
            np.interp(stations, along, values) for values in (*points.T, np.array(crack.widths_mm))
        )
        tremor = rng.normal(0, rng.uniform(0, 0.06), (len(stations), 2))
        strokes = (np.column_stack([x, y]) + tremor).clip(0, pattern.facade.size)
        cracks.append(Crack.through(strokes, widths))
    return pattern.model_copy(update={"cracks": tuple(cracks)})
