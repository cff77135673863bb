"""From an image file to the pixels on which something is drawn."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps
from scipy import ndimage

from inference.similarity.errors import UnreadableFile

FORMATS = ("PNG", "JPEG", "WEBP", "TIFF", "BMP", "GIF")
MAX_PIXELS = 80_000_000
WORKING_PX = 1300
WIDEST_PEN = 0.05
"""As a share of the image's longer side. Anything wider is a filled area, which has an outline."""
FAINTEST_INK = 36

Mask = NDArray[np.bool_]
Pixels = NDArray[np.uint8]


def open_image(path: Path) -> Pixels:
    """Upright RGB on white, of at most `WORKING_PX`, in which thin lines have stayed dark."""
    too_large = f"It has over {MAX_PIXELS:,} pixels. Scale it down."
    try:
        with Image.open(path, formats=FORMATS) as file:
            if file.width * file.height > MAX_PIXELS:
                raise UnreadableFile(too_large)
            image = ImageOps.exif_transpose(file)
    except Image.DecompressionBombError as error:
        raise UnreadableFile(too_large) from error
    except (OSError, SyntaxError) as error:
        raise UnreadableFile(
            "It is not an image that can be read, or it is cut short. Save it as PNG or JPEG."
        ) from error
    if image.mode.startswith("I;16"):
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return _shrink(np.asarray(image.convert("RGB")))


def _shrink(pixels: Pixels) -> Pixels:
    """Keep the darkest pixel of each block, where a mean would fade a hairline away."""
    factor = -(-max(pixels.shape[:2]) // WORKING_PX)
    for axis in (0, 1):
        pixels = np.minimum.reduceat(pixels, range(0, pixels.shape[axis], factor), axis)
    return pixels


def find_ink(pixels: Pixels) -> Mask:
    """Lines of any colour that are darker than their surroundings, and the edges of fills."""
    grey = np.minimum(np.minimum(pixels[..., 0], pixels[..., 1]), pixels[..., 2])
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
