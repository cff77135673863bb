import csv
import io
from zipfile import ZipFile

import numpy as np
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from PIL import Image

from inference.library.models import Marking
from inference.segmentation.cards import Samples
from inference.segmentation.segmenting import segment
from tests.inference.segmentation.walls import write_walls
from tests.support import encode, photo


@pytest.fixture(autouse=True)
def small_library():
    """Marking needs none."""


@pytest.fixture
def mark(engineer, work, monkeypatch):
    monkeypatch.setitem(segment.__kwdefaults__, "samples", Samples(mcd=2, tta=1))

    def mark(files, **options):
        photos = [SimpleUploadedFile(*file) for file in files.items()]
        engineer.post("/photos/", {"photos": photos} | options)
        work()
        return Marking.objects.first()

    return mark


def downloaded(client, marking, name):
    return io.BytesIO(client.get(f"/photos/{marking.pk}/files/{name}").getvalue())


def test_a_page_shows_the_maps_and_the_places_to_check(mark, engineer, tmp_path, monkeypatch):
    monkeypatch.setattr("inference.library.markings.jobs.LEAST_RISK", 0)
    write_walls(tmp_path, 1, size=(128, 1300))
    wall = Image.open(next(tmp_path.glob("images/*"))).convert("RGBA")
    wall.paste((0, 0, 0, 0), (0, 0, 130, 128))
    marking = mark({"wall.png": encode(wall)}, kind="mortar", pixel_mm="2,5")
    assert marking.report["assessed_m2"] == pytest.approx(128 * 1170 * 0.0025**2)
    assert "10.0 %, which is transparent" in engineer.get(marking.get_absolute_url()).text

    results = ZipFile(downloaded(engineer, marking, "results.zip"))
    patches = csv.DictReader(results.read("patches.csv").decode().splitlines())
    by_risk = sorted(patches, key=lambda patch: -float(patch["risk"]))
    assert len(by_risk) == 4
    assert [place["left"] for place in marking.places] == [int(p["left"]) for p in by_risk[:2]]
    mask = np.asarray(Image.open(results.open("mask.tif")))
    plain, marked = (
        np.asarray(Image.open(downloaded(engineer, marking, name)), int)
        for name in ("photo.jpg", "marked.jpg")
    )
    assert abs(plain - np.asarray(wall)[..., :3])[:, 140:].mean() < 10  # JPEG's loss.
    assert (mask == 1).mean() > 0.05
    assert ((abs(marked - plain).max(axis=2) > 30) == (mask > 0)).mean() > 0.98


def test_a_bad_photo_is_named_and_does_not_hold_up_the_others(mark, engineer):
    marking = mark({"notes.png": b"text", "pit.jpg": photo(0)}, kind="cracks")
    assert (marking.name, marking.report["width"], marking.places) == ("pit.jpg", 120, [])
    assert "notes.png is not a raster that can be read" in engineer.get("/photos/").text
