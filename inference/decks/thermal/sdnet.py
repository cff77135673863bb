"""SDNET2021 (doi 10.31356/data019) as ordinary pairs of an image and its mask."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from pathlib import Path, PurePosixPath
from typing import NamedTuple

import numpy as np

from inference.errors import Unusable
from inference.segmentation.pairing import Pair, is_raster
from inference.segmentation.rasters import BLOCK_PX, open_raster
from inference.segmentation.writing import new_raster
from labelling import zips

ROLE = re.compile(r"(?P<deck>.*?)[ _-]*(?:(?P<original>original)|annotat?ed)", re.IGNORECASE)
"""One of the data set's files is spelt "Annotaed"."""
WHITE, MID_GREY = 255, 128


class Deck(NamedTuple):
    bridge: str
    original: str
    annotated: str


def decks_among(names: Iterable[str]) -> list[Deck]:
    """None if the files are laid out in another way."""
    found: dict[tuple[PurePosixPath, str], dict[bool, str]] = defaultdict(dict)
    for name in sorted(filter(is_raster, names)):
        path = PurePosixPath(name.replace("\\", "/"))
        if role := ROLE.fullmatch(path.stem):
            found[path.parent, role["deck"].upper()][bool(role["original"])] = name
    if not any(len(files) == 2 for files in found.values()):
        return []
    by_folder = len({folder.name for folder, _ in found}) > 1
    decks = []
    for (folder, deck), files in found.items():
        if len(files) < 2:
            raise Unusable(
                f"{min(files.values())} lacks its {'Annotated' if True in files else 'Original'} "
                "picture. Put that beside it, or take this one out."
            )
        bridge = (by_folder and folder.name) or deck or folder.name or "Deck"
        decks.append(Deck(bridge, files[True], files[False]))
    return decks


def pairs_of(decks: Iterable[Deck], files: Mapping[str, Path], scratch: Path) -> list[Pair]:
    """The masks are written to the folder `scratch`."""
    pairs = []
    for number, (bridge, original, annotated) in enumerate(decks):
        _write_mask(files[annotated], annotated, mask := scratch / f"sdnet-{number}-mask.tif")
        name = PurePosixPath(original.replace("\\", "/")).name
        pairs.append(Pair(f"{bridge}/{name}", files[original], mask, bridge))
    return pairs


def sdnet_pairs(source: Path, scratch: Path) -> list[Pair]:
    """From the data set's folder or zip. The pairs last as long as the folder `scratch` does."""
    if source.is_dir():
        files = {path.relative_to(source).as_posix(): path for path in source.rglob("*")}
        return pairs_of(_required(files, source), files, scratch)
    try:
        with zips.open_zip(source) as archive:
            decks = _required(archive.namelist(), source)
            members = [archive.getinfo(name) for deck in decks for name in deck[1:]]
            if sum(member.file_size for member in members) > zips.MAX_UNPACKED_BYTES:
                raise zips.BadZip(zips.TOO_LARGE)
            files = {member.filename: scratch / f"sdnet-{n}" for n, member in enumerate(members)}
            for member in members:
                zips.unpack(archive, member, files[member.filename])
    except (FileNotFoundError, zips.BadZip) as error:
        raise Unusable(
            f"{source} is neither a folder nor a zip that can be read. Check the path, or unpack "
            "the zip and give its folder."
        ) from error
    return pairs_of(decks, files, scratch)


def _required(names: Iterable[str], source: Path) -> list[Deck]:
    if not (decks := decks_among(names)):
        raise Unusable(
            f"{source} holds no pictures named like FR_NB_Original.png and FR_NB_Annotated.png. "
            "Give the thermal part of SDNET2021, which has a folder for each bridge."
        )
    return decks


def _write_mask(annotated: Path, name: str, out: Path) -> None:
    """Green paint is delamination above the top rebar, and red below it."""
    on_deck = False
    with (
        open_raster(annotated, name=name) as picture,
        new_raster(out, picture.extent.shape, {}, dtype="uint8") as mask,
    ):
        mask.nodata = None
        for box in picture.extent.pieces(4 * BLOCK_PX, 4 * BLOCK_PX):
            bands, valid = picture.read(box)
            red, green, _ = colours = np.broadcast_to(bands, (3, *box.shape))
            painted = np.maximum(red, green) - np.median(colours, axis=0) > WHITE / 2
            off_deck = ~valid | (colours == 0).all(axis=0) | (colours == WHITE).all(axis=0)
            on_deck |= not off_deck.all()
            levels = np.select([off_deck, painted], [MID_GREY, WHITE], 0)
            mask.write(levels.astype(np.uint8), 1, window=box.window)
    if not on_deck:
        raise Unusable(
            f"{name} is all black and white, and in SDNET2021's layout those are off the deck. "
            "If it is an ordinary mask, give it its image's name."
        )
