import hashlib
import io

import numpy as np
import pillow_heif
import pytest
from PIL import Image

from crackgen import Crack, Facade, Opening, Pattern
from crackgen.images import UnreadableFile, open_image
from crackgen.pictures import DRAWING_VERSION, LEGEND_PX, draw_picture
from crackgen.rasters import LEVELS_MM, draw_raster
from crackgen.raters import SimulatedRater, judge
from tests.support import encode

HOUSE = Facade(width_m=8, height_m=4, openings=[Opening(x_m=5, y_m=2, width_m=2, height_m=1)])


def cracked(*points, width_mm=20):
    return Pattern(facade=HOUSE, cracks=[Crack(points_m=points)]).with_widest(width_mm)


def test_the_raster_keeps_position_and_width():
    lines, widths, openings, direction, widest = draw_raster(cracked((2, 0), (2, 1), (2, 2)))
    rows, columns = np.nonzero(lines > 128)
    assert (rows.min(), rows.max(), round(columns.mean() + 0.5)) == (16, 31, 16)
    assert widths[28].max() > 2 * widths[18].max() > 0
    assert openings[9:15, 41:55].min() == 255
    assert openings[:, :39].max() == 0
    assert set(direction[17:, 16]) == {1 + 90}
    assert LEVELS_MM[widest[direction > 0]] == pytest.approx(20, rel=0.02)


def test_a_wider_crack_is_darker_and_thicker():
    narrow, wide = (
        np.asarray(draw_picture(cracked((2, 0), (2, 3), width_mm=w)).convert("L"))[470, 330:390]
        for w in (6, 28)
    )
    assert wide.min() < narrow.min() - 50
    assert (wide < 200).sum() > (narrow < 200).sum()


def test_a_stored_pattern_looks_as_it_did_when_it_was_rated():
    """If this fails, the drawing has changed: keep the old one, and raise DRAWING_VERSION."""
    facade = np.asarray(draw_picture(cracked((2, 0), (2, 1), (3, 1))).convert("RGB"))[
        : LEGEND_PX[1] - 10
    ]
    assert (DRAWING_VERSION, hashlib.sha256(facade.tobytes()).hexdigest()[:12]) == (
        1,
        "f9e5ed6aad69",
    )


def test_simulated_raters_judge_geometry():
    base = cracked((2, 0), (3, 2))
    assert judge(base, base) == pytest.approx([3, 3, 3])
    wider, elsewhere = judge(base, base.with_widest(5)), judge(base, base.mirrored())
    assert wider[0] == pytest.approx(3)
    assert wider[1] < 1
    assert elsewhere[0] < 1.5
    assert elsewhere[1] == pytest.approx(3)


def test_simulated_raters_have_their_own_bias_and_noise():
    rng, scores = np.random.default_rng(0), np.full(3, 1.5)
    generous = SimulatedRater(bias=np.full(3, 0.5), noise=np.full(3, 0.4))
    answers = [generous.rate(scores, rng)["pattern"] for _ in range(2000)]
    said = [answer for answer in answers if answer is not None]
    assert np.mean(said) == pytest.approx(2, abs=0.05)
    assert {1, 2, 3, None} <= set(answers)


@pytest.mark.parametrize("mode", ["RGBA", "LA", "P", "CMYK", "I;16", "1", "rotated"])
def test_images_as_people_save_them(mode):
    ink = np.zeros((40, 60), bool)
    ink[:20, :20] = True
    grey, options = Image.fromarray(np.uint8(~ink) * 255), {}
    if mode in ("RGBA", "LA"):
        image = Image.new(mode, grey.size)
        image.putalpha(Image.fromarray(np.uint8(ink) * 255))
    elif mode == "I;16":
        image = Image.fromarray(np.where(ink, 3000, 60000).astype(np.uint16))
    elif mode == "rotated":
        image, options["exif"] = grey.rotate(90, expand=True), Image.Exif()
        options["exif"][0x0112] = 6
    else:
        image = grey.convert(mode)
    content = encode(image, "JPEG" if mode in ("CMYK", "rotated") else "PNG", **options)
    assert ((np.asarray(open_image(io.BytesIO(content)).convert("L")) < 128) == ink).all()


@pytest.mark.parametrize(
    ("name", "dtype", "white"),
    [("a.png", "u2", 4095), ("a.tif", ">u2", 65535), ("a.tif", "i4", 65535), ("a.tif", "f4", 1)],
)
def test_deep_grey_keeps_its_shades(tmp_path, name, dtype, white):
    shades = np.arange(256).reshape(8, 32)
    Image.fromarray((shades / 255 * white).astype(dtype)).save(tmp_path / name)
    assert abs(np.asarray(open_image(tmp_path / name).convert("L")) - shades).max() <= 1


@pytest.mark.parametrize("mode", ["L", "P", "RGBA", "CMYK", "I;16"])
def test_an_uncompressed_tiff_on_its_side_is_not_scrambled(tmp_path, mode):
    upright = Image.fromarray(np.arange(256, dtype=np.uint8).reshape(8, 32))
    (exif := Image.Exif())[0x0112] = 6
    upright.rotate(90, expand=True).convert(mode).save(tmp_path / "a.tif", exif=exif)
    assert np.array_equal(open_image(tmp_path / "a.tif").convert("L"), upright)


def test_what_is_transparent_in_heic_or_in_sixteen_bits_is_white(tmp_path):
    pillow_heif.from_pillow(Image.new("RGBA", (64, 64))).save(tmp_path / "a.heic")
    Image.new("I;16", (8, 8), 7).save(tmp_path / "a.png", transparency=7)
    for name in ("a.heic", "a.png"):
        assert np.min(open_image(tmp_path / name)) > 250


def test_huge_and_broken_images_are_refused():
    whole = encode(Image.effect_noise((200, 200), 50))
    with pytest.raises(UnreadableFile, match="cut short"):
        open_image(io.BytesIO(whole[:2000]))
    with pytest.raises(UnreadableFile, match="Scale it down"):
        open_image(io.BytesIO(encode(Image.new("1", (9000, 9000)))))
