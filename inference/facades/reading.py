"""From any file that a query takes to a pattern."""

from pathlib import Path
from typing import Literal, NamedTuple

from crackgen import Pattern
from crackgen.images import UnreadableFile, open_image
from inference.facades import grid_files
from inference.facades.grids import NARROWEST_MM, UpsideDown, pattern_from_grid
from inference.facades.orientation import (
    NOT_SHOWN,
    STRAY_DOOR,
    UPSIDE_DOWN,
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
        if said and said != "top":
            raise UnreadableFile("In pattern JSON, y always runs up, so it cannot be turned.")
        return Reading(read_pattern(path))
    if suffix in grid_files.SUFFIXES:
        reading = _read_grid(grid_files.read_grid(path), size_m, said, asking=up == "ask")
        if not reading.pattern.cracks:
            raise NotAPattern(UNCRACKED)
        return reading
    return _read_sketch(path, said, asking=up == "ask")


def _read_grid(
    grid: grid_files.Grid, size_m: tuple[float, float] | None, up: Up | None, *, asking: bool
) -> Reading:
    try:
        pattern = pattern_from_grid(grid, size_m=size_m, up=up)
    except UpsideDown:
        if not asking:
            raise
        return Reading(pattern_from_grid(grid, size_m=size_m, up="top"), UPSIDE_DOWN)
    if asking and not grid.up and not stands_upright(pattern.facade):
        return Reading(pattern, NOT_SHOWN)
    return Reading(pattern)


def _read_sketch(path: Path, up: Up | None, *, asking: bool) -> Reading:
    pattern = read_drawing(upright_image(open_image(path), up or "top"))
    if not up and not stands_upright(facade := pattern.facade):
        if has_stray_door(pattern):
            return Reading(pattern, STRAY_DOOR)
        if asking and facade.height_m > facade.width_m:
            return Reading(pattern, NOT_SHOWN)
    return Reading(pattern)
