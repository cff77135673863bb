"""What the choices for segmentation rest on: the validation photos and perturbed copies of them."""

import tempfile
from pathlib import Path

import pandas as pd

from benchmarks.measuring import DATA, row, table
from benchmarks.perturbing import perturb
from benchmarks.photos import score_mortar, segmented
from inference.segmentation.cards import DOUBT_TITLES

COUNTS = ((4, 4), (8, 8), (12, 12), (16, 16), (24, 24), (32, 32), (100, 50))


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        val = DATA / "mortar-photos/val"
        sets = {"val": val, "perturbed val": perturb(val, Path(scratch, "perturbed"))}
        score_mortar(sets)

        def patches(mcd: int, tta: int, seed: int) -> pd.DataFrame:
            options = ("--mcd", mcd, "--tta", tta, "--seed", seed)
            found = segmented("mortar", val, Path(scratch, "out"), *options)
            tables = [pd.read_csv(folder / "patches.csv") for folder, _, _ in found]
            return pd.concat(tables, ignore_index=True)[list(DOUBT_TITLES)]

        table("MCD + TTA, against another 100 + 50", *DOUBT_TITLES.values())
        full = patches(100, 50, seed=1)
        for mcd, tta in COUNTS:
            likeness = full.corrwith(patches(mcd, tta, seed=0), method="spearman")
            row(f"{mcd} + {tta}", *(f"{value:.3f}" for value in likeness))
