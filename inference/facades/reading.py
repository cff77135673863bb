"""From any file that a query takes to a pattern."""

from pathlib import Path
from tempfile import TemporaryDirectory

from crackgen import Pattern
from inference.facades import grid_files
from inference.facades.grids import NARROWEST_MM, pattern_from_grid
from inference.facades.photos import HEIF_SUFFIXES, open_photo
from inference.similarity.drawings import read_pattern
from inference.similarity.errors import NotAPattern

NOT_IMAGES = (".json", *grid_files.SUFFIXES)
UNCRACKED = (
    f"The grid has no line of cells that are open by {NARROWEST_MM} mm or more. "
    "If its widths are in metres, multiply them by 1,000."
)


def read_facade(path: Path, *, size_m: tuple[float, float] | None = None) -> Pattern:
    """Pattern JSON, a drawing, or a grid of crack widths, which alone takes the facade's size."""
    suffix = path.suffix.lower()
    if suffix in grid_files.SUFFIXES:
        if not (pattern := pattern_from_grid(path, size_m=size_m)).cracks:
            raise NotAPattern(UNCRACKED)
        return pattern
    if suffix not in HEIF_SUFFIXES:
        return read_pattern(path)
    with TemporaryDirectory() as folder:
        open_photo(path).save(copy := Path(folder, "drawing.bmp"))
        return read_pattern(copy)
