"""The labelled images of an experiment: as its job names them, and as pairs of files."""

import hashlib
from collections.abc import Iterable, Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from fissura.errors import Refused
from inference.decks.thermal.sdnet import sdnet_pairs
from inference.registry.commands import folder_title
from inference.registry.masks.stored import stored_pairs
from inference.registry.models import DataSet
from inference.segmentation.kinds import Kind
from inference.segmentation.pairing import Pair, pairs_in

DIGEST = "digest"
"""The argument that tells whether the files in a folder are still those that a job began with."""


class Source(NamedTuple):
    title: str
    structures: set[str]
    arguments: dict[str, Any]
    """As `pairs_of` takes them."""


def source_of(
    kind: Kind,
    dataset: DataSet | None,
    folders: tuple[Path, Path] | None,
    sdnet: Path | None = None,
) -> Source | None:
    if dataset:
        if not (structures := dict(dataset.images.values_list("pk", "structure"))):
            raise Refused(f"{dataset} has no images yet. Add some first.")
        return Source(dataset.title, set(structures.values()), {"image_ids": [*structures]})
    arguments: dict[str, Any]
    if folders:
        path, arguments = folders[0], {"folders": [str(folder.resolve()) for folder in folders]}
    elif sdnet:
        path, arguments = sdnet, {"sdnet": str(sdnet.resolve())}
    else:
        return None
    with TemporaryDirectory() as scratch:
        pairs = pairs_of(kind, Path(scratch), arguments)
        arguments[DIGEST] = _digest(pairs)
    return Source(folder_title(path)[-200:], {pair.structure for pair in pairs}, arguments)


def pairs_of(kind: Kind, scratch: Path, source: Mapping[str, Any]) -> list[Pair]:
    """They last as long as the folder `scratch` does. There are none if no source is named."""
    if "image_ids" in source:
        return stored_pairs(source["image_ids"])
    if "folders" in source:
        return pairs_in(*map(Path, source["folders"]), tables=kind.signal == "heat")
    return sdnet_pairs(Path(source["sdnet"]), scratch) if "sdnet" in source else []


def _digest(pairs: Iterable[Pair]) -> str:
    digest = hashlib.sha256()
    for pair in pairs:
        digest.update(repr((pair.name, pair.structure)).encode())
        for path in (pair.image, pair.mask):
            try:
                with path.open("rb") as file:
                    digest.update(hashlib.file_digest(file, "sha256").digest())
            except OSError as error:
                raise Refused(f"{path} cannot be read: {error.strerror}.") from error
    return digest.hexdigest()
