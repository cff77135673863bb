"""Reading point clouds of any size, a chunk at a time, in float64."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from pyproj import CRS

from inference.errors import Unusable
from inference.tunnels.clouds import e57, las, ply, text
from inference.tunnels.clouds.points import Points, require_few

READERS = {
    **dict.fromkeys([".las", ".laz"], las.read),
    ".e57": e57.read,
    ".ply": ply.read,
    **dict.fromkeys([".pts", ".xyz", ".csv", ".tsv", ".txt", ".asc"], text.read),
}


def read_cloud(path: Path) -> Iterator[Points]:
    """Points that the file marks as invalid or withheld are left out."""
    require_cloud(path)
    count = 0
    for points in READERS[path.suffix.lower()](path):
        if not np.isfinite(points.sum()):
            points = points[:, np.isfinite(points).all(axis=0)]
        if points.size:
            count += points.shape[1]
            require_few(path, count)
            yield points
    if not count:
        raise Unusable(f"{path} holds no points. Export the scan again.")


def require_cloud(path: Path) -> None:
    if not path.is_file() or not os.access(path, os.R_OK):
        raise Unusable(f"{path} is not a file that can be read. Check the path.")
    if path.suffix.lower() not in READERS:
        raise Unusable(
            f"{path} is not a cloud that Fissura reads. Export LAS, LAZ, E57, PLY or XYZ."
        )


def agreed_crs(paths: Sequence[Path]) -> CRS | None:
    """A file that states none is taken to be in that of the others."""
    stated = {
        p: crs for p in paths if READERS[p.suffix.lower()] is las.read and (crs := las.crs_of(p))
    }
    plans = {code: path for path, crs in stated.items() if (code := crs.to_2d().to_epsg())}
    if len(plans) > 1:
        first, second, *_ = plans.values()
        raise Unusable(f"{first} and {second} are on different grids. Export both in one system.")
    return next(iter(stated.values()), None)


def stated_units(path: Path) -> tuple[float, float] | None:
    """The metres in a unit of plan and of height, if the file says."""
    reader = READERS[path.suffix.lower()]
    return (1, 1) if reader is e57.read else las.units(path) if reader is las.read else None
