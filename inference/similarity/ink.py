"""The pixels of an image on which something is drawn."""

from functools import reduce

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from scipy import ndimage

WORKING_PX = 1300
WIDEST_PEN = 0.05
"""As a share of the image's longer side. Anything wider is a filled area, which has an outline."""
FAINTEST_INK = 36
DARK_THEME = 80
MOST_MOTTLE = 1.0

Mask = NDArray[np.bool_]
Pixels = NDArray[np.uint8]


def working_copy(image: Image.Image) -> Pixels:
    """Dark on light, at most `WORKING_PX`. A block keeps its darkest pixel, to save hairlines."""
    pixels = np.asarray(image)
    if np.median(pixels[::8, ::8].max(axis=2)) < DARK_THEME:
        pixels = ~pixels
    factor = -(-max(pixels.shape[:2]) // WORKING_PX)
    pixels = np.pad(pixels, [*((0, -side % factor) for side in pixels.shape[:2]), (0, 0)], "edge")
    rows = reduce(np.minimum, (pixels[n::factor] for n in range(factor)))
    return reduce(np.minimum, (rows[:, n::factor] for n in range(factor)))


def is_textured(pixels: Pixels) -> bool:
    """Whether it is mottled all over, as a photo is. Paper is even, apart from thin lines."""
    grey = ndimage.grey_closing(pixels[..., 1], 5).astype(np.float32)
    mottle = ndimage.uniform_filter(grey, 3) - ndimage.uniform_filter(grey, 11)
    return bool(np.quantile(abs(mottle[::3, ::3]), 0.3) > MOST_MOTTLE)


def find_ink(pixels: Pixels) -> Mask:
    """Lines of any colour that are darker than their surroundings, and the edges of fills."""
    red, green, blue = np.unstack(pixels, axis=-1)
    grey = np.minimum(np.minimum(red, green), blue)
    reach = int(WIDEST_PEN * max(grey.shape)) // 2 * 2 + 3
    # Paper around the image lets a facade be drawn right at its border.
    padded = np.pad(grey, reach, constant_values=np.percentile(grey[::4, ::4], 95))
    paper = ndimage.grey_closing(ndimage.uniform_filter(padded, 3), reach)
    contrast = ndimage.grey_dilation(paper, 5)[reach:-reach, reach:-reach].astype(np.int16) - grey
    strong = contrast[contrast > FAINTEST_INK]
    if not strong.size:
        return np.zeros(grey.shape, bool)
    # Beside a firm pen, squared paper and JPEG's ripples are not ink.
    ink: Mask = contrast > max(FAINTEST_INK, 0.33 * np.percentile(strong, 95))
    return ink
