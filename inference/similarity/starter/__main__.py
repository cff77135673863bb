"""Fit the starter model to simulated raters. docs/models.md is its card."""

import sys
from collections.abc import Iterator
from itertools import islice

import numpy as np

from crackgen import Archetype, CatalogueError, Pattern, load_catalogue
from crackgen.generation import CATEGORIES
from crackgen.raters import QUESTIONS, TOP_SCORE, SimulatedRater, judge
from crackgen.variety import any_width, free_archetype, sketched, varied
from inference.similarity.cards import STARTER, Recipe
from inference.similarity.examples import Examples, RatedPair
from inference.similarity.files import model_bytes
from inference.similarity.fitting import Training

PAIRS = 16_000
RATERS = 28
RECIPE = Recipe(epochs=25, batch_pairs=128, seed=1)


def simulated_pairs(*, seed: int) -> Iterator[RatedPair]:
    """Every archetype and free cracks, on many facades, jagged or drawn by hand."""
    catalogue, rng = load_catalogue(), np.random.default_rng(seed)
    archetypes = list(catalogue.archetypes.values())
    panel = [SimulatedRater.draw(rng) for _ in range(RATERS)]

    def any_archetype() -> Archetype:
        return (
            free_archetype(rng) if rng.random() < 0.3 else archetypes[rng.integers(len(archetypes))]
        )

    def pattern(archetype: Archetype, mirrored: bool) -> Pattern:
        drawn = any_width(
            varied(catalogue, archetype, rng, width_category=rng.choice(CATEGORIES)), rng
        )
        drawn = sketched(drawn, rng) if rng.random() < 0.5 else drawn
        return drawn.mirrored() if mirrored else drawn

    while True:
        archetype, alike = any_archetype(), rng.random() < 0.35
        other = archetype if alike else any_archetype()
        try:
            first = pattern(archetype, mirrored=False)
            second = pattern(other, mirrored=not alike and rng.random() < 0.3)
        except CatalogueError:
            continue  # A free crack may begin where every facade has a window.
        scores = judge(first, second)
        raters = rng.choice(RATERS, 3, replace=False)
        yield first, second, [panel[rater].rate(scores, rng) for rater in raters]


def main() -> None:
    pairs = islice(simulated_pairs(seed=RECIPE.seed), PAIRS)
    examples = Examples.of(pairs, PAIRS, questions=QUESTIONS, levels=TOP_SCORE + 1)
    training = Training(examples, RECIPE)
    while not training.done:
        print(training.run_epoch(), file=sys.stderr)
    network, card = training.finish(
        trained_on=f"{PAIRS:,} generated pairs, rated by {RATERS} simulated raters", simulated=True
    )
    STARTER.write_bytes(model_bytes(network, card))
    print(card.model_dump_json(include={"scores"}, indent=2))


if __name__ == "__main__":
    main()
