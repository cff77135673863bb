"""The same work on this machine's processor and on its GPU, and how far their results differ."""

import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd
import torch
from PIL import Image

from benchmarks import campaigns, sampling
from benchmarks.measuring import row, seconds, table
from benchmarks.similarity import fitted
from inference.segmentation.boxes import PATCH_PX, Box
from inference.segmentation.cards import starter_of
from inference.segmentation.examples import Example
from inference.segmentation.files import load_model
from inference.segmentation.fitting import ROUNDS, Training
from inference.segmentation.networks import build
from inference.segmentation.rasters import open_raster
from inference.segmentation.recipes import recipe_for
from inference.segmentation.sampling import Sampler
from inference.segmentation.segmenting import segment
from inference.segmentation.signals import Source
from inference.segmentation.tallies import tally
from inference.similarity.cards import Recipe
from inference.similarity.cases import CASES
from inference.tunnels.simulation.linings import STYLES, simulate
from inference.tunnels.starter.__main__ import JOINTS, simulated_examples

SEED, SHAPE = 821, (2500, 4000)
STEPS = {"compact": 200, "classic": 3}


def on_both[Result](title: str, work: Callable[[], Result]) -> list[Result]:
    """The GPU's first run loads its kernels, and is not timed."""
    results: list[Result] = []
    with mock.patch("torch.cuda.is_available", return_value=False):
        cpu_s = seconds(lambda: results.append(work()))
    work()
    gpu_s = seconds(lambda: results.append(work()))
    row(title, f"{cpu_s:.1f} s", f"{gpu_s:.2f} s", f"{cpu_s / gpu_s:.1f}x")
    return results


def segmented(path: Path) -> Path:
    folder = Path(tempfile.mkdtemp(dir=path.parent))
    with open_raster(path) as raster:
        segment(raster, load_model(starter_of("joints")), folder)
    return folder


def differences(folders: list[Path]) -> None:
    table("Difference", "Mean", "Greatest")
    for name in ("mask", "probability", "mcd", "tta"):
        ours, theirs = (folder / f"{name}.tif" for folder in folders)
        with open_raster(ours) as a, open_raster(theirs) as b:
            gaps = abs(a.read(a.extent)[0] - b.read(b.extent)[0])
        row(name, f"{np.nanmean(gaps):.1g}", f"{np.nanmax(gaps):.1g}")
    first, second = (pd.read_csv(folder / "patches.csv")["risk"] for folder in folders)
    row("risk", f"{abs(first - second).mean():.1g}", f"{abs(first - second).max():.1g}")


def a_round(preset: str, examples: list[Example]) -> None:
    recipe = recipe_for(JOINTS, preset, minutes=None, epochs=None, steps=ROUNDS * STEPS[preset])
    network = build(recipe.network, channels=1, dropout=recipe.dropout)
    Training(network, recipe, examples[1:], examples[:1]).run_round()


def trainings() -> None:
    examples = simulated_examples(range(SEED, SEED + 20))
    for preset, steps in STEPS.items():
        on_both(f"{steps} steps of the {preset} U-Net", partial(a_round, preset, examples))
    pairs, split, _ = campaigns.simulate(SEED).case(CASES[1])
    on_both(f"Similarity, {len(split.fit):,} pairs", lambda: fitted(pairs, split, Recipe()))


@torch.no_grad()
def beside_a_plain_loop(path: Path) -> None:
    network, box = load_model(starter_of("joints")).network.cuda(), Box(0, 0, PATCH_PX, PATCH_PX)
    with open_raster(path) as raster:
        source = Source(raster, JOINTS)
        source.extent = box
        sampler = Sampler(network.frozen(), source, box)
    near = sampler.plain()

    def theirs() -> None:
        sampling.plain_mcd(network, sampler.image)
        sampling.plain_tta(network, sampler)
        torch.cuda.synchronize()

    def ours() -> None:
        counts = {sampler.mcd: sampling.MCD, sampler.tta: sampling.TTA}
        for draw, count in counts.items():
            tally(draw(count, box, seed=0), near=near, valid=sampler.valid, parts=[box.inside(box)])

    theirs_s, ours_s = (seconds(action, times=9) for action in (theirs, ours))
    table("One patch on the GPU", "Plain loop", "Fissura", "Ratio")
    times = (f"{1000 * lap:.0f} ms" for lap in (theirs_s, ours_s))
    row("100 MCD + 50 TTA", *times, f"{theirs_s / ours_s:.1f}x")


def main() -> None:
    if not torch.cuda.is_available():
        print("\nPyTorch finds no GPU, so there is nothing to compare.")
        return
    cores = f"{torch.get_num_threads()} cores"
    table("Work", cores, torch.cuda.get_device_name(), "Ratio")
    with tempfile.TemporaryDirectory() as scratch:
        lining = simulate(STYLES["brick"], SHAPE, seed=SEED)
        Image.fromarray(lining.depth_mm).save(path := Path(scratch, "depth.tif"))
        folders = on_both("Joints of 20 m of tunnel, with MCD and TTA", lambda: segmented(path))
        trainings()
        differences(folders)
        beside_a_plain_loop(path)
