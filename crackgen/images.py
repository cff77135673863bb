"""Opening the images that people bring."""

import struct
from collections.abc import Iterable, Iterator
from contextlib import nullcontext, suppress
from itertools import islice
from pathlib import Path
from typing import IO

import pillow_heif
from PIL import Image, ImageSequence

from crackgen.levels import in_eight_bits, upright_in_full_range

FORMATS = ("PNG", "JPEG", "WEBP", "TIFF", "BMP", "GIF")
HEIF_SUFFIXES = (".heic", ".heif")
MAX_PIXELS, THUMBNAIL_PX = 80_000_000, 256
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
        image = in_eight_bits(image)
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image.convert("RGB")


def require_one_page(first: tuple[int, int], others: Iterable[tuple[int, int]]) -> None:
    """Of the sizes of a TIFF's images. Not every writer marks its overviews and its thumbnail."""
    for width, height in others:
        is_in_proportion = abs(width * first[1] - height * first[0]) <= sum(first)
        is_small = max(width, height) <= THUMBNAIL_PX
        if not (max(width, height) < max(first) and (is_in_proportion or is_small)):
            raise UnreadableFile("It has several pages. Save each page as a file of its own.")


def _decoded(file: IO[bytes]) -> Image.Image:
    try:
        with Image.open(file, formats=FORMATS) as image:
            if image.width * image.height > MAX_PIXELS:
                raise UnreadableFile(TOO_LARGE)
            if image.format == "TIFF":
                require_one_page(image.size, _further_pages(file))
            return upright_in_full_range(image, file)
    except Image.DecompressionBombError as error:
        raise UnreadableFile(TOO_LARGE) from error
    except UnreadableFile:
        raise
    except FAULTS as error:
        raise UnreadableFile(
            "It is not an image that can be read, or it is cut short. Save it as PNG or JPEG."
        ) from error


def _further_pages(file: IO[bytes]) -> Iterator[tuple[int, int]]:
    """As far as the first that Pillow cannot open, such as a mask."""
    with suppress(*FAULTS), Image.open(file, formats=["TIFF"]) as tiff:
        yield from (page.size for page in islice(ImageSequence.Iterator(tiff), 1, 50))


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
