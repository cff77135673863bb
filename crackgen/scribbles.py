"""Lines that follow no cause. A pattern that resembles these more than a library is unknown."""

import numpy as np

from crackgen.facades import RANDOM_FACADES
from crackgen.patterns import Crack, Facade, Pattern, taper

FACADES = 60
WIDTHS_MM = (0.1, 30)
STROKES, STEPS = (1, 1, 1, 2, 2, 2, 3, 3, 4, 8), (1, 1, 1, 1, 1, 2, 3, 8)


def scribbles(count: int, *, seed: int) -> list[Pattern]:
    rng = np.random.default_rng(seed)
    facades = [
        RANDOM_FACADES[rng.choice(["wall", "dwelling"], p=(0.6, 0.4))](rng) for _ in range(FACADES)
    ]
    return [_scribble(facades[number % FACADES], rng) for number in range(count)]


def _scribble(facade: Facade, rng: np.random.Generator) -> Pattern:
    """One to eight strokes, straight or turning, scattered over a facade or in one part of it."""
    centre, scatter = rng.uniform(0.15, 0.85, 2), rng.uniform(0.05, 0.4, 2)
    size, cracks = np.exp(rng.uniform(np.log(0.05), np.log(0.8))), []
    for _ in range(STROKES[rng.integers(len(STROKES))]):
        steps = STEPS[rng.integers(len(STEPS))]
        turns = rng.normal(0, rng.uniform(0.3, 2), steps)
        angles = rng.uniform(0, 2 * np.pi) + turns.cumsum()
        runs = np.c_[np.cos(angles), np.sin(angles)] * size * rng.uniform(0.5, 1.5) / steps**0.5
        points = np.vstack([(0, 0), runs]).cumsum(axis=0)
        points += rng.normal(centre, scatter).clip(0.1, 0.9) - points.mean(axis=0)
        points = points.clip(0, 1) * (facade.width_m, facade.eaves_m)
        cracks.append(Crack.through(points, taper(points, rng.uniform(*WIDTHS_MM))))
    return Pattern(facade=facade, cracks=tuple(cracks))
