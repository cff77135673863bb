import numpy as np
import pytest
import torch
from PIL import Image
from pytest import approx  # noqa: PT013

from inference.segmentation import draws, sampling
from inference.segmentation.cards import Samples
from inference.segmentation.kinds import KINDS
from inference.segmentation.networks import Network
from inference.segmentation.risk import area_risk, block_risk
from inference.segmentation.sampling import Sampler
from tests.inference.segmentation.walls import assess, example, joints, photo, untrained

MORTAR = KINDS["mortar"]


def whole(source, network, samples, **options):
    """The tiles' maps, put together, and the patches' figures."""
    maps, findings = np.full((4, *source.extent.shape), np.nan), []
    for found in assess(source, network.frozen(), MORTAR, samples, **options):
        planes = np.stack([found.mask, found.probability, found.mcd, found.tta])
        box = found.tile.box
        maps[:, *box.inside(source.extent)] = planes[:, *box.inside(found.tile.judged)]
        findings += found.findings
    return maps, np.array([finding[1:] for finding in sorted(findings)])


@pytest.fixture
def wall(data):
    return np.asarray(Image.open(data / "mortar-photos/val/images/056.jpg"))


@pytest.mark.parametrize("name", ["compact", "levelled", "classic", "resnet18", "deck"])
def test_each_network_keeps_to_its_stride_and_reach(name):
    network = untrained(name)
    width, stride = 2 * network.reach + 3 * network.stride, network.stride
    image = torch.randn(1, 3, stride, width)
    before = network(image)
    assert before.shape == (1, stride, width)
    torch.testing.assert_close(network.frozen()(image), before, atol=1e-3, rtol=1e-3)
    for start in range(width - network.reach - 2 * stride, width - network.reach - stride, 5):
        far = image.clone()
        far[..., : start - network.reach] = far[..., start + network.reach + 1 :] = 99
        assert torch.equal(network(far)[..., start], before[..., start])


@pytest.mark.parametrize("batch_px", [0, 3 * 384**2])
@pytest.mark.parametrize(("precision", "error"), [("full", 1e-4), ("mixed", 0.02)])
def test_the_fast_path_equals_a_plain_loop(
    mortar, wall, request, monkeypatch, batch_px, precision, error
):
    if precision == "full":
        request.getfixturevalue("full_precision")
    monkeypatch.setitem(sampling.BATCH_PX, "cpu", batch_px)  # As a GPU batches them.
    source, network = example(wall[:384, :384]), mortar.network
    image = torch.from_numpy(source.read(source.extent)[0])[None]
    with torch.no_grad():
        keeps = [[k.float() for k in draws.dropout_keeps(network, [n], seed=3)] for n in range(7)]
        mcd = torch.cat([network(image, keep) for keep in keeps])
        changes = [draws.augmentation(n, seed=3) for n in range(5)]
        tta = torch.cat([c.undone(network(c.applied(image, source.extent))) for c in changes])
    maps, (figures,) = whole(source, network, Samples(mcd=7, tta=5, seed=3))
    for logits, spread, (avc, umiou) in (
        (mcd, maps[2], figures[2:4]),
        (tta, maps[3], figures[4:6]),
    ):
        chances = logits.sigmoid().numpy()
        masks, mean = chances > 0.5, chances.mean(axis=0) > 0.5
        areas = masks.sum(axis=(1, 2))
        assert spread.max() > 0.05
        assert abs(spread - chances.std(axis=0)).max() < error
        assert avc == approx(areas.std() / areas.mean(), abs=error / 10)
        ious = (masks & mean).sum(axis=(1, 2)) / (masks | mean).sum(axis=(1, 2))
        assert umiou == approx(ious.mean(), abs=error / 10)


@pytest.mark.parametrize(("precision", "error"), [("full", 1e-4), ("mixed", 0.02)])
def test_the_result_does_not_depend_on_the_tiling(mortar, wall, request, precision, error):
    if precision == "full":
        request.getfixturevalue("full_precision")
    source = example(np.tile(wall, (2, 2, 1))[:779, :801])
    (small, first), (large, second) = (
        whole(source, mortar.network, Samples(mcd=2, tta=4), patches_a_side=side) for side in (1, 3)
    )
    assert not np.isnan(small).any()
    assert (small[0] != large[0]).sum() <= 2
    assert abs(small[1] - large[1]).max() < 1e-3
    assert abs(small[2:] - large[2:]).max() < error
    assert first[:, 2:] == approx(second[:, 2:], abs=10 * error)
    assert len(first) == 9


def test_only_dropout_varies_between_samples(full_precision):
    source = example(photo(joints(64, 96)))
    training = untrained().train()
    before = {name: value.clone() for name, value in training.state_dict().items()}
    first, again = (whole(source, training, Samples(mcd=4, tta=0))[0] for _ in range(2))
    assert first[2].mean() > 1e-3
    assert np.array_equal(first[:3], again[:3])
    assert all(torch.equal(value, before[name]) for name, value in training.state_dict().items())
    assert whole(source, untrained(dropout=0).train(), Samples(mcd=4, tta=0))[0][2].max() < 1e-3


class Threshold(Network):
    stride, reach = 16, 0

    def encode(self, images):
        return [images]

    def decode(self, features, keeps=None):
        return 50 * features[0][:, 0]


def test_every_flip_is_undone_on_a_raster_of_odd_size():
    marks = np.random.default_rng(0).random((37, 53)) < 0.3
    source = example(np.dstack([marks * 255] * 3))
    samples = Sampler(Threshold(0, []), source, source.extent).tta(8, source.extent, seed=0)
    assert ((torch.cat(list(samples)) > 0.5).cpu().numpy() == marks).mean(axis=(1, 2)).min() > 0.99
    assert {draws.augmentation(number, seed=0).flips for number in range(4)} == set(draws.FLIPS)


def test_a_confidently_empty_or_broken_patch_is_risky():
    sound, valid = joints(384, 384), np.ones((384, 384), bool)

    def risk(mask):
        return block_risk(mask, mask.astype("f4"), [mask] * 3, valid=valid, agreement=1)

    half = sound & (np.arange(384) < 150)
    assert risk(sound) == approx(0)
    assert risk(~valid) == risk(valid) == 1
    assert risk(half) > 0.3
    riddled = np.random.default_rng(0).random(valid.shape) < 0.5
    assert block_risk(~valid, 0 * sound, [], valid=riddled, agreement=1) > 0.9
    gaps = sound & (np.arange(384) % 56 > 3)
    assert block_risk(sound, sound.astype("f4"), [gaps], valid=valid, agreement=1) > 0.2


def test_an_empty_mask_of_cracks_is_risky_only_if_the_samples_saw_something():
    nothing, valid = np.zeros((100, 100), "f4"), np.ones((100, 100), bool)
    faint = nothing.copy()
    faint[:, 50:55] = 0.4
    assert area_risk(~valid, nothing, valid=valid) == 0
    assert area_risk(~valid, faint, valid=valid) > 0.7


def test_a_picture_without_masonry_is_riskier_than_any_wall(mortar, wall):
    blank = np.full_like(wall, 170)
    noise = np.random.default_rng(0).integers(0, 256, wall.shape)
    risks = [
        whole(example(picture[:384, :384]), mortar.network, Samples(mcd=4, tta=4))[1][0, -1]
        for picture in (wall, blank, noise)
    ]
    assert risks[0] < 0.2
    assert min(risks[1:]) > 0.7
