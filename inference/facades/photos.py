"""Photos as phones and cameras save them."""

from io import BytesIO
from pathlib import Path
from typing import IO

import pillow_heif
from PIL import Image

from crackgen.images import MAX_PIXELS, UnreadableFile, open_image

HEIF_SUFFIXES = (".heic", ".heif")
LONGEST_PX = 4096
"""The most that a tablet's browser shows as one picture."""


def open_photo(source: Path | IO[bytes]) -> Image.Image:
    """Upright RGB, from HEIC or from any image that `open_image` reads."""
    if not pillow_heif.is_supported(source):
        return open_image(source)
    try:
        file = pillow_heif.open_heif(source)
        if file.size[0] * file.size[1] <= MAX_PIXELS:
            return file.to_pillow().convert("RGB")
    except (ValueError, EOFError, SyntaxError, RuntimeError) as error:
        raise UnreadableFile(
            "It is a HEIC photo that is damaged or cut short. Copy it again, or save it as JPEG."
        ) from error
    raise UnreadableFile(f"It has over {MAX_PIXELS:,} pixels. Scale it down.")


def as_jpeg(image: Image.Image) -> bytes:
    """Encoded afresh, which leaves the photo's location and other metadata behind."""
    content = BytesIO()
    image.info = {}
    image.save(content, "JPEG", quality=92)
    return content.getvalue()
