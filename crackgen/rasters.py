"""The picture that a network sees: the facade stretched to a fixed, small raster."""

from functools import lru_cache
from itertools import pairwise

import numpy as np
import shapely
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from crackgen.patterns import Facade, Floats, Pattern, Points

SHAPE = (5, 32, 64)
"""Channels, rows from the top, and columns."""
LINES, WIDTHS, OPENINGS, DIRECTION, WIDEST = range(SHAPE[0])
"""The last two are 0 except on each crack's course, one pixel wide. There they hold its direction
and its greatest width, as `direction_level` and `width_level` give them."""
OVERSAMPLING = 4
FINE_SIZE = (SHAPE[2] * OVERSAMPLING, SHAPE[1] * OVERSAMPLING)
PEN_PX = 7
FULL_SCALE_MM = 32.0
ASSUMED_WIDTH_MM = 20.0
"""What a network is shown where a width is unknown."""
SKY = 64
"""What lies outside the outline, in the channel where an opening is 255."""
LEVELS_MM = np.r_[0, np.geomspace(0.05, 200, 255)]
"""The width that each level stands for."""
STRAY, MOST_STRAY = 0.15, 0.1
"""How far a crack may stray from its course, as shares of its own extent and of the facade."""

Raster = NDArray[np.uint8]


def width_level(width_mm: float) -> int:
    return 1 + int(abs(np.log(LEVELS_MM[1:] / max(width_mm, 1e-3))).argmin())


def direction_level(radians: Floats) -> Floats:
    """1 to 180: one more than the degrees anticlockwise from the right, in the unit square."""
    return 1 + np.degrees(radians).round() % 180


def draw_raster(pattern: Pattern, *, lines: bool = True) -> Raster:
    """A crack without widths leaves both channels of widths empty.

    Without `lines` the first two channels, which take most of the time, stay empty too.
    """
    raster = np.zeros(SHAPE, np.uint8)
    raster[OPENINGS], raster[DIRECTION:] = _openings(pattern.facade), _courses(pattern)
    if lines:
        raster[:OPENINGS] = _lines(pattern)
    return np.ascontiguousarray(raster[:, ::-1])


def _fine_pixels(facade: Facade, points_m: Points) -> Floats:
    return facade.squeezed(np.array(points_m)) * ((np.array(FINE_SIZE) - 1) / facade.size)


@lru_cache(maxsize=64)
def _openings(facade: Facade) -> Raster:
    layer = Image.new("L", FINE_SIZE, SKY if facade.outline_m else 0)
    canvas = ImageDraw.Draw(layer)
    if facade.outline_m:
        canvas.polygon(_fine_pixels(facade, facade.outline_m).ravel().tolist(), 0)
    for opening in facade.openings:
        corners = _fine_pixels(facade, (opening.bounds[:2], opening.bounds[2:]))
        canvas.rectangle(corners.ravel().tolist(), 255)
    return np.asarray(layer.reduce(OVERSAMPLING))


def _lines(pattern: Pattern) -> list[Raster]:
    layers = [Image.new("L", FINE_SIZE) for _ in (LINES, WIDTHS)]
    lines, widths = (ImageDraw.Draw(layer) for layer in layers)
    for crack in pattern.cracks:
        points = [(x, y) for x, y in _fine_pixels(pattern.facade, crack.points_m).round().tolist()]
        lines.line(points, 255, PEN_PX)
        pieces = zip(pairwise(crack.widths_mm or ()), pairwise(points), strict=False)
        for ends_mm, piece in sorted(pieces):
            widths.line(piece, min(255, round(sum(ends_mm) / 2 / FULL_SCALE_MM * 255)), PEN_PX)
    return [np.asarray(layer.reduce(OVERSAMPLING)) for layer in layers]


def _courses(pattern: Pattern) -> list[Raster]:
    """A course is a crack without its zigzags, so a stepped crack and one stroke look alike."""
    size = SHAPE[:0:-1]
    layers = [Image.new("L", size) for _ in (DIRECTION, WIDEST)]
    direction, widest = (ImageDraw.Draw(layer) for layer in layers)
    for crack in sorted(pattern.cracks, key=lambda crack: crack.widest_mm or 0):
        points = pattern.facade.squeezed(np.array(crack.points_m)) / pattern.facade.size
        stray = min(STRAY * np.hypot(*np.ptp(points, axis=0)), MOST_STRAY)
        course = shapely.simplify(shapely.LineString(points), stray, preserve_topology=False)
        corners = shapely.get_coordinates(course)
        across, up = np.diff(corners, axis=0).T
        pixels = (corners * (np.array(size) - 1)).round().tolist()
        levels = direction_level(np.arctan2(up, across)).astype(int).tolist()
        for piece, level in zip(pairwise(pixels), levels, strict=True):
            direction.line(piece, level)
        if crack.widest_mm is not None:
            widest.line(pixels, width_level(crack.widest_mm))
    return [np.asarray(layer) for layer in layers]
