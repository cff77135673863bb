import numpy as np
import pytest
import rasterio
from django.core.management import CommandError
from PIL import Image
from rasterio.transform import Affine, from_origin

from fissura import storage
from fissura.jobs.models import Job
from inference.surveys.models import Piece, Survey, Upload
from inference.tunnels.simulation.scans import Scan
from tests.inference.segmentation.walls import photo, read_tiff, write_tiff
from tests.inference.surveys.steps import (
    JOINTS,
    announce,
    deliver,
    depth_map,
    depths,
    labels,
    send,
    tile,
    upload,
)
from tests.support import stored_keys

SPARSE = Scan(length_m=4, width_m=3, spacing_m=0.03, damage=False)


def test_an_upload_resumes_and_a_repeated_or_early_piece_changes_nothing(engineer, work, tmp_path):
    path = depth_map(tmp_path)
    content, made = path.read_bytes(), announce(engineer, path, source="depth", pixel_mm=50).json()
    (file,) = made["uploads"]
    for offset in (0, 0, 2000):
        assert (
            send(engineer, file, content[offset : offset + 1000], offset).json()["received"] == 1000
        )
    assert "has arrived" in engineer.get(made["url"]).text
    assert not Job.objects.exists()
    assert send(engineer, file, content, 1000).status_code == 409
    assert engineer.get(f"/api/surveys/{made['id']}/").json()["uploads"][0]["received"] == 1000
    for _ in range(2):
        assert send(engineer, file, content[1000:], 1000).json()["received"] == len(content)
    assert work().state == "done"
    assert Job.objects.count() == 1
    assert storage.local_path(Upload.objects.get().file).read_bytes() == content
    assert not Piece.objects.exists()


@pytest.mark.parametrize(
    ("file", "chosen", "said"),
    [
        ({"name": "scan.rcp"}, {}, "scan.rcp is not LAS"),
        ({"name": "scan.las"}, {"source": "photo"}, "not GeoTIFF"),
        ({"size": 0}, {}, "empty"),
        ({"size": 2**50}, {}, "has room for"),
        ({}, {"pixel_mm": 0.5}, "2 mm or more"),
        ({}, {"pixel_mm": "nan"}, "pixel_mm"),
        ({}, {"inverted": True}, "no setting of lidar scans"),
    ],
)
def test_what_cannot_work_is_refused_before_any_byte_is_sent(engineer, file, chosen, said):
    body = {"title": "T", "uploads": [{"name": "Scan.LAZ", "size": 9} | file]} | chosen
    response = engineer.post("/api/surveys/", body, "application/json")
    assert response.status_code in (400, 409)
    assert said in response.text
    assert not Survey.objects.exists()


def test_a_truncated_scan_is_named_as_it_came(engineer, work, tmp_path):
    path = SPARSE.write(tmp_path / "North portal.las")
    path.write_bytes(path.read_bytes()[:100_000])
    made = upload(engineer, path)
    assert "Being mapped" in engineer.get("/surveys/").text
    assert work().message.startswith("North portal.las is cut short")
    assert "North portal.las is cut short" in engineer.get(made["url"]).text
    assert ">No map<" in engineer.get("/surveys/").text


def test_a_sparse_scan_is_unrolled_and_reported_but_not_segmented(
    engineer, work, fissura, tmp_path
):
    made = upload(engineer, SPARSE.write(tmp_path / "a.laz"), pixel_mm=10)
    assert work().state == "done"
    survey = Survey.objects.get()
    assert survey.assessment is None
    assert "so it is not segmented" in engineer.get(made["url"]).text
    assert tile(engineer, survey, "deformation")[..., 3].any()
    assert engineer.get(made["url"] + "review/").status_code == 409
    assert deliver(engineer, survey, work, tmp_path / "out") is None
    assert (tmp_path / "out/report.pdf").exists()
    with pytest.raises(CommandError, match="too few points"):
        fissura("segment", tmp_path / "out/depth.tif", "--kind", "joints", "--out", tmp_path / "s")


def prepared(engineer, work, path, **settings):
    made = upload(engineer, path, **{"source": "depth"} | settings)
    assert (job := work()).state == "done", job.message
    return Survey.objects.get(pk=made["id"])


def test_one_wall_saved_in_many_ways_gives_one_map(engineer, work, tmp_path):
    depth, grid = depths()[:64, :96], from_origin(30, 2, 0.02, 0.02)
    counts = ((depth + 100) * 100).round().astype("u2")
    Image.fromarray(counts).save(tmp_path / "a.PNG")
    south_up = Affine(0.02, 0, 500, 0, 0.02, 900)
    scaled = write_tiff(tmp_path / "f.tif", (depth * 100).round().astype("i2"), transform=grid)
    with rasterio.open(scaled, "r+") as file:
        file.scales, file.units = [0.01], ["mm"]
    upright = {"pixel_mm": 20, "depth_unit_mm": 1, "portrait": True}
    ways = [
        (scaled, {}),
        (write_tiff(tmp_path / "g.tif", np.rot90(depth, -1)), upright),
        (write_tiff(tmp_path / "h.tif", np.rot90(depth)), upright | {"reverse": True}),
        (tmp_path / "a.PNG", {"pixel_mm": 20, "depth_unit_mm": 0.01}),
        (write_tiff(tmp_path / "b.tif", depth / 1000, transform=grid), {"depth_unit_mm": 1000}),
        (
            write_tiff(tmp_path / "c.tif", -depth, transform=grid),
            {"depth_unit_mm": 1, "inverted": True},
        ),
        (
            write_tiff(tmp_path / "d.tif", depth[::-1, ::-1], transform=grid),
            {"depth_unit_mm": 1, "reverse": True},
        ),
        (
            write_tiff(tmp_path / "e.tif", depth[::-1], transform=south_up, crs="EPSG:27700"),
            {"depth_unit_mm": 1},
        ),
    ]
    for path, settings in ways:
        survey = prepared(engineer, work, path, **settings)
        assert np.ptp(read_tiff(survey.path("depth.tif")) - depth) < 0.02, path
        assert survey.frame.pixel_m == 0.02


def test_an_unrolled_map_keeps_its_chainage_its_crown_and_its_unit(engineer, work, tmp_path):
    path = depth_map(tmp_path, transform=from_origin(1200, 4, 0.02, 0.02))
    with rasterio.open(path, "r+") as file:
        file.units = ["mm"]
    survey = prepared(engineer, work, path)
    assert survey.frame.in_metres(0, 0) == (1200, 4)
    assert survey.facts["depth_in_mm"]
    assert prepared(engineer, work, path, reverse=True).frame.top_m == pytest.approx(10 - 4)
    in_mm = depth_map(tmp_path, transform=from_origin(1_200_000, 4000, 20, 20))
    assert prepared(engineer, work, in_mm, pixel_mm=20).frame.in_metres(0, 0) == (1200, 4)


def test_a_png_has_holes_where_it_is_black(engineer, work, tmp_path):
    counts = np.nan_to_num(30_000 + 100 * depths()).astype("u2")
    Image.fromarray(counts).save(tmp_path / "a.png")
    survey = prepared(engineer, work, tmp_path / "a.png", pixel_mm=20)
    assert np.array_equal(np.isnan(read_tiff(survey.path("depth.tif"))), counts == 0)


def test_a_missing_scale_is_asked_for_and_unknown_depths_give_no_millimetres(
    engineer, work, tmp_path
):
    made = upload(engineer, depth_map(tmp_path), source="depth")
    assert "map.tif gives no pixel size" in work().message
    settings = {"title": "T", "left_name": "l", "right_name": "r", "tolerance_percent": 15}
    engineer.post(made["url"] + "settings/", settings | {"pixel_mm": 5})
    assert work().state == "done"
    blocks = deliver(engineer, Survey.objects.get(), work, tmp_path / "out")
    assert len(blocks) > 100
    assert blocks["face_loss_mm"].isna().all()
    assert "depth_mm" not in engineer.get(f"/api/surveys/{made['id']}/values/?x=50&y=20").json()


def test_a_wall_photo_is_mapped_by_the_mortar_model(engineer, work, tmp_path):
    Image.fromarray(photo(JOINTS[:300, :450])).save(path := tmp_path / "wall.jpg")
    upload(engineer, path, source="depth", pixel_mm=2)
    assert "wall.jpg is a colour picture" in work().message
    survey = prepared(engineer, work, path, source="photo", pixel_mm=2)
    assert "TopoMortar" in str(survey.assessment)
    assert np.mean((labels(survey) == 1) == JOINTS[:300, :450]) > 0.97
    assert tile(engineer, survey, "lining")[20, 20, :3].tolist() == pytest.approx(
        [150, 75, 60], abs=25
    )
    assert len(deliver(engineer, survey, work, tmp_path / "out")) > 20


def test_the_command_imports_from_disk_or_leaves_nothing(db, fissura, tmp_path):
    options = [
        "--pixel-mm",
        5,
        "--depth-unit-mm",
        1,
        "--start-chainage",
        40,
        "--out",
        tmp_path / "o",
    ]
    said = fissura("survey", depth_map(tmp_path), *options)
    assert "Chainage: 40.0 to 45.0 m" in said
    assert "not validated on real structures" in said
    assert (tmp_path / "o/blocks.gpkg").exists()
    np.savetxt(tmp_path / "field.xyz", np.random.default_rng(0).random((5000, 3)) * [9, 9, 0.01])
    with pytest.raises(CommandError, match="tunnel"):
        fissura("survey", tmp_path / "field.xyz")
    assert Survey.objects.count() == 1


def test_deleting_frees_every_file_and_is_the_owners_to_do(
    survey, engineer, colleague, work, home, tmp_path, django_capture_on_commit_callbacks
):
    deliver(engineer, survey, work, tmp_path / "out")
    survey.refresh_from_db()
    named = [*survey.keys, *survey.assessment.keys, *survey.deliveries.get().keys]
    named.append(survey.uploads.get().file)
    assert colleague.post(f"/surveys/{survey.pk}/delete/").status_code == 403
    with django_capture_on_commit_callbacks(execute=True):
        engineer.post(f"/surveys/{survey.pk}/delete/")
    assert stored_keys().isdisjoint(named)
    assert not list((home / "scratch").glob("*/"))
    assert not Job.objects.exists()


def test_the_only_way_to_a_map_cannot_be_dismissed(engineer, tmp_path):
    (path := tmp_path / "scan.laz").write_bytes(b"LASF")
    survey = Survey.objects.get(pk=upload(engineer, path)["id"])
    page = engineer.post(f"/surveys/{survey.pk}/jobs/{survey.jobs.get().pk}/cancel/", follow=True)
    assert "Try again" in page.text
    assert "Dismiss" not in page.text
