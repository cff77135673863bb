"""The starter models on the test sets of real photos, through the commands."""

import json
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import rasterio
from numpy.typing import NDArray
from PIL import Image

from benchmarks.measuring import DATA, row, table
from benchmarks.server import FISSURA
from fissura.templating import figure
from inference.segmentation.blocks import Blocks
from inference.segmentation.boxes import PATCH_PX, Box
from inference.segmentation.calibration import calibrate
from inference.segmentation.cards import DOUBT_TITLES, Evaluation, starter_of
from inference.segmentation.coverage import spearman
from inference.segmentation.evaluation import DOUBTS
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
    return float(2 * (mask & truth).sum() / max(1, int(mask.sum() + truth.sum())))


def score_mortar(sets: dict[str, Path]) -> None:
    table("Mortar", "Photos", "Dice", "Brick error", "Within the 90 % interval")
    rankings = []
    for name, photos in sets.items():
        figures, doubts, patches = [], [], []
        with tempfile.TemporaryDirectory() as out:
            for folder, mask, truth in segmented("mortar", photos, Path(out)):
                found, real = Blocks(~mask), Blocks(~truth)
                error = abs(found.enclosed.sum() - real.enclosed.sum())
                figures.append((dice(mask, truth), error, blockwise_iou(found, real)))
                listed, whole = pd.read_csv(folder / "patches.csv"), Box(0, 0, *mask.shape)
                doubts.append([sign * listed[column].mean() for column, sign in DOUBTS.items()])
                parts = [box.inside(whole) for box in whole.pieces(PATCH_PX, PATCH_PX)]
                qualities = [blockwise_iou(Blocks(~mask[p]), Blocks(~truth[p])) for p in parts]
                patches.append(np.column_stack([listed["risk"], qualities]))
        dices, errors, ious = np.array(figures, float).T
        row(
            name,
            len(dices),
            f"{dices.mean():.3f}",
            f"{errors.mean():.2f}",
            f"{covered(patches):.0%}",
        )
        rankings.append([name, *(figure(spearman(each, ious)) for each in np.transpose(doubts))])
    table("Spearman, whole photos", *DOUBT_TITLES.values())
    for ranking in rankings:
        row(*ranking)


def covered(photos: list[NDArray[np.float64]]) -> float:
    """How many other photos' patches lie within an interval calibrated on eight photos."""
    rng, within = np.random.default_rng(0), []
    for _ in range(100):
        labelled, others = (np.concatenate(part) for part in np.split(rng.permutation(photos), [8]))
        line = calibrate(labelled[:, 0].tolist(), labelled[:, 1].tolist(), data="")
        assert line
        within += [
            low <= quality <= high
            for risk, quality in others
            for _, low, high in [line.expect(risk)]
        ]
    return float(np.mean(within))


def rank(kind: str, sets: dict[str, Path]) -> None:
    """Each measure of doubt against true quality, with the tunnel paper's counts of samples too."""
    table(f"Spearman, {kind}", "Samples", *DOUBT_TITLES.values())
    for name, photos in sets.items():
        folders = ["--images", photos / "images", "--masks", photos / "masks", "--json"]
        for title, options in {"default": [], "100 + 50": ["--mcd", 100, "--tta", 50]}.items():
            found = Evaluation(**json.loads(run(kind, "evaluate", kind, *folders, *options)))
            cells = [
                f"{figure(ranking.spearman)} ({' to '.join(map(figure, ranking.interval or ()))})"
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
