import numpy as np
import pytest
from pydantic import ValidationError

from crackgen import Crack, Facade, Opening, Pattern
from crackgen.damage import bre_category
from crackgen.pictures import LEGEND_PX, UNMEASURED_COLOUR, draw_picture
from crackgen.rasters import draw_raster

GABLE = Facade(
    width_m=6,
    height_m=8,
    outline_m=[(0, 0), (6, 0), (6, 5), (2, 8), (0, 5)],
    openings=[Opening(x_m=1, y_m=1, width_m=1, height_m=1.5)],
)
MIXED = Pattern(
    facade=GABLE,
    cracks=[
        Crack(points_m=[(2, 2.5), (3, 4)], widths_mm=[45, 0.1]),
        Crack(points_m=[(5, 0), (5, 2)]),
    ],
)


def test_a_rectangular_facade_is_written_without_an_outline():
    stored = '{"width_m":8.0,"height_m":3.0,"openings":[]}'
    assert Facade.model_validate_json(stored).model_dump_json() == stored


def test_a_gable_survives_json_and_is_mirrored_with_its_cracks():
    assert Pattern.model_validate_json(MIXED.model_dump_json()) == MIXED
    assert (4, 8) in MIXED.mirrored().facade.outline_m
    assert MIXED.mirrored().mirrored() == MIXED


@pytest.mark.parametrize(
    ("outline", "message"),
    [([(0, 0), (6, 8), (6, 0), (0, 8)], "crosses itself"), ([(0, 0), (7, 0), (3, 8)], "outside")],
)
def test_a_wrong_outline_is_refused(outline, message):
    with pytest.raises(ValidationError, match=message):
        Facade(width_m=6, height_m=8, outline_m=outline)


def test_some_cracks_may_be_measured_and_others_not():
    assert (MIXED.widest_mm, MIXED.widest_measured_mm) == (None, 45)
    assert [crack.widest_mm for crack in MIXED.assuming(0.15).cracks] == [45, 0.15]
    picture = np.asarray(draw_picture(MIXED).convert("RGB"))
    facade, legend = picture[: LEGEND_PX[1]], picture[LEGEND_PX[1] :]
    for part in (facade, legend):
        assert (part == UNMEASURED_COLOUR).all(axis=2).any()
        assert (part == (0, 0, 4)).all(axis=2).any()
    assert (facade[40, 760] == 255).all(), "the sky beside the gable is paper"
    assert (facade[300, 760] != 255).all()


@pytest.mark.parametrize("size", [(0.1, 500), (500, 0.1), (3, 30)])
def test_any_proportions_are_drawn(size):
    crack = Crack(points_m=[(0, 0), size], widths_mm=[0.1, 0.1])
    pattern = Pattern(facade=Facade(width_m=size[0], height_m=size[1]), cracks=[crack])
    assert (np.asarray(draw_picture(pattern).convert("RGB"))[:500] == (237, 105, 37)).all(2).any()
    assert draw_raster(pattern)[0].max(axis=0).min() > 128


def test_bre_categories():
    widths_mm = [0.09, 0.1, 1, 1.1, 5, 5.1, 15, 15.1, 25, 25.1, 200]
    assert [bre_category(w).number for w in widths_mm] == [0, 1, 1, 2, 2, 3, 3, 4, 4, 5, 5]
    assert [bre_category(w).is_serious for w in (5, 5.1)] == [False, True]
