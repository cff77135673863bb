"""Opening any thermal file, to be read by window."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from inference.decks.thermal import flir
from inference.decks.thermal.bands import LOWEST_READING, Band, sample
from inference.decks.thermal.camera import CameraTags, read_tags
from inference.decks.thermal.grey import Levels, levels_for, widened_by
from inference.decks.thermal.tables import read_table
from inference.decks.thermal.units import (
    COUNTS,
    Units,
    UnknownUnits,
    celsius,
    infer,
    require_plausible,
)
from inference.errors import Unusable
from inference.segmentation.boxes import Box
from inference.segmentation.rasters import Floats, Mask, Raster, open_raster
from inference.segmentation.turning import upright

JPEG = b"\xff\xd8"
SIGNATURES = (JPEG, b"II", b"MM", b"\x89PNG", b"BM", b"GIF", b"RIFF")
"""Files are told by their content, since stored ones have lost their names."""


@dataclass
class Thermogram:
    """One band, of degrees C in floats or of grey levels in bytes."""

    name: str
    extent: Box
    values: Callable[[Box], Floats]
    """NaN where there are no data."""
    units: Units
    """Those of the file's own values."""
    units_inferred: bool
    place: dict[str, Any]
    tags: CameraTags

    def __post_init__(self) -> None:
        self.dtype: np.dtype[Any] = np.dtype(np.uint8 if self.units == "grey" else np.float32)

    def read(self, box: Box) -> tuple[Floats, Mask]:
        """As a `Raster` is read."""
        values = self.values(box)
        return np.nan_to_num(values)[None], ~np.isnan(values)


@contextmanager
def open_thermogram(
    path: Path, *, units: Units | None = None, name: str = ""
) -> Iterator[Thermogram]:
    """`units` overrule what the file states. `name` is what messages call the file."""
    name = name or str(path)
    head = _head(path, name)
    if not head.startswith(SIGNATURES) or b"\0" not in head:
        yield _from_table(path, name, units)
        return
    tags = read_tags(path)
    if block := flir.block_in(tags.segments):
        degrees = upright(celsius(flir.temperatures_c(block, name), "C"), tags.orientation)
        extent = Box(0, 0, *degrees.shape)
        yield Thermogram(
            name, extent, lambda box: degrees[box.inside(extent)], "C", False, {}, tags
        )
    elif tags.holds_dji_counts:
        raise Unusable(
            f"{name} is from a {tags.camera}, whose temperatures take DJI's own software to read. "
            "Export them as a 32-bit TIFF with a converter built on the DJI Thermal SDK."
        )
    elif head.startswith(JPEG) and tags == CameraTags():
        raise Unusable(f"{name} is damaged or cut short. Copy it from the camera again.")
    else:
        with open_raster(path, name=name) as raster:
            yield _from_raster(raster, tags, units)


def _head(path: Path, name: str) -> bytes:
    if not path.is_file():
        raise Unusable(f"{name} is not a file. Check the path.")
    try:
        with path.open("rb") as file:
            return file.read(1024)
    except OSError as error:
        raise Unusable(f"{name} cannot be read: {error.strerror}. Check its rights.") from error


def _from_table(path: Path, name: str, units: Units | None) -> Thermogram:
    grid, stated = read_table(path, name)
    grid[grid <= LOWEST_READING] = np.nan
    extent = Box(0, 0, *grid.shape)
    windows = sample(lambda box: grid[box.inside(extent)], extent, name)
    known, seen = units or _only(stated, name), _readings(windows)
    whole = bool(np.ptp(seen) and not (seen % 1).any())
    units = known or infer(seen, name, whole=whole, picture=False)
    finish = _finisher(windows, units, name)
    return Thermogram(
        name,
        extent,
        lambda box: finish(grid[box.inside(extent)]),
        units,
        not known,
        {},
        CameraTags(),
    )


def _from_raster(raster: Raster, tags: CameraTags, units: Units | None) -> Thermogram:
    band, name = Band(raster), raster.name
    band.require_no_palette()
    scale, offset = (1, 0) if units in (*COUNTS, "grey") else (band.scale, band.offset)
    whole = band.whole and (scale, offset) == (1, 0)

    def scaled(box: Box) -> Floats:
        return band.read(box) * scale + offset

    windows = sample(scaled, raster.extent, name)
    seen = _readings(windows)
    finish: Callable[[Floats], Floats]
    if whole and raster.dtype.itemsize == 1 and not band.stated:
        if units not in (None, "grey"):
            raise Unusable(
                f"{name} is an 8-bit picture, whose grey levels are not temperatures. "
                "Do not name a unit for it, or export the temperatures as TIFF or CSV."
            )
        known, units, finish = True, "grey", Levels().of
    else:
        units = units or _only(band.stated, name) or (tags.count_units if whole else None)
        if not units and whole and np.ptp(seen) and widened_by(seen):
            units = "grey"
        known = units is not None
        units = units or infer(seen, name, whole=whole, picture=raster.driver != "GTiff")
        finish = _finisher(windows, units, name)

    def values(box: Box) -> Floats:
        stored = scaled(box)
        if band.whole and units != "grey" and raster.dtype.itemsize > 1:  # Saturated, or filled in.
            stored[stored >= np.float32(np.iinfo(raster.dtype).max) * scale + offset] = np.nan
        return finish(stored)

    return Thermogram(name, raster.extent, values, units, not known, raster.place, tags)


def _only(stated: Sequence[Units], name: str) -> Units | None:
    if len(stated) > 1:
        raise UnknownUnits(f"{name} mentions more than one unit of temperature.", stated)
    return stated[0] if stated else None


def _readings(windows: Sequence[Floats]) -> Floats:
    return np.concatenate([window[~np.isnan(window)] for window in windows])


def _finisher(windows: Sequence[Floats], units: Units, name: str) -> Callable[[Floats], Floats]:
    if units == "grey":
        return levels_for(windows).of
    require_plausible(_readings(windows), units, name)
    return lambda values: celsius(values, units)
