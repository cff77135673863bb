"""Depth maps and lines that other programs wrote."""

import json

import numpy as np
import pytest
import shapely

from inference.segmentation.rasters import open_raster
from inference.tunnels.lines import read_lines
from inference.tunnels.ready import adopt
from tests.inference.decks.thermograms import north_up, save_tiff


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


def test_a_depth_map_is_taken_in_the_units_that_gdal_gives(tmp_path):
    stored = np.random.default_rng(0).integers(1, 200, (40, 40))
    path = save_tiff(
        tmp_path / "a.tif",
        stored,
        dtype="uint16",
        described={"units": ["metre"], "scales": [0.001], "offsets": [-0.1]},
        crs='LOCAL_CS["Site",UNIT["foot",0.3048]]',
        transform=north_up(0, 1, 0.01),
    )
    with open_raster(path) as raster:
        facts = adopt(raster, tmp_path / "depth.tif", photo=False)
    assert (facts["pixel_mm"], facts["depth_in_mm"]) == (3.048, True)
    with open_raster(tmp_path / "depth.tif") as raster:
        assert raster.read(raster.extent)[0][0] == pytest.approx(stored - 100, abs=0.001)
