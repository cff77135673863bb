from dataclasses import replace

import numpy as np
import pytest
from pytest import approx  # noqa: PT013
from scipy import ndimage

from inference.tunnels.simulation.linings import STYLES, Style, simulate
from inference.tunnels.simulation.scans import Scan, demonstration
from inference.tunnels.simulation.styles import BONDS
from inference.tunnels.simulation.variety import any_style

SHAPE = (240, 360)
DRAWN = Style(course_mm=100, block_mm=200, joint_mm=20, footprint_px=0)


def whole_blocks(lining):
    """The height and width of each block that is off the raster's edge."""
    return np.array(
        [
            (rows.stop - rows.start, columns.stop - columns.start)
            for rows, columns in ndimage.find_objects(lining.blocks)
            if rows.start and columns.start and rows.stop < SHAPE[0] and columns.stop < SHAPE[1]
        ]
    )


@pytest.mark.parametrize("name", STYLES)
def test_a_seed_gives_one_lining_whose_joints_lie_behind_its_faces(name):
    first, again, other = (simulate(STYLES[name], SHAPE, seed=seed) for seed in (1, 1, 2))
    assert first.depth_mm.dtype == np.float32
    assert first.depth_mm.shape == first.joints.shape == SHAPE
    assert np.array_equal(first.depth_mm, again.depth_mm, equal_nan=True)
    assert not np.array_equal(first.joints, other.joints)
    assert np.nanmean(first.depth_mm[first.joints]) < np.nanmean(first.depth_mm[~first.joints]) - 1
    assert first.blocks.max() > 8


def test_a_perfect_wall_has_the_dimensions_of_its_style_either_way_round():
    lining = simulate(DRAWN, SHAPE, seed=1)
    assert lining.depth_mm == approx(-6.0 * lining.joints)
    assert (whole_blocks(lining) == (16, 36)).all()
    assert (whole_blocks(simulate(replace(DRAWN, angle_deg=90), SHAPE, seed=1)) == (36, 16)).all()
    assert (whole_blocks(simulate(DRAWN, SHAPE, seed=1, pixel_mm=2.5)) == (32, 72)).all()
    flemish = whole_blocks(simulate(replace(DRAWN, bond=BONDS["flemish"]), SHAPE, seed=1))
    assert set(flemish[:, 1]) == {16, 36}


def test_a_hairline_joint_is_labelled_three_pixels_wide():
    lining = simulate(replace(DRAWN, joint_mm=3, footprint_px=1), SHAPE, seed=1)
    assert (whole_blocks(lining) == (17, 37)).all()


def test_face_loss_is_what_spalling_takes_off():
    lining = simulate(replace(DRAWN, spalled=0.2, scaled=0.1), SHAPE, seed=1)
    assert lining.face_loss_mm.max() > 10
    assert lining.depth_mm[~lining.joints] == approx(-lining.face_loss_mm[~lining.joints], abs=1e-3)


def test_flush_mortar_cracks_and_holes_change_the_depth_but_not_the_joints():
    plain = simulate(DRAWN, SHAPE, seed=1)
    flush, cracked, hidden = (
        simulate(replace(DRAWN, **change), SHAPE, seed=1)
        for change in ({"flush": 1}, {"cracks_per_m2": 3}, {"cables_per_m": 3})
    )
    assert all(np.array_equal(other.joints, plain.joints) for other in (flush, cracked, hidden))
    assert flush.depth_mm.min() > -1
    assert cracked.depth_mm[~plain.joints].min() < -2
    assert np.isnan(hidden.depth_mm).any(axis=0).all()


def test_a_repair_puts_bricks_among_stones_and_render_has_no_joints():
    stone = replace(DRAWN, course_mm=200, block_mm=400)
    repaired = simulate(replace(stone, repair=DRAWN, repaired=0.3), SHAPE, seed=1)
    assert {16, 36} <= set(whole_blocks(repaired)[:, 0])
    assert not simulate(replace(stone, rendered=1), SHAPE, seed=1).joints.any()


def test_any_style_can_be_simulated_at_any_size():
    rng = np.random.default_rng(0)
    for seed in range(60):
        shape = tuple(rng.integers(1, 90, 2).tolist())
        lining = simulate(any_style(rng), shape, seed=seed)
        assert lining.depth_mm.shape == shape
        assert not np.isinf(lining.depth_mm).any()


def test_a_scan_carries_its_masonry():
    scan = Scan(length_m=1, width_m=1, masonry=DRAWN, damage=False)
    along, across = np.random.default_rng(0).uniform([0, -1], [1, 1], (5000, 2)).T
    in_joint = scan.on_wall(scan.wall.joints, along, across) > 0
    assert np.median(scan.relief(along, across)[in_joint]) == approx(-0.006)
    assert np.median(scan.relief(along, across)[~in_joint]) == approx(0, abs=1e-6)
    assert 1 <= scan.block_count / (2 * scan.half_girth_m / (0.1 * 0.2)) < 1.25
    with pytest.raises(ValueError, match="no masonry"):
        _ = Scan().block_count


def test_the_demonstration_has_stone_and_brick_and_spalls():
    wall = replace(demonstration(), length_m=3).wall
    areas_m2 = np.bincount(wall.blocks.ravel())[1:] * 0.005**2
    assert (areas_m2 > 0.08).sum() > 60 < (areas_m2 < 0.02).sum()
    assert (wall.face_loss_mm > 10).mean() > 0.01
