"""Fitting the centreline to a sample of the cloud."""

from typing import NamedTuple

import numpy as np

from inference.tunnels.bearings import not_a_tunnel
from inference.tunnels.centreline import Centreline
from inference.tunnels.clouds.points import Points
from inference.tunnels.smoothing import Values, cell_medians, median, smooth_robustly

SECTORS = 72
ANGLES = (np.arange(SECTORS) + 0.5) * 2 * np.pi / SECTORS - np.pi
OVERRUN_M = 3
GENTLEST_M = 30
"""The centreline follows no wave shorter than this: those are the lining's own."""
LONGEST_M = 20_000


class Trace(NamedTuple):
    line: Centreline
    start_m: float
    end_m: float
    """Where along the line there is an arch overhead."""


def trace(sample: Points, ahead: Values, width_m: float) -> Trace:
    """Find the middle of each slice, then slide each section until it best fits the usual one."""
    even = _thinned(sample, width_m / 60)
    line = _through_the_middles(even, ahead, width_m)
    for _ in range(3):
        step_m = max(0.5, 400 * line.length_m / even.shape[1])
        sections = _sections(line, even, step_m)
        usual = median(sections[np.isfinite(sections[:, abs(ANGLES) < 1]).mean(axis=1) > 0.25], 0)
        shifts = _shifts(sections - usual, width_m)
        arch = (ANGLES > 0.5) & (ANGLES < 1.3)
        shifts[0] += np.nan_to_num(median(((usual - usual[::-1]) / (2 * np.sin(ANGLES)))[arch], 0))
        along = (np.arange(len(sections)) + 0.5) * step_m
        line = _smoothed(line.place(along, *shifts), step_m)
    along, angle, radius = line.locate(sample)
    usual = median(_sections(line, even, step_m), 0)
    overhead = (abs(angle) < 1) & (abs(radius - np.interp(angle, ANGLES, usual)) < width_m / 15)
    if overhead.mean() < 0.03:
        raise not_a_tunnel("no steady arch runs along it")
    ends = np.sort(along[overhead])
    crowded = np.flatnonzero(ends[10:] - ends[:-10] < max(0.1, 30 * np.ptp(ends) / len(ends)))
    return Trace(line, ends[crowded[0]], ends[crowded[-1] + 10])


def principal_axis(sample: Points, ahead: Values, width_m: float) -> Trace:
    """The tunnel paper's: straight through the mean, along the principal component."""
    axes = np.linalg.eigh(np.cov(sample))[1]
    axis = axes[:, abs(ahead @ axes).argmax()]
    axis, mean = axis * np.sign(axis @ ahead), sample.mean(axis=1, keepdims=True)
    first, last = np.quantile(axis @ (sample - mean), [1e-5, 1 - 1e-5])
    line = Centreline(mean + np.outer(axis, [first - OVERRUN_M, last + OVERRUN_M]))
    return Trace(line, OVERRUN_M, OVERRUN_M + last - first)


def _thinned(points: Points, cell_m: float) -> Points:
    """One point a cell, so that the wall beside the scanner counts no more than the rest."""
    cells = np.floor(points / cell_m).astype(np.int64) & (2**21 - 1)
    return points[:, np.unique(cells[0] << 42 | cells[1] << 21 | cells[2], return_index=True)[1]]


def _through_the_middles(points: Points, ahead: Values, width_m: float) -> Centreline:
    right = np.cross(ahead, [0, 0, 1])
    along, aside, up = ahead @ points, right @ points, points[2]
    first, last = np.quantile(along, [0.001, 0.999])
    if last - first > LONGEST_M:
        raise not_a_tunnel(f"it is over {LONGEST_M // 1000} km long")
    step_m = max(0.5, 400 * (last - first) / len(along))
    edges = np.arange(first, last + step_m, step_m)
    order = np.argsort(along)
    knots, heights = np.full((3, len(edges) - 1), np.nan), []
    for number, part in enumerate(np.split(order, np.searchsorted(along[order], edges))[1:-1]):
        if len(part) >= 30:
            floor, crown = np.quantile(up[part], [0.03, 0.97])
            middle = np.quantile(
                aside[part[up[part] > (floor + crown) / 2 - 1e-9]], [0.03, 0.97]
            ).mean()
            knots[:, number] = (edges[number] + step_m / 2) * ahead + middle * right + [0, 0, crown]
            heights.append(crown - floor)
    if heights:
        knots[2] -= max(0.5 * np.median(heights), 0.3 * width_m)
    return _smoothed(knots, step_m)


def _smoothed(knots: Points, step_m: float) -> Centreline:
    """Through the known knots, and a little beyond them."""
    known = np.flatnonzero(np.isfinite(knots).all(axis=0))
    if len(known) < 2:
        raise not_a_tunnel("no metre of it has an arch overhead")
    knots, extra = knots[:, known[0] : known[-1] + 1], int(OVERRUN_M / step_m) + 1
    short = knots.shape[1] * step_m < GENTLEST_M / 3  # Too short to show its curve.
    knots = np.pad(knots, [(0, 0), (extra, extra)], constant_values=np.nan)
    middle, gentlest = median(knots, 1)[:, None], max(GENTLEST_M / step_m, 4)
    fitted, _ = smooth_robustly(
        knots - middle, limits=(0.5, 0.2, 0.08), bends=gentlest * short, curls=gentlest
    )
    return Centreline(fitted + middle)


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
    return np.where(weights[:, abs(ANGLES) < 1].mean(axis=1) > 0.25, shifts.T, np.nan)
