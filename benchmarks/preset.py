"""Fissura's model against the paper's preset, on one simulated campaign, without the starter.

The preset's R² is that of a narrowed network. At full size it is only timed, for a few steps.
"""

import time
from dataclasses import replace

from benchmarks.campaigns import TEST_SEEDS, simulate
from benchmarks.measuring import row, table
from benchmarks.similarity import OPINIONS, fitted, three
from inference.similarity.cards import Recipe
from inference.similarity.cases import CASES
from inference.similarity.examples import Examples
from inference.similarity.fitting import Training
from inference.similarity.splits import Split

NARROWING = 4
TIMED_STEPS = 3
COMPARED = {"By geometry": ("A-A", "A-E", "G-E-1", "G-E-5"), "By cause": ("A-E",)}


def full_size_step_s(examples: Examples, split: Split) -> float:
    recipe = Recipe.paper()
    few = Split(split.fit[: TIMED_STEPS * recipe.batch_pairs], split.validation[:1], split.test, 0)
    training = Training(examples, recipe, split=few)
    training.run_epoch()  # It allocates Adam's moments.
    began = time.process_time()
    training.run_epoch()
    return (time.process_time() - began) / TIMED_STEPS


def main() -> None:
    paper = Recipe.paper(narrowing=NARROWING)
    step_s = full_size_step_s(*simulate(TEST_SEEDS[0]).case(CASES[0])[:2])
    scores = "R², narrowed preset", "R², Fissura", "R², half the pairs"
    table("Raters", "Case", *scores, "Time, full preset", "Time, narrowed", "Time, Fissura")
    for title, names in COMPARED.items():
        campaign = simulate(TEST_SEEDS[0], opinion=OPINIONS[title])
        for case in (case for case in CASES if case.name in names):
            examples, split, _ = campaign.case(case)
            half = replace(split, fit=split.fit[: len(split.fit) // 2])
            runs = [(split, paper), (split, Recipe()), (half, Recipe())]
            r2, times_s = zip(*(fitted(examples, *run) for run in runs), strict=True)
            full_s = step_s * paper.epochs * -(-len(split.fit) // paper.batch_pairs)
            row(title, case.name, *map(three, r2), *(f"{s:,.0f} s" for s in (full_s, *times_s[:2])))
