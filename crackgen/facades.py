"""Random facades, beyond the paper's. `buildings` in data/facades.toml states their range."""

import numpy as np

from crackgen.patterns import Facade, Opening
from crackgen.walks import CELL_M

GABLED_SHARE = 0.2


def _snap(length_m: float) -> float:
    return round(round(length_m / CELL_M) * CELL_M, 2)


def random_wall(rng: np.random.Generator) -> Facade:
    width_m, height_m = np.exp(rng.uniform(np.log([2.5, 2]), np.log([20, 8])))
    return _roofed(width_m, height_m, (), rng)


def random_dwelling(rng: np.random.Generator) -> Facade:
    """One to four storeys of two to six bays, most often with a door."""
    bays, storeys = rng.choice([2, 2, 3, 3, 3, 4, 4, 5, 6]), rng.choice([1, 1, 1, 2, 2, 2, 3, 3, 4])
    bay_m, pier_m, storey_m = rng.uniform(2, 3.2), rng.uniform(0.1, 0.8), rng.uniform(2.7, 3.3)
    sill_m, head_m = _snap(rng.uniform(0.7, 1.3)), _snap(rng.uniform(2.0, 2.5))
    door = rng.integers(bays + 1)
    if door in (0, bays - 1) and bays < 4:
        door = bays  # A lone window would be both the left one and the right one.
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
                    y_m=_snap(storey * storey_m + bottom_m),
                    width_m=width_m,
                    height_m=_snap(head_m - bottom_m),
                )
            )
    height_m = (storeys - 1) * storey_m + head_m + rng.uniform(0.6, 1.3)
    return _roofed(bays * bay_m + 2 * pier_m, height_m, tuple(openings), rng)


def _roofed(
    width_m: float, eaves_m: float, openings: tuple[Opening, ...], rng: np.random.Generator
) -> Facade:
    width_m, eaves_m = _snap(width_m), _snap(eaves_m)
    if rng.random() > GABLED_SHARE:
        return Facade(width_m=width_m, height_m=eaves_m, openings=openings)
    ridge_m = _snap(eaves_m + min(width_m * rng.uniform(0.15, 0.6), 1.2 * eaves_m))
    outline_m = ((0, 0), (width_m, 0), (width_m, eaves_m), (width_m / 2, ridge_m), (0, eaves_m))
    return Facade(width_m=width_m, height_m=ridge_m, openings=openings, outline_m=outline_m)


RANDOM_FACADES = {"wall": random_wall, "dwelling": random_dwelling}
