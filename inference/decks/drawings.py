"""A deck's shapes for a GIS and for CAD."""

import json
from collections.abc import Mapping
from itertools import compress
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import shapely
from ezdxf.enums import InsertUnits
from ezdxf.filemanagement import new as new_drawing
from pyproj import CRS

from inference.decks.shapes import Shape, parts
from inference.decks.sites import LONGITUDE_LATITUDE, Site
from inference.vectors import write_layer

LETTERS_M = 0.25


class Features(NamedTuple):
    shapes: list[Shape]
    table: pd.DataFrame
    """Its first column labels the shapes."""
    colour: int = 7
    """AutoCAD's index."""

    def present(self) -> Features:
        """Without those of which nothing lies on the deck."""
        kept = [not shape.is_empty for shape in self.shapes]
        return Features([*compress(self.shapes, kept)], self.table.loc[kept], self.colour)


def write_geopackage(path: Path, layers: Mapping[str, Features], site: Site, *, note: str) -> None:
    for name, (shapes, table, _) in layers.items():
        if shapes:
            kind = "MultiPolygon" if shapes[0].area else "Point"
            placed = site.on_map(np.array(shapes, object))
            options = {
                "crs": site.map_crs,
                "geometry_type": kind,
                "promote_to_multi": kind != "Point",
            }
            write_layer(path, name, placed, table, note=note, **options)


def write_geojson(path: Path, features: Features, site: Site, *, note: str) -> None:
    """In longitude and latitude, with outer rings anticlockwise, as RFC 7946 asks."""
    placed = shapely.orient_polygons(
        site.on_map(np.array(features.shapes, object), LONGITUDE_LATITUDE)
    )
    rows = json.loads(features.table.to_json(orient="records"))
    listed = [
        {"type": "Feature", "geometry": shape.__geo_interface__, "properties": row}
        for shape, row in zip(placed, rows, strict=True)
    ]
    path.write_text(json.dumps({"type": "FeatureCollection", "note": note, "features": listed}))


def write_dxf(path: Path, layers: Mapping[str, Features], site: Site, *, note: str) -> None:
    metres = CRS(site.map_crs).axis_info[0].unit_conversion_factor if site.map_crs else 0
    units = {1: InsertUnits.Meters, 0.3048: InsertUnits.Feet}
    drawing = new_drawing("R2010", units=units.get(round(metres, 4), InsertUnits.Unitless))
    space = drawing.modelspace()
    height = LETTERS_M * site.metre_px * abs(site.transform.determinant) ** 0.5

    def say(text: str, at: tuple[float, float], layer: str) -> None:
        plain = text.replace("%%", "% %")  # Two would start a control code.
        space.add_text(plain[:250], height=height, dxfattribs={"layer": layer, "insert": at})

    for name, (shapes, table, colour) in layers.items():
        layer, labels = (
            drawing.layers.add(f"{name}{ending}".upper(), color=colour).dxf.name
            for ending in ("", "_labels")
        )
        for shape, label in zip(
            site.on_map(np.array(shapes, object)), table.iloc[:, 0], strict=True
        ):
            at = shape.point_on_surface().coords[0]
            for ring in shapely.get_rings(parts(shape)) if shape.area else ():
                space.add_lwpolyline(ring.coords[:-1], close=True, dxfattribs={"layer": layer})
            if not shape.area:
                space.add_circle(at, height / 2, dxfattribs={"layer": layer})
            if label:
                say(str(label), at, labels)
    west, south, east, north = site.on_map(site.outline).bounds
    say(note, (west, south - 3 * height), "0")
    centre = (west + east) / 2, (south + north) / 2
    drawing.set_modelspace_vport(1.2 * max(north - south, (east - west) / 1.5), centre)
    drawing.saveas(path)
