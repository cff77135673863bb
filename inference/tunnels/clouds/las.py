from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import laspy
import numpy as np
from lazrs import LazrsError
from pyproj import CRS
from pyproj.exceptions import CRSError

from inference.errors import Unusable
from inference.tunnels.clouds.points import CHUNK, Points, cut_short, damaged


def read(path: Path) -> Iterator[Points]:
    with _opened(path) as file:
        header = file.header
        if not header.are_points_compressed:
            held = (path.stat().st_size - header.offset_to_point_data) // header.point_format.size
            if held < header.point_count:
                raise cut_short(path, max(held, 0), header.point_count)
        for record in file.chunk_iterator(CHUNK):
            points = np.array([record.X, record.Y, record.Z], np.float64)
            points *= header.scales[:, None]
            points += header.offsets[:, None]
            yield points


def crs_of(path: Path) -> CRS | None:
    with _opened(path) as file:
        try:
            return file.header.parse_crs()
        except CRSError:
            return None


def units(path: Path) -> tuple[float, float] | None:
    if (crs := crs_of(path)) is None:
        return None
    if crs.is_geographic or crs.is_geocentric:
        raise Unusable(
            f"{path} is not on a map grid with z upwards. Export it in a projected system."
        )
    return crs.axis_info[0].unit_conversion_factor, crs.axis_info[-1].unit_conversion_factor


@contextmanager
def _opened(path: Path) -> Iterator[laspy.LasReader]:
    try:
        with laspy.open(path, read_evlrs=True) as file:
            yield file
    except Unusable:
        raise
    except (laspy.LaspyException, LazrsError, ValueError) as error:
        raise damaged(path, "a LAS or LAZ") from error
