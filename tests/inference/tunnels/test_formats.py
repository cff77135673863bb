"""Depth maps and lines that other programs wrote."""

import json

import numpy as np
import pytest
import shapely

from inference.segmentation.rasters import open_raster
from inference.tunnels.lines import read_lines


@pytest.fixture
def expected(data):
    return json.loads((data / "formats/expected.json").read_text())


@pytest.mark.parametrize(
    "name", ["float32", "float_nan", "float_raster_with_nodata", "pdal_float32"]
)
def test_a_geotiff_gives_its_values_and_never_its_no_data(data, expected, name):
    known = expected[f"geotiff/{name}.tif"]
    with open_raster(data / f"formats/geotiff/{name}.tif") as raster:
        (values,), valid = raster.read(raster.extent)
    assert list(values.shape) == known["shape"]
    assert values[valid].max() == np.float32(known["max"])
    if known["min"] < -1e38:
        assert not valid.all()
        assert values[valid].min() > -1e3
    else:
        assert (values[valid].min(), (~valid).sum()) == (np.float32(known["min"]), known["nan"])


@pytest.mark.filterwarnings("ignore:Measured")
@pytest.mark.parametrize("name", ["curve.gpkg", "line_zm.gpkg"])
def test_lines_from_qgis_keep_their_places(data, expected, name):
    known, lines = expected[f"lines/{name}"], read_lines(data / "formats/lines" / name, name=name)
    assert len(lines) == known["features"]
    assert shapely.total_bounds(lines).tolist() == pytest.approx(known["bounds"])
