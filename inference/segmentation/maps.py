"""What is said of a raster, on its own grid: a tile in memory, and the whole as GeoTIFFs."""

from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from io import BytesIO
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from inference.segmentation.boxes import Box
from inference.segmentation.labels import Labels
from inference.segmentation.rasters import Floats, Raster
from inference.segmentation.writing import new_raster

FIGURES = ("mcd_avc", "mcd_umiou", "tta_avc", "tta_umiou", "risk")
PATCHES = np.dtype(
    [(name, np.int64) for name in ("row", "col", "zone", "assessed_px", "target_px")]
    + [(name, np.float64) for name in FIGURES]
)
"""A figure is NaN for a method that drew no samples, and for a patch without data."""
MAPS = ("mask", "samples", "probability", "mcd", "tta")
STEPS = 2048
"""Half floats hold every multiple of its inverse up to 1. Maps of such compress fourfold."""

Table = NDArray[np.void]


class Mapped(NamedTuple):
    """Where nothing is assessed, bytes are UNLABELLED and floats are NaN."""

    box: Box
    patches: Table
    mask: Labels
    samples: Labels
    """A bit for the mask of each of the first few dropout samples."""
    probability: Floats
    mcd: Floats
    tta: Floats

    def as_bytes(self, names: Sequence[str]) -> bytes:
        """With only these of its maps, and with floats rounded to a step."""
        maps = [getattr(self, name) if name in names else np.empty(0) for name in MAPS]
        maps[2:] = ((np.rint(plane * STEPS) / STEPS).astype(np.float16) for plane in maps[2:])
        np.savez(file := BytesIO(), self.box, self.patches, *maps)
        return file.getvalue()

    @classmethod
    def load(cls, path: Path) -> Mapped:
        with np.load(path) as file:
            box, *arrays = file.values()
        arrays[3:] = (plane.astype(np.float32) for plane in arrays[3:])
        return cls(Box(*box.tolist()), *arrays)


def write_maps(
    tiles: Iterable[Mapped], like: Raster, folder: Path, names: Sequence[str] = MAPS
) -> Table:
    """Returns the patches, row by row."""
    patches = []
    with ExitStack() as stack:
        files = {
            name: stack.enter_context(
                new_raster(
                    folder / f"{name}.tif",
                    like.extent.shape,
                    like.place,
                    dtype="uint8" if name in MAPS[:2] else "float32",
                )
            )
            for name in names
        }
        for tile in tiles:
            patches.append(tile.patches)
            for name, file in files.items():
                file.write(getattr(tile, name), 1, window=tile.box.window)
    return np.sort(np.concatenate(patches), order=["row", "col"])
