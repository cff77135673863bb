import json
import re

import ezdxf
import numpy as np
import pandas as pd
import pyogrio
import pypdfium2
import pytest
import rasterio
import shapely
from django.core.management import CommandError
from pyproj import Geod
from scipy import ndimage

from inference.surveys.decks.models import Deck
from tests.inference.decks.thermograms import grey_of, save_picture
from tests.inference.surveys.decks.steps import (
    DISCS,
    NORTH,
    PIXEL_M,
    WEST,
    celsius,
    deliver,
    mosaic,
    rule,
    use,
)
from tests.inference.surveys.test_outputs import text_of


def test_every_file_holds_the_same_defects_in_the_same_places(deck, engineer, work, tmp_path):
    rule(engineer, deck, "reject", "D2")
    use(engineer, deck, "prepare", "area", kind="span", name="=<b>West</b> 50%%", end=10)
    deliver(engineer, deck, work, tmp_path)
    parts = pd.read_csv(tmp_path / "quantities.csv", index_col="part")
    assert parts.index.tolist() == ["Deck", "'=<b>West</b> 50%%", "In no span"]
    area = parts.loc["Deck", "delaminated_m2"]
    assert pd.read_csv(tmp_path / "defects.csv")["area_m2"].sum() == pytest.approx(area, abs=0.003)
    with rasterio.open(tmp_path / "delamination.tif") as file:
        assert (file.read(1) == 1).sum() * PIXEL_M**2 == pytest.approx(area, rel=0.02)
        assert [*file.sample([(WEST + s, NORTH - o) for s, o, _ in DISCS])] == [1, 0, 1, 1]
        assert file.crs == "EPSG:32614"
    about, _, shapes, (names,) = pyogrio.raw.read(tmp_path / "deck.gpkg", "delaminated")
    assert (about["crs"], sorted(names)) == ("EPSG:32614", ["D1", "D3", "D4"])
    assert shapely.area(shapely.from_wkb(shapes)).sum() == pytest.approx(area, abs=0.001)
    drawing = ezdxf.readfile(tmp_path / "deck.dxf")
    lines = drawing.modelspace().query("LWPOLYLINE[layer=='DELAMINATED']")
    drawn = shapely.union_all([shapely.Polygon(line.vertices()) for line in lines])
    assert (drawn.area, drawing.units) == (pytest.approx(area, abs=0.001), ezdxf.units.M)
    assert drawn.contains(shapely.Point(WEST + 2.4, NORTH - 2))
    assert not drawing.audit().has_errors
    features = json.loads((tmp_path / "defects.geojson").read_text())["features"]
    on_earth, _ = Geod(ellps="WGS84").geometry_area_perimeter(shapely.geometry.shape(features[0]))
    assert on_earth == pytest.approx(features[0]["properties"]["area_m2"], rel=0.002)
    text = text_of(tmp_path / "report.pdf")
    for said in (f"{area:.1f} m²", "Rejected by engineer", "=<b>West</b>", "not validated on real"):
        assert said in text


def test_the_reports_map_is_at_the_scale_that_it_states(deck, engineer, work, tmp_path):
    use(engineer, deck, "prepare", "area", kind="joint", start=19.2, end=19.6)
    use(engineer, deck, "prepare", "outline", end=19)
    deliver(engineer, deck, work, tmp_path)
    ratio = int(re.search(r"at 1:(\d+)", text_of(tmp_path / "report.pdf"))[1])
    sheet = pypdfium2.PdfDocument(tmp_path / "report.pdf")[1].render(4 * 25.4 / 72 * 2).to_pil()
    orange = (np.asarray(sheet.convert("RGB")) == (0xF5, 0xB9, 0x71)).all(axis=2)
    discs, count = ndimage.label(
        ndimage.binary_opening(ndimage.binary_fill_holes(orange), iterations=2)
    )
    largest = np.argsort(-np.bincount(discs.ravel())[1:])[:2] + 1
    first, third = ndimage.center_of_mass(discs > 0, discs, largest)
    pixels_a_mm = sheet.width / 297
    down_m, along_m = np.subtract(third, first) / pixels_a_mm * ratio / 1000
    assert count >= 4
    assert (along_m, down_m) == pytest.approx((10.2, 0.4), abs=0.08)


def test_the_command_reports_on_a_picture_without_a_scale(db, fissura, tmp_path):
    picture = save_picture(tmp_path / "upright.png", np.rot90(grey_of(celsius()), -1))
    said = fissura("deck", picture, "--day", "--wetness", "dry", "--out", tmp_path / "out")
    assert re.search(r"Delaminated: \d\.\d %", said)
    assert "towards the mosaic's bottom" in said
    assert "not to scale" in text_of(tmp_path / "out/report.pdf")
    assert not {"defects.geojson", "temperature.tif"} & {f.name for f in tmp_path.glob("out/*")}
    with pytest.raises(CommandError, match="--day --night is required"):
        fissura("deck", picture)
    with pytest.raises(CommandError, match="holds no data"):
        fissura("deck", mosaic(tmp_path, celsius() * np.nan), "--night")
    assert Deck.objects.count() == 1
