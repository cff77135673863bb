import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import rasterio
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError, call_command
from PIL import Image
from PIL.ExifTags import IFD, Base

from inference.decks.thermal.camera import BAND_NAME, EMPTY_XMP
from inference.decks.thermal.sdnet import sdnet_pairs
from inference.errors import Unusable
from inference.registry.models import DataSet
from inference.segmentation.cards import read_card
from inference.segmentation.examples import STEPS_A_UNIT, load
from inference.segmentation.kinds import KINDS
from inference.segmentation.pairing import Pair, pairs_in
from tests.inference.decks.thermograms import (
    UTM,
    deck,
    grey_of,
    north_up,
    save_picture,
    save_sdnet,
    save_tiff,
)
from tests.support import zip_of

DELAMINATION = KINDS["delamination"]
FEW = ["--mcd", 0, "--tta", 0]


@pytest.fixture(scope="module")
def sdnet(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sdnet") / "SDNET2021"
    bridges = save_sdnet(folder / "IRT")
    return folder, Path(shutil.make_archive(folder, "zip", folder)), bridges


@pytest.fixture(scope="module")
def model(sdnet):
    path = sdnet[0].with_name("decks.safetensors")
    call_command("train", "delamination", f"--sdnet={sdnet[1]}", f"--out={path}", "--steps=2")
    return path


@pytest.fixture
def segment(fissura, model, tmp_path):
    def segment(file, *options):
        out = tmp_path / "out"
        fissura(
            "segment", file, "--kind=delamination", "--model", model, "--out", out, *FEW, *options
        )
        with rasterio.open(out / file.stem / "probability.tif") as map_:
            report = json.loads((out / file.stem / "report.json").read_text())
            return map_.read(1), report | {"crs": map_.crs, "transform": map_.transform}

    return segment


def test_a_map_keeps_its_grid_and_its_gaps(fissura, data, tmp_path):
    source = data / "thermal/geotiff_drone_kelvin/206.tif"
    said = fissura("thermal", source, "--out", tmp_path / "c.tif")
    assert "28.81 to 51.97 \u00b0C, mean 32.38; 2.5 % without data; taken to be in kelvin" in said
    with rasterio.open(source) as before, rasterio.open(tmp_path / "c.tif") as after:
        assert (after.crs, after.transform) == (before.crs, before.transform)
        assert (after.dtypes, after.units) == (("float32",), ("degC",))
        expected = before.read(1, masked=True).filled(np.nan) - 273.15
        np.testing.assert_allclose(after.read(1), expected, atol=1e-4)


def test_frames_keep_the_tags_that_stitching_needs(fissura, data, tmp_path):
    (flight := tmp_path / "flight").mkdir()
    for name in ("dji_rjpeg/DJI_XT2.jpg", "tiff16_tlinear/example_radiometric.tiff"):
        shutil.copy(data / "thermal" / name, flight)
    (flight / "log.txt").write_text("Calm and dry.")
    handheld = data / "thermal/flir_reference/test_image.jpg"
    said = fissura("thermal", flight, handheld, "--out", tmp_path / "tiffs")
    assert "no GPS position in 1 of the 3 files" in said
    for source, mean_c in [
        (flight / "DJI_XT2.jpg", 31.64),
        (flight / "example_radiometric.tiff", 6.18),
        (handheld, 18.48),
    ]:
        result = tmp_path / "tiffs" / f"{source.stem}.tif"
        with Image.open(source) as before, Image.open(result) as after:
            old, new = before.getexif(), after.getexif()
            position = {} if source == handheld else old.get_ifd(IFD.GPSInfo)
            assert new.get_ifd(IFD.GPSInfo) == position
            assert new.get(Base.Make) == old.get(Base.Make)
            for tag in (Base.FocalLength, Base.DateTimeOriginal):
                assert new.get_ifd(IFD.Exif).get(tag) == old.get_ifd(IFD.Exif).get(tag)
            assert after.info["xmp"].replace(BAND_NAME, b"") == before.info.get("xmp", EMPTY_XMP)
            assert after.info["xmp"].count(b"LWIR") == 1
        with rasterio.open(result) as file:
            assert (file.dtypes, file.units) == (("float32",), ("degC",))
            assert file.read().mean() == pytest.approx(mean_c, abs=0.01)
    with rasterio.open(tmp_path / "tiffs/DJI_XT2.tif") as file:
        assert file.tags(ns="EXIF")["EXIF_GPSLatitude"] == "(9) (58) (19.7665)"
    assert (
        fissura("thermal", flight, "--match", "*.JPG", "--out", tmp_path / "one").count("\n") == 1
    )


def test_bad_input_is_named_and_leaves_nothing(fissura, data, tmp_path):
    thermal, mine = data / "thermal", save_tiff(tmp_path / "mine.tif", deck()[0])
    good = thermal / "dji_rjpeg/DJI_XT2.jpg"
    for arguments, message in [
        ([good, thermal / "dji_rjpeg/DJI_H20T.jpg"], "H20T.jpg is from a DJI"),
        ([good, thermal / "palette_only/grey_DJI_0579.JPG"], "0579.JPG holds grey levels, not"),
        ([good, tmp_path / "lost.csv"], "lost.csv is not a file"),
        ([thermal / "flir_reference"], "would both become test_image.tif"),
        ([thermal], "holds no TIFF, JPEG, PNG or CSV files"),
        ([good, mine, "--out", tmp_path / "one.tif"], "cannot hold 2 files"),
        ([mine, "--out", tmp_path], "would take the place of"),
        ([mine, "--units", "K"], "would be at -249"),
    ]:
        with pytest.raises(CommandError, match=message):
            fissura("thermal", "--out", tmp_path / "out", *arguments)
    assert {path.name for path in tmp_path.iterdir()} == {"mine.tif", "home"}


def test_every_form_of_a_deck_is_segmented_alike(segment, tmp_path):
    celsius, _ = deck()
    expected, report = segment(save_tiff(tmp_path / "c.tif", celsius))
    assert np.ptp(expected) > 0.001
    assert "assessed_m2" not in report
    kelvin, fahrenheit = celsius + 273.15, tmp_path / "f.csv"
    np.savetxt(fahrenheit, celsius * 1.8 + 32, "%.4f", ";")
    for arguments in [
        [save_tiff(tmp_path / "k.tif", kelvin)],
        [save_tiff(tmp_path / "counts.tif", (kelvin * 100).round(), dtype="uint16")],
        [fahrenheit, "--units", "F"],
        [save_tiff(tmp_path / "night.tif", 30 - celsius), "--night"],
    ]:
        assert abs(segment(*arguments)[0] - expected).max() < 0.02 * np.ptp(expected)


def test_flir_is_segmented_as_its_export_is_and_a_palette_is_not(segment, data):
    jpeg, table = (
        segment(data / f"thermal/flir_reference/test_image.{form}")[0] for form in ("jpg", "csv")
    )
    assert jpeg.shape == (120, 160)
    assert abs(jpeg - table).max() < 0.02 * np.ptp(table)
    with pytest.raises(CommandError, match=r"0577\.JPG is a colour picture.*TIFF or CSV"):
        segment(data / "thermal/palette_only/rainbow_DJI_0577.JPG")


def test_areas_come_from_the_georeferencing_unless_a_pixel_is_given(segment, tmp_path):
    file = save_tiff(tmp_path / "deck.tif", deck()[0], **UTM)
    _, report = segment(file)
    assert report["assessed_m2"] == pytest.approx(96 * 160 * 0.05**2, rel=0.001)
    assert (report["crs"], report["transform"]) == (UTM["crs"], UTM["transform"])
    assert segment(file, "--pixel-mm", 40)[1]["assessed_m2"] == pytest.approx(96 * 160 * 0.04**2)


def test_grey_of_either_depth_is_segmented_alike(segment, tmp_path):
    grey = grey_of(deck()[0])
    narrow, _ = segment(save_picture(tmp_path / "narrow.png", grey))
    wide, _ = segment(save_picture(tmp_path / "wide.png", grey.astype(np.uint16) * 257))
    assert (narrow == wide).all()


def test_a_deck_too_noisy_to_judge_is_said_to_be(fissura, model, tmp_path):
    noisy = save_tiff(tmp_path / "noisy.tif", np.random.default_rng(0).normal(20, 3, (96, 160)))
    options = ["--kind=delamination", "--model", model, "--out", tmp_path / "out", *FEW]
    assert "inconclusive" in fissura("segment", noisy, *options)


def test_training_sees_decks_at_one_scale_and_night_as_day(tmp_path):
    celsius, delaminated = deck()
    mask, fine = save_picture(tmp_path / "mask.png", delaminated), north_up(500_000, 0, 0.02)

    def example(degrees, night):
        image = save_tiff(tmp_path / "deck.tif", degrees, crs=UTM["crs"], transform=fine)
        return load([Pair("deck", image, mask, "")], DELAMINATION, night=night)[0]

    day, night = example(celsius, False), example(30 - celsius, True)
    assert day.extent.shape == (48, 80)
    assert abs(day.planes - night.planes).max() < 0.01 * STEPS_A_UNIT


def test_training_reads_images_in_any_form(tmp_path):
    celsius, delaminated = deck()
    save_tiff(tmp_path / "a.tif", celsius)
    save_tiff(tmp_path / "b.tif", ((celsius + 273.15) * 100).round(), dtype="uint16")
    np.savetxt(tmp_path / "c.csv", celsius + 273.15, "%.2f", ",")
    (tmp_path / "notes.csv").write_text("Bridge,Date\n")
    for name in "abc":
        save_picture(tmp_path / f"{name}_mask.png", delaminated)
    first, *others = load(pairs_in(tmp_path, tmp_path, tables=True), DELAMINATION)
    assert [abs(other.planes - first.planes).max() <= 1 for other in others] == [True, True]


@pytest.mark.parametrize("form", [0, 1], ids=["folder", "zip"])
def test_sdnet_gives_a_structure_for_each_bridge(sdnet, form, tmp_path):
    examples = load(sdnet_pairs(sdnet[form], tmp_path), DELAMINATION)
    assert [example.structure for example in examples] == list(sdnet[2])
    for example in examples:
        assert (example.labels(example.extent) == sdnet[2][example.structure]).all()


def test_a_model_is_trained_and_scored_on_sdnet(fissura, sdnet, model):
    assert read_card(model).trained_on.endswith("SDNET2021.zip")
    said = fissura("evaluate", "delamination", "--sdnet", sdnet[0], "--model", model, *FEW)
    assert said.startswith("On 1 images")


def test_what_is_not_sdnet_is_refused(fissura, sdnet, data, tmp_path):
    copy = shutil.copytree(sdnet[0], tmp_path / "copy")
    next(copy.rglob("*Annotaed.png")).unlink()
    for source, message in [
        (copy, "FR_SB_Original.png lacks its Annotated picture"),
        (data / "thermal", "holds no pictures named like FR_NB_Original.png"),
        (tmp_path / "lost.zip", "neither a folder nor a zip"),
    ]:
        with pytest.raises(Unusable, match=message):
            sdnet_pairs(source, tmp_path)
    for arguments, message in [
        (["mortar", "--sdnet", copy], "for delamination, not mortar"),
        (["delamination", "--images", copy], "both --images and --masks, or --sdnet alone"),
    ]:
        with pytest.raises(CommandError, match=message):
            fissura("train", *arguments, "--out", tmp_path / "model.safetensors")


@pytest.fixture
def upload(admin, work):
    def upload(content):
        files = {"title": "Decks", "images": SimpleUploadedFile("decks.zip", content)}
        admin.post("/models/of/delamination/upload/", files)
        job = work()
        assert job.message.startswith("Added"), job.message
        return DataSet.objects.get().images.all()

    return upload


def test_sdnets_zip_is_uploaded_as_it_is(upload, sdnet):
    found = {
        row.structure: (row.labelled_px, row.target_px) for row in upload(sdnet[1].read_bytes())
    }
    assert found == {
        bridge: ((labels != 255).sum(), (labels == 1).sum()) for bridge, labels in sdnet[2].items()
    }


def test_uploaded_frames_have_the_size_of_their_data(upload, data, tmp_path):
    mask = save_picture(tmp_path / "mask.png", deck(shape=(120, 160))[1]).read_bytes()
    files = {
        f"images/{form}.{form}": (data / f"thermal/flir_reference/test_image.{form}").read_bytes()
        for form in ("jpg", "csv")
    }
    rows = upload(zip_of(files | {"masks/jpg.png": mask, "masks/csv.png": mask}))
    assert [(row.width, row.height) for row in rows] == [(160, 120)] * 2
