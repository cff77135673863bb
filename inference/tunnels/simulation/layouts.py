"""Setting blocks out on a raster: in courses, or as rubble."""

from math import cos, radians, sin
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from inference.segmentation.rasters import Floats
from inference.tunnels.simulation.fields import Shape, smooth
from inference.tunnels.simulation.styles import Bond, Style

Numbers = NDArray[np.int32]
RUBBLE_SIZES = (1.35, 1, 0.75, 0.55, 0.4, 0.28)
"""Large stones are set first, and smaller ones fill what is left."""


class Layout(NamedTuple):
    """Every pixel belongs to a block, or to the joint around it."""

    owners: Numbers
    inset_mm: Floats
    """How far a pixel lies inside the middle of its block's joint."""
    along: Floats
    up: Floats
    """Where it lies on the block, from about -1 to 1."""


def set_out(style: Style, shape: Shape, pixel_mm: float, rng: Generator) -> Layout:
    if style.bond is None:
        return _rubble(style, shape, pixel_mm, rng)
    rows, columns = (np.arange(side, dtype=np.float32) * pixel_mm for side in shape)
    turn = radians(style.angle_deg)
    x = columns * cos(turn) + rows[:, None] * sin(turn)
    y = rows[:, None] * cos(turn) - columns * sin(turn)
    for plane in (x, y):
        if style.wander_mm:
            plane += style.wander_mm * smooth(shape, (400 + style.block_mm) / pixel_mm, rng)
        plane -= plane.min()
    y += rng.uniform(0, style.course_mm)
    return _coursed(style, style.bond, x, y, rng)


def _coursed(style: Style, bond: Bond, x: Floats, y: Floats, rng: Generator) -> Layout:
    def sizes(mean_mm: float, spread: float, over_mm: float) -> NDArray[np.float64]:
        count = int(over_mm / mean_mm * np.exp(2 * spread)) + 2
        return mean_mm * np.exp(spread * rng.standard_normal(count).clip(-2, 2))

    beds = np.append(0, sizes(style.course_mm, style.course_spread, float(y.max())).cumsum())
    beds = beds[: np.searchsorted(beds, y.max(), side="right") + 1]
    lead_mm = 4 * style.block_mm
    span_mm, shift = float(x.max()) + 2 * lead_mm, rng.random()
    starts, first = [], rng.integers(len(bond))
    for course in range(len(beds) - 1):  # The courses are laid end to end, for one search.
        offset, pattern = bond[(first + course) % len(bond)]
        lengths = sizes(style.block_mm, style.block_spread, span_mm / min(pattern))
        ends = (lengths * np.resize(pattern, len(lengths))).cumsum()
        ends += (offset + shift) * style.block_mm
        starts.append(course * span_mm + np.append(0, ends[ends < span_mm]))
    perpends = np.concatenate([*starts, [len(starts) * span_mm]])
    courses = np.searchsorted(beds, y, side="right") - 1
    laid = courses * span_mm + (x + lead_mm)
    owners = (np.searchsorted(perpends, laid, side="right") - 1).astype(np.int32)
    left = (laid - perpends[owners]).astype(np.float32)
    length = np.diff(perpends).astype(np.float32)[owners]
    below, height = y - beds.astype(np.float32)[courses], np.diff(beds).astype(np.float32)[courses]
    if style.snecked:
        snecked = (rng.random(len(perpends)) < style.snecked)[owners]
        owners, below, height = _divided(owners, below, height, snecked, rng)
        halved = snecked & (rng.random(2 * len(perpends)) < 0.4)[owners] & (length > 1.6 * height)
        owners, left, length = _divided(owners, left, length, halved, rng)
    corners = style.corner_mm * rng.uniform(0.3, 1.7, owners.max() + 1).astype(np.float32)
    corner = np.minimum(corners[owners], 0.35 * np.minimum(length, height)) + style.joint_mm / 2
    to_end, to_bed = np.minimum(left, length - left), np.minimum(below, height - below)
    if style.perpend_spread:
        shorter = style.perpend_spread * style.joint_mm / 2 * rng.exponential(1, (2, len(corners)))
        ends = shorter.astype(np.float32).clip(0, 1.5 * style.joint_mm)[:, owners]
        to_end = np.minimum(left - ends[0], length - left - ends[1]).clip(0)
    inset = np.minimum(to_end, to_bed)
    if style.corner_mm:
        rounding = np.hypot((corner - to_end).clip(0), (corner - to_bed).clip(0))
        inset = np.where(rounding > 0, corner - rounding, inset)
    return Layout(owners, inset, *np.array([2 * left / length - 1, 2 * below / height - 1]))


def _divided(
    owners: Numbers, place: Floats, size: Floats, chosen: NDArray[np.bool_], rng: Generator
) -> tuple[Numbers, Floats, Floats]:
    cut = size * rng.uniform(0.35, 0.65, owners.max() + 1).astype(np.float32)[owners]
    beyond = chosen & (place > cut)
    size = np.where(beyond, size - cut, np.where(chosen, cut, size))
    return 2 * owners + beyond, place - cut * beyond, size


def _rubble(style: Style, shape: Shape, pixel_mm: float, rng: Generator) -> Layout:
    """Each stone is a random polygon. Where two overlap, they share the ground evenly."""
    half_px = style.course_mm / pixel_mm / 2
    best, second = np.full((2, *shape), -4 * half_px, np.float32)
    owners, places = np.zeros(shape, np.int32), np.zeros((2, *shape), np.float32)
    aspect, count = style.block_mm / style.course_mm, 0
    for size in RUBBLE_SIZES:
        radius = max(size * half_px, 3 + style.joint_mm / pixel_mm / 2)
        tries = shape[0] * shape[1] / (radius**2 * aspect) * (0.04 if size > 1 else 1.2)
        for row, column in rng.integers(shape, size=(int(tries) + 1, 2)).tolist():
            if best[row, column] > -0.62 * radius:
                continue
            length = radius * aspect ** rng.uniform(0.3, 1.5)
            reach = int(1.4 * length + 0.5 * half_px)
            top, left = max(row - reach, 0), max(column - reach, 0)
            window = np.s_[top : row + reach, left : column + reach]
            height, width = best[window].shape
            down = np.arange(top - row, top - row + height, dtype=np.float32)[:, None]
            across = np.arange(left - column, left - column + width, dtype=np.float32)
            turn = radians(style.angle_deg) + rng.normal(0, 0.5 / aspect**2 + 0.05)
            x, y = across * cos(turn) + down * sin(turn), down * cos(turn) - across * sin(turn)
            inside = _polygon(x, y, length, radius, rng)
            leader, runner_up = best[window], second[window]
            count, wins, beaten = count + 1, inside > leader, np.minimum(inside, leader)
            np.maximum(runner_up, beaten, out=runner_up)
            np.maximum(leader, inside, out=leader)
            np.copyto(owners[window], count, where=wins)
            np.copyto(places[:, *window], [x / length, y / radius], where=wins)
    inset_px = np.minimum(best + 0.2 * half_px, (best - second) / 2).clip(0)
    return Layout(owners, inset_px * pixel_mm, *places.clip(-1.3, 1.3))


def _polygon(
    x: NDArray[np.floating], y: NDArray[np.floating], length: float, height: float, rng: Generator
) -> Floats:
    """The distance inside a polygon that lies about an ellipse of these half axes."""
    sides = int(rng.integers(5, 9))
    turns = (np.arange(sides) + rng.uniform(-0.3, 0.3, sides) + rng.random()) * 2 * np.pi / sides
    normals = np.array([np.cos(turns) / length, np.sin(turns) / height])
    a, b, apothem = np.array([*normals, rng.uniform(0.8, 1.05, sides)]) / np.hypot(*normals)
    a, b, apothem = (part.astype(np.float32)[:, None, None] for part in (a, b, apothem))
    return (apothem - a * x - b * y).min(axis=0)
