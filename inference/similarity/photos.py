"""The network's input for an uploaded image, which may be a drawing or a photo."""

from pathlib import Path

import numpy as np
from PIL import Image
from skimage import feature

from crackgen.images import open_image
from crackgen.patterns import Floats
from crackgen.rasters import ASSUMED_WIDTH_MM, SHAPE, Raster, direction_level, draw_raster
from inference.similarity.drawings import read_pattern
from inference.similarity.errors import NotAPattern
from inference.similarity.ink import find_ink, working_copy


def raster_of(path: Path) -> Raster:
    """A drawing is read as a query is. Of anything else, the network sees dark lines and shade."""
    try:
        pattern = read_pattern(path)
    except NotAPattern:
        image = open_image(path)
        lines = Image.fromarray(find_ink(working_copy(image))).convert("L")
        density, grey = (
            np.asarray(layer.resize(SHAPE[:0:-1], Image.Resampling.BOX), float)
            for layer in (lines, image.convert("L"))
        )
        layers = [(4 * density).clip(0, 255), density, 255 - grey, *_courses(np.asarray(lines))]
        return np.stack(layers).astype(np.uint8)
    return draw_raster(pattern if pattern.widest_mm else pattern.with_widest(ASSUMED_WIDTH_MM))


def _courses(lines: Raster) -> list[Floats]:
    """The way that dark lines run, by their structure tensor, and their density for a width."""
    square = Image.fromarray(lines).resize((SHAPE[2], SHAPE[2]), Image.Resampling.BOX)
    density = np.asarray(square, float)
    tensor = feature.structure_tensor(density, 1.5, mode="nearest")
    down, mixed, across = (part[::2] for part in tensor)
    along = np.arctan2(-2 * mixed, across - down) / 2 + np.pi / 2
    even, odd = density[::2], density[1::2]
    density = np.maximum(even, odd)
    is_line = density > density.mean()
    return [direction_level(along) * is_line, density * is_line]
