"""A flight's frames: which files they are, what they become, and what to say of them."""

from collections.abc import Iterable, Sequence
from pathlib import PurePath

from crackgen.images import HEIF_SUFFIXES
from inference.decks.thermal.facts import Facts
from inference.errors import Unusable
from inference.segmentation.pairing import is_raster, is_table


def frames_among(names: Iterable[str], match: str, *, source: str) -> list[str]:
    """`match` is a pattern such as *_R.JPG, in any letter case."""
    frames = sorted(
        name
        for name in names
        if (is_raster(name) or is_table(name)) and not name.lower().endswith(HEIF_SUFFIXES)
        if PurePath(name.lower()).match(match.lower() or "*")
    )
    if not frames:
        raise Unusable(
            f"{source} holds no TIFF, JPEG, PNG or CSV files{f' like {match}' * bool(match)}. "
            "Give the frames, or the folder that they are in."
        )
    return frames


def converted_names(frames: Sequence[str]) -> list[str]:
    names = [f"{PurePath(frame).stem}.tif" for frame in frames]
    firsts: dict[str, int] = {}
    for number, name in enumerate(names):
        if (first := firsts.setdefault(name.casefold(), number)) != number:
            raise Unusable(
                f"{frames[first]} and {frames[number]} would both become {name}. "
                "Rename one, or match only the thermal frames' names."
            )
    return names


def missing_positions(found: Sequence[Facts]) -> str:
    lost = sum(not facts.position and not facts.pixel_m for facts in found)
    return (
        f"There is no GPS position in {lost:,} of the {len(found):,} files. "
        "Stitching needs positions or ground control points to give a mosaic its scale."
    ) * bool(lost and len(found) > 1)
