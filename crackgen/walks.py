"""The Markov walk that traces a crack through a facade's grid of cells."""

import numpy as np
import shapely

from crackgen.patterns import Facade, Floats

CELL_M = 0.05
SLACK_M = CELL_M / 10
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


def leave_edge(points: Floats, facade: Facade) -> Floats:
    """A walk from an edge steps off it and never drifts back. One that heads out goes nowhere."""
    start = points[0]
    lowest = np.where(start < SLACK_M, CELL_M, -np.inf)
    highest = np.where(start > facade.size - SLACK_M, start - CELL_M, np.inf)
    if (points[-1] < lowest - SLACK_M).any() or (points[-1] > highest + SLACK_M).any():
        return points[:1]
    points = np.vstack([start, points.clip(lowest, highest)])
    return points[np.concatenate([[True], abs(points[1:] - points[:-1]).sum(axis=1) > SLACK_M])]


def first_stretch(points: Floats, facade: Facade) -> Floats:
    """The walk from where it enters the masonry to where it first meets an edge or an opening."""
    # Every other place is the middle of a step. One along an edge is not on masonry.
    places = (points.repeat(2, axis=0)[1:] + points.repeat(2, axis=0)[:-1]) / 2
    x, y = places.T
    right, top = facade.size - SLACK_M
    free = (x > SLACK_M) & (y > SLACK_M) & (x < right) & (y < top)
    if facade.outline_m:
        free &= shapely.contains_xy(shapely.Polygon(facade.outline_m), x, y)
    for opening in facade.openings:
        off_x = abs(x - opening.x_m - opening.width_m / 2) > opening.width_m / 2 + SLACK_M
        free &= off_x | (
            abs(y - opening.y_m - opening.height_m / 2) > opening.height_m / 2 + SLACK_M
        )
    if not free.any():
        return points[:1]
    entry = int(free.argmax())
    blocked = entry + int(np.append(free[entry:], False).argmin())
    return points[entry // 2 : (blocked + 1) // 2 + 1].clip(0, facade.size)


def corners(points: Floats) -> Floats:
    """The same line without the points at which it goes straight on."""
    turns = abs(np.diff(points, 2, axis=0)).sum(axis=1) > SLACK_M
    return points[np.concatenate([[True], turns, [True]])]
