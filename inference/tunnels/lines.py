"""Joints that were drawn as lines in a GIS."""

import zipfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pyogrio
import shapely
from numpy.typing import NDArray
from pyogrio.errors import DataLayerError, DataSourceError
from rasterio.transform import Affine

from inference.errors import Unusable
from inference.segmentation.boxes import Box
from inference.segmentation.zones import rectangle

Lines = NDArray[np.object_]
SIGNATURES = {".gpkg": b"SQLite format 3\0", ".shp": b"\0\0\x27\x0a"}
"""GDAL goes by content, and some of its formats name further files and hosts to read."""
SUFFIXES = (*SIGNATURES, ".geojson", ".json")
SHORTEST_PX = 4
"""On average. Lines in metres would shrink to less if they were taken for pixels."""
MAX_BYTES = 200 * 2**20
LINE_TYPES = (shapely.GeometryType.LINESTRING, shapely.GeometryType.LINEARRING)


def read_lines(path: Path, *, name: str) -> Lines:
    """From every layer of a GeoPackage, a Shapefile or GeoJSON, or of those in a zip."""
    with _readable(name), TemporaryDirectory() as folder:
        files = _unpacked(path, Path(folder), name) if path.suffix == ".zip" else [path]
        shapes = np.concatenate([np.empty(0, object), *map(_shapes, files)])
    while (shapely.get_type_id(shapes) >= shapely.GeometryType.MULTIPOINT).any():
        shapes = shapely.get_parts(shapes)
    lines = shapes[np.isin(shapely.get_type_id(shapes), LINE_TYPES) & ~shapely.is_empty(shapes)]
    if not len(lines):
        raise Unusable(f"{name} holds no lines. Draw the joints in a layer of lines, and save it.")
    return shapely.force_2d(lines)


def on_raster(lines: Lines, extent: Box, transforms: Sequence[Affine], *, name: str) -> Lines:
    """In pixels, by the one of the raster's transforms that puts most of them on it."""
    places, fitting = shapely.get_coordinates(lines).T, []
    for transform in transforms:
        placed = shapely.set_coordinates(lines.copy(), np.column_stack(~transform @ tuple(places)))
        inside_px = shapely.length(
            shapely.intersection(placed, rectangle(extent).buffer(0.5))
        ).sum()
        if inside_px > max(0.7 * shapely.length(placed).sum(), SHORTEST_PX * len(lines)):
            fitting.append(placed)
    if len(fitting) > 1:
        raise Unusable(
            f"The lines of {name} could have been drawn over more than one of this survey's maps, "
            "which would put them in different places. Import them again, and say which it was."
        )
    if not fitting:
        raise Unusable(
            f"The lines of {name} lie off this map. Draw them over its GeoTIFF, in a layer that "
            "has the same coordinates."
        )
    return fitting[0]


def traced_area(lines: Lines, width_px: float) -> shapely.Geometry:
    """The blocks that the lines enclose, with the joints around them."""
    networks = shapely.get_parts(shapely.union_all(shapely.buffer(lines, width_px, quad_segs=1)))
    closed = networks[shapely.get_num_interior_rings(networks) > 0]
    filled = shapely.polygons(shapely.get_exterior_ring(closed))
    return shapely.buffer(shapely.union_all(filled), -width_px / 2)


def _shapes(path: Path) -> Lines:
    if path.suffix not in SIGNATURES:
        return np.array([shapely.from_geojson(path.read_text("utf-8-sig"))])
    with path.open("rb") as file:
        if not file.read(16).startswith(SIGNATURES[path.suffix]):
            raise DataSourceError
    pyogrio.set_gdal_config_options({"SHAPE_RESTORE_SHX": True})
    with TemporaryDirectory() as folder:  # The index of a lone .shp is rebuilt beside it.
        (link := Path(folder, path.name)).symlink_to(path.resolve())
        layers = [layer for layer, holds in pyogrio.list_layers(link) if holds]
        found = [pyogrio.raw.read(link, layer, columns=[], force_2d=True)[2] for layer in layers]
    return shapely.from_wkb(np.concatenate([np.empty(0, object), *found]))


def _unpacked(path: Path, folder: Path, name: str) -> Iterator[Path]:
    with zipfile.ZipFile(path) as archive:
        members = [
            member
            for member in archive.infolist()
            if member.filename.lower().endswith(SUFFIXES) and "__MACOSX" not in member.filename
        ]
        if sum(member.file_size for member in members) > MAX_BYTES:
            raise Unusable(f"{name} unpacks to over {MAX_BYTES // 2**20} MB. Send fewer lines.")
        for number, member in enumerate(members):
            file = folder / f"{number}{Path(member.filename.lower()).suffix}"
            file.write_bytes(archive.read(member))
            yield file


@contextmanager
def _readable(name: str) -> Iterator[None]:
    faults = (DataSourceError, DataLayerError, shapely.errors.ShapelyError, zipfile.BadZipFile)
    try:
        yield
    except (*faults, UnicodeDecodeError) as error:
        raise Unusable(
            f"{name} is not a GeoPackage, a Shapefile or GeoJSON, or is damaged. Export it again."
        ) from error
