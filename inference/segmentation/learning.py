"""From labelled rasters to a model with its card, for the page and the command alike."""

import math
import time
from collections.abc import Iterator, Sequence
from textwrap import shorten

import torch

from inference.errors import Unusable
from inference.segmentation.cards import Card
from inference.segmentation.evaluation import evaluate
from inference.segmentation.examples import Example, fingerprint
from inference.segmentation.files import Model, start_from_imagenet
from inference.segmentation.fitting import Training
from inference.segmentation.kinds import Kind
from inference.segmentation.networks import build
from inference.segmentation.recipes import Recipe
from inference.segmentation.splits import split, unseen

LONGEST_SCORING_S = 12


class Lesson:
    """`follow` it to its end, then `finish`. The recipe's minutes count from `began`."""

    def __init__(
        self,
        kind: Kind,
        recipe: Recipe,
        examples: Sequence[Example],
        *,
        validation: Sequence[Example] = (),
        start: Model | None = None,
        began: float | None = None,
    ) -> None:
        self.kind, self.start, self.fit, self.validation = kind, start, examples, validation
        self.known = start.card.fitted_on if start else []
        if not validation:
            self.fit, self.validation = split(examples, seed=recipe.seed, known=self.known)
        elif {e.digest for e in examples} & {e.digest for e in validation}:
            raise Unusable("An image to validate on is also one to learn from. Keep them apart.")
        self.fingerprint = fingerprint([*self.fit, *self.validation])
        torch.manual_seed(recipe.seed)
        if start:
            recipe, network = _for_tuning(recipe, start, kind), start.network
        else:
            network = build(recipe.network, channels=kind.channels, dropout=recipe.dropout)
            if recipe.network == "resnet18":
                start_from_imagenet(network)
        self.training = Training(network, recipe, self.fit, self.validation)
        self.scoring_s = math.inf
        if recipe.minutes:
            budget_s, spent_s = 60 * recipe.minutes, time.monotonic() - began if began else 0
            self.scoring_s = min(LONGEST_SCORING_S, budget_s / 6)
            self.training.seconds = max(budget_s / 3, 0.97 * budget_s - spent_s - self.scoring_s)

    def follow(self, checkpoint: bytes | None = None) -> Iterator[str]:
        """News, at the start and after each round: the moments at which to save a checkpoint."""
        training = self.training
        if checkpoint:
            training.resume(checkpoint)
        held_out = sorted({example.structure for example in self.validation})
        yield (
            f"Resuming after round {len(training.history)}. "
            * bool(checkpoint)
            + f"Fitting on {len(self.fit):,} images, on the {training.device.type.upper()}. "
            f"Held out: {len(self.validation):,}. "
            f"Their structures: {shorten(', '.join(held_out), 100)}."
        )
        while not training.done:
            latest = training.run_round()
            yield (
                f"Round {len(training.history)}, {training.progress:.0%} done: loss "
                f"{latest.fit_loss:.3f}, on held-out images {latest.validation_loss:.3f}."
            )

    def finish(self, *, data: str, credit: str = "", simulated: bool = False) -> Model:
        """The best round's network, scored on as much of the held-out data as time allows."""
        network = self.training.network
        network.load_state_dict(self.training.best)
        held_out = f"held-out images of {data}"
        if self.fit[0].structure == self.validation[0].structure:
            held_out = f"a held-out part of the one structure in {data}"
        if len(unseen(self.validation, self.known)) < len(self.validation):
            held_out += ", which the starting model had learnt from"
        validation = evaluate(
            network,
            self.kind,
            self.validation,
            data=held_out,
            simulated=simulated,
            seconds=self.scoring_s,
        )
        start = self.start and self.start.card
        card = Card(
            kind=self.kind.name,
            trained_on=data,
            started_from=f"a model trained on {start.trained_on}" if start else "",
            credit=" ".join(filter(None, [credit, start.credit if start else ""])),
            simulated=simulated or bool(start and start.simulated),
            fingerprint=self.fingerprint,
            recipe=self.training.recipe,
            images={"fit": len(self.fit), "validation": len(self.validation)},
            fitted_on=sorted({*self.known, *(example.digest for example in self.fit)}),
            seconds=self.training.spent_s,
            history=self.training.history,
            validation=validation,
            calibration=validation.calibration,
        )
        return Model(network.eval(), card)


def _for_tuning(recipe: Recipe, start: Model, kind: Kind) -> Recipe:
    """The model keeps its network, and learns more gently, so as not to forget."""
    if start.kind.signal != kind.signal:
        raise Unusable(
            f"A model of {start.kind.name} reads another kind of raster than one of {kind.name}, "
            "so it cannot be the start. Choose another, or none."
        )
    kept = start.card.recipe.model_dump(include={"network", "dropout"})
    return recipe.model_copy(update=kept | {"learning_rate": recipe.learning_rate / 5})
