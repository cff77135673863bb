import io
import struct
import tracemalloc
from datetime import datetime

import numpy as np
import pytest
import rasterio
from PIL import Image
from rasterio.control import GroundControlPoint
from rasterio.enums import ColorInterp
from rasterio.transform import Affine

from crackgen.images import UnreadableFile, open_image
from inference.decks.thermal import flir
from inference.decks.thermal.camera import read_tags
from inference.decks.thermal.converting import convert
from inference.decks.thermal.units import UnknownUnits
from inference.errors import Unusable
from tests.inference.decks.thermograms import UTM, deck, grey_of, north_up, save_picture, save_tiff

CELSIUS, DELAMINATED = deck()
KELVIN, GREY = CELSIUS + 273.15, grey_of(CELSIUS)
INSIDE = np.pad(np.ones((76, 120), bool), [(10, 10), (20, 20)])


@pytest.fixture
def read(tmp_path):
    def read(path, **options):
        facts = convert(path, tmp_path / "read.tif", **options)
        with rasterio.open(tmp_path / "read.tif") as file:
            assert (file.count, file.block_shapes) == (1, [(384, 384)])
            assert file.dtypes[0] == ("float32" if facts.in_degrees else "uint8")
            return file.read(1, masked=True).astype(float).filled(np.nan), facts

    return read


@pytest.fixture
def tif(tmp_path):
    return tmp_path / "deck.tif"


@pytest.fixture
def exported(data):
    path = data / "thermal/flir_reference/test_image.csv"
    return np.loadtxt(path, delimiter=",", encoding="utf-8-sig")


def test_flir_meets_the_vendors_export_at_the_size_of_its_data(read, data, exported):
    path = data / "thermal/flir_reference/test_image.jpg"
    degrees, facts = read(path)
    assert (Image.open(path).size, facts.width, facts.height) == ((320, 240), 160, 120)
    assert abs(degrees - exported).max() < 0.001
    assert (facts.camera, facts.pixel_m, facts.position) == ("FLIR E40bx", None, None)


def test_a_flir_picture_comes_upright_as_its_preview_does(read, data, exported, tmp_path):
    content = (data / "thermal/flir_reference/test_image.jpg").read_bytes()
    upright, turned = (struct.pack("<HHIH", 0x0112, 3, 1, orientation) for orientation in (1, 6))
    (tmp_path / "a.jpg").write_bytes(content.replace(upright, turned, 1))
    assert abs(read(tmp_path / "a.jpg")[0] - np.rot90(exported, -1)).max() < 0.001


@pytest.mark.parametrize(
    ("name", "units", "temperatures", "tolerance"),
    [
        ("dji_rjpeg/DJI_XT2.jpg", "C", (21.81, 31.64, 82.27), 0.01),
        ("flir_cc0/IR_Fussbodenheizung.jpg", "C", (16.72, 19.88, 34.47), 0.1),
        ("flir_cc0/IR_moving_car.jpg", "C", (-10.34, 4.12, 14.95), 0.1),
        ("flir_reference/test_image.csv", "C", (4.043, 18.4755, 37.442), 0.001),
        ("geotiff_drone_kelvin/206.tif", "K", (28.81, 32.377, 51.97), 0.001),
        ("geotiff_utm_kelvin/ExampleImage_Trad_pm.tif", "K", (26.205, 36.67, 70.667), 0.001),
        ("tiff16_tlinear/example_radiometric.tiff", "0.04K", (-3.43, 6.18, 9.93), 0.001),
    ],
)
def test_real_files_give_their_known_temperatures(read, data, name, units, temperatures, tolerance):
    degrees, facts = read(data / "thermal" / name)
    assert facts.units == units
    assert facts.temperatures == pytest.approx(temperatures, abs=tolerance)
    assert np.nanmean(degrees) == pytest.approx(temperatures[1], abs=tolerance)


def test_a_frame_says_where_and_when_it_was_taken(read, data):
    _, facts = read(data / "thermal/tiff16_tlinear/example_radiometric.tiff")
    assert facts.position == pytest.approx((53.447603, -2.812269, 181.03), abs=1e-6)
    assert (facts.camera, facts.taken) == ("Duo Pro R", datetime(2019, 10, 24, 13, 56, 8))
    assert read(data / "thermal/palette_only/grey_DJI_0579.JPG")[1].position is None


@pytest.mark.parametrize("form", ["big-endian", "png", "swapped png"])
def test_flir_counts_are_read_in_each_of_their_forms(data, exported, form):
    block = flir.block_in(read_tags(data / "thermal/flir_reference/test_image.jpg").segments)
    counts_at, camera_at = 1120, 39552
    counts = np.frombuffer(block, "<u2", 160 * 120, counts_at + 32).reshape(120, 160)
    camera = block[camera_at : camera_at + 784]
    if form == "big-endian":
        record = struct.pack(">3H26x", 2, 160, 120) + counts.byteswap().tobytes()
        camera = b"\0\2\0\0" + np.frombuffer(camera[4:], "<u4").byteswap().tobytes()
    else:
        stored = counts.byteswap() if form == "swapped png" else counts
        Image.fromarray(stored).save(png := io.BytesIO(), "PNG")
        record = block[counts_at : counts_at + 32] + png.getvalue()
    head = struct.pack(">20s3I", b"FFF", 100, 32, 2)
    head += struct.pack(">H10x2I12x", 32, 96, 784) + struct.pack(">H10x2I12x", 1, 880, len(record))
    assert abs(flir.temperatures_c(head + camera + record, "") - exported).max() < 0.001


def test_files_without_temperatures_are_refused_with_what_to_export(read, data, tmp_path):
    reference = (data / "thermal/flir_reference/test_image.jpg").read_bytes()
    (tmp_path / "damaged.jpg").write_bytes(reference[:50_000])
    (tmp_path / "blank.jpg").write_bytes(reference.replace(struct.pack("<f", 0.95), bytes(4)))
    (tmp_path / "film.seq").write_bytes(np.random.default_rng(0).bytes(20_000))
    (tmp_path / "empty.csv").touch()
    rainbow = data / "thermal/palette_only/rainbow_DJI_0577.JPG"
    Image.open(rainbow).quantize().save(tmp_path / "indexed.png")
    for path, message in [
        (rainbow, "0577.JPG is a colour picture.*Export the temperatures as TIFF or CSV"),
        (tmp_path / "indexed.png", "is a colour picture"),
        (data / "thermal/dji_rjpeg/DJI_H20T.jpg", "H20T.jpg is from a DJI ZH20T.*Thermal SDK"),
        (tmp_path / "damaged.jpg", "damaged.jpg is damaged or cut short. Copy it"),
        (tmp_path / "blank.jpg", "temperatures are missing or damaged"),
        (tmp_path / "film.seq", "neither a thermal image nor a grid"),
        (tmp_path / "empty.csv", "neither a thermal image nor a grid"),
        (data / "thermal/flir_reference/parameters.csv", "neither a thermal image nor a grid"),
        (save_tiff(tmp_path / "void.tif", KELVIN * np.nan), "void.tif holds no data"),
        (save_tiff(tmp_path / "five.tif", *[KELVIN] * 5), "five.tif has 5 bands"),
        (tmp_path / "lost.tif", "lost.tif is not a file"),
    ]:
        with pytest.raises(Unusable, match=message):
            read(path)


@pytest.mark.parametrize(
    ("values", "options", "inferred"),
    [
        (CELSIUS, {}, True),
        (KELVIN, {"dtype": "float64"}, True),
        (KELVIN / 0.04, {}, True),
        ((KELVIN / 0.04).round(), {"dtype": "uint16"}, True),
        ((KELVIN / 0.01).round(), {"dtype": "uint16"}, True),
        ((KELVIN / 0.01).round(), {"dtype": "uint16", "photometric": "MINISWHITE"}, True),
        (CELSIUS * 1.8 + 32, {"described": {"units": ["degF"]}}, False),
        (CELSIUS * 1.8 + 32, {"tags": {"units": "degrees_Fahrenheit"}}, False),
        (KELVIN, {"described": {"descriptions": ["Temperature (K)"]}}, False),
        (
            (CELSIUS * 100).round(),
            {"dtype": "int16", "described": {"scales": [0.01], "units": ["\u00b0C"]}},
            False,
        ),
        (
            ((KELVIN - 292) / 0.04).round(),
            {"dtype": "uint8", "described": {"scales": [0.04], "offsets": [292]}},
            True,
        ),
    ],
)
def test_units_are_read_or_inferred(read, tif, values, options, inferred):
    degrees, facts = read(save_tiff(tif, values, **options))
    assert abs(degrees - CELSIUS).max() < 0.001
    assert facts.units_inferred == inferred


@pytest.mark.parametrize(
    ("values", "dtype", "units"),
    [
        (CELSIUS * 1.8 + 32, "float32", "F"),
        ((CELSIUS * 10).round(), "int16", "0.1C"),
        ((CELSIUS * 100).round(), "int16", "0.01C"),
    ],
)
def test_ambiguous_units_are_asked_for(read, tif, values, dtype, units):
    with pytest.raises(UnknownUnits, match=f"deck.tif does not say.*--units {units} for"):
        read(save_tiff(tif, values, dtype=dtype))
    assert abs(read(tif, units=units)[0] - CELSIUS).max() < 0.051


def test_units_that_cannot_be_right_are_refused(read, tif):
    with pytest.raises(Unusable, match=r"would be at 297 \u00b0C if its values were degrees C"):
        read(save_tiff(tif, KELVIN), units="C")


@pytest.mark.parametrize(("gain", "units"), [("0.01", "0.01K"), ("0.000000", "grey")])
def test_a_drone_cameras_own_gain_is_believed(read, tif, gain, units):
    counts = Image.fromarray((KELVIN * 100 + 4000).astype(np.uint16))
    counts.save(tif, tiffinfo={700: f"<FLIR:TlinearGain>{gain}</FLIR:TlinearGain>".encode()})
    assert read(tif)[1].units == units


@pytest.mark.parametrize(
    ("values", "fill", "alpha", "options"),
    [
        (CELSIUS, -99, None, {"nodata": -99}),
        (CELSIUS, np.nan, None, {}),
        (CELSIUS, -9999, None, {}),
        (CELSIUS, -1.7e308, None, {"dtype": "float64"}),
        (CELSIUS, 0, None, {}),
        (KELVIN, 0, None, {}),
        ((KELVIN * 25).round(), 65535, None, {"dtype": "uint16"}),
        (CELSIUS, 1, 255, {"described": {"colorinterp": [ColorInterp.gray, ColorInterp.alpha]}}),
        (CELSIUS, 1, 1, {"nodata": -99}),
        ((KELVIN * 25).round(), 9000, 65535, {"dtype": "uint16", "alpha": "yes"}),
    ],
)
def test_no_data_never_enters_the_range(read, tif, values, fill, alpha, options):
    bands = [np.where(INSIDE, values, fill), *([INSIDE * alpha] if alpha else [])]
    degrees, facts = read(save_tiff(tif, *bands, **options))
    assert (np.isfinite(degrees) == INSIDE).all()
    seen = CELSIUS[INSIDE]
    assert facts.temperatures == pytest.approx((seen.min(), seen.mean(), seen.max()), abs=0.001)
    assert facts.no_data_percent == pytest.approx(100 - 100 * INSIDE.mean())


def test_a_deck_at_freezing_point_keeps_its_zeros(read, tif):
    assert read(save_tiff(tif, (CELSIUS - 23.9).round(2)))[1].no_data_percent == 0


def test_the_thermal_band_of_a_multispectral_mosaic_is_found_by_name(read, tif):
    names = {"descriptions": ["Blue", "Green", "Red", "NIR", "LWIR"]}
    degrees, _ = read(save_tiff(tif, *[GREY / 255] * 4, CELSIUS, described=names))
    assert abs(degrees - CELSIUS).max() < 0.001


def test_grey_pictures_give_the_same_levels_and_no_degrees(read, tmp_path):
    wide = GREY.astype(np.uint16) * 257
    for path in [
        *(save_picture(tmp_path / f"{mode}.png", GREY, mode) for mode in ("L", "RGB", "RGBA", "P")),
        save_picture(tmp_path / "rgb.tif", GREY, "RGB"),
        save_tiff(tmp_path / "negative.tif", ~GREY, dtype="uint8", photometric="MINISWHITE"),
        save_picture(tmp_path / "wide.png", wide),
        save_picture(tmp_path / "wide.tif", wide),
        save_tiff(tmp_path / "wide-rgb.tif", *[wide] * 3, dtype="uint16", photometric="rgb"),
    ]:
        levels, facts = read(path)
        assert (levels == GREY).all(), path
        assert (facts.units, facts.temperatures, facts.in_degrees) == ("grey", None, False)
    with pytest.raises(Unusable, match="grey levels are not temperatures"):
        read(tmp_path / "L.png", units="C")


def test_16_bit_grey_is_not_taken_for_counts(read, tmp_path):
    stretched = (CELSIUS - CELSIUS.min()) / np.ptp(CELSIUS)
    levels, facts = read(save_tiff(tmp_path / "full.tif", stretched * 65535, dtype="uint16"))
    assert not facts.in_degrees
    assert abs(levels - stretched * 255).max() <= 1
    for path in [
        save_tiff(tmp_path / "dull.tif", 32500 + 1000 * stretched, dtype="uint16"),
        save_picture(tmp_path / "counts.png", (KELVIN * 100).astype(np.uint16)),
        save_picture(tmp_path / "large.png", np.tile(KELVIN * 100, (14, 20)).astype(np.uint16)),
    ]:
        with pytest.raises(UnknownUnits, match=r"--units 0.01K .* or --units grey"):
            read(path)


def test_a_sensors_counts_keep_their_contrast_and_their_noise_is_not_stretched(read, tif):
    noise = np.random.default_rng(0).normal(0, 10, GREY.shape)
    sound, _ = read(save_tiff(tif, 17_000 + noise, dtype="uint16"))
    damaged, _ = read(save_tiff(tif, 17_000 + noise + 200 * DELAMINATED, dtype="uint16"))
    assert sound.std() < 2
    assert damaged[DELAMINATED].mean() - damaged[~DELAMINATED].mean() > 25


@pytest.mark.parametrize("blank", [0, 255])
def test_the_blank_around_a_grey_mosaic_goes_but_a_saturated_defect_stays(read, tmp_path, blank):
    picture = np.where(INSIDE & ~DELAMINATED, GREY, blank).astype(np.uint8)
    levels, _ = read(save_picture(tmp_path / "deck.png", picture))
    assert (np.isfinite(levels) == INSIDE).all()


@pytest.mark.parametrize(
    ("crs", "transform", "expected_m"),
    [
        (UTM["crs"], UTM["transform"], 0.05 / 0.9996),
        (UTM["crs"], Affine(0.04, 0.12, 500_000, 0.03, -0.16, 5_300_000), 0.1 / 0.9996),
        ("EPSG:2265", north_up(1_968_500, 200_000, 0.1), 0.03048),
        # At 60 N a degree is 55,800 m by 111,412 m, and Web Mercator stretches about twice.
        ("EPSG:4326", north_up(10, 60, 1e-6), (55_800 * 111_412) ** 0.5 * 1e-6),
        ("EPSG:3857", north_up(0, 8_399_738, 0.1), 0.05 * 1.00168),
        ('LOCAL_CS["Site",UNIT["foot",0.3048]]', north_up(0, 50, 0.1), 0.03048),
        (None, north_up(0, 50, 0.1), None),
        ("EPSG:4326", UTM["transform"], None),
    ],
)
def test_pixels_are_measured_on_the_ground(read, tif, crs, transform, expected_m):
    _, facts = read(save_tiff(tif, CELSIUS, crs=crs, transform=transform))
    assert facts.pixel_m == (expected_m and pytest.approx(expected_m, rel=2e-4))


def test_control_points_and_real_degrees_give_a_pixels_size(read, tif, data):
    corners = [(0, 0), (0, 160), (96, 0), (96, 160)]
    points = [GroundControlPoint(r, c, 500_000 + c / 20, 5_300_000 - r / 20) for r, c in corners]
    _, facts = read(save_tiff(tif, CELSIUS, crs=UTM["crs"], gcps=points))
    assert facts.pixel_m == pytest.approx(0.05, rel=1e-3)
    _, facts = read(data / "thermal/geotiff_drone_kelvin/206.tif")
    assert facts.pixel_m == pytest.approx(3.3076e-6 * (111_271 * 110_575) ** 0.5, rel=1e-4)


def test_a_long_mosaic_takes_the_memory_of_a_short_one(tif, tmp_path):
    peaks = []
    for repeats in (20, 50):
        save_tiff(tif, np.tile((KELVIN * 25).round(), (10, repeats)), dtype="uint16", tiled=True)
        tracemalloc.start()
        facts = convert(tif, tmp_path / "out.tif")
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert facts.temperatures.mean_c == pytest.approx(CELSIUS.mean(), abs=0.001)
    assert peaks[1] < 1.4 * peaks[0]


def table(grid, separator=",", decimal=".", before="", label=lambda row: "", after="", cell="{:g}"):
    lines = [
        label(number) + separator.join(cell.format(v).replace(".", decimal) for v in row) + after
        for number, row in enumerate(grid)
    ]
    return before + "\n".join(lines) + "\n"


def frame_label(row):
    return "," if row else "Frame 1,"


def test_tables_are_read_as_people_and_programs_save_them(read, exported, tmp_path):
    grid, path = exported[:20, :30], tmp_path / "frame"
    columns = ",".join(map(str, range(30)))
    for text in [
        "\ufeff" + table(grid, after="\r"),
        table(grid, ";", ","),
        table(grid, "\t", ",", after="\t"),
        table(grid, "  ", ",", label=lambda row: " "),
        table(grid, ", "),
        table(grid, ",", ",", cell='"{:g}"'),
        table(grid, cell="{:.3f} \u00b0C"),
        table(grid, before="Span 2, 14:30" + "," * 28 + "\n" + "," * 29 + "\n", after="\n"),
        table(grid, before="File:,C:\\Users\\Kelvin\\IR_1.jpg\n\n", label=frame_label),
        table(grid, before=f",{columns}\n", label=lambda row: f"{row},"),
        table(grid, before=",".join(f"V{n}" for n in range(30)) + "\n") + "\nMean,5.6\n",
        table(grid * 1.8 + 32, before="Emissivity:,0.95\nRefl. temp.:,68.0 \u00b0F\n"),
        table(grid * 1.8 + 32, ";", before="Units = Temperature (F)\n"),
        table(grid * 1.8 + 32, before="Deck in Fahrenheit\n"),
        table(grid + 273.15),
    ]:
        path.write_text(text, newline="")
        degrees, _ = read(path)
        assert degrees.shape == grid.shape, text[:80]
        assert abs(degrees - grid).max() < 0.001, text[:80]
    path.write_bytes(table(grid * 1.8 + 32, before="Temperature in \u00b0F\n").encode("cp1252"))
    assert abs(read(path)[0] - grid).max() < 0.001


@pytest.mark.parametrize("gap", ["", "NaN", "#N/A", "-9999", "<-20.0"])
def test_a_tables_gaps_are_no_data(read, exported, tmp_path, gap):
    grid = exported[:20, :30].copy()
    grid[:3, :14] = grid[9, 9] = grid[-1, -1] = np.nan
    (tmp_path / "frame.csv").write_text(table(grid).replace("nan", gap))
    np.testing.assert_allclose(read(tmp_path / "frame.csv")[0], grid, atol=0.001)


def test_a_table_that_could_be_misread_is_refused(read, exported, tmp_path):
    grid = exported[:20, :30]
    spoilt = grid.copy()
    spoilt[4, 7] = 77
    for text, message in [
        (table(grid)[:-60], "another length than the rest, on line 20"),
        (table(spoilt).replace(",77,", ",5.6.1,"), "'5.6.1' among its temperatures, on line 5"),
        (table(grid) + "5.6,5.", "another length than the rest, on line 21"),
        ("about " + table(grid), "'about 5.598' among its temperatures, on line 1"),
        (table(grid, label=frame_label) * 2, "line 21. Export one frame to a file"),
        (table(grid, before="Frame 1\n") * 2, "line 22. Export one frame to a file"),
        (table(grid, ",", ",", cell="{:.3f}"), "commas both between its cells and before"),
        (table(grid, before="Air 20 \u00b0C (68 \u00b0F)\n"), "more than one unit.*--units F"),
        (table(GREY), "does not say what its values are"),
        (table(exported[:, :3], before="x,y,t\n"), "a cell for each pixel"),
    ]:
        (tmp_path / "frame.csv").write_text(text)
        with pytest.raises(Unusable, match=message):
            read(tmp_path / "frame.csv")


@pytest.mark.parametrize("second", [(800, 600), (800, 100), (1600, 1200)])
def test_a_tiff_of_several_pages_is_refused(read, tif, second):
    Image.new("F", (800, 600), 20).save(tif, append_images=[Image.new("F", second, 21)])
    with pytest.raises(Unusable, match=r"deck\.tif: It has several pages"):
        read(tif)
    with pytest.raises(UnreadableFile, match="several pages"):
        open_image(tif)


def test_overviews_thumbnails_and_masks_are_not_pages(read, tif):
    copies = [Image.new("L", size) for size in ((401, 300), (160, 160))]
    Image.new("L", (801, 601), 90).save(tif, append_images=copies)
    assert read(tif)[0].shape == open_image(tif).size[::-1] == (601, 801)
    with rasterio.open(save_tiff(tif, CELSIUS), "r+") as file:
        file.write_mask(np.ones(CELSIUS.shape, bool))
        file.build_overviews([2, 4])
    assert read(tif)[0].shape == open_image(tif).size[::-1] == CELSIUS.shape
