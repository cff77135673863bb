"""The starter models on the test sets of real photos, through the commands."""

import json
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import rasterio
from PIL import Image

from benchmarks.measuring import DATA, row, table
from benchmarks.server import FISSURA
from inference.segmentation.blocks import Blocks
from inference.segmentation.boxes import Box
from inference.segmentation.cards import DOUBT_TITLES, Evaluation, starter_of
from inference.segmentation.rasters import Mask
from inference.segmentation.scores import blockwise_iou


def run(kind: str, *arguments: object) -> str:
    command = [FISSURA, *arguments, "--model", starter_of(kind)]
    return subprocess.check_output(list(map(str, command)), stderr=subprocess.DEVNULL, text=True)


def segmented(
    kind: str, photos: Path, out: Path, *options: object
) -> list[tuple[Path, Mask, Mask]]:
    """For each photo: its folder of results, its mask and the truth."""
    images, found = sorted((photos / "images").iterdir()), []
    run(kind, "segment", *images, "--kind", kind, "--out", out, *options)
    for image in images:
        truth = np.asarray(Image.open(photos / "masks" / f"{image.stem}.png").convert("L")) > 127
        with rasterio.open(out / image.stem / "mask.tif") as mask:
            found.append((out / image.stem, mask.read(1) == 1, truth))
    return found


def dice(mask: Mask, truth: Mask) -> float:
    return float(2 * (mask & truth).sum() / max(1, mask.sum() + truth.sum()))


def score_mortar(sets: dict[str, Path]) -> None:
    table(
        "Mortar", "Photos", "Dice", "Error in enclosed bricks", "Patches within their 90 % interval"
    )
    for name, photos in sets.items():
        dices, errors, within = [], [], []
        with tempfile.TemporaryDirectory() as out:
            for folder, mask, truth in segmented("mortar", photos, Path(out)):
                dices.append(dice(mask, truth))
                errors.append(
                    abs(int(Blocks(~mask).enclosed.sum() - Blocks(~truth).enclosed.sum()))
                )
                for patch in pd.read_csv(folder / "patches.csv").to_dict("records"):
                    top, left = patch["top"], patch["left"]
                    box = Box(top, left, top + patch["height"], left + patch["width"])
                    part = box.inside(Box(0, 0, *mask.shape))
                    quality = blockwise_iou(Blocks(~mask[part]), Blocks(~truth[part]))
                    within.append(patch["expected_low"] <= quality <= patch["expected_high"])
        figures = f"{np.mean(dices):.3f}", f"{np.mean(errors):.2f}", f"{np.mean(within):.0%}"
        row(name, len(dices), *figures)


def rank(kind: str, sets: dict[str, Path]) -> None:
    """Each measure of doubt against true quality, with the tunnel paper's counts of samples too."""
    table(f"Spearman, {kind}", "Samples", *DOUBT_TITLES.values())
    for name, photos in sets.items():
        folders = ["--images", photos / "images", "--masks", photos / "masks", "--json"]
        for title, options in {"default": [], "100 + 50": ["--mcd", 100, "--tta", 50]}.items():
            found = Evaluation(**json.loads(run(kind, "evaluate", kind, *folders, *options)))
            cells = [
                "{:.2f} ({:.2f} to {:.2f})".format(ranking.spearman, *ranking.interval or ())
                for ranking in found.rankings.values()
            ]
            row(name, title, *cells)
        row(
            name,
            "error in the first fifth",
            *(f"{r.found_in_a_fifth:.0%}" for r in found.rankings.values()),
        )


def main() -> None:
    mortar = {name: DATA / "mortar-photos" / name for name in ("test", "test-shifted")}
    score_mortar(mortar)
    table("Cracks", "Photos", "F1 over all pixels", "Mean F1 of a photo")
    with tempfile.TemporaryDirectory() as out:
        _, masks, truths = zip(
            *segmented("cracks", DATA / "crack-photos/test", Path(out)), strict=True
        )
    each = np.mean([dice(mask, truth) for mask, truth in zip(masks, truths, strict=True)])
    row("test", len(masks), f"{dice(np.stack(masks), np.stack(truths)):.3f}", f"{each:.3f}")
    rank("mortar", mortar)
    rank("cracks", {"test": DATA / "crack-photos/test"})
