"""Only the vertices are read, and by chunk: the libraries for PLY load a whole file."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import numpy as np

from inference.errors import Unusable
from inference.tunnels.clouds.points import (
    CHUNK,
    CHUNK_BYTES,
    Points,
    cut_short,
    damaged,
    require_few,
)
from inference.tunnels.clouds.text import Layout, rows_of

TYPES = {"char": "i1", "uchar": "u1", "short": "i2", "ushort": "u2", "int": "i4", "uint": "u4"}
TYPES |= {"float": "f4", "double": "f8"}
TYPES |= {np.dtype(code).name: code for code in (*TYPES.values(), "i8", "u8", "f2")}
COARSEST_STEP = 0.002


def read(path: Path) -> Iterator[Points]:
    with path.open("rb") as file:
        try:
            lines = iter(lambda: file.readline(1000).decode("latin-1").split(), ["end_header"])
            header = list(islice(lines, 1000))
            encoding, promised, fields = _vertices(header)
        except (ValueError, LookupError, TypeError, StopIteration) as error:
            raise damaged(path, "a PLY") from error
        require_few(path, promised)
        if encoding == "ascii":
            columns = [(fields.names or ()).index(axis) for axis in "xyz"]
            chunks = rows_of(path, Layout(len(header) + 1, r"\s+", ".", columns), most=promised)
        else:
            held = (path.stat().st_size - file.tell()) // fields.itemsize
            if held < promised:
                raise cut_short(path, held, promised)
            step = min(CHUNK, CHUNK_BYTES // fields.itemsize)
            counts = (min(step, promised - start) for start in range(0, promised, step))
            chunks = (_widened(np.fromfile(file, fields, count), path) for count in counts)
        found = 0
        for points in chunks:
            found += points.shape[1]
            yield points
    if found < promised:
        raise cut_short(path, found, promised)


def _vertices(header: list[list[str]]) -> tuple[str, int, np.dtype[np.void]]:
    """The encoding, and the count and fields of the vertices, which must come first."""
    words = [line for line in header if line[0] not in ("comment", "obj_info")]
    magic, (_, encoding, _), (_, element, count), *rest = words
    big_endian, fields = encoding == "binary_big_endian", {}
    for keyword, *terms in rest:
        if keyword != "property":
            break
        kind, name = terms
        fields[name.lower()] = np.dtype(TYPES[kind]).newbyteorder(">" if big_endian else "<")
    if magic != ["ply"] or element != "vertex" or not {*"xyz"} <= fields.keys() or int(count) < 0:
        raise ValueError
    return encoding, int(count), np.dtype(list(fields.items()))


def _widened(vertices: np.ndarray, path: Path) -> Points:
    step = max(np.spacing(np.nanmax(abs(vertices[axis]), initial=0)) for axis in "xyz")
    if step > COARSEST_STEP:
        raise Unusable(
            f"{path} keeps large coordinates in single precision, in steps of {step:.3f}, which "
            "has destroyed the joints. Export it as LAS, or shifted to a local origin."
        )
    return np.array([vertices[axis] for axis in "xyz"], np.float64)
