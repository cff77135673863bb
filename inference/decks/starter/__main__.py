"""Fit the starter model of delamination to simulated decks. docs/decks.md is its card."""

import sys

from inference.decks.ranges import STARTER_RANGE
from inference.decks.simulation.plain import swelling_deck
from inference.decks.starter.margins import measured_margins
from inference.decks.starter.soap import Soap
from inference.decks.starter.stock import DELAMINATION, example_of, simulated_example
from inference.segmentation.cards import starter_of
from inference.segmentation.examples import Example
from inference.segmentation.files import Model
from inference.segmentation.learning import Lesson
from inference.segmentation.recipes import Augmentation, Recipe, recipe_for

FIRST, SECOND, SWELLING = range(9000), range(10_000, 11_600), range(20_000, 20_400)
HELD_OUT, SHAPE = range(100_000, 100_120), (160, 160)
# Resampling would blur the sharp edges that tell paint and patches from what lies below.
LOOKS = Augmentation(flips=True, quarter_turns=True, brightness=0.15, contrast=0.15)
RECIPE = recipe_for(
    DELAMINATION,
    network="relief",
    dropout=0.03,
    augmentation=LOOKS,
    crop_px=128,
    batch=8,
    learning_rate=7e-3,
    averaging=0.04,
    dice=0.3,
    target_share=0.1,
    steps=19_000,
    minutes=None,
)
SECOND_RECIPE = RECIPE.model_copy(
    update={"steps": 1400, "learning_rate": 4e-3, "averaging": 0.15, "seed": 1}
)
"""A lesson that starts from a model takes a fifth of this rate."""
LEAN = 0.25
"""Added to the logits at last, since the model would miss more than it invents."""


def stock(seeds: range) -> list[Example]:
    """Three decks in four are meant to mislead."""
    return [simulated_example(seed, SHAPE, misleading=seed % 4 > 0) for seed in seeds]


def taught(recipe: Recipe, fit: list[Example], start: Model | None = None) -> Model:
    """The risk is left uncalibrated: simulated decks say little of the quality on real ones."""
    lesson = Lesson(DELAMINATION, recipe, fit, validation=stock(HELD_OUT), start=start)
    training = lesson.training
    training.optimiser = Soap(training.optimiser.param_groups)
    for news in lesson.follow():
        print(news, file=sys.stderr)
    training.best = training.averaged.state_dict()  # The last, since rounds follow the clock.
    if start:
        training.best["head.bias"] += LEAN
    decks = len(fit) + (start.card.images["fit"] if start else 0)
    model = lesson.finish(data=f"{decks:,} simulated decks", simulated=True)
    model.card.calibration, model.card.started_from = None, ""
    return model


def taught_again(first: Model) -> Model:
    """Without this lesson, it takes a broad swell of warmth for a defect."""
    swelling = [example_of(swelling_deck(SHAPE, seed=seed), seed) for seed in SWELLING]
    return taught(SECOND_RECIPE, stock(SECOND) + swelling, first)


def main() -> None:
    model = taught_again(taught(RECIPE, stock(FIRST)))
    margins = measured_margins(model)
    starter_of("delamination").write_bytes(model.as_bytes())
    STARTER_RANGE.write_text(margins.model_dump_json(indent=2) + "\n")
    print(model.card.validation.model_dump_json(include={"scores"}, indent=2))


if __name__ == "__main__":
    main()
