import numpy as np
import pytest
from PIL import Image, ImageDraw

from crackgen.pictures import draw_picture
from crackgen.rasters import DIRECTION, draw_raster
from inference.similarity.drawings import read_pattern
from inference.similarity.measures import measure
from inference.similarity.photos import raster_of
from inference.similarity.scoring import score_pair
from tests.crackgen.test_real_facades import MIXED
from tests.inference.similarity.test_search import make, wall


def test_a_mirror_changes_only_the_signs_that_training_changes():
    raster = draw_raster(make("102"))
    mirrored = raster[..., ::-1].copy()
    degrees = mirrored[DIRECTION].astype(int) - 1
    mirrored[DIRECTION] = np.where(degrees < 0, 0, 1 + -degrees % 180)
    measures = measure(np.stack([raster, mirrored]))
    assert measures.values[0] * measures.in_a_mirror == pytest.approx(measures.values[1], abs=1e-4)


def test_a_stepped_crack_is_as_like_one_stroke_as_itself():
    stairs = wall([(1 + (n + 1) // 2 * 0.5, n // 2 * 0.25) for n in range(13)])
    stroke = wall([(4, 1.5), (1, 0)])
    assert score_pair(stairs, stroke).pattern == pytest.approx(
        score_pair(stairs, stairs).pattern, abs=0.01
    )


def test_a_photo_keeps_the_direction_of_its_dark_lines(tmp_path):
    photo = Image.new("L", (300, 300), 200)
    ImageDraw.Draw(photo).line([(40, 260), (260, 40)], 20, 3)
    photo.save(tmp_path / "photo.png")
    levels = raster_of(tmp_path / "photo.png")[DIRECTION]
    assert np.median(levels[levels > 0]) == pytest.approx(1 + 45, abs=5)


def test_the_picture_of_a_gable_is_read_back_with_its_unmeasured_crack(tmp_path):
    draw_picture(MIXED).save(tmp_path / "gable.png")
    found = read_pattern(tmp_path / "gable.png")
    outline = np.array(found.facade.outline_m) * MIXED.facade.size / found.facade.size
    assert outline == pytest.approx(np.array(MIXED.facade.outline_m), abs=0.1)
    assert len(found.facade.openings) == 1
    assert {crack.widest_mm for crack in found.cracks} == {30, None}
