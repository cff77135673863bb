"""Keeping the best round of a training, whatever the machine's speed."""

from copy import deepcopy
from math import floor

from inference.segmentation.cards import Round
from inference.segmentation.fitting import ROUNDS, Training


def run_round(training: Training) -> Round:
    """A slow machine ends extra rounds by the clock. Under a budget of steps, none is the best."""
    if training.recipe.minutes:
        return training.run_round()

    def planned(step: int) -> bool:
        before, after = (floor(n / training.steps * ROUNDS + 1e-9) for n in (step - 1, step))
        return after > before

    best, losses = training.best, [r.validation_loss for r in training.history if planned(r.step)]
    latest = training.run_round()
    if planned(latest.step) and all(latest.validation_loss < loss for loss in losses):
        best = deepcopy(training.averaged.state_dict())
    training.best = best
    return latest
