"""The picture that a network sees: the facade stretched to a fixed, small raster."""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from crackgen.patterns import Pattern

SHAPE = (3, 32, 64)
"""Cracks, their widths and openings; rows from the top; columns."""
OVERSAMPLING = 4
PEN_PX = 7
FULL_SCALE_MM = 32.0
ASSUMED_WIDTH_MM = 20.0
"""What a network is shown where a width is unknown."""
SKY = 64
"""What lies outside the outline, in the channel where an opening is 255."""


def draw_raster(pattern: Pattern) -> NDArray[np.uint8]:
    """A crack without widths is drawn in the first channel only."""
    size = (SHAPE[2] * OVERSAMPLING, SHAPE[1] * OVERSAMPLING)
    layers = [Image.new("L", size) for _ in range(SHAPE[0])]
    lines, widths, openings = (ImageDraw.Draw(layer) for layer in layers)
    scale = (np.array(size) - 1) / pattern.facade.size
    if outline_m := pattern.facade.outline_m:
        openings.rectangle((0, 0, *size), SKY)
        openings.polygon((np.array(outline_m) * scale).ravel().tolist(), 0)
    for opening in pattern.facade.openings:
        openings.rectangle((np.array(opening.bounds) * np.tile(scale, 2)).tolist(), 255)
    for crack in pattern.cracks:
        points = [(x, y) for x, y in (np.array(crack.points_m) * scale).round().tolist()]
        lines.line(points, 255, PEN_PX)
        pieces = zip(pairwise(crack.widths_mm or ()), pairwise(points), strict=False)
        for ends_mm, piece in sorted(pieces):
            widths.line(piece, min(255, round(sum(ends_mm) / 2 / FULL_SCALE_MM * 255)), PEN_PX)
    return np.stack([np.asarray(layer.reduce(OVERSAMPLING))[::-1] for layer in layers])
