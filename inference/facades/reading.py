"""From any file that a query takes to a pattern."""

from pathlib import Path

from crackgen import Pattern
from crackgen.images import UnreadableFile
from inference.facades import grid_files
from inference.facades.grids import NARROWEST_MM, pattern_from_grid
from inference.similarity.drawings import read_pattern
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


def read_facade(path: Path, *, size_m: tuple[float, float] | None = None) -> Pattern:
    """Pattern JSON, a drawing, or a grid of crack widths, which alone takes the facade's size."""
    suffix = path.suffix.lower()
    if suffix in TO_CONVERT:
        raise UnreadableFile(TO_CONVERT[suffix])
    if suffix in grid_files.SUFFIXES:
        if not (pattern := pattern_from_grid(path, size_m=size_m)).cracks:
            raise NotAPattern(UNCRACKED)
        return pattern
    return read_pattern(path)
