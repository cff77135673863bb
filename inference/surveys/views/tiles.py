"""Serving a map's tiles."""

from collections.abc import Callable
from io import BytesIO

from django.http import Http404, HttpResponse
from PIL import Image

from fissura.files.cache import deferred
from inference.segmentation.boxes import PATCH_PX, Box

MOST_LEVELS = 20


def tile_response(
    paint: Callable[[Box, int], Image.Image], extent: Box, level: int, col: int, row: int
) -> HttpResponse:
    """Level 0 is the finest. The page varies the address when a layer changes."""
    side = PATCH_PX << min(level, MOST_LEVELS)
    box = Box(row * side, col * side, (row + 1) * side, (col + 1) * side).grown(0, within=extent)
    if min(box.shape) <= 0:
        raise Http404
    return deferred(lambda: _as_tile(paint(box, side // PATCH_PX)))


def _as_tile(picture: Image.Image) -> HttpResponse:
    if picture.size != (PATCH_PX, PATCH_PX):
        picture = picture.convert("RGBA").crop((0, 0, PATCH_PX, PATCH_PX))
    return picture_response(picture, {"Cache-Control": "private, max-age=86400"})


def picture_response(picture: Image.Image, headers: dict[str, str]) -> HttpResponse:
    kind = "JPEG" if picture.mode == "RGB" else "PNG"
    picture.save(file := BytesIO(), kind, compress_level=1, quality=90, subsampling=0)
    return HttpResponse(file.getvalue(), Image.MIME[kind], headers=headers)
