"""The network's input for an uploaded image, which may be a drawing or a photo."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from crackgen.images import open_image
from crackgen.rasters import ASSUMED_WIDTH_MM, SHAPE, draw_raster
from inference.similarity.drawings import read_pattern
from inference.similarity.errors import NotAPattern
from inference.similarity.ink import find_ink, working_copy


def raster_of(path: Path) -> NDArray[np.uint8]:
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
        return np.stack([(4 * density).clip(0, 255), density, 255 - grey]).astype(np.uint8)
    return draw_raster(pattern if pattern.widest_mm else pattern.with_widest(ASSUMED_WIDTH_MM))
