"""Fitting the centreline to a sample of the cloud."""

from typing import NamedTuple

import numpy as np
import scipy
from numpy.typing import NDArray

from inference.tunnels.bearings import measure_slice, not_a_tunnel
from inference.tunnels.centreline import Centreline
from inference.tunnels.clouds.points import Points
from inference.tunnels.smoothing import Values, cell_medians, median, smooth_robustly

SECTORS = 72
ANGLES = (np.arange(SECTORS) + 0.5) * 2 * np.pi / SECTORS - np.pi
OVERRUN_M = 3
GENTLEST_M = 30
"""The centreline follows no wave shorter than this: those are the lining's own."""
SHORTEST_CURVE_M = 2.5
"""A scan shorter than this cannot show its curve, and is taken as straight."""
SHORT_M, LONGEST_M, TIGHTEST_CURVE_M = 15, 20_000, 60


class Trace(NamedTuple):
    line: Centreline
    start_m: float
    end_m: float
    """Where along the line there is an arch overhead."""


def trace(sample: Points, ahead: Values, width_m: float) -> Trace:
    """Find the middle of each slice, then slide each section until it best fits the usual one."""
    even = _thinned(sample, width_m / 60)
    line = _through_the_middles(even, ahead, width_m)
    for _ in range(4):
        step_m = max(0.5, 400 * line.length_m / even.shape[1])
        sections = _sections(line, even, step_m)
        arched = np.isfinite(sections[:, abs(ANGLES) < 1]).mean(axis=1, keepdims=True) > 0.25
        usual = median(np.where(arched, sections, np.nan), 0)
        shifts = _shifts(sections - usual, width_m)
        arch = (ANGLES > 0.5) & (ANGLES < 1.3)
        shifts[0] += np.nan_to_num(median(((usual - usual[::-1]) / (2 * np.sin(ANGLES)))[arch], 0))
        along = (np.arange(len(sections)) + 0.5) * step_m
        line = _smoothed(line.place(along, *shifts), step_m)
    along, angle, radius = line.locate(sample)
    usual = median(_sections(line, even, step_m), 0)
    overhead = (abs(angle) < 1) & (abs(radius - np.interp(angle, ANGLES, usual)) < width_m / 15)
    ends = np.sort(along[overhead])
    crowded = np.flatnonzero(
        ends[10:] - ends[:-10] < max(0.1, 30 * line.length_m / max(len(ends), 1))
    )
    if overhead.mean() < 0.03 or not len(crowded):
        raise not_a_tunnel("no steady arch runs along it")
    return Trace(line, ends[crowded[0]], ends[crowded[-1] + 10])


def principal_axis(sample: Points, ahead: Values, width_m: float) -> Trace:
    """The tunnel paper's: straight through the mean, along the principal component."""
    axes = np.linalg.eigh(np.cov(sample))[1]
    axis = axes[:, abs(ahead @ axes).argmax()]
    axis, mean = axis * np.sign(axis @ ahead), sample.mean(axis=1, keepdims=True)
    first, last = np.quantile(axis @ (sample - mean), [1e-5, 1 - 1e-5])
    _require_short(last - first)
    line = Centreline(mean + np.outer(axis, [first - OVERRUN_M, last + OVERRUN_M]))
    return Trace(line, OVERRUN_M, OVERRUN_M + last - first)


def _require_short(length_m: float) -> None:
    if not length_m <= LONGEST_M:
        raise not_a_tunnel(f"it is over {LONGEST_M // 1000} km long")


def _thinned(points: Points, cell_m: float) -> Points:
    """One point a cell, so that the wall by the scanner counts no more than the rest; no strays."""
    points = points[:, np.unique(_cells(points, cell_m), return_index=True)[1]]
    _, owners, counts = np.unique(
        _cells(points, 6 * cell_m), return_inverse=True, return_counts=True
    )
    return points[:, counts[owners] > np.median(counts[owners]) / 6]


def _cells(points: Points, cell_m: float) -> NDArray[np.int64]:
    x, y, z = np.floor(points / cell_m).astype(np.int64) & (2**21 - 1)
    return x << 42 | y << 21 | z


def _through_the_middles(points: Points, ahead: Values, width_m: float) -> Centreline:
    right = np.cross(ahead, [0, 0, 1])
    along, aside, up = ahead @ points, right @ points, points[2]
    first, last = np.quantile(along, [0.001, 0.999])
    _require_short(last - first)
    step_m = max(0.5, 400 * (last - first) / len(along))
    edges = np.arange(first, last + step_m, step_m)
    order = np.argsort(along)
    slices = np.full((4, len(edges) - 1), np.nan)
    for number, part in enumerate(np.split(order, np.searchsorted(along[order], edges))[1:-1]):
        if len(part) >= 30:
            slices[:, number] = measure_slice(aside[part], up[part])
    crowns, heights, middles, spans = slices
    height = float(median(heights, 0))
    # A portal's face makes a slice too tall, and a slanting end makes one too narrow.
    whole = (abs(heights / height - 1) < 0.15) & (spans > 0.85 * median(spans, 0))
    knots = np.outer(ahead, edges[:-1] + step_m / 2) + np.outer(right, middles)
    knots[2] = crowns - max(0.5 * height, 0.3 * width_m)
    return _smoothed(np.where(whole, knots, np.nan), step_m)


def _smoothed(knots: Points, step_m: float) -> Centreline:
    """Through the known knots, and a little beyond them."""
    knots = _without_strays(knots, step_m)
    known = np.flatnonzero(np.isfinite(knots).all(axis=0))
    if len(known) < 2:
        raise not_a_tunnel("no metre of it has an arch overhead")
    knots, extra = knots[:, known[0] : known[-1] + 1], int(OVERRUN_M / step_m) + 1
    knots = np.pad(knots, [(0, 0), (extra, extra)], constant_values=np.nan)
    middle, gentlest = median(knots, 1)[:, None], max(GENTLEST_M / step_m, 4)
    fitted = smooth_robustly(
        knots - middle, limits=(0.5, 0.2, 0.08), bends=SHORTEST_CURVE_M / step_m, curls=gentlest
    )
    return Centreline(fitted + middle)


def _without_strays(knots: Points, step_m: float) -> Points:
    """In a short scan, one wrong knot at an end would swing the whole line round."""
    known = np.flatnonzero(np.isfinite(knots).all(axis=0))
    if len(known) < 3 or (span_m := np.ptp(known) * step_m) > SHORT_M:
        return knots
    lines = [scipy.stats.siegelslopes(row, known) for row in knots[:, known]]
    misfits = np.linalg.norm(knots[:, known] - [np.polyval(line, known) for line in lines], axis=0)
    limit = max(3 * np.median(misfits), 0.05 + span_m**2 / (8 * TIGHTEST_CURVE_M))
    return np.where(np.isin(np.arange(knots.shape[1]), known[misfits <= limit]), knots, np.nan)


def _sections(line: Centreline, points: Points, step_m: float) -> Values:
    along, angle, radius = line.locate(points)
    count, inside = int(line.length_m / step_m) + 1, (along > 0) & (along < line.length_m)
    sectors = ((angle + np.pi) / (2 * np.pi) * SECTORS).astype(int) % SECTORS
    cells = (along / step_m).astype(int) * SECTORS + sectors
    return cell_medians(cells[inside], radius[inside], count * SECTORS).reshape(count, SECTORS)


def _shifts(misfits: Values, width_m: float) -> Values:
    """To the right and upwards, for each section. NaN where it is unlike the usual one."""
    basis, known = (
        np.array([np.sin(ANGLES), np.cos(ANGLES)]),
        np.isfinite(misfits) & (abs(ANGLES) < 1.9),
    )
    misfits, shifts = np.nan_to_num(misfits), np.zeros((len(misfits), 2))
    for limit in (0.1, 0.03, 0.015):
        weights = known / (1 + ((misfits - shifts @ basis) / (limit * width_m)) ** 4)
        normal = np.einsum("sa,ia,ja->sij", weights, basis, basis) + 0.01 * np.eye(2)
        shifts = np.linalg.solve(normal, ((weights * misfits) @ basis.T)[..., None])[..., 0]
    fitting = known & (abs(misfits - shifts @ basis) < 0.04 * width_m)
    overhead = fitting[:, abs(ANGLES) < 1].mean(axis=1) > 0.25
    return np.where(overhead & (fitting.sum(axis=1) > 0.7 * known.sum(axis=1)), shifts.T, np.nan)
