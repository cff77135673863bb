"""The speed of sampling beside a plain loop and Baal."""

import importlib
import subprocess
import sys
import tempfile
from collections.abc import Callable
from copy import deepcopy
from pathlib import Path
from unittest import mock

import torch
from PIL import Image
from torch import Tensor, nn

from benchmarks.measuring import DATA, ROOT, row, seconds, table
from inference.segmentation import draws
from inference.segmentation.assessing import assess_tile
from inference.segmentation.boxes import tiles
from inference.segmentation.cards import STARTERS, Samples
from inference.segmentation.files import Model, load_model
from inference.segmentation.networks import Network, build
from inference.segmentation.rasters import open_raster
from inference.segmentation.sampling import Sampler
from inference.segmentation.signals import Source
from inference.segmentation.tallies import tally

MCD, TTA, LAPS = 100, 50, 5
BAAL = ROOT / ".venv" / "baal"
BAAL_NEEDS = """baal==2.1.0 scikit-learn structlog torchmetrics
    cloudpickle joblib lightning-utilities narwhals threadpoolctl"""
PHOTOS = DATA / "mortar-photos/val/images"


def statistics(logits: list[Tensor]) -> tuple[Tensor, Tensor, Tensor]:
    chances = torch.cat(logits).sigmoid()
    masks, mean = chances > 0.5, chances.mean(dim=0) > 0.5
    areas = masks.sum(dim=(1, 2)).float()
    ious = (masks & mean).sum(dim=(1, 2)) / (masks | mean).sum(dim=(1, 2))
    return chances.std(dim=0), areas.std() / areas.mean(), ious.mean()


def plain_mcd(network: Network, image: Tensor, count: int = MCD) -> None:
    dropping = deepcopy(network).eval()
    dropping.drops.train()
    statistics([dropping(image) for _ in range(count)])


def plain_tta(network: Network, sampler: Sampler, count: int = TTA) -> None:
    changes = [draws.augmentation(number, seed=0) for number in range(count)]
    statistics([c.undone(network(c.applied(sampler.image, sampler.outer))) for c in changes])


def baal_mcd(network: Network, image: Tensor) -> Callable[[], object]:
    if not BAAL.exists():
        install = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--target", BAAL]
        subprocess.run([*map(str, install), *BAAL_NEEDS.split()], check=True)
    sys.path.append(str(BAAL))
    caching = importlib.import_module("baal.bayesian.caching_utils").MCCachingModule
    dropping = importlib.import_module("baal.bayesian.dropout").MCDropoutModule
    wrapped: nn.Module = dropping(caching(deepcopy(network))).eval()
    assert not torch.equal(wrapped(image), wrapped(image))
    return lambda: statistics([wrapped(image) for _ in range(MCD)])


@torch.no_grad()
def compare(model: Model, source: Source) -> None:
    network, box = model.network, source.extent
    sampler = Sampler(network.frozen(), source, box)
    near, image, parts = sampler.plain(), sampler.image, [box.inside(box)]
    classic = build("classic", channels=3, dropout=0.5).eval()

    def ours(mcd: int, tta: int) -> None:
        for samples in (sampler.mcd(mcd, box, seed=0), sampler.tta(tta, box, seed=0)):
            tally(samples, near=near, valid=sampler.valid, parts=parts)

    def everything() -> None:
        (tile,) = tiles(source.extent, patches_a_side=1)
        assess_tile(source, tile, sampler.network, model.kind, Samples(mcd=MCD, tta=TTA))

    table("One patch", "Cores", "Peer", "Fissura", "Ratio", "Without bfloat16")
    for cores in (1, 2):
        torch.set_num_threads(cores)
        loop_s = seconds(lambda: plain_mcd(network, image), times=LAPS)
        loop_s += seconds(lambda: plain_tta(network, sampler), times=LAPS)
        classic_s = (MCD + TTA) * seconds(lambda: classic(image), times=3)
        contests: list[tuple[str, float, Callable[[], None]]] = [
            ("100 + 50, plain loop", loop_s, lambda: ours(MCD, TTA)),
            ("The same, with our mask and risk as well", loop_s, everything),
            ("100 MCD, Baal", seconds(baal_mcd(network, image), times=LAPS), lambda: ours(MCD, 0)),
            ("100 + 50, plain loop over the classic U-Net", classic_s, lambda: ours(MCD, TTA)),
        ]
        for title, theirs_s, action in contests:
            ours_s = seconds(action, times=LAPS)
            with mock.patch("torch.cpu.get_capabilities", dict):
                full_s = seconds(action, times=LAPS)
            ratios = (f"{theirs_s / lap:.1f}x" for lap in (ours_s, full_s))
            row(title, cores, f"{theirs_s:.2f} s", f"{ours_s:.2f} s", *ratios)


def main() -> None:
    model = load_model(STARTERS / "mortar.safetensors")
    with tempfile.TemporaryDirectory() as scratch:
        Image.open(PHOTOS / "053.jpg").crop((0, 0, 384, 384)).save(
            patch := Path(scratch, "patch.png")
        )
        with open_raster(patch) as raster:
            compare(model, Source(raster, model.kind))
