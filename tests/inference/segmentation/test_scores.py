import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from pytest import approx  # noqa: PT013
from scipy import ndimage
from skimage.measure import regionprops
from skimage.segmentation import clear_border

from inference.segmentation import counting
from inference.segmentation.blocks import Blocks, without_specks
from inference.segmentation.calibration import calibrate
from inference.segmentation.coverage import errors_found, spearman, spearman_interval
from inference.segmentation.rasters import open_raster
from inference.segmentation.scores import (
    Confusion,
    blockwise_iou,
    confusion,
    panoptic_quality,
    pixel_scores,
)
from tests.inference.segmentation.walls import write_tiff


def faces(text):
    return Blocks(np.array([[c == "." for c in row] for row in text.split()]))


def test_pixel_scores_of_a_worked_table():
    assert pixel_scores(Confusion(hits=6, false_alarms=1, misses=2, rejections=3)) == approx(
        {
            "dice": 12 / 15,
            "iou": 6 / 9,
            "precision": 6 / 7,
            "recall": 6 / 8,
            "specificity": 3 / 4,
            "global_accuracy": 9 / 12,
            "balanced_accuracy": 3 / 4,
            "mean_iou": (6 / 9 + 3 / 6) / 2,
            "matthews": 16 / 1120**0.5,
        }
    )


def test_unlabelled_pixels_are_not_counted_and_empty_scores_are_undefined():
    mask, truth, known = np.array([[1, 1, 0, 0, 1], [1, 0, 1, 0, 0], [1, 1, 1, 1, 0]], bool)
    assert confusion(mask, truth, known) == (1, 1, 1, 1)
    scores = pixel_scores(Confusion(0, 0, 0, 9))
    assert (scores["dice"], scores["matthews"], scores["specificity"]) == (None, None, 1)


def test_a_merger_costs_blockwise_iou_once_and_panoptic_quality_for_each_block():
    truth, found = faces("..#..#..#...."), faces("........#...#")
    assert blockwise_iou(found, truth) == approx((2 / 8 + 3 / 4) / 2)
    assert panoptic_quality(found, truth) == approx((3 / 4) / (1 + 1 / 2 + 3 / 2))
    assert blockwise_iou(truth, truth) == panoptic_quality(truth, truth) == 1
    assert blockwise_iou(faces("#" * 13), truth) == panoptic_quality(faces("#" * 13), truth) == 0


@given(arrays(bool, (2, 7, 9), elements=st.booleans(), fill=st.nothing()))
def test_blocks_agree_with_counting_pixels(masks):
    first, second = map(Blocks, masks)
    regions = regionprops(first.numbers)
    assert first.areas.tolist() == [region.area for region in regions]
    assert first.centres.ravel() == approx([x for region in regions for x in region.centroid])
    assert first.enclosed.sum() == len(np.unique(clear_border(first.numbers))) - 1
    expected = {}
    for a, b in np.ndindex(first.count, second.count):
        one, other = first.numbers == a + 1, second.numbers == b + 1
        if (one & other).any():
            expected[a, b] = (one & other).sum() / (one | other).sum()
    assert {(a, b): iou for a, b, iou in zip(*first.overlaps(second), strict=True)} == expected


def test_a_rectangle_is_full_and_a_bent_block_is_not():
    assert faces("...#.#### ...#.#### ####.....").fullness == approx([1, 0.57], abs=0.05)


def test_specks_in_a_joint_are_filled_and_blocks_are_not():
    joints = np.ones((12, 12), bool)
    joints[1:3, 1:3] = joints[5:11, 5:11] = False
    assert (~without_specks(joints)).sum() == 36


@pytest.mark.parametrize("shape", [(40, 90), (90, 40), (1, 30)])
@pytest.mark.parametrize("strip_px", [1, 300, 10**6])
def test_blocks_are_counted_alike_in_strips_of_any_size(tmp_path, monkeypatch, shape, strip_px):
    monkeypatch.setattr(counting, "STRIP_PX", strip_px)
    mask = np.random.default_rng(0).choice(np.uint8([0, 1, 255]), shape, p=[0.53, 0.46, 0.01])
    numbers, count = ndimage.label(mask == 0)
    cut = set(numbers[~ndimage.binary_erosion(mask != 255)]) - {0}
    area = (numbers > 0).sum() - np.isin(numbers, list(cut)).sum()
    with open_raster(write_tiff(tmp_path / "mask.tif", mask, nodata=255)) as raster:
        assert counting.count_blocks(raster) == (count - len(cut), len(cut), area)


def test_errors_are_found_in_order_of_doubt_and_ties_give_no_head_start():
    found = errors_found([0.1, 0.9, 0.5], errors=[0, 6, 2], areas=[2, 1, 1])
    assert (found[0], found[5], found[10], found[20]) == approx((0, 0.75, 1, 1))
    assert errors_found([0, 0], errors=[9, 0], areas=[1, 1]) == approx(np.linspace(0, 1, 21))


def test_rank_correlation_and_its_interval():
    assert spearman([1, 2, 3, 4, 5], [2, 1, 4, 3, 5]) == approx(1 - 6 * 4 / (5 * 24))
    assert spearman([1, 1, 1], [1, 2, 3]) is None
    x, noise = np.random.default_rng(0).normal(size=(2, 60))
    low, high = spearman_interval(x, x + noise, groups=range(60))
    assert low < spearman(x, x + noise) < high < low + 0.4
    copies = spearman_interval(x.repeat(4), (x + noise).repeat(4), groups=np.arange(240) // 4)
    assert copies == approx((low, high))


def test_a_calibration_on_few_patches_covers_nine_new_ones_in_ten():
    rng, covered = np.random.default_rng(0), []
    for _ in range(100):
        risks = rng.uniform(0.02, 0.4, 60)
        qualities = 0.97 - 1.1 * risks + rng.normal(0, 0.15, 60) * (0.05 + risks)
        line = calibrate(risks[:30].tolist(), qualities[:30].tolist(), data="")
        covered += [
            line.expect(risk).low <= quality <= line.expect(risk).high
            for risk, quality in zip(risks[30:], qualities[30:], strict=True)
        ]
    assert 0.88 < np.mean(covered) < 0.95
    assert line.expect(0.2).quality == approx(0.75, abs=0.03)
    assert line.expect(0.5).low == 0
    assert calibrate(risks[:18].tolist(), qualities[:18].tolist(), data="") is None
    assert calibrate(risks.tolist(), risks.tolist(), data="").slope == approx(0)
