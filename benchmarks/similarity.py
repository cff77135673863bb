"""Similarity models against the noise ceiling, and the starter's help to a small campaign."""

import time
from dataclasses import replace

import numpy as np

from benchmarks.campaigns import TEST_SEEDS, judge_by_cause, simulate
from benchmarks.measuring import row, table
from crackgen.patterns import Floats
from crackgen.raters import QUESTIONS, judge
from inference.similarity.cards import STARTER, Recipe
from inference.similarity.cases import CASES
from inference.similarity.examples import Examples
from inference.similarity.files import load_network
from inference.similarity.fitting import Training
from inference.similarity.network import SiameseNetwork
from inference.similarity.splits import Split

OPINIONS = {"By geometry": judge, "By cause": judge_by_cause}
SMALL_CAMPAIGNS = (100, 200)


def fitted(
    examples: Examples, split: Split, recipe: Recipe, start: SiameseNetwork | None = None
) -> tuple[Floats, float]:
    """Test R² for each question, and the CPU seconds taken."""
    began = time.process_time()
    training = Training(examples, recipe, split=split, start=start)
    while not training.done:
        training.run_epoch()
    scores = [score.r2 for score in training.scores(split.test).values()]
    return np.array(scores, float), time.process_time() - began


def three(values: Floats) -> str:
    return " / ".join(f"{value:.2f}" for value in values)


def against_the_ceiling() -> None:
    results: dict[str, list[Floats]] = {case.name: [] for case in CASES}
    for seed in TEST_SEEDS:
        campaign = simulate(seed)
        for case in CASES:
            examples, split, ceiling = campaign.case(case)
            r2, _ = fitted(examples, split, Recipe(seed=seed))
            results[case.name].append(np.r_[r2, ceiling, len(split.fit)])
    table("Case", "Fitted pairs", "R²", "Ceiling", *(f"Share, {name}" for name in QUESTIONS))
    for name, runs in results.items():
        r2, ceiling, pairs = np.split(np.mean(runs, axis=0), [3, 6])
        shares = (f"{100 * share:.1f} %" for share in r2 / ceiling)
        row(name, f"{pairs[0]:.0f}", three(r2), three(ceiling), *shares)


def from_the_starter() -> None:
    """A small campaign of experts, tested on the experts' other pairs."""
    table("Raters", "Pairs", "The starter alone", "From nothing", "From the starter")
    starter = load_network(STARTER)
    for title, opinion in OPINIONS.items():
        cases = [simulate(seed, opinion=opinion).case(CASES[1]) for seed in TEST_SEEDS[:3]]
        for pairs in SMALL_CAMPAIGNS:
            runs = []
            for examples, whole, _ in cases:
                # As in any training, a quarter is held out, and a tenth of the rest.
                used = round(0.75 * 0.9 * pairs)
                split = replace(
                    whole, fit=whole.fit[:used], test=np.r_[whole.test, whole.fit[pairs:]]
                )
                ways = [(Recipe(epochs=0), starter), (Recipe(), None), (Recipe(), starter)]
                runs.append([fitted(examples, split, *way)[0] for way in ways])
            row(title, pairs, *map(three, np.mean(runs, axis=0)))


def main() -> None:
    against_the_ceiling()
    from_the_starter()
