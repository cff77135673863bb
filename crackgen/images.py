"""Opening the images that people bring."""

import struct
from pathlib import Path
from typing import IO

import numpy as np
from PIL import Image, ImageOps

FORMATS = ("PNG", "JPEG", "WEBP", "TIFF", "BMP", "GIF")
MAX_PIXELS = 80_000_000
FAULTS = (OSError, SyntaxError, ValueError, TypeError, EOFError, OverflowError, struct.error)
"""What Pillow raises for a damaged file."""


class UnreadableFile(ValueError):
    """The file is not what it should be. The message says what to do about it."""


def open_image(source: Path | IO[bytes]) -> Image.Image:
    """Upright RGB, with anything transparent on white."""
    too_large = f"It has over {MAX_PIXELS:,} pixels. Scale it down."
    try:
        with Image.open(source, formats=FORMATS) as file:
            if file.width * file.height > MAX_PIXELS:
                raise UnreadableFile(too_large)
            image = ImageOps.exif_transpose(file)
    except Image.DecompressionBombError as error:
        raise UnreadableFile(too_large) from error
    except UnreadableFile:
        raise
    except FAULTS as error:
        raise UnreadableFile(
            "It is not an image that can be read, or it is cut short. Save it as PNG or JPEG."
        ) from error
    if image.mode.startswith("I;16"):
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image.convert("RGB")
