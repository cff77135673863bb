import struct
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any
from xml.parsers import expat

import numpy as np
import pye57
from pye57.utils import convert_spherical_to_cartesian
from scipy.spatial.transform import Rotation

from inference.errors import Unusable
from inference.tunnels.clouds.points import CHUNK, Points, damaged, require_few

CARTESIAN = ["cartesianX", "cartesianY", "cartesianZ"]
SPHERICAL = ["sphericalRange", "sphericalAzimuth", "sphericalElevation"]
PAGE_BYTES, CHECKSUM_BYTES = 1024, 4
LONGEST_XML_BYTES, DEEPEST_XML = 32 * 2**20, 100
FAULTS = (ValueError, LookupError, AttributeError, TypeError)


def read(path: Path) -> Iterator[Points]:
    """Every scan, under its pose. pye57's own `read_scan` holds a whole scan in memory."""
    try:
        _check_xml(path)
        with pye57.E57(str(path)) as file:
            headers = [file.get_header(number) for number in range(file.scan_count)]
            require_few(path, sum(header.point_count for header in headers))
            for header in headers:
                yield from _scan(file, header)
    except Unusable:
        raise
    except (pye57.libe57.E57Exception, expat.ExpatError, struct.error, *FAULTS) as error:
        raise damaged(path, "an E57") from error


def _check_xml(path: Path) -> None:
    """The library's parser fetches any file or address that an entity or a schema names."""
    depth = 0

    def refuse(*about: object) -> None:
        raise Unusable(
            f"{path} refers to another file, which Fissura will not open. Export the scan again."
        )

    def enter(tag: str, attributes: dict[str, str]) -> None:
        nonlocal depth
        if any(name.lower().endswith("schemalocation") for name in attributes):
            refuse()
        if (depth := depth + 1) > DEEPEST_XML:
            raise ValueError("It is nested too deeply.")

    def leave(tag: str) -> None:
        nonlocal depth
        depth -= 1

    parser = expat.ParserCreate()
    parser.StartDoctypeDeclHandler = refuse
    parser.StartElementHandler, parser.EndElementHandler = enter, leave
    parser.Parse(_xml(path), True)


def _xml(path: Path) -> bytes:
    """Without the checksum that ends each page."""
    with path.open("rb") as file:
        offset, length = struct.unpack("<24xQQ", file.read(40))
        if length > LONGEST_XML_BYTES or offset > path.stat().st_size:
            raise ValueError("Its description is too long, or lies beyond the file.")
        skip, kept = offset % PAGE_BYTES, PAGE_BYTES - CHECKSUM_BYTES
        file.seek(offset - skip)
        pages = [file.read(PAGE_BYTES)[:kept] for _ in range((skip + length) // kept + 1)]
    return b"".join(pages)[skip : skip + length]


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
