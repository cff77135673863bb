"""Coordinate systems that name a file or an address. PROJ opens it as soon as GDAL reads them."""

import re
import struct
from pathlib import Path
from typing import BinaryIO

from inference.errors import Unusable

KEYWORD = re.compile(rb"grids|(file|init|model)\s*[=\[(]", re.IGNORECASE)
PATH = re.compile(rb"(?<![\w)])/(?!\s)")
"""Not the stroke in "WGS 84 / UTM". A grid with a bare name is sought only among PROJ's own."""
GEO_TEXT_TAG, BYTE_TYPES = 34737, (1, 2, 6, 7)
LONGEST_BYTES = 2**20


def require_no_reference(definition: bytes, name: str) -> None:
    text = b"".join(definition.splitlines())
    if (keyword := KEYWORD.search(text)) and PATH.search(text, keyword.start()):
        raise Unusable(
            f"The coordinate system of {name} refers to another file, which Fissura will not "
            "open. Export it in a system that has an EPSG code."
        )


def geotiff_definition(path: Path) -> bytes:
    """The text of its coordinate system, if any. It raises ValueError for a damaged TIFF."""
    with path.open("rb") as file:
        if not (order := {b"II": "<", b"MM": ">"}.get(file.read(2))):
            return b""
        try:
            return _geo_text(file, order)
        except (struct.error, OSError, OverflowError) as error:
            raise ValueError from error


def _geo_text(file: BinaryIO, order: str) -> bytes:
    """Of every such tag: libraries differ on which counts, if there are several."""

    def take(layout: str) -> tuple[int, ...]:
        return struct.unpack(order + layout, file.read(struct.calcsize(order + layout)))

    big = take("H") == (43,)
    file.seek(*take("4xQ" if big else "I"))
    (count,) = take("Q" if big else "H")
    entries = [take("HHQQ" if big else "HHII") for _ in range(min(count, 2**16))]
    texts = [entry[1:] for entry in entries if entry[0] == GEO_TEXT_TAG]
    if sum(n for _, n, _ in texts) > LONGEST_BYTES or any(t[0] not in BYTE_TYPES for t in texts):
        raise ValueError
    found = b""
    for _, length, offset in texts:
        if length > 8:  # A shorter one lies in the entry itself, and has no room for a system.
            file.seek(offset)
            found += file.read(length)
    return found
