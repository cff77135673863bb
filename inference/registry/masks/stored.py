"""The images that a job was set up with."""

from fissura import storage
from fissura.errors import Refused
from fissura.files.prefetching import prefetch
from inference.registry.models import LabelledImage
from inference.segmentation.pairing import Pair


def stored_pairs(image_ids: list[int]) -> list[Pair]:
    rows = LabelledImage.objects.in_bulk(image_ids)
    if len(rows) < len(image_ids):
        raise Refused("Images have been removed since this job was set up. Start a new one.")
    prefetch(key for row in rows.values() for key in (row.file, row.mask))
    return [
        Pair(row.name, storage.local_path(row.file), storage.local_path(row.mask), row.structure)
        for row in map(rows.__getitem__, image_ids)
    ]
