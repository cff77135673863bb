import numpy as np
import pytest
from scipy.stats import beta

from inference.segmentation.auditing import estimate, wrong_share
from tests.inference.segmentation.walls import joints


def test_a_missed_joint_makes_both_its_blocks_wrong():
    reviewed = np.zeros((10, 43), np.uint8)
    reviewed[:, 10::11] = 1
    found = reviewed.copy()
    found[:, 10] = 0
    assert wrong_share(found, reviewed) == 0.5
    assert wrong_share(reviewed, reviewed) == 0
    assert wrong_share(joints(200, 200).astype(np.uint8), np.zeros((200, 200), np.uint8)) == 1


def test_for_right_or_wrong_patches_the_bounds_are_clopper_and_pearsons():
    found = estimate([1] * 3 + [0] * 17)
    assert found == pytest.approx((0.15, beta.ppf(0.05, 3, 18), beta.ppf(0.95, 4, 17)), abs=0.01)


def test_the_bounds_hold_when_a_few_patches_hide_most_of_the_error():
    rng = np.random.default_rng(0)
    shares = np.where(rng.random(2000) < 0.05, 0.9, rng.beta(1, 40, 2000))
    found = [estimate(rng.choice(shares, 15).tolist()) for _ in range(100)]
    assert np.mean([low <= shares.mean() <= high for _, low, high in found]) >= 0.9
