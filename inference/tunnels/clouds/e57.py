from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np
import pye57
from pye57.utils import convert_spherical_to_cartesian
from scipy.spatial.transform import Rotation

from inference.tunnels.clouds.points import CHUNK, Points, damaged

CARTESIAN = ["cartesianX", "cartesianY", "cartesianZ"]
SPHERICAL = ["sphericalRange", "sphericalAzimuth", "sphericalElevation"]


def read(path: Path) -> Iterator[Points]:
    """Every scan, under its pose. pye57's own `read_scan` holds a whole scan in memory."""
    try:
        with pye57.E57(str(path)) as file:
            for number in range(file.scan_count):
                yield from _scan(file, file.get_header(number))
    except pye57.libe57.E57Exception as error:
        raise damaged(path, "an E57") from error


def _scan(file: pye57.E57, header: Any) -> Iterator[Points]:
    if not header.point_count:
        return
    cartesian = CARTESIAN[0] in header.point_fields
    axes = CARTESIAN if cartesian else SPHERICAL
    flags = {"cartesianInvalidState" if cartesian else "sphericalInvalidState"} & {
        *header.point_fields
    }
    rotation = Rotation.from_quat(_pose(header, "rotation", w=1, x=0, y=0, z=0), scalar_first=True)
    shift = _pose(header, "translation", x=0, y=0, z=0)
    fields, buffers = file.make_buffers([*axes, *flags], CHUNK)
    with closing(header.points.reader(buffers)) as reader:
        while count := reader.read():
            points = np.column_stack([fields[axis][:count] for axis in axes])
            for flag in flags:
                points = points[fields[flag][:count] == 0]
            if not cartesian:
                points = convert_spherical_to_cartesian(points)
            yield np.ascontiguousarray((points @ rotation.as_matrix().T + shift).T)


def _pose(header: Any, part: str, **defaults: float) -> list[float]:
    """By name, since a file may list a quaternion's parts in any order."""
    if not header.has_pose() or not header["pose"].isDefined(part):
        return list(defaults.values())
    return [header["pose"][part][name].value() for name in defaults]
