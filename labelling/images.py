"""The image of an item, as raters see it."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from functools import lru_cache
from io import BytesIO

from django.http import Http404, HttpResponse
from PIL import Image

from crackgen import Pattern
from crackgen.images import UnreadableFile, open_image
from crackgen.pictures import picture_png
from fissura import storage
from fissura.errors import Refused
from fissura.files.publishing import discarding_on_failure
from fissura.jobs.running import Run
from labelling.archives import Archive
from labelling.models import Campaign, Item

LONGEST_PX = 2000


@contextmanager
def store_images(
    run: Run, archive: Archive, names: Collection[str], campaign: Campaign
) -> Iterator[dict[str, Item]]:
    """Unsaved items by name. Their files are deleted again if the block fails.

    Each image is encoded afresh, which leaves its location and other metadata behind.
    """
    items: dict[str, Item] = {}
    with discarding_on_failure(items.values):
        for name in sorted(names):
            try:
                image = open_image(BytesIO(archive.read(name)))
            except UnreadableFile as error:
                raise Refused(f"{name}: {error}") from error
            is_drawing = image.getcolors(4096) is not None
            image.thumbnail((LONGEST_PX, LONGEST_PX), Image.Resampling.LANCZOS)
            image.info = {}
            encoded, kind = BytesIO(), "png" if is_drawing else "jpeg"
            image.save(encoded, kind, quality=90, compress_level=3)
            key = storage.store("images", encoded.getvalue(), like=f".{kind}")
            items[name] = Item(campaign=campaign, file=key, name=name[-300:])
            if len(items) % 20 == 0:
                run.write(progress=len(items) / len(names), message=f"Read {len(items):,} images.")
        yield items


def image_of(item: Item) -> tuple[bytes, str]:
    """The file's content and its kind, png or jpeg."""
    if item.file:
        return storage.local_path(item.file).read_bytes(), item.file.rpartition(".")[2]
    return _picture_of(item.geometry), "png"


@lru_cache(maxsize=256)
def _picture_of(geometry: str) -> bytes:
    """The common set goes to every rater, and any other pair to its few at about the same time."""
    return picture_png(Pattern.model_validate_json(geometry))


def image_response(item: Item | None) -> HttpResponse:
    if item is None:
        raise Http404
    content, kind = image_of(item)
    return HttpResponse(
        content, f"image/{kind}", headers={"Cache-Control": "private, max-age=86400"}
    )
