"""Opening the images that people bring."""

import struct
from contextlib import nullcontext
from pathlib import Path
from typing import IO

import numpy as np
import pillow_heif
from PIL import Image, ImageOps

FORMATS = ("PNG", "JPEG", "WEBP", "TIFF", "BMP", "GIF")
HEIF_SUFFIXES = (".heic", ".heif")
MAX_PIXELS = 80_000_000
TOO_LARGE = f"It has over {MAX_PIXELS:,} pixels. Scale it down."
FAULTS = (OSError, SyntaxError, ValueError, TypeError, EOFError, OverflowError, struct.error)
"""What Pillow raises for a damaged file."""


class UnreadableFile(ValueError):
    """The file is not what it should be. The message says what to do about it."""


def open_image(source: Path | IO[bytes]) -> Image.Image:
    """Upright RGB, with anything transparent on white. Phones also send HEIC named as JPEG."""
    # Given a name, Pillow maps an uncompressed TIFF into memory, and scrambles one on its side.
    with source.open("rb") if isinstance(source, Path) else nullcontext(source) as file:
        image = _decoded_heif(file) if pillow_heif.is_supported(file) else _decoded(file)
    if image.mode.startswith(("I", "F")):
        image = _in_eight_bits(image)
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image.convert("RGB")


def white_level(brightest: float, *, floats: bool) -> int:
    """A camera's 12 or 14 bits come in a file of 16, and floats run to 1 or to 255."""
    return 1 if floats and brightest <= 4 else (1 << max(8, int(brightest).bit_length())) - 1


def _decoded(file: IO[bytes]) -> Image.Image:
    try:
        with Image.open(file, formats=FORMATS) as image:
            if image.width * image.height > MAX_PIXELS:
                raise UnreadableFile(TOO_LARGE)
            return ImageOps.exif_transpose(image)
    except Image.DecompressionBombError as error:
        raise UnreadableFile(TOO_LARGE) from error
    except UnreadableFile:
        raise
    except FAULTS as error:
        raise UnreadableFile(
            "It is not an image that can be read, or it is cut short. Save it as PNG or JPEG."
        ) from error


def _decoded_heif(file: IO[bytes]) -> Image.Image:
    try:
        photo = pillow_heif.open_heif(file)
        if photo.size[0] * photo.size[1] <= MAX_PIXELS:
            return photo.to_pillow()
    except (ValueError, EOFError, SyntaxError, RuntimeError) as error:
        raise UnreadableFile(
            "It is a HEIC photo that is damaged or cut short. Copy it again, or save it as JPEG."
        ) from error
    raise UnreadableFile(TOO_LARGE)


def _in_eight_bits(image: Image.Image) -> Image.Image:
    """Pillow would cut off every level above 255."""
    values = np.asarray(image)
    shown = np.isfinite(values) & (values != image.info.get("transparency", np.nan))
    brightest = values.max(where=shown, initial=0).item()
    white = white_level(brightest, floats=image.mode == "F")
    values = values.clip(0, min(white, brightest))
    levels = np.full(values.shape, 255, np.uint8)
    np.multiply(values, 255.5 / white, out=levels, where=shown, casting="unsafe")
    return Image.fromarray(levels)
