import re

import laspy
import numpy as np
import pyogrio
import pypdfium2
import pytest
import rasterio
import shapely
from scipy import ndimage
from scipy.spatial import KDTree

from inference.segmentation.boxes import Box
from inference.surveys import layers
from inference.surveys.models import Survey
from inference.surveys.painting import blocks_of
from inference.tunnels.inventory import UNRESOLVED, take_inventory
from inference.tunnels.simulation.scans import Scan
from tests.inference.segmentation.walls import joints, read_tiff
from tests.inference.surveys.steps import JOINTS, deliver, edit, open_at, tile, upload

SETTINGS = {"title": "T", "left_name": "down", "right_name": "up", "tolerance_percent": 15}
SETTINGS |= {"pixel_mm": 5, "depth_unit_mm": 1}


def text_of(pdf):
    return " ".join(
        " ".join(p.get_textpage().get_text_range().split()) for p in pypdfium2.PdfDocument(pdf)
    )


def test_every_block_is_listed_with_its_place_size_and_face_loss(survey, engineer, work, tmp_path):
    blocks = deliver(engineer, survey, work, tmp_path)
    assert len(blocks) == ndimage.label(~JOINTS)[1]
    worst = blocks.loc[blocks["face_loss_mm"].idxmax()]
    assert worst["face_loss_mm"] == pytest.approx(12, abs=0.3)
    assert worst[["chainage_m", "from_crown_m"]].tolist() == pytest.approx(
        [101.215, 0.66], abs=0.01
    )
    assert worst[["along_mm", "across_mm"]].tolist() == pytest.approx([480, 230], abs=15)
    assert (worst["side"], worst["whole"]) == ("up", True)
    assert blocks["face_loss_mm"].abs().nlargest(2).iloc[1] < 0.5
    about, _, outlines, columns = pyogrio.raw.read(tmp_path / "blocks.gpkg", "blocks")
    listed = dict(zip(about["fields"], columns, strict=True))
    outline = shapely.from_wkb(outlines[listed["block"] == worst["block"]][0])
    assert outline.centroid.coords[0] == pytest.approx((101.215, 0.66), abs=0.01)
    assert outline.area == pytest.approx(worst["area_m2"], rel=0.05)
    assert len(outlines) == len(blocks)
    with rasterio.open(tmp_path / "blocks.tif") as file:
        assert next(file.sample([(101.215, 0.66)])) == worst["block"]
    values = engineer.get(f"/api/surveys/{survey.pk}/values/?x=243&y=118").json()
    assert (values["block"], values["side"]) == (worst["block"], "up")
    assert values["depth_mm"] == pytest.approx(-12, abs=1.5)


def test_the_page_lists_the_blocks_as_the_table_does(survey, engineer, work, tmp_path):
    edit(engineer, open_at(engineer, survey, 0, 0), "accept")
    blocks = deliver(engineer, survey, work, tmp_path)
    for order, column in {"": "face_loss_mm", "worst": "deepest_loss_mm"}.items():
        rows = engineer.get(survey.page("blocks"), {"order": order}).context["rows"]
        listed = blocks.sort_values(column, ascending=False, kind="stable")[: len(rows)]
        for name in ("block", column, "checked"):
            assert [row[name] for row in rows] == listed[name].tolist()
    survey.refresh_from_db()
    counted = blocks_of(survey)["face_loss_mm"]  # So 9.97 mm is not 10.0 in one and under in one.
    assert (counted == blocks["face_loss_mm"].astype("f4")).all()


def test_every_output_follows_corrections_and_later_settings(survey, engineer, work, tmp_path):
    before = deliver(engineer, survey, work, tmp_path)
    patch = edit(engineer, open_at(engineer, survey, 0, 0), "draw", points=[[260, 93], [260, 143]])
    edit(engineer, patch, "accept")
    page, names = (
        f"/surveys/{survey.pk}/settings/",
        {"right_name": "=cess", "title": "<b>Łódź & Київ"},
    )
    assert "Start a new survey" in engineer.post(page, SETTINGS | {"reverse": "on"}).text
    engineer.post(page, SETTINGS | names | {"start_chainage_m": 2000})
    after = deliver(engineer, survey, work, tmp_path)
    assert len(after) == len(before) + 1
    assert after["chainage_m"].between(2000, 2005).all()
    assert set(after["side"]) == {"down", "'=cess"}
    assert after["model"].str.contains("not validated on real structures").all()
    assert read_tiff(tmp_path / "joints.tif")[120, 260] == 1
    for path in tmp_path.glob("[!m]*.tif"):
        with rasterio.open(path) as file:
            assert file.bounds == pytest.approx((2000, -1.25, 2005, 1.25))
            assert file.tags()["WALL_AT_TOP"] == "=cess"
    said = text_of(tmp_path / "report.pdf")
    for part in (
        "<b>Łódź & Київ",
        "2,000.0 to 2,005.0 m",
        "1 of 6 patches",
        "Not complete",
        "0.6 %: holes",
        "not validated",
        "the wall on the left is called “down”",
        "at 1:25 on A4",  # At 1:20, its 5 m would be a millimetre too wide.
    ):
        assert part in said


def test_every_layer_has_tiles_at_every_level_and_holes_have_their_own_colour(survey, engineer):
    offered = [layers.LINING, layers.JOINTS, *layers.offered(survey)]
    assert len(offered) == 16
    for layer in offered:
        for level in (0, 1, 2):
            found = tile(engineer, survey, layer.name, level)
            assert found.shape == (384, 384, 4)
            assert found[..., 3].any()
            assert not found[500 >> level :, :, 3].any()
    hole = (410 - 384, 640 - 384)
    assert bytes(tile(engineer, survey, "lining", 0, 1, 1)[hole][:3]).hex() == layers.HOLE[1:]
    assert tile(engineer, survey, "risk", 0, 1, 1)[hole][3] == 0
    assert not engineer.get(f"/api/surveys/{survey.pk}/values/?x=640&y=410").json()["assessed"]
    for path in ("joints/0/3/0", "deformation/0/0/0", "lining/99/99999999999999999999/0"):
        assert engineer.get(f"/surveys/{survey.pk}/tiles/{path}").status_code == 404
    assert engineer.get(f"/api/surveys/{survey.pk}/values/?x=nan&y=1").status_code in (400, 404)


@pytest.mark.parametrize("reverse", [False, True])
def test_points_keep_their_coordinates_and_no_output_is_mirrored(engineer, work, tmp_path, reverse):
    scan = Scan(length_m=7, width_m=2.6, spacing_m=0.011, heading_deg=10, spall_m=0)
    scanned = laspy.read(path := scan.write(tmp_path / "a.laz"))
    upload(
        engineer,
        path,
        pixel_mm=10,
        start_chainage_m=500,
        reverse=reverse,
        left_name="L",
        right_name="R",
    )
    assert work().state == "done"
    blocks = deliver(engineer, Survey.objects.get(), work, out := tmp_path / "out").set_index(
        "block"
    )
    hidden = read_tiff(out / "joints.tif")[:384, :384] == 255
    assert not tile(engineer, Survey.objects.get(), "deformation")[hidden, 3].any()
    cloud = laspy.read(out / "labelled.laz")
    assert abs(cloud.xyz - scanned.xyz).max() < 1e-4
    along, across = scan.bulge_at
    where = scan.on_lining(np.array([along]), np.array([across]), 0.03)
    near = np.linalg.norm(cloud.xyz - where, axis=1) < 0.15
    block = blocks.loc[np.bincount(cloud.block[near])[1:].argmax() + 1]
    chainage_m, side = (507 - along, "L") if reverse else (500 + along, "R")
    assert (block["chainage_m"], block["side"]) == (pytest.approx(chainage_m, abs=0.4), side)
    assert block["depth_mm"] > 15
    with rasterio.open(out / "deformation.tif") as file:
        assert next(file.sample([(chainage_m, -across if reverse else across)])) > 20
    assert re.search(
        rf"bulge \d+ mm, at [^a-z]+m, [^a-z]+m from the crown, {side}", text_of(out / "report.pdf")
    )
    kinds = np.asarray(cloud.classification)
    assert (kinds[cloud.z < np.quantile(cloud.z, 0.1)] == 1).mean() > 0.9  # The track bed.
    # Points on known joints are labelled as joints, so the map lies on the cloud to a pixel.
    courses = np.arange(-5, 5) * 0.3 + 0.01
    places = scan.on_lining(np.tile(np.linspace(1, 5, 50), 10), np.repeat(courses, 50), -0.008)
    distances, nearest = KDTree(cloud.xyz).query(places)
    assert (kinds[nearest[distances < 0.005]] == 65).mean() > 0.85


def test_the_list_of_blocks_does_not_depend_on_the_windows(tmp_path, monkeypatch):
    labels = joints(900, 1300).astype(np.uint8)
    labels[100:500, 200:900] = 0  # Too long to be a block.
    extent, found = Box(0, 0, *labels.shape), []
    for side in (384, 4000):
        monkeypatch.setattr("inference.tunnels.inventory.WINDOW_PX", side)
        path = tmp_path / f"{side}.tif"
        blocks = take_inventory(
            lambda box: labels[box.inside(extent)], extent, path, pixel_m=0.01, depth=None
        ).blocks
        assert np.array_equal(np.unique_counts(read_tiff(path)).counts[1:-1], blocks["area_px"])
        found.append(
            sorted(blocks[["top", "left", "bottom", "right", "area_px", "whole"]].tolist())
        )
    assert found[0] == found[1]
    assert len(found[0]) > 600
    assert read_tiff(path)[300, 500] == UNRESOLVED
