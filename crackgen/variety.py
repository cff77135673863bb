"""Facades and cracks beyond the paper's, so that a model also meets what engineers bring."""

from contextlib import suppress
from functools import partial

import numpy as np

from crackgen.catalogue import Archetype, Catalogue, CatalogueError, CrackRule
from crackgen.generation import generate
from crackgen.patterns import Crack, Facade, Opening, Pattern, distance_along
from crackgen.walks import CELL_M

STOREY_M = 2.8


def _snap(length_m: float) -> float:
    return round(round(length_m / CELL_M) * CELL_M, 2)


def random_wall(rng: np.random.Generator) -> Facade:
    return Facade(width_m=_snap(rng.uniform(4, 11)), height_m=_snap(rng.uniform(2.6, 4)))


def random_dwelling(rng: np.random.Generator) -> Facade:
    """One or two storeys of two to four bays, most often with a door."""
    bays, storeys = int(rng.integers(2, 5)), int(rng.choice([1, 1, 2]))
    bay_m, pier_m = rng.uniform(2, 3.2), rng.uniform(0.1, 0.8)
    sill_m, head_m = _snap(rng.uniform(0.8, 1.3)), _snap(rng.uniform(2.0, 2.5))
    door = rng.integers(bays + 1)
    openings = []
    for bay in range(bays):
        width_m = _snap(0.95 if bay == door else bay_m * rng.uniform(0.35, 0.65))
        x_m = _snap(pier_m + (bay + 0.5 + rng.uniform(-0.1, 0.1)) * bay_m - width_m / 2)
        for storey in range(storeys):
            is_door = bay == door and storey == 0
            bottom_m = 0.0 if is_door else sill_m
            openings.append(
                Opening(
                    kind="door" if is_door else "window",
                    x_m=x_m,
                    y_m=_snap(storey * STOREY_M + bottom_m),
                    width_m=width_m,
                    height_m=_snap(head_m - bottom_m),
                )
            )
    height_m = (storeys - 1) * STOREY_M + head_m + rng.uniform(0.6, 1.3)
    return Facade(
        width_m=_snap(bays * bay_m + 2 * pier_m), height_m=_snap(height_m), openings=tuple(openings)
    )


_RANDOM_FACADES = {"wall": random_wall, "dwelling": random_dwelling}


def varied(
    catalogue: Catalogue,
    archetype: Archetype,
    rng: np.random.Generator,
    *,
    width_category: str | None = None,
) -> Pattern:
    """A pattern on a facade of its family, which two times in three is a new one."""
    draw = partial(
        generate, archetype, seed=int(rng.integers(2**53)), width_category=width_category
    )
    if archetype.family in _RANDOM_FACADES and rng.random() < 2 / 3:
        facades = [_RANDOM_FACADES[archetype.family](rng) for _ in range(3)]
        with suppress(CatalogueError):
            return draw(facades)
    return draw(catalogue.families[archetype.family])


def free_archetype(rng: np.random.Generator) -> Archetype:
    """One to four cracks, anywhere and in any direction, that follow no cause."""
    rules = []
    for _ in range(rng.choice([1, 1, 1, 2, 2, 3, 4])):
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
