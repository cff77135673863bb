"""Matching images with their masks, and telling which of them show the same structure."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from unicodedata import normalize

from inference.errors import Unusable
from inference.segmentation.rasters import SUFFIXES
from labelling.zips import is_litter

MASK_ENDING = re.compile(r"[ _.-](mask|label|gt|seg|annotated)s?$", re.IGNORECASE)
CROP_NAME = re.compile(r"(?P<word>\D*)(?P<number>\d{1,5})\D+\d")
MASK_FOLDER = re.compile(r"(mask|label|annotation|gt|ground.?truth)s?", re.IGNORECASE)
ROLE_FOLDER = re.compile(rf"(?:^|[ _-])((image|img|photo)s?|{MASK_FOLDER.pattern})$", re.IGNORECASE)

TABLES = (".csv", ".tsv")


@dataclass(frozen=True)
class Pair:
    name: str
    image: Path
    mask: Path
    structure: str
    """Pairs with the same structure stay on one side of a split."""


def is_raster(name: str) -> bool:
    return _has_suffix(name, SUFFIXES)


def is_table(name: str) -> bool:
    """A thermal image may be a table of temperatures."""
    return _has_suffix(name, TABLES)


def role_of(name: str) -> tuple[bool, str]:
    """Whether a path in an upload names a mask, and the path without the folders that say so."""
    *folders, file = PurePosixPath(name).parts
    roles = [found[1] for folder in folders if (found := ROLE_FOLDER.search(folder))]
    is_mask = (roles and MASK_FOLDER.fullmatch(roles[-1])) or MASK_ENDING.search(Path(file).stem)
    kept = [ROLE_FOLDER.sub("", folder) for folder in folders]
    return bool(is_mask), "/".join(filter(None, [*kept, file]))


def pairs_in(images: Path, masks: Path, *, tables: bool = False) -> list[Pair]:
    image_names, mask_names = _rasters_in(images, tables), _rasters_in(masks)
    if images.samefile(masks):
        mask_names = [name for name in mask_names if MASK_ENDING.search(Path(name).stem)]
    taken = {(masks / name).resolve() for name in mask_names}
    image_names = [name for name in image_names if (images / name).resolve() not in taken]
    if not mask_names or not image_names:
        raise Unusable(f"The masks in {masks} cannot be told from the images. Give each a folder.")
    matched = match(image_names, mask_names)
    return [
        Pair(name, images / name, masks / matched[name], structure)
        for name, structure in zip(matched, structures(list(matched)), strict=True)
    ]


def match(images: Iterable[str], masks: Iterable[str]) -> dict[str, str]:
    """Each image's mask, by name. Letter case, extension and an ending like `_mask` may differ.

    A table counts as an image only if it has a mask, and no raster of its name stands beside it.
    """
    names, mask_of = list(images), _by_stem(masks)
    image_of = _by_stem(name for name in names if not is_table(name))
    masked = mask_of.keys() | {MASK_ENDING.sub("", stem) for stem in mask_of}
    tables = _by_stem(filter(is_table, names))
    image_of = {s: name for s, name in tables.items() if s in masked} | image_of or tables
    for stem in mask_of.keys() - image_of.keys():
        mask_of.setdefault(MASK_ENDING.sub("", stem), mask_of[stem])
    if lacking := sorted(name for stem, name in image_of.items() if stem not in mask_of):
        others = f" and {len(lacking) - 1} more" * (len(lacking) > 1)
        raise Unusable(
            f"There is no mask for {lacking[0]}{others}. "
            "Give each mask its image's name, or take out the images that have none."
        )
    return {image_of[stem]: mask_of[stem] for stem in sorted(image_of)}


def structures(names: Sequence[str]) -> list[str]:
    """An image's folder, if there are several. Otherwise the photo that it was cut from.

    A name with several numbers, like `wall_12_3`, is of a crop. Its photo is the word before them
    if such words differ, and otherwise the first number. Dates and long serials do not count.
    """
    paths = [PurePosixPath(name) for name in names]
    several = len({path.parent for path in paths}) > 1
    crops = {path: found for path in paths if (found := CROP_NAME.match(path.stem))}
    words = {found["word"].casefold() for found in crops.values() if len(found["word"]) > 2}

    def structure(path: PurePosixPath) -> str:
        if several and path.parent.name:
            return str(path.parent)
        if path not in crops:
            return path.stem
        word, number = crops[path]["word"].casefold(), crops[path]["number"]
        return word.strip(" _-") if len(words) > 1 and word in words else number

    return [structure(path) for path in paths]


def _has_suffix(name: str, suffixes: Sequence[str]) -> bool:
    return PurePosixPath(name).suffix.lower() in suffixes and not is_litter(name)


def _rasters_in(folder: Path, tables: bool = False) -> list[str]:
    if not folder.is_dir():
        raise Unusable(f"{folder} is not a folder. Check the path.")
    names = [path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()]
    if not (rasters := [name for name in names if is_raster(name) or (tables and is_table(name))]):
        raise Unusable(f"{folder} holds no images. Put GeoTIFF, PNG or JPEG files in it.")
    return rasters


def _by_stem(names: Iterable[str]) -> dict[str, str]:
    found: dict[str, str] = {}
    for name in sorted(names):
        stem = normalize("NFC", str(PurePosixPath(name).with_suffix(""))).casefold()
        if stem in found:
            raise Unusable(f"{found[stem]} and {name} have the same name. Keep one of them.")
        found[stem] = name
    return found
