import json

import numpy as np
import pandas as pd
import pytest
import rasterio
from django.core.management import CommandError
from PIL import Image
from rasterio.transform import from_origin

from benchmarks.measuring import timed_command
from inference.segmentation.blocks import Blocks
from inference.segmentation.cards import read_card, starter_of
from inference.similarity.cards import STARTER
from tests.inference.segmentation.walls import joints, photo, read_tiff, write_tiff

FEW = ["--mcd", 3, "--tta", 2]


@pytest.fixture
def segment(fissura, tmp_path):
    def segment(*arguments, kind="mortar"):
        out = tmp_path / "out"
        fissura("segment", "--kind", kind, "--model", starter_of(kind), "--out", out, *arguments)
        folder = out / arguments[0].stem
        return folder, json.loads((folder / "report.json").read_text())

    return segment


def dice(first, second):
    return 2 * (first & second).sum() / (first.sum() + second.sum())


def test_a_real_photo_gives_its_mortar_and_its_bricks(db, data, fissura, tmp_path):
    val = data / "mortar-photos/val"
    said = fissura("segment", val / "images/053.jpg", "--kind", "mortar", "--out", tmp_path)
    folder, truth = tmp_path / "053", np.asarray(Image.open(val / "masks/053.png")) > 0
    report, patches = (
        json.loads((folder / "report.json").read_text()),
        pd.read_csv(folder / "patches.csv"),
    )
    mask = read_tiff(folder / "mask.tif")
    assert dice(mask == 1, truth) > 0.9
    assert np.array_equal(mask, read_tiff(folder / "probability.tif") > 0.5)
    assert report["whole_blocks"] == pytest.approx(Blocks(~truth).enclosed.sum(), abs=2)
    assert patches[["row", "col"]].values.tolist() == [[0, 0], [0, 1], [1, 0], [1, 1]]
    assert report["risk"] == pytest.approx(patches["risk"].mean(), abs=1e-5)
    assert patches["expected_quality"].isna().all()
    assert patches[["mcd_avc", "mcd_umiou", "tta_avc", "tta_umiou"]].gt(0).all(axis=None)
    assert all(0 < read_tiff(folder / f"{name}.tif").max() <= 0.5 for name in ("mcd", "tta"))
    assert "TopoMortar" in report["model"]["credit"]
    assert "(starter)" in report["model"]["name"]
    assert report["model"]["name"] in said


def test_maps_lie_on_the_inputs_grid_and_holes_are_not_assessed(segment, tmp_path):
    bands = np.moveaxis(photo(truth := joints(390, 801)), -1, 0).astype("f4")
    bands[:, :384, :384] = np.nan
    place = {"crs": "EPSG:27700", "transform": from_origin(451_000.25, 206_000.5, 0.005, 0.005)}
    folder, report = segment(write_tiff(tmp_path / "w.tif", bands, **place), *FEW, "--pixel-mm", 5)
    hole = np.isnan(bands[0])
    for name in ("mask", "probability", "mcd", "tta"):
        with rasterio.open(folder / f"{name}.tif") as dataset:
            assert (dataset.crs, dataset.transform) == (place["crs"], place["transform"])
            assert np.array_equal(dataset.dataset_mask() == 0, hole)
    assert dice(read_tiff(folder / "mask.tif") == 1, truth & ~hole) > 0.9
    assert report["not_assessed_percent"] == pytest.approx(100 * hole.mean())
    assert report["assessed_m2"] == pytest.approx((~hole).sum() * 0.005**2)
    risks = pd.read_csv(folder / "patches.csv")["risk"]
    assert risks.isna().tolist() == [True] + [False] * 5
    assert risks[[1, 2, 4, 5]].max() < 0.15  # Even in the slivers at the edges.


@pytest.mark.parametrize("shape", [(1, 1), (5, 700), (17, 3)])
def test_any_size_of_raster(segment, tmp_path, shape):
    Image.fromarray(photo(joints(*shape))).save(tmp_path / "small.png")
    folder, report = segment(tmp_path / "small.png", "--mcd", 0, "--tta", 1)
    assert read_tiff(folder / "mask.tif").shape == shape
    assert 0 <= report["risk"] <= 1
    assert pd.read_csv(folder / "patches.csv")["mcd_avc"].isna().all()


def test_scan_lines_on_a_blank_wall_are_not_taken_for_joints(segment, tmp_path):
    bands = np.full((3, 800, 800), np.nan, "f4")
    bands[:, ::3, np.arange(800) % 20 > 0] = 128
    report = segment(write_tiff(tmp_path / "lines.tif", bands), "--mcd", 0, "--tta", 0)[1]
    assert report["mortar_percent"] < 10
    assert report["risk"] > 0.7


def test_a_close_photo_is_reduced_until_its_bricks_can_be_seen(segment, data, tmp_path):
    image, mask = (
        Image.open(data / "mortar-photos/val" / name).crop((0, 0, 300, 260)).resize((2400, 2080), 3)
        for name in ("images/053.jpg", "masks/053.png")
    )
    image.save(tmp_path / "close.jpg")
    folder, report = segment(tmp_path / "close.jpg", *FEW)
    assert report["reduction"] > 1
    assert dice(read_tiff(folder / "mask.tif") == 1, np.asarray(mask) > 127) > 0.875
    patches = pd.read_csv(folder / "patches.csv")
    assert (patches["height"] * patches["width"]).sum() == 2400 * 2080


def test_a_long_png_runs_in_the_memory_of_a_short_one(tmp_path):
    strip, peaks = photo(joints(2000, 1000, course=100, brick=250, joint=16)), []
    for repeats in (4, 27):
        Image.fromarray(np.tile(strip, (1, repeats, 1))).save(
            tmp_path / "long.png", compress_level=0
        )
        options = ["--model", starter_of("mortar"), "--mcd", "0", "--tta", "0", "--out", tmp_path]
        options += ["--reduce", "4"]
        _, peak = timed_command("segment", tmp_path / "long.png", "--kind", "mortar", *options)
        peaks.append(float(peak.removesuffix(" GB")))
    assert peaks[1] < 1.4 * peaks[0]
    report = json.loads((tmp_path / "long/report.json").read_text())
    assert (report["width"], report["not_assessed_percent"]) == (27_000, 0)
    assert report["blocks"] == pytest.approx(2000 * 27_000 / (100 * 250), rel=0.08)


def test_cracks_are_found_in_a_cracked_wall_and_not_in_a_sound_one(segment, data):
    sound = segment(data / "mortar-photos/val/images/053.jpg", *FEW, kind="cracks")[1]
    cracked = segment(data / "crack-photos/train/images/a_31_16.jpg", *FEW, kind="cracks")[1]
    assert sound["cracked_percent"] < 0.1 < 0.5 < cracked["cracked_percent"]


def test_bad_input_is_named_and_leaves_nothing(db, data, fissura, tmp_path):
    good, out = data / "mortar-photos/val/images/051.jpg", tmp_path / "out"
    (tmp_path / "cut.jpg").write_bytes(good.read_bytes()[:9000])
    (tmp_path / "notes.png").write_text("not a picture")
    for arguments, message in [
        ([good, tmp_path / "cut.jpg"], "cut.jpg is not a raster that can be read, or it is cut"),
        ([good, tmp_path / "notes.png"], "notes.png is not a raster"),
        ([tmp_path / "lost.tif"], "lost.tif is not a file"),
        ([good, data / "mortar-photos/val/masks/051.png"], "would share a folder"),
        ([good, "--model", starter_of("cracks")], "a model of cracks, not of mortar"),
        ([good, "--model", STARTER], "not a segmentation model"),
        ([good, "--model", good], "not a segmentation model"),
        ([good, "--out", tmp_path / "notes.png"], "Cannot write to"),
        ([good, "--pixel-mm", "nan"], "give a number"),
    ]:
        with pytest.raises(CommandError, match=message):
            fissura("segment", "--kind", "mortar", "--out", out, *FEW, *arguments)
    assert {path.name for path in tmp_path.iterdir()} == {"cut.jpg", "notes.png", "home"}


def test_a_model_is_scored_and_calibrated_only_on_what_it_has_not_learnt(data, fissura, tmp_path):
    def evaluate(name, *options):
        folder = data / "mortar-photos" / name
        folders = ["--images", folder / "images", "--masks", folder / "masks"]
        return fissura(
            "evaluate", "mortar", "--model", starter_of("mortar"), *folders, *FEW, *options
        )

    found = json.loads(evaluate("val", "--json", "--calibrated", tmp_path / "new"))
    assert found["scores"]["dice"] > 0.91
    assert found["rankings"]["risk"]["interval"][1] < -0.3
    assert read_card(tmp_path / "new").calibration.model_dump(mode="json") == found["calibration"]
    for options, calibrated in ((FEW, True), (["--tta", 0], False)):
        wall = [data / "mortar-photos/val/images/053.jpg", "--kind", "mortar", *options]
        fissura("segment", *wall, "--model", tmp_path / "new", "--out", tmp_path)
        patches = pd.read_csv(tmp_path / "053/patches.csv")
        assert (patches["expected_low"] < patches["expected_quality"]).all() == calibrated
    with pytest.raises(CommandError, match="has learnt from every structure"):
        evaluate("train")


@pytest.mark.parametrize(
    ("face", "joint", "grain"),
    [
        ((150, 75, 60), (205, 200, 190), 0),
        ((190, 170, 130), (60, 60, 60), 0),
        ((170, 70, 50), (40, 40, 40), 5),
    ],
)
@pytest.mark.parametrize("size", [1, 2.5])
def test_smooth_brickwork_of_any_colour_gives_its_joints(
    segment, tmp_path, face, joint, grain, size
):
    truth = joints(400, 500, course=int(24 * size), brick=int(56 * size), joint=int(4 * size))
    pixels = np.random.default_rng(0).normal(np.where(truth[..., None], joint, face), grain)
    Image.fromarray(pixels.astype(np.uint8)).save(tmp_path / "smooth.png")
    folder, _ = segment(tmp_path / "smooth.png", "--mcd", 0, "--tta", 0)
    assert dice(read_tiff(folder / "mask.tif") == 1, truth) > 0.85
