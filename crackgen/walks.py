"""The Markov walk that traces a crack through a facade's grid of cells."""

import numpy as np
from numpy.typing import NDArray

from crackgen.patterns import Facade, Floats

CELL_M = 0.05
PERSISTENCE = 0.9
"""The share of its sideways drift that a walk keeps at each step, so that it holds its course."""
DRIFT_CELLS = 1.3
"""The standard deviation of a sideways step at a jaggedness of 1."""


def walk(start_m: Floats, run_m: Floats, *, jaggedness: float, rng: np.random.Generator) -> Floats:
    """Points one cell apart, horizontally or vertically, expected to end at `start_m + run_m`.

    The walk advances a cell at a time along the run's major axis. Its state is the drift from the
    straight line, which depends only on the drift before, and which it follows by sideways steps.
    """
    run = run_m / CELL_M
    major = int(abs(run[1]) > abs(run[0]))
    advances = max(1, round(abs(run[major])))
    drift, offsets = 0.0, [0]
    kicks = rng.normal(0, jaggedness * DRIFT_CELLS, advances).tolist()
    slope = float(run[1 - major]) / advances
    for advance, kick in enumerate(kicks, 1):
        drift = PERSISTENCE * drift + kick
        offsets.append(round(slope * advance + drift))
    sideways = np.diff(offsets)
    counts = 1 + abs(sideways)
    is_advance = np.zeros(counts.sum(), bool)
    is_advance[counts.cumsum() - counts] = True
    steps = np.zeros((len(is_advance) + 1, 2))
    steps[1:, major] = is_advance * np.copysign(1, run[major])
    steps[1:, 1 - major] = ~is_advance * np.repeat(np.sign(sideways), counts)
    return (np.round(start_m / CELL_M) + steps.cumsum(axis=0)) * CELL_M


def _on_masonry(points: Floats, facade: Facade) -> NDArray[np.bool_]:
    """Points along an edge, of the facade or of an opening, are not on masonry."""
    x, y = points.T
    slack = CELL_M / 10
    free = (x > slack) & (y > slack) & (x < facade.width_m - slack) & (y < facade.height_m - slack)
    for opening in facade.openings:
        left, bottom, right, top = opening.bounds
        free &= (x < left - slack) | (x > right + slack) | (y < bottom - slack) | (y > top + slack)
    return free


def first_stretch(points: Floats, facade: Facade) -> Floats:
    """The walk from where it enters the masonry to where it first meets an edge or an opening."""
    free = _on_masonry((points[1:] + points[:-1]) / 2, facade)
    if not free.any():
        return points[:1]
    start = int(free.argmax())
    blocked = np.flatnonzero(~_on_masonry(points[start + 1 :], facade))
    end = start + 1 + int(blocked[0]) if len(blocked) else len(points) - 1
    return points[start : end + 1].clip(0, facade.size)


def corners(points: Floats) -> Floats:
    """The same line without the points at which it goes straight on."""
    turns = abs(np.diff(points, 2, axis=0)).sum(axis=1) > CELL_M / 10
    return points[np.concatenate([[True], turns, [True]])]
