"""Reading and writing the layers of GIS files."""

import json
import re
import sqlite3
import warnings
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
from inference.geopackages import copy_plain_tables
from inference.references import require_no_reference
from labelling import zips

SIGNATURES = {".gpkg": b"SQLite format 3\0", ".shp": b"\0\0\x27\x0a"}
"""GDAL goes by content, and some of its formats name further files and hosts to read."""
SUFFIXES = (*SIGNATURES, ".geojson", ".json")
COMPANIONS = (".dbf", ".prj", ".cpg")
MAX_BYTES, MOST_FILES = 200 * 2**20, 500
MOST_SHAPES, MOST_VERTICES, MOST_VALUES = 500_000, 5_000_000, 20_000_000

Shapes = NDArray[np.object_]


class Layer(NamedTuple):
    shapes: Shapes
    fields: dict[str, list[Any]]
    crs: str | None


def read_layers(path: Path, *, name: str) -> list[Layer]:
    """Of a GeoPackage, a Shapefile or GeoJSON, or of those in a zip."""
    with _readable(name), TemporaryDirectory() as folder:
        if path.stat().st_size > MAX_BYTES:
            raise Unusable(f"{name} is larger than {MAX_BYTES // 2**20} MB. Send fewer shapes.")
        if path.suffix.lower() == ".zip":
            _unpack(path, Path(folder), name)
        else:  # The index of a lone .shp is rebuilt beside it.
            Path(folder, f"0{path.suffix.lower()}").symlink_to(path.resolve())
        files = [file for file in sorted(Path(folder).iterdir()) if file.suffix in SUFFIXES]
        layers, counts = [], np.zeros(2, int)
        for layer in (layer for file in files for layer in _layers(file, name)):
            counts += np.array([len(layer.shapes), shapely.get_num_coordinates(layer.shapes).sum()])
            _require_few(name, shapes=counts[0], vertices=counts[1])
            layers.append(layer)
        return layers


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


def _require_few(name: str, *, shapes: int = 0, vertices: int = 0, values: int = 0) -> None:
    if shapes > MOST_SHAPES or vertices > MOST_VERTICES or values > MOST_VALUES:
        raise Unusable(
            f"{name} has over {MOST_SHAPES:,} shapes, {MOST_VERTICES:,} vertices or "
            f"{MOST_VALUES:,} values. Send it in parts."
        )


def _layers(path: Path, name: str) -> Iterator[Layer]:
    if path.suffix not in SIGNATURES:
        yield _from_geojson(path.read_text("utf-8-sig"), name)
        return
    with path.open("rb") as file:
        if not file.read(16).startswith(SIGNATURES[path.suffix]):
            raise DataSourceError
    source = str(path)
    if path.suffix == ".gpkg":
        copy_plain_tables(path, copy := path.with_stem("plain"), name=name, most_bytes=MAX_BYTES)
        source = f"GPKG:{copy}"
    elif (system := path.with_suffix(".prj")).exists():
        require_no_reference(system.read_bytes(), name)
    pyogrio.set_gdal_config_options({"SHAPE_RESTORE_SHX": True})
    for layer, holds in pyogrio.list_layers(source):
        if holds:
            about = pyogrio.read_info(source, layer, force_feature_count=True)
            count = about["features"]
            _require_few(name, shapes=count, values=count * len(about["fields"]))
            about, _, shapes, columns = pyogrio.raw.read(source, layer, force_2d=True)
            fields = dict(zip(about["fields"], (c.tolist() for c in columns), strict=True))
            yield Layer(shapely.from_wkb(shapes), fields, about["crs"])


def _from_geojson(text: str, name: str) -> Layer:
    """GDAL's reader would follow a link in `crs`. Parsing takes many times the text's memory."""
    _require_few(name, vertices=(text.count("[") + text.count("{")) // 2, values=text.count(","))
    content = json.loads(text)
    features = content.get("features", [content])
    _require_few(name, shapes=len(features))
    outlines = [feature.get("geometry", feature) for feature in features]
    shapes = shapely.from_geojson(np.array([o and json.dumps(o) for o in outlines], object))
    rows = [feature.get("properties") or {} for feature in features]
    titles = {title: 0 for row in rows for title in row}
    _require_few(name, values=len(rows) * len(titles))
    fields = {title: [row.get(title) for row in rows] for title in titles}
    code = re.search(r"EPSG:+(\d{4,6})\b", str(content.get("crs")))
    return Layer(shapely.force_2d(shapes), fields, code and f"EPSG:{code[1]}")


def _unpack(path: Path, folder: Path, name: str) -> None:
    with zips.open_zip(path) as archive:
        members = {
            PurePosixPath(member.filename.lower()): member
            for member in archive.infolist()
            if member.filename.lower().endswith((*SUFFIXES, *COMPANIONS))
            and not zips.is_litter(member.filename)
        }
        if sum(member.file_size for member in members.values()) > MAX_BYTES:
            raise Unusable(f"{name} unpacks to over {MAX_BYTES // 2**20} MB. Send fewer shapes.")
        if len(members) > MOST_FILES:
            raise Unusable(f"{name} holds over {MOST_FILES} files. Merge them into one layer.")
        numbers: dict[PurePosixPath, int] = {}
        for inner, member in members.items():
            number = numbers.setdefault(inner.with_suffix(""), len(numbers))
            zips.unpack(archive, member, folder / f"{number}{inner.suffix}")


@contextmanager
def _readable(name: str) -> Iterator[None]:
    faults = (DataSourceError, DataLayerError, shapely.errors.ShapelyError, sqlite3.Error)
    try:
        yield
    except Unusable:
        raise
    except zips.BadZip as error:
        raise Unusable(f"{name}: {error}") from error
    except UnicodeDecodeError as error:
        raise Unusable(f"{name} holds text that is not UTF-8. Export it as UTF-8.") from error
    except (*faults, ValueError, AttributeError, TypeError, RuntimeError) as error:
        raise Unusable(
            f"{name} is not a GeoPackage, a Shapefile or GeoJSON, or is damaged. Export it again."
        ) from error
