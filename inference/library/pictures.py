"""The pictures of a query, for its page and its PDF."""

from contextlib import suppress
from io import BytesIO
from typing import IO

from PIL import Image

from crackgen.images import UnreadableFile, open_image
from fissura import storage
from fissura.errors import Refused
from inference.facades.photos import as_jpeg
from inference.facades.plates import draw_plate, px_a_m
from inference.library.models import Query
from inference.similarity.errors import NotAPattern


def store_picture(source: IO[bytes], *, name: str, longest_px: int) -> tuple[str, tuple[int, int]]:
    """The key and the size of an upright JPEG. A user's own bytes are never served."""
    try:
        photo = open_image(source)
    except UnreadableFile as error:
        raise Refused(f"{name}: {error}") from error
    photo.thumbnail((longest_px, longest_px), Image.Resampling.LANCZOS)
    return storage.store("pictures", as_jpeg(photo), like=".jpg"), photo.size


def plate_of(query: Query) -> Image.Image:
    """The facade from the side on which it was seen, over its straightened photo if it has one."""
    pattern = query.pattern.mirrored() if query.inside else query.pattern
    straight = None
    if query.picture:
        with suppress(NotAPattern), Image.open(storage.local_path(query.picture)) as photo:
            perspective = query.tracing.perspective(photo.size)
            straight = perspective.rectify(photo, pattern.facade.size, px_a_m=px_a_m(pattern) / 2)
    shares = [crack["share"] for crack in (query.answer or {}).get("cracks", ())]
    return draw_plate(pattern, photo=straight, shares=shares)


def as_png(image: Image.Image) -> bytes:
    content = BytesIO()
    image.info = {}
    image.save(content, "PNG", compress_level=1)
    return content.getvalue()
