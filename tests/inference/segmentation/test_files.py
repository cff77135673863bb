"""Rasters and masks as people save them."""

import numpy as np
import pillow_heif
import pytest
import rasterio
from PIL import Image
from rasterio.enums import ColorInterp

from crackgen.images import open_image
from inference.errors import Unusable
from inference.segmentation.examples import load
from inference.segmentation.kinds import KINDS
from inference.segmentation.labels import UNLABELLED
from inference.segmentation.pairing import Pair, match, pairs_in, structures
from inference.segmentation.rasters import open_raster
from inference.segmentation.resampling import reduced
from inference.segmentation.signals import Source
from inference.segmentation.splits import split
from tests.inference.segmentation.walls import example, joints, photo, write_tiff

MASK = joints(64, 96)
PICTURE = Image.fromarray(photo(MASK))
TURNED = Image.Exif()
TURNED[0x0112] = 6
STORED_AS = {2: 0, 3: 3, 4: 1, 5: 5, 6: 2, 7: 6, 8: 4}
"""For each EXIF orientation, the number of Pillow's transposition that a camera has applied."""


def seen(path, kind="mortar"):
    with open_raster(path) as raster:
        return Source(raster, KINDS[kind]).read(raster.extent)


def labels_of(tmp_path, mask_file):
    PICTURE.save(tmp_path / "wall.png")
    (found,) = load([Pair("wall", tmp_path / "wall.png", mask_file, "")], KINDS["mortar"])
    return found.labels(found.extent)


@pytest.mark.parametrize(
    ("name", "picture", "options"),
    [
        ("a.JPG", PICTURE, {"quality": 100, "subsampling": 0, "progressive": True}),
        ("a.jpg", PICTURE.convert("CMYK"), {"quality": 100}),
        ("a.tif", PICTURE.convert("CMYK"), {}),
        ("a.png", PICTURE.convert("RGBA"), {}),
        ("a.png", PICTURE.quantize(method=Image.Quantize.MEDIANCUT), {}),
        ("a.webp", PICTURE, {"lossless": True}),
        ("a.bmp", PICTURE, {}),
        ("a.tif", PICTURE.convert("CMYK").rotate(90, expand=True), {"exif": TURNED}),
        (
            "a.png",
            PICTURE.quantize(method=Image.Quantize.MEDIANCUT).rotate(90, expand=True),
            {"exif": TURNED},
        ),
        *(
            (f"a.{suffix}", PICTURE.rotate(90, expand=True), {"exif": TURNED} | options)
            for suffix, options in (
                ("jpg", {"quality": 100, "subsampling": 0}),
                ("png", {}),
                ("tif", {}),
                ("webp", {"lossless": True}),
            )
        ),
    ],
)
def test_a_photo_reads_the_same_however_it_was_saved(tmp_path, name, picture, options):
    picture.save(tmp_path / name, **options)
    values, valid = seen(tmp_path / name)
    assert valid.all()
    assert abs(values - np.moveaxis(np.asarray(PICTURE) / 127.5 - 1, -1, 0)).mean() < 0.02


@pytest.mark.parametrize(("dtype", "white"), [("u2", 65535), ("u2", 4095), ("f4", 1), ("f4", 255)])
def test_a_photo_of_more_than_eight_bits(tmp_path, dtype, white):
    levels = np.moveaxis(np.asarray(PICTURE) / 255, -1, 0)
    values, _ = seen(write_tiff(tmp_path / "a.tif", (levels * white).astype(dtype)))
    assert abs(values - (2 * levels - 1)).max() < 0.01


@pytest.mark.parametrize("white", [4095, 16383, 65535])
@pytest.mark.parametrize(
    "options",
    [
        {"driver": "PNG"},
        {"photometric": "RGB"},
        {"photometric": "RGB", "endianness": "big"},
        {"photometric": "RGB", "compress": "lzw", "endianness": "big"},
    ],
)
def test_colours_of_twelve_bits_in_sixteen_are_not_nearly_black(tmp_path, white, options):
    levels = np.moveaxis(np.asarray(PICTURE) / 255, -1, 0)
    form = {"driver": "GTiff", "width": 96, "height": 64, "count": 3, "dtype": "uint16"}
    with rasterio.open(tmp_path / "a", "w", **form | options) as file:
        file.write((levels * white).astype("u2"))
    assert abs(np.asarray(open_image(tmp_path / "a"), int) - PICTURE).max() <= 1


@pytest.mark.parametrize("dtype", ["u1", "u2"])
def test_where_white_is_zero_a_photo_is_as_shown_and_a_mask_as_stored(tmp_path, dtype):
    grey, top = np.asarray(PICTURE.convert("L")), np.iinfo(dtype).max
    stored = (255 - grey).astype(dtype) * (top // 255)
    path = write_tiff(tmp_path / "a.tif", stored, photometric="MINISWHITE")
    assert abs(seen(path)[0] - (grey / 127.5 - 1)).max() < 0.01
    assert np.array_equal(np.asarray(open_image(path))[..., 0], grey)
    mask = write_tiff(tmp_path / "m.tif", MASK.astype(dtype) * 255, photometric="MINISWHITE")
    assert np.array_equal(labels_of(tmp_path, mask), MASK)


def test_a_phones_photo_is_found_in_a_folder_and_read_upright(tmp_path):
    pillow_heif.from_pillow(PICTURE.rotate(90, expand=True)).save(
        tmp_path / "a.HEIC", exif=TURNED.tobytes(), quality=-1, chroma=444
    )
    Image.fromarray(MASK).save(tmp_path / "a_mask.png")
    (pair,) = pairs_in(tmp_path, tmp_path)
    expected = np.moveaxis(np.asarray(PICTURE) / 127.5 - 1, -1, 0)
    assert abs(seen(pair.image)[0] - expected).mean() < 0.02


def test_transparency_counts_beside_a_no_data_value(tmp_path):
    path = write_tiff(tmp_path / "a.tif", np.float32([np.ones(MASK.shape), MASK]), nodata=-9999)
    with rasterio.open(path, "r+") as file:
        file.colorinterp = [ColorInterp.gray, ColorInterp.alpha]
    assert np.array_equal(seen(path, "joints")[1], MASK)


@pytest.mark.parametrize("orientation", STORED_AS)
@pytest.mark.parametrize("name", ["u1.tif", "u2.png", "f4.tif"])
def test_a_raster_comes_upright_with_its_own_values(tmp_path, name, orientation):
    values = np.random.default_rng(0).uniform(0, 60_000, (3, 1100)).astype("u2").astype(name[:2])
    (exif := Image.Exif())[0x0112] = orientation
    Image.fromarray(values).transpose(STORED_AS[orientation]).save(tmp_path / name, exif=exif)
    with open_raster(tmp_path / name) as raster:
        assert np.array_equal(raster.read(raster.extent)[0][0], values)


def test_a_turned_raster_keeps_its_units_and_a_map_stays_where_it_is(tmp_path):
    Image.new("I;16", (5, 3)).save(path := tmp_path / "a.tif", exif=TURNED)
    with rasterio.open(path, "r+") as file:
        file.scales, file.units, file.nodata = [0.01], ["K"], 9
    with open_raster(path) as raster:
        file = raster.dataset
        assert (file.shape, file.scales, file.units, file.nodata) == ((5, 3), (0.01,), ("K",), 9)
    Image.new("L", (5, 3)).save(path, exif=TURNED)
    with rasterio.open(path, "r+") as file:
        file.transform = place = rasterio.Affine(2, 0, 100, 0, -2, 50)
    with open_raster(path) as raster:
        assert (raster.extent.shape, raster.place["transform"]) == ((3, 5), place)


@pytest.mark.parametrize("saved", ["turned", "palette", "first entry"])
def test_what_is_transparent_is_neither_assessed_nor_labelled(tmp_path, saved):
    shown = np.broadcast_to(np.arange(96) >= 30, MASK.shape)
    if saved == "turned":
        picture = Image.fromarray(np.uint8(np.dstack([MASK, shown]) * 255))
        picture.rotate(90, expand=True).save(tmp_path / "m.png", exif=TURNED)
    else:
        several = saved == "palette"
        picture = Image.fromarray(np.uint8(np.where(shown, 2 + MASK, several * MASK)))
        picture.putpalette([9] * 6 + [0] * 3 + [255] * 3)
        picture.save(tmp_path / "m.png", transparency=bytes(1 + several))
    assert np.array_equal(seen(tmp_path / "m.png")[1], shown)
    labels = labels_of(tmp_path, tmp_path / "m.png")
    assert np.array_equal(labels, np.where(shown, MASK, UNLABELLED))


@pytest.mark.parametrize("bits", [1, 2, 4])
def test_grey_of_few_bits_reaches_white(tmp_path, bits):
    path = write_tiff(tmp_path / "a.tif", np.uint8(MASK * (2**bits - 1)), nbits=bits)
    assert np.array_equal(seen(path)[0][0], 2.0 * MASK - 1)


def test_the_white_of_one_bit_is_the_target_even_among_masks_of_ones(tmp_path):
    PICTURE.save(tmp_path / "wall.png")
    Image.fromarray(MASK).save(tmp_path / "m.png")
    pair = Pair("wall", tmp_path / "wall.png", tmp_path / "m.png", "")
    (found,) = load([pair], KINDS["mortar"], ones=True)
    assert np.array_equal(found.labels(found.extent), MASK)


def test_inks_of_sixteen_bits_are_not_taken_for_colours(tmp_path):
    with pytest.raises(Unusable, match="Save it as RGB"):
        seen(write_tiff(tmp_path / "a.tif", np.ones((4, 8, 8), "u2"), photometric="CMYK"))


def test_relief_is_the_same_in_any_unit_and_ignores_holes_and_the_shape_of_the_wall(tmp_path):
    depth = -8.0 * joints(300, 300)
    hole = np.zeros(depth.shape, bool)
    hole[:20, :20] = True
    first, valid = seen(write_tiff(tmp_path / "a.tif", np.where(hole, np.nan, depth)), "joints")
    metres = np.where(hole, -9999, 40 + depth / 1000 + np.arange(300) * 1e-5)
    second, _ = seen(write_tiff(tmp_path / "b.tif", metres, nodata=-9999), "joints")
    assert np.array_equal(valid, ~hole)
    assert abs(first - second).max() < 0.05
    assert first[0, depth < 0].mean() < -0.3 < 0 < first[0, depth == 0].mean()


def test_one_odd_pixel_or_band_does_not_spoil_a_raster(tmp_path):
    levels = np.moveaxis(np.asarray(PICTURE) / 255, -1, 0).astype("f4")
    levels[:, 0, 0] = 9
    assert seen(write_tiff(tmp_path / "a.tif", levels))[0].std() > 0.3
    bands = np.stack([np.where(MASK, -9999, 5), np.ones(MASK.shape)]).astype("f4")
    assert np.array_equal(
        seen(write_tiff(tmp_path / "b.tif", bands, nodata=-9999), "joints")[1], ~MASK
    )


def test_sixteen_bits_with_alpha_are_not_cut_to_eight(data):
    with open_raster(data / "height-maps/castle_brick_07_disp_1k.png") as raster:
        assert len(np.unique(raster.read(raster.extent)[0])) > 5000


def test_the_noise_of_a_sound_deck_is_not_stretched(tmp_path):
    celsius = np.random.default_rng(0).normal(21, 0.05, (64, 64)).astype("f4")
    assert abs(seen(write_tiff(tmp_path / "a.tif", celsius), "delamination")[0]).max() < 0.15


@pytest.mark.parametrize("reduction", [0.6, 2, 3.3])
def test_a_window_of_a_resized_raster_is_part_of_the_whole(tmp_path, reduction):
    Image.fromarray(photo(joints(203, 310))).save(tmp_path / "a.png")
    with open_raster(tmp_path / "a.png") as raster:
        grid = reduced(raster, reduction)
        everything = grid.read(grid.extent)[0]
        for box in grid.extent.pieces(37, 41):
            assert abs(grid.read(box)[0] - everything[:, *box.inside(grid.extent)]).max() < 0.05


def test_files_that_cannot_be_read_are_named(tmp_path, data):
    for name in ("mortar-photos/val/images/051.jpg", "mortar-photos/val/masks/051.png"):
        (cut := tmp_path / f"cut{name[-4:]}").write_bytes((data / name).read_bytes()[:3000])
        with pytest.raises(Unusable, match=f"{cut.name} is not a raster .* cut short"):
            seen(cut)
    PICTURE.save(tmp_path / "real.png")
    source = f"<SimpleSource><SourceFilename>{tmp_path}/real.png</SourceFilename></SimpleSource>"
    (tmp_path / "link.tif").write_text(
        '<VRTDataset rasterXSize="96" rasterYSize="64">'
        f'<VRTRasterBand dataType="Byte" band="1">{source}</VRTRasterBand></VRTDataset>'
    )
    with pytest.raises(Unusable, match="is not a raster"):
        seen(tmp_path / "link.tif")
    with pytest.raises(Unusable, match="is a colour picture"):
        seen(tmp_path / "real.png", "delamination")
    with pytest.raises(Unusable, match="holds no data"):
        seen(write_tiff(tmp_path / "empty.tif", np.full((40, 40), np.nan)))


@pytest.mark.parametrize(
    ("name", "mask"),
    [
        ("m.png", Image.fromarray(MASK)),
        ("m.tif", Image.fromarray(MASK)),
        ("m.png", Image.fromarray(MASK.astype("u1"))),
        ("m.png", Image.fromarray(MASK.astype("u2") * 65535)),
        ("m.tif", Image.fromarray(MASK.astype("f4"))),
        ("m.png", Image.fromarray(np.uint8(MASK[..., None] * [128, 0, 0]))),
        ("m.png", Image.fromarray(np.uint8(MASK[..., None] * [0, 200, 0])).quantize()),
        (
            "m.png",
            Image.fromarray(np.uint8(np.where(MASK[..., None], [250, 230, 30], [68, 1, 84]))),
        ),
        ("m.png", Image.fromarray(np.uint8(MASK * (255 - np.eye(64, 96))))),
        ("m.gif", Image.fromarray(MASK)),
        ("m.jpg", Image.fromarray(MASK).convert("RGB")),
    ],
)
def test_a_mask_reads_the_same_however_it_was_saved(tmp_path, name, mask):
    mask.save(tmp_path / name)
    assert np.array_equal(labels_of(tmp_path, tmp_path / name), MASK)


def test_each_way_of_leaving_pixels_unlabelled(tmp_path):
    skipped = np.broadcast_to(np.arange(96) < 30, MASK.shape)
    for pixels in (
        np.where(skipped, 255, MASK),
        np.where(skipped, 128, MASK * 255),
        np.dstack([MASK * 255, ~skipped * 255]),
    ):
        Image.fromarray(pixels.astype("u1")).save(tmp_path / "m.png")
        assert np.array_equal(
            labels_of(tmp_path, tmp_path / "m.png"), np.where(skipped, UNLABELLED, MASK)
        )


@pytest.mark.parametrize("nodata", [0, 255])
def test_a_no_data_value_that_a_gis_set_takes_no_labels_away(tmp_path, nodata):
    path = write_tiff(tmp_path / "m.tif", np.uint8(MASK * 255), nodata=nodata)
    assert np.array_equal(labels_of(tmp_path, path), MASK)


def test_a_mask_without_any_target_keeps_its_unlabelled_part(tmp_path):
    PICTURE.save(image := tmp_path / "wall.png")
    skipped, pairs = np.broadcast_to(np.arange(96) < 30, MASK.shape), []
    for name, pixels in {
        "a": skipped * 255,
        "b": skipped * 128,
        "c": np.where(skipped, 255, MASK),
    }.items():
        Image.fromarray(np.uint8(pixels)).save(tmp_path / f"{name}.png")
        pairs.append(Pair(name, image, tmp_path / f"{name}.png", name))
    for found in load(pairs, KINDS["cracks"])[:2]:
        assert np.array_equal(found.labels(found.extent), skipped * UNLABELLED)


@pytest.mark.parametrize(
    ("mask", "message"),
    [
        (Image.fromarray(np.uint8(np.dstack([MASK, MASK]) * 255)), "labels no background"),
        (PICTURE, "not a mask of one thing"),
        (Image.fromarray(np.uint8(MASK * (1 + np.arange(96) // 40))), "not a mask of one thing"),
        (Image.fromarray(MASK.T), "is 96 x 64 px, but its mask is 64 x 96"),
    ],
)
def test_what_is_not_its_mask_is_refused(tmp_path, mask, message):
    mask.save(tmp_path / "m.png")
    with pytest.raises(Unusable, match=message):
        labels_of(tmp_path, tmp_path / "m.png")


def test_masks_are_matched_by_name():
    found = match(["A.JPG", "b.tif", "x/c.png"], ["a.png", "b_mask.png", "x/C-label.png", "z.png"])
    assert found == {"A.JPG": "a.png", "b.tif": "b_mask.png", "x/c.png": "x/C-label.png"}
    with pytest.raises(Unusable, match=r"no mask for b\.jpg and 1 more"):
        match(["a.jpg", "b.jpg", "c.jpg"], ["a.png"])
    with pytest.raises(Unusable, match="the same name"):
        match(["a.jpg", "a.png"], ["a.png"])


@pytest.mark.parametrize("folder", [".", "masks", "drawn"])
def test_masks_may_lie_among_or_under_the_images(tmp_path, folder):
    (tmp_path / folder).mkdir(exist_ok=True)
    mask = tmp_path / folder / ("a_mask.png" if folder == "." else "a.png")
    for path in (tmp_path / "a.jpg", tmp_path / "._a.jpg", tmp_path / "notes.txt", mask):
        path.touch()
    assert pairs_in(tmp_path, tmp_path / folder) == [Pair("a.jpg", tmp_path / "a.jpg", mask, "a")]


@pytest.mark.parametrize(
    ("names", "groups"),
    [
        ("001.jpg 002.jpg", "ab"),
        ("a_3_1.jpg b_3_2.jpg a_4_1.jpg", "aab"),
        ("north_1_1.jpg north_1_2.jpg north_2_1.jpg", "aab"),
        ("IMG_20260101_1200.jpg IMG_20260101_1300.jpg", "ab"),
        ("north_0_0.png north_1_0.png south_0_0.png south_1_0.png", "aabb"),
        ("wall_12_1.png wall_12_2.png wall_13_1.png other/x.png", "aabc"),
        ("east/1.png east/2.png west/1.png", "aab"),
    ],
)
def test_images_are_grouped_by_folder_or_source_photo(names, groups):
    found = structures(names.split())
    assert [found.index(name) for name in found] == [groups.index(group) for group in groups]


def test_no_source_photo_is_on_both_sides_of_a_split(data):
    folder = data / "crack-photos/train"
    examples = load(pairs_in(folder / "images", folder / "masks"), KINDS["cracks"])
    for seed in range(5):
        fit, held = split(examples, seed=seed)
        sources = [{found.name.split("_")[1] for found in side} for side in (fit, held)]
        assert not sources[0] & sources[1]
        assert len(fit) + len(held) == 118
        assert 20 <= len(held) <= 28
    known = [found.digest for found in fit]
    assert not {found.digest for found in split(examples, seed=9, known=known)[1]} & set(known)


def test_copies_stay_together_and_the_target_is_on_both_sides():
    def wall(name, digest, mask):
        return example(photo(MASK), mask, name=name, structure=name, digest=digest)

    walls = [wall(f"sound{n}", str(n), MASK & False) for n in range(8)]
    walls += [wall("a", "a", MASK), wall("a copy", "a", MASK), wall("b", "b", MASK)]
    for seed in range(10):
        sides = [{found.digest for found in side} for side in split(walls, seed=seed)]
        assert not sides[0] & sides[1]
        assert all(side & {"a", "b"} for side in sides)


def test_overlapping_crops_of_one_structure_are_split_with_a_gap():
    names = [f"lining_3_{row}_{col}.png" for row in range(0, 1280, 128) for col in (0, 128)]
    crops = [
        example(photo(MASK), MASK, name=name, structure=structure, digest=name)
        for name, structure in zip(names, structures(names), strict=True)
    ]
    fit, held = ({int(crop.name.split("_")[2]) for crop in side} for side in split(crops, seed=0))
    assert (max(fit), min(held)) == (768, 1024)


def test_a_lone_raster_is_cut_without_overlap():
    mask = joints(64, 640)
    (first,), (last,) = split([lone := example(photo(mask), mask)], seed=0)
    assert last.extent.shape == (64, 128)
    assert np.array_equal(np.concatenate([first.planes, last.planes], axis=2), lone.planes)
