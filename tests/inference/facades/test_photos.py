from io import BytesIO

import numpy as np
import pillow_heif
import pytest
import shapely
from PIL import Image, ImageDraw

from crackgen.images import UnreadableFile, open_image
from inference.facades.plates import laid_over
from inference.facades.proposals import propose_traces
from inference.facades.reading import read_facade
from inference.facades.tracings import Tracing
from inference.segmentation.cards import starter_of
from inference.segmentation.files import load_model
from inference.similarity.errors import NotAPattern
from tests.inference.facades import scenes
from tests.inference.facades.scenes import CORNERS_M, CRACK_M, PHOTO_PX, WINDOW_M, fractions
from tests.support import encode

WHOLE = Tracing(corners=fractions(CORNERS_M), size_m=scenes.SIZE_M, openings_m=[WINDOW_M])
STORED_AS = {1: None, 2: 0, 3: 3, 4: 1, 5: 5, 6: 2, 7: 6, 8: 4}
"""For each EXIF orientation, the number of Pillow's transposition that a camera has applied."""


def heic(image, **options):
    pillow_heif.from_bytes("RGB", image.size, image.tobytes()).save(file := BytesIO(), **options)
    return file.getvalue()


@pytest.mark.parametrize("orientation", STORED_AS)
def test_a_photo_comes_upright_however_the_camera_was_held(orientation):
    upright = Image.new("RGB", (96, 64), "white")
    upright.paste("black", (0, 0, 32, 16))
    stored = upright if orientation == 1 else upright.transpose(STORED_AS[orientation])
    (exif := Image.Exif())[0x0112] = orientation
    for content in (encode(stored, "JPEG", exif=exif), heic(stored, exif=exif.tobytes())):
        assert np.asarray(open_image(BytesIO(content))).mean(2) == pytest.approx(
            np.asarray(upright).mean(2), abs=60
        )


def test_a_sketch_in_heic_is_read_even_under_the_name_of_a_jpeg(tmp_path):
    pen = ImageDraw.Draw(sketch := Image.new("RGB", (450, 200), "white"))
    pen.rectangle((25, 25, 425, 145), None, "black", 2)
    pen.line((77, 25, 157, 97), "black", 2)
    (tmp_path / "IMG_1.jpg").write_bytes(heic(sketch))
    assert len(read_facade(tmp_path / "IMG_1.jpg").pattern.cracks) == 1


def test_a_plain_wall_is_laid_over_a_gabled_one_below_its_eaves():
    plain = Tracing(size_m=(4, 2), cracks=[{"points_m": [(1, 2), (2, 1)]}]).as_drawn()
    gabled = Tracing(size_m=(8, 3), outline_m=[(0, 0), (8, 0), (8, 3), (4, 6), (0, 3)]).facade()
    assert laid_over(plain, gabled)[0].tolist() == [[2, 3], [4, 1.5]]


def test_a_heic_that_is_cut_short_is_refused():
    with pytest.raises(UnreadableFile, match="damaged or cut short"):
        open_image(BytesIO(heic(Image.effect_noise((64, 64), 50).convert("RGB"))[:-900]))


def test_a_window_straightens_the_photo_as_the_whole_facade_does():
    (left, bottom), (right, top) = WINDOW_M
    window = [(left, bottom), (right, bottom), (right, top), (left, top)]
    by_window = Tracing(
        corners=fractions(window),
        size_m=(1.5, 1.2),
        outline_m=(np.array(CORNERS_M) - window[0]).tolist(),
        cracks=[{"points_m": (np.array(CRACK_M) - window[0]).tolist()}],
    )
    assert by_window.as_drawn().cracks[0].points_m == tuple(CRACK_M)
    for tracing in (by_window, WHOLE):
        seen = tracing.perspective(PHOTO_PX).to_pixels(np.array(CRACK_M))
        assert seen == pytest.approx(scenes.TO_PHOTO(np.array(CRACK_M)))
    with pytest.raises(NotAPattern, match="Crack 1 lies outside the facade"):
        by_window.model_copy(update={"outline_m": None}).as_drawn()


def test_the_narrowest_crack_is_two_pixels_and_coarser_at_the_far_end():
    square_on = Tracing(corners=[(0, 1), (1, 1), (1, 0), (0, 0)], size_m=(8, 6))
    assert square_on.narrowest_mm((4000, 3000)) == pytest.approx((4, 4))
    sharpest, coarsest = WHOLE.narrowest_mm(PHOTO_PX)
    assert sharpest < 2 * 8000 / 960 < coarsest


def test_readings_stay_at_the_start_the_middle_and_the_end():
    def widths(*readings):
        crack = {"points_m": [(0, 0), (1, 0), (4, 0)], "widths_mm": readings}
        return Tracing(size_m=(8, 3), cracks=[crack]).as_drawn().cracks[0].widths_mm

    assert widths(8, None, None) == (8, 6, 0)
    assert widths(None, 0.1, None) == (0, 0.05, 0.1, 0)
    assert widths(None, None, None) is None
    dot = {"points_m": [(1, 1), (1, 1)], "widths_mm": (3, None, None)}
    assert Tracing(size_m=(8, 3), cracks=[dot]).as_drawn().widest_mm == 3


def test_the_model_proposes_the_crack_and_not_the_windows_dark_frame():
    model = load_model(starter_of("cracks"))
    (line,) = propose_traces(
        scenes.skewed_photo(), WHOLE.perspective(PHOTO_PX), WHOLE.facade(), model
    )
    assert shapely.hausdorff_distance(*map(shapely.LineString, (line, CRACK_M))) < 0.15
    assert line[0] == pytest.approx(CRACK_M[0], abs=0.15)
