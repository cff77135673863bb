import os
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import laspy
import lazrs
import numpy as np
from laspy.vlrs.known import GeoKeyDirectoryVlr, WktCoordinateSystemVlr
from pyproj import CRS
from pyproj.exceptions import CRSError

from inference.errors import Unusable
from inference.references import require_no_reference
from inference.tunnels.clouds.points import (
    CHUNK,
    CHUNK_BYTES,
    Points,
    cut_short,
    damaged,
    require_few,
)

MOST_RECORDS, MOST_CHUNKS = 10_000, 5_000_000
FAULTS = (
    laspy.LaspyException,
    lazrs.LazrsError,
    struct.error,
    ValueError,
    LookupError,
    ArithmeticError,
)
LAYERS, EXTRA_BYTES = {10: 9, 11: 1, 12: 2, 13: 1}, 14
"""By the type of a part of a point, the layers that it is compressed in. An extra byte has one."""
NEEDED = laspy.DecompressionSelection.base().decompress_z().decompress_flags()
MODEL_KEY, PLAN_UNIT_KEY, HEIGHT_UNIT_KEY, PROJECTED = 1024, 3076, 4099, 1
UNITS_M = {9001: 1, 9002: 0.3048, 9003: 1200 / 3937}
"""By their EPSG codes."""


def read(path: Path) -> Iterator[Points]:
    """Without the points that are marked as withheld, which is how LAS deletes one."""
    with _opened(path) as file:
        header = file.header
        if not header.are_points_compressed:
            held = (path.stat().st_size - header.offset_to_point_data) // header.point_format.size
            if held < header.point_count:
                raise cut_short(path, max(held, 0), header.point_count)
        require_few(path, header.point_count)
        if (
            header.are_points_compressed
            and header.point_count
            and not _chunks_are_small(path, header)
        ):
            file.laz_backend = laspy.LazBackend.Lazrs  # The parallel one holds chunks whole.
        for record in file.chunk_iterator(min(CHUNK, CHUNK_BYTES // header.point_format.size)):
            points = np.array([record.X, record.Y, record.Z], np.float64)
            points *= header.scales[:, None]
            points += header.offsets[:, None]
            withheld = np.array(record.withheld, bool)
            yield points.compress(~withheld, axis=1) if withheld.any() else points


def crs_of(path: Path) -> CRS | None:
    with _opened(path) as file:
        for text in _wkt(file.header):
            require_no_reference(text.encode(), str(path))
        try:
            crs = file.header.parse_crs()
        except CRSError:
            return None
        # For a grid that has no EPSG code, laspy gives the degrees that it was projected from.
        is_own_grid = _geo_keys(file.header).get(MODEL_KEY) == PROJECTED
        return None if crs and crs.is_geographic and is_own_grid else crs


def units(path: Path) -> tuple[float, float] | None:
    if (crs := crs_of(path)) and (crs.is_geographic or crs.is_geocentric):
        raise Unusable(
            f"{path} is not on a map grid with z upwards. Export it in a projected system."
        )
    with _opened(path) as file:
        named = {key: UNITS_M.get(code) for key, code in _geo_keys(file.header).items()}
    axes = [axis.unit_conversion_factor for axis in crs.axis_info] if crs else []
    if not (plan := named.get(PLAN_UNIT_KEY) or next(iter(axes), None)):
        return None
    return plan, named.get(HEIGHT_UNIT_KEY) or next(iter(axes[2:]), plan)


def _wkt(header: laspy.LasHeader) -> list[str]:
    records = [*header.vlrs, *(header.evlrs or ())]
    return [r.string for r in records if isinstance(r, WktCoordinateSystemVlr) and r.string]


def _geo_keys(header: laspy.LasHeader) -> dict[int, int]:
    """Where they count, which is in a file without WKT. laspy reads no units from them."""
    records = [] if _wkt(header) else [*header.vlrs, *(header.evlrs or ())]
    directories = (record for record in records if isinstance(record, GeoKeyDirectoryVlr))
    return {key.id: key.value_offset for record in directories for key in record.geo_keys}


@contextmanager
def _opened(path: Path) -> Iterator[laspy.LasReader]:
    try:
        _check_records(path)
        with laspy.open(path, read_evlrs=True, decompression_selection=NEEDED) as file:
            yield file
    except Unusable:
        raise
    except BaseException as error:  # A panic in lazrs is no Exception, and has no class to import.
        if isinstance(error, FAULTS) or type(error).__name__ == "PanicException":
            raise damaged(path, "a LAS or LAZ") from error
        raise


def _at(file: BinaryIO, offset: int, layout: str) -> tuple[int, ...]:
    if not 0 <= offset <= file.seek(0, os.SEEK_END):
        raise ValueError("It points beyond the file.")
    file.seek(offset)
    return struct.unpack(f"<{layout}", file.read(struct.calcsize(f"<{layout}")))


def _check_records(path: Path) -> None:
    """laspy believes the header, and reads as many records as it says, of whatever length."""
    with path.open("rb") as file:
        (minor,), (start, count) = _at(file, 25, "B"), _at(file, 96, "II")
        offset, extended = _at(file, 235, "QI") if minor >= 4 else (0, 0)
        if max(count, extended) > MOST_RECORDS or start > CHUNK_BYTES:
            raise ValueError("Its header is too long.")
        for _ in range(extended):
            offset += 60 + _at(file, offset + 20, "Q")[0]
        _at(file, offset, "")


def _chunks_are_small(path: Path, header: laspy.LasHeader) -> bool:
    """lazrs believes the table of chunks, and ends the process if memory for them is refused."""
    layout = lazrs.LazVlr(header.vlrs.get("LasZipVlr")[0].record_data)
    with path.open("rb") as file:
        (table,), size = _at(file, header.offset_to_point_data, "q"), path.stat().st_size
        if table <= header.offset_to_point_data:  # A writer that cannot seek leaves it at the end.
            (table,) = _at(file, size - 8, "q")
        if (
            _at(file, table, "4xI")[0] > MOST_CHUNKS
            or layout.item_size() != header.point_format.size
        ):
            raise ValueError("Its compression does not fit its points.")
        file.seek(header.offset_to_point_data)
        chunks = lazrs.read_chunk_table(file, layout)
        if sum(n for _, n in chunks) > size or sum(n for n, _ in chunks) < header.point_count:
            raise ValueError("Its chunks do not add up.")
        parts = struct.iter_unpack("<HH2x", layout.record_data()[34:])
        layers = sum(n if kind == EXTRA_BYTES else LAYERS.get(kind, 0) for kind, n in parts)
        start = header.offset_to_point_data + 8
        for count, length in chunks if layers else ():
            if count and sum(_at(file, start + layout.item_size() + 4, f"{layers}I")) > length:
                raise ValueError("A chunk's layers do not add up.")
            start += length
    return all(max(n * layout.item_size(), length) <= CHUNK_BYTES for n, length in chunks)
