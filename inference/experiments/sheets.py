"""Laying pictures out as one sheet."""

from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from inference.segmentation.pictures import Pixels, as_jpeg, side_by_side


def captioned(pixels: Pixels, caption: str, *, size_px: int = 18) -> Pixels:
    picture = Image.fromarray(np.pad(pixels, [(2 * size_px, 0), (0, 0), (0, 0)]))
    font = ImageFont.load_default(size_px)
    ImageDraw.Draw(picture).text((size_px // 2, size_px), caption, "white", font, "lm")
    return np.asarray(picture)


def in_two_columns(panels: Sequence[Pixels]) -> bytes:
    """A JPEG of panels that are all of one size."""
    even = [*panels, *[np.zeros_like(panels[0])] * (len(panels) % 2)]
    return as_jpeg(np.concatenate([side_by_side(even[n : n + 2]) for n in range(0, len(even), 2)]))
