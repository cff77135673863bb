"""Reading and writing the layers of GIS files."""

import json
import re
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyogrio
import shapely
from numpy.typing import NDArray
from pyogrio.errors import DataLayerError, DataSourceError

from inference.errors import Unusable

SIGNATURES = {".gpkg": b"SQLite format 3\0", ".shp": b"\0\0\x27\x0a"}
"""GDAL goes by content, and some of its formats name further files and hosts to read."""
SUFFIXES = (*SIGNATURES, ".geojson", ".json")
COMPANIONS = (".dbf", ".prj", ".cpg")
MAX_BYTES = 200 * 2**20

Shapes = NDArray[np.object_]


class Layer(NamedTuple):
    shapes: Shapes
    fields: dict[str, list[Any]]
    crs: str | None


def read_layers(path: Path, *, name: str) -> list[Layer]:
    """Of a GeoPackage, a Shapefile or GeoJSON, or of those in a zip."""
    with _readable(name), TemporaryDirectory() as folder:
        if path.suffix.lower() == ".zip":
            _unpack(path, Path(folder), name)
        else:  # The index of a lone .shp is rebuilt beside it.
            Path(folder, f"0{path.suffix.lower()}").symlink_to(path.resolve())
        files = [file for file in sorted(Path(folder).iterdir()) if file.suffix in SUFFIXES]
        return [layer for file in files for layer in _layers(file)]


def write_layer(
    path: Path, layer: str, shapes: Shapes, table: pd.DataFrame, *, note: str, **options: Any
) -> None:
    """Into a GeoPackage."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "'crs' was not provided")
        pyogrio.raw.write(
            path,
            shapely.to_wkb(shapes),
            [table[name].to_numpy() for name in table],
            list(table),
            layer=layer,
            layer_metadata={"DESCRIPTION": note},
            **options,
        )


def _layers(path: Path) -> Iterator[Layer]:
    if path.suffix not in SIGNATURES:
        yield _from_geojson(json.loads(path.read_text("utf-8-sig")))
        return
    with path.open("rb") as file:
        if not file.read(16).startswith(SIGNATURES[path.suffix]):
            raise DataSourceError
    pyogrio.set_gdal_config_options({"SHAPE_RESTORE_SHX": True})
    for layer, holds in pyogrio.list_layers(path):
        if holds:
            about, _, shapes, columns = pyogrio.raw.read(path, layer, force_2d=True)
            fields = dict(zip(about["fields"], (c.tolist() for c in columns), strict=True))
            yield Layer(shapely.from_wkb(shapes), fields, about["crs"])


def _from_geojson(content: Any) -> Layer:
    features = content.get("features", [content])
    outlines = [feature.get("geometry", feature) for feature in features]
    shapes = shapely.from_geojson(np.array([o and json.dumps(o) for o in outlines], object))
    rows = [feature.get("properties") or {} for feature in features]
    fields = {name: [row.get(name) for row in rows] for name in {n: 0 for r in rows for n in r}}
    code = re.search(r"EPSG:+(\d{4,6})\b", str(content.get("crs")))
    return Layer(shapely.force_2d(shapes), fields, code and f"EPSG:{code[1]}")


def _unpack(path: Path, folder: Path, name: str) -> None:
    with zipfile.ZipFile(path) as archive:
        members = {
            PurePosixPath(member.filename.lower()): member
            for member in archive.infolist()
            if member.filename.lower().endswith((*SUFFIXES, *COMPANIONS))
            and "__MACOSX" not in member.filename
        }
        if sum(member.file_size for member in members.values()) > MAX_BYTES:
            raise Unusable(f"{name} unpacks to over {MAX_BYTES // 2**20} MB. Send fewer shapes.")
        numbers: dict[PurePosixPath, int] = {}
        for inner, member in members.items():
            number = numbers.setdefault(inner.with_suffix(""), len(numbers))
            (folder / f"{number}{inner.suffix}").write_bytes(archive.read(member))


@contextmanager
def _readable(name: str) -> Iterator[None]:
    faults = (DataSourceError, DataLayerError, shapely.errors.ShapelyError, zipfile.BadZipFile)
    try:
        yield
    except (*faults, UnicodeError, json.JSONDecodeError, AttributeError, TypeError) as error:
        raise Unusable(
            f"{name} is not a GeoPackage, a Shapefile or GeoJSON, or is damaged. Export it again."
        ) from error
