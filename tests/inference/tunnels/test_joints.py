"""The starter model of joints, with the rescaling before it and the closing of gaps after it."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from scipy import ndimage

from inference.segmentation.blocks import Blocks
from inference.segmentation.boxes import Box
from inference.segmentation.cards import Samples, starter_of
from inference.segmentation.files import load_model
from inference.segmentation.gaps import with_gaps_closed
from inference.segmentation.kinds import KINDS
from inference.segmentation.networks import Network
from inference.segmentation.risk import lining_risk
from inference.segmentation.scaling import best_reduction, reduction_for
from inference.segmentation.scores import panoptic_quality
from inference.segmentation.signals import Source
from inference.tunnels.simulation.linings import STYLES, Style, simulate
from tests.inference.segmentation.walls import assess, joints

JOINTS = KINDS["joints"]


class Depths:
    name, dtype = "depths", np.dtype(np.float32)

    def __init__(self, depth_mm):
        self.depth_mm, self.extent = depth_mm.astype(np.float32), Box(0, 0, *depth_mm.shape)

    def read(self, box):
        part = self.depth_mm[box.inside(self.extent)]
        return np.nan_to_num(part)[None], np.isfinite(part)


class Believing(Network):
    """Its input is its probability."""

    stride, reach = 16, 0

    def forward(self, images, keeps=None):
        return images[:, 0].logit(1e-4)


@pytest.fixture(scope="module")
def starter():
    return load_model(starter_of("joints")).network.frozen()


def found(source, frozen, kind=JOINTS, **options):
    mask = np.zeros(source.extent.shape, bool)
    for part in assess(source, frozen, kind, Samples(mcd=0, tta=0), **options):
        box = part.tile.box
        mask[box.inside(source.extent)] = part.mask[box.inside(part.tile.judged)]
    return mask


def quality(depth_mm, truth, frozen):
    mask, seen = found(Source(Depths(depth_mm), JOINTS), frozen), np.isfinite(depth_mm)
    assert not mask[~seen].any()
    return panoptic_quality(Blocks(seen & ~mask), Blocks(seen & ~truth))


def test_the_starter_is_small_and_says_that_it_has_seen_nothing_real():
    card = load_model(starter_of("joints")).card
    assert starter_of("joints").stat().st_size < 3e6
    assert card.simulated
    assert card.calibration is None
    assert card.standing == "not validated on real structures"


def test_its_network_keeps_to_its_reach(starter):
    image = torch.randn(1, 1, 16, 400, generator=torch.Generator().manual_seed(0))
    for column in range(192, 208, 3):
        far = image.clone()
        far[..., : column - starter.reach] = far[..., column + starter.reach + 1 :] = 99
        assert torch.equal(starter(far)[..., column], starter(image)[..., column])


@pytest.mark.parametrize("name", STYLES)
def test_the_starter_separates_the_blocks_of_each_style(starter, name):
    lining = simulate(replace(STYLES[name], holes=0.02), (384, 384), seed=40_000)
    assert quality(lining.depth_mm, lining.joints, starter) > 0.75


@pytest.mark.parametrize(("course", "joint"), [(15, 3), (60, 4), (90, 9)])
@pytest.mark.parametrize(("noise_mm", "bulge_mm"), [(0, 0), (2, 0), (0.5, 100)])
def test_the_starter_reads_square_grooves_in_flat_faces(starter, course, joint, noise_mm, bulge_mm):
    truth = joints(320, 320, course=course, brick=2 * course + 10, joint=joint)
    bulge = np.outer(*2 * [np.sin(np.linspace(0, np.pi, 320)) ** 2])
    noise = np.random.default_rng(0).normal(0, noise_mm, truth.shape)
    assert quality(-8 * truth + noise + bulge_mm * bulge, truth, starter) > 0.9


@pytest.mark.parametrize("noise_mm", [0, 1])
def test_a_wall_without_joints_gets_none_and_keeps_its_scale(starter, noise_mm):
    wall = Depths(np.random.default_rng(0).normal(0, noise_mm, (256, 256)))
    assert found(Source(wall, JOINTS), starter).mean() < 0.001
    assert best_reduction(wall, starter, JOINTS) == 1


def test_only_courses_that_are_too_low_or_too_high_are_rescaled():
    assert [reduction_for(course_px) for course_px in (12, 15, 60, 120)] == [1, 1, 1, 1]
    assert all(12 < px / reduction_for(px) < 100 for px in (5, 7.5, 10, 140, 400, 2000))
    assert reduction_for(0.1) > 0.25


@pytest.mark.parametrize(
    ("style", "pixel_mm", "side", "least", "most"),
    [
        (STYLES["worn-brick"], 5, 400, 1, 1),
        (STYLES["brick"], 5, 70, 1, 1),
        (STYLES["ashlar"], 5, 400, 1, 1),
        (STYLES["ashlar"], 5, 9, 1, 1),
        (STYLES["brick"], 10, 120, 0.5, 0.7),
        (STYLES["brick"], 15, 120, 0.35, 0.5),
        (Style(course_mm=300, block_mm=400, joint_mm=30, noise_mm=1), 1, 1000, 3, 6),
    ],
)
def test_the_scale_follows_the_blocks(starter, style, pixel_mm, side, least, most):
    wall = Depths(simulate(style, (side, side), seed=1, pixel_mm=pixel_mm).depth_mm)
    assert least <= best_reduction(wall, starter, JOINTS) <= most


def test_the_scale_of_a_small_zone_is_found_in_an_empty_raster(starter):
    depth_mm = np.full((900, 1500), np.nan)
    depth_mm[500:620, 1000:1120] = simulate(
        STYLES["brick"], (120, 120), seed=1, pixel_mm=10
    ).depth_mm
    assert 0.5 <= best_reduction(Depths(depth_mm), starter, JOINTS) <= 0.7


def test_ragged_data_and_brick_repairs_are_no_risk_but_a_blank_wall_is():
    def risk_of(mask, valid):
        return lining_risk(mask & valid, mask.astype(np.float32), [], valid=valid, agreement=1)

    mask, valid = joints(384, 384, course=60, brick=120), np.ones((384, 384), bool)
    mask[56:176, 56:296] = joints(120, 240, course=15, brick=40, joint=3)
    valid[-20:] = np.random.default_rng(0).random((20, 384)) < 0.5
    assert risk_of(mask, valid) < 0.2
    assert risk_of(np.zeros_like(mask), valid) > 0.9


def test_stray_pixels_in_a_hole_are_neither_blocks_nor_joints():
    chances = joints(200, 200).astype(float)
    chances[50:150, 50:150] = np.nan
    chances[100, 60:140:4] = 0
    (part,) = assess(Depths(chances), Believing(0, ()), JOINTS, Samples(mcd=0, tta=0))
    assert not (part.valid | part.mask)[50:150, 50:150].any()
    assert part.valid[10:40, 10:190].all()


def broken_joint(chance):
    """One joint across a raster, with a gap where the model saw only this chance of it."""
    probability = np.zeros((60, 160), np.float32)
    probability[29:32] = 1
    probability[29:32, 70:82] = chance
    return probability, np.ones(probability.shape, bool)


def test_a_faint_gap_is_closed_three_pixels_wide():
    probability, valid = broken_joint(0.35)
    closed = with_gaps_closed(probability > 0.5, probability, valid)
    assert Blocks(~closed).count == 2
    assert 3 <= closed.sum(axis=0).min() <= closed.sum(axis=0).max() <= 5


def test_a_joint_is_not_carried_over_a_sure_face_or_through_a_hole():
    probability, valid = broken_joint(0)
    assert np.array_equal(
        with_gaps_closed(probability > 0.5, probability, valid), probability > 0.5
    )
    probability, valid = broken_joint(0.35)
    valid[20:40, 72:80] = False
    assert not with_gaps_closed(probability > 0.5, probability, valid)[~valid].any()


def test_a_faint_line_that_would_cut_a_sliver_off_a_block_is_left_open():
    probability, valid = broken_joint(0.35)
    probability[22:25] = 1
    joints = probability > 0.5
    assert np.array_equal(with_gaps_closed(joints, probability, valid), joints)


def test_closing_does_not_depend_on_the_tiling_and_leaves_photos_alone():
    truth = joints(800, 800, course=75, brick=130, joint=4)
    faint = ndimage.maximum_filter(np.random.default_rng(0).random(truth.shape) < 3e-4, 11)
    source, network = Depths(truth * np.where(faint, 0.4, 0.95)), Believing(0, ())
    small, large = (found(source, network, patches_a_side=side) for side in (1, 3))
    untouched = found(source, network, KINDS["mortar"])
    assert np.array_equal(small, large)
    assert np.array_equal(untouched, truth & ~faint)
    assert Blocks(~untouched).count + 10 < Blocks(~small).count <= Blocks(~truth).count
