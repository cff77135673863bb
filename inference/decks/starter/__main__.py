"""Fit the starter model of delamination to simulated decks. docs/decks.md is its card."""

import sys
from copy import deepcopy

from torch import Tensor

from inference.decks.ranges import STARTER_RANGE
from inference.decks.starter.margins import measured_margins
from inference.decks.starter.stock import DELAMINATION, simulated_example
from inference.segmentation.cards import STARTERS
from inference.segmentation.evaluation import evaluate
from inference.segmentation.files import Model
from inference.segmentation.learning import Lesson
from inference.segmentation.recipes import Augmentation, recipe_for

USUAL, MISLEADING = range(6000), range(10_000, 14_000)
HELD_OUT, SHAPE = range(100_000, 100_120), (160, 160)
# Resampling would blur the sharp edges that tell paint and patches from what lies below.
LOOKS = Augmentation(flips=True, quarter_turns=True, brightness=0.1, contrast=0.15)
RECIPE = recipe_for(
    DELAMINATION,
    network="relief",
    dropout=0.03,
    augmentation=LOOKS,
    crop_px=112,
    batch=8,
    learning_rate=5e-3,
    dice=0.3,
    target_share=0.1,
    steps=15_000,
    minutes=None,
)
SECOND_RECIPE = RECIPE.model_copy(update={"steps": 7000, "learning_rate": 0.015, "seed": 1})
"""A lesson that starts from a model takes a fifth of this rate."""


def taught(seeds: range, start: Model | None = None) -> Model:
    """A second lesson is on misleading decks. The risk is left uncalibrated, since simulated decks
    say little of the quality on real ones."""
    fit, validation = (
        [simulated_example(seed, SHAPE, misleading=bool(start)) for seed in group]
        for group in (seeds, HELD_OUT)
    )
    recipe = SECOND_RECIPE if start else RECIPE
    lesson = Lesson(DELAMINATION, recipe, fit, validation=validation, start=start)
    for news in lesson.follow():
        print(news, file=sys.stderr)
    model = lesson.finish(data=f"{len(fit):,} simulated decks", simulated=True)
    model.card.calibration = None
    return model


def blend(model: Model, weights: dict[str, Tensor]) -> None:
    """Halfway back to the first lesson's weights, since the second makes it miss real defects."""
    for name, own in model.network.state_dict().items():
        if own.is_floating_point():
            own.lerp_(weights[name], 0.5)
    held_out = [simulated_example(seed, SHAPE, misleading=True) for seed in HELD_OUT]
    data = model.card.validation.data
    model.card.validation = evaluate(model.network, model.kind, held_out, data=data, simulated=True)
    model.card.trained_on = f"{len(USUAL) + len(MISLEADING):,} simulated decks"
    model.card.started_from = ""


def main() -> None:
    first = taught(USUAL)
    weights = deepcopy(first.network.state_dict())
    model = taught(MISLEADING, start=first)
    blend(model, weights)
    margins = measured_margins(model)
    (STARTERS / "delamination.safetensors").write_bytes(model.as_bytes())
    STARTER_RANGE.write_text(margins.model_dump_json(indent=2) + "\n")
    print(model.card.validation.model_dump_json(include={"scores"}, indent=2))


if __name__ == "__main__":
    main()
