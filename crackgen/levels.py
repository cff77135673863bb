"""Images of more than 8 bits, from black to white."""

from typing import IO, Any

import numpy as np
from PIL import ExifTags, Image, ImageOps
from PIL.ImageFile import ImageFile

OTHER_BYTES = {"RGB;16B": "RGB;16L", "RGB;16L": "RGB;16B", "RGB;16N": "RGB;16B"}
"""Pillow's names for colours of 16 bits. The machine's own order, N, is little-endian."""


def white_level(brightest: float, *, floats: bool) -> int:
    """A camera's 12 or 14 bits come in a file of 16, and floats run to 1 or to 255."""
    return 1 if floats and brightest <= 4 else (1 << max(8, int(brightest).bit_length())) - 1


def in_eight_bits(image: Image.Image) -> Image.Image:
    """Pillow would cut off every level above 255."""
    values = np.asarray(image)
    shown = np.isfinite(values) & (values != image.info.get("transparency", np.nan))
    brightest = values.max(where=shown, initial=0).item()
    white = white_level(brightest, floats=image.mode == "F")
    values = values.clip(0, min(white, brightest))
    levels = np.full(values.shape, 255, np.uint8)
    np.multiply(values, 255.5 / white, out=levels, where=shown, casting="unsafe")
    return Image.fromarray(levels)


def upright_in_full_range(image: ImageFile, file: IO[bytes]) -> Image.Image:
    """Of an image that has been opened from this file, and not yet loaded."""
    swapped = [_with_other_bytes(tile) for tile in image.tile]
    meaning = getattr(image, "tag_v2", {}).get(ExifTags.Base.PhotometricInterpretation)
    upright = ImageOps.exif_transpose(image)
    if meaning == 0 and upright.mode.startswith("I;16"):  # Pillow heeds "white is zero" in 8 bits.
        return Image.fromarray(~np.asarray(upright).astype(np.uint16))
    if not swapped or None in swapped or upright.has_transparency_data:
        return upright
    # Pillow has kept the high byte of each colour, which leaves a camera's 12 bits nearly black.
    high = np.asarray(upright)
    if (bits := int(high.max()).bit_length()) == 8:
        return upright
    with Image.open(file, formats=[str(image.format)]) as again:
        again.tile = swapped
        low = np.asarray(ImageOps.exif_transpose(again))
    return Image.fromarray(high << (8 - bits) | low >> bits)


def _with_other_bytes(tile: Any) -> Any:
    """Decoding this gives the low byte of each colour. None unless the colours have 16 bits."""
    mode, *rest = tile.args if isinstance(tile.args, tuple) else [tile.args]
    return tile._replace(args=(OTHER_BYTES[mode], *rest)) if mode in OTHER_BYTES else None
