"""From any file that a query takes to a pattern."""

from pathlib import Path
from typing import Literal, NamedTuple

from crackgen import Pattern
from crackgen.images import UnreadableFile, open_image
from inference.facades import grid_files
from inference.facades.grids import NARROWEST_MM, pattern_from_grid
from inference.facades.orientation import (
    NOT_SHOWN,
    STRAY_DOOR,
    Up,
    has_stray_door,
    stands_upright,
    upright_image,
)
from inference.similarity.drawings import read_drawing, read_pattern
from inference.similarity.errors import NotAPattern

NOT_IMAGES = (".json", *grid_files.SUFFIXES)
UNCRACKED = (
    f"The grid has no line of cells that are open by {NARROWEST_MM} mm or more. "
    "If its widths are in metres, multiply them by 1,000."
)
TO_CONVERT = {
    **dict.fromkeys((".xlsx", ".xls", ".ods"), "It is a workbook. Save the grid's sheet as CSV."),
    **dict.fromkeys((".pdf", ".svg", ".dxf", ".dwg"), "Export or scan the drawing as PNG or JPEG."),
}


class Reading(NamedTuple):
    pattern: Pattern
    doubt: str = ""
    """Why it may not be the right way up."""


def read_facade(
    path: Path, *, size_m: tuple[float, float] | None = None, up: Up | Literal["ask"] | None = None
) -> Reading:
    """Pattern JSON, a drawing, or a grid of crack widths, which alone takes the facade's size.

    Without `up`, a file is taken as it lies unless it shows otherwise. With "ask", those that are
    often turned are in doubt too: a bare grid, and a sketch that is higher than wide.
    """
    suffix, said = path.suffix.lower(), None if up == "ask" else up
    if suffix in TO_CONVERT:
        raise UnreadableFile(TO_CONVERT[suffix])
    if suffix == ".json":
        return Reading(read_pattern(path))
    if suffix in grid_files.SUFFIXES:
        grid = grid_files.read_grid(path)
        if not (pattern := pattern_from_grid(grid, size_m=size_m, up=said)).cracks:
            raise NotAPattern(UNCRACKED)
        stray_door, often_turned = False, not grid.size_m
    else:
        pattern = read_drawing(upright_image(open_image(path), said or "top"))
        stray_door = has_stray_door(pattern)
        often_turned = pattern.facade.height_m > pattern.facade.width_m
    if said or stands_upright(pattern.facade):
        return Reading(pattern)
    return Reading(
        pattern, STRAY_DOOR if stray_door else NOT_SHOWN * (often_turned and up == "ask")
    )
