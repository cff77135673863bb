"""Leaving out each bridge in turn, a resumable step at a time."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from typing import Any

import numpy as np
from pydantic import ConfigDict

from inference.decks.experiment import design
from inference.decks.experiment.design import CLASSICAL, DELAMINATION, EVERYTHING, VARIANTS, Scale
from inference.decks.experiment.learning import TileTraining
from inference.decks.experiment.mapping import Surveyor
from inference.decks.experiment.pictures import PICTURED, glimpse, map_sheet
from inference.decks.experiment.preparing import DELAMINATED, OFF_DECK, SOUND, Material, Mosaic
from inference.decks.experiment.results import Fold, Outcome, Results, summed
from inference.decks.experiment.tiling import fold_of
from inference.experiments.checkpoints import State, identity_of, packed, unpacked
from inference.experiments.rivals import OURS, READY, described
from inference.segmentation.examples import fingerprint
from inference.segmentation.files import Model
from inference.segmentation.fitting import Training
from inference.segmentation.learning import Lesson
from inference.segmentation.rasters import Mask


class _State(State):
    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    outcomes: list[Outcome]
    glimpses: dict[str, bytes]


class DeckExperiment:
    """The `ready` model is tested as it is, on the bridges that it has not learnt from."""

    def __init__(
        self,
        material: Material,
        scale: Scale,
        ready: Model,
        *,
        ready_title: str = "",
        seed: int = 0,
    ) -> None:
        self.bridges, self.scale, self.seed = material.bridges, scale, seed
        self.surveyor = Surveyor(material, ready)
        digests = {b.name: {m.example.digest for m in b.mosaics} for b in self.bridges}
        self.results = Results(
            scale=scale,
            seed=seed,
            night=material.night,
            fingerprint=fingerprint([m.example for b in self.bridges for m in b.mosaics]),
            folds=[self._fold(number) for number in range(len(self.bridges))],
            ready=described(ready.card, ready_title, digests),
        )
        self.turns = [
            (number, method)
            for number, method in product(range(len(self.bridges)), (*design.RIVALS, *VARIANTS))
            if method != READY or self.bridges[number].name not in self.results.ready.left_out
        ]
        recipes = [variant.recipe(scale, seed=seed) for variant in VARIANTS.values()]
        self.identity = identity_of(self.results, recipes, design.our_recipe(scale, seed=seed))
        self.training: Training | TileTraining | None = None
        self.glimpses: dict[str, bytes] = {}

    @property
    def progress(self) -> float:
        ours = 5 if self.scale.reduction else 0.1
        costs = [
            ours if method == OURS else 1 if method in VARIANTS else 0.05
            for _, method in self.turns
        ]
        finished = len(self.results.outcomes)
        begun = costs[finished] * self.training.progress if self.training else 0
        return (sum(costs[:finished]) + begun) / sum(costs)

    def follow(self, checkpoint: bytes | None = None) -> Iterator[str]:
        state, weights = unpacked(checkpoint, self._state)
        self.results.outcomes, self.glimpses = state.outcomes, state.glimpses
        untrained: dict[str, Callable[[Mosaic], Mask]] = {
            READY: self.surveyor.by_ready,
            CLASSICAL: self.surveyor.by_classical,
            EVERYTHING: lambda mosaic: np.ones_like(mosaic.classes, bool),
        }
        for number, method in self.turns[len(state.outcomes) :]:
            if method in untrained:
                yield self._test(number, method, untrained[method])
            elif method == OURS:
                yield from self._ours(number, weights)
            else:
                yield from self._papers(number, method, weights)
            weights = b""

    def checkpoint(self) -> bytes:
        return packed(self._state, self.training.checkpoint() if self.training else b"")

    def picture(self) -> bytes:
        return map_sheet(self.bridges[0].mosaics[0], self.glimpses)

    @property
    def _state(self) -> _State:
        return _State(
            identity=self.identity, outcomes=self.results.outcomes, glimpses=self.glimpses
        )

    def _fold(self, number: int) -> Fold:
        bridge, tiles = self.bridges[number], {}
        for annotation in design.ANNOTATIONS:
            fit, validation = fold_of(self.bridges, number, annotation, seed=self.seed)
            tiles[annotation] = fit.number, validation.number
        return Fold(
            bridge=bridge.name,
            sound_px=bridge.area_px(SOUND),
            delaminated_px=bridge.area_px(DELAMINATED),
            off_deck_px=bridge.area_px(OFF_DECK),
            tiles=tiles,
        )

    def _ours(self, number: int, weights: bytes) -> Iterator[str]:
        others = self.bridges[:number] + self.bridges[number + 1 :]
        training = Lesson(
            DELAMINATION,
            design.our_recipe(self.scale, seed=self.seed),
            [example for bridge in others for example in bridge.fit],
            validation=[example for bridge in others for example in bridge.validation],
        ).training
        yield from self._train(training, weights, number, OURS)
        training.averaged.load_state_dict(training.best)
        mask_of = partial(self.surveyor.by_trained, training.averaged.frozen())
        yield self._test(number, OURS, mask_of, steps=training.step)

    def _papers(self, number: int, method: str, weights: bytes) -> Iterator[str]:
        variant, less = VARIANTS[method], self.scale.reduction
        fit, validation = fold_of(self.bridges, number, variant.annotation, seed=self.seed)
        recipe = variant.recipe(self.scale, seed=self.seed + number)
        training = TileTraining(fit, recipe, width=less.width if less else design.PAPER_WIDTH)
        yield from self._train(training, weights, number, method)
        facts = {"steps": training.step, "validation_accuracy": training.accuracy(validation)}
        yield self._test(number, method, lambda mosaic: training.mask(mosaic.grey), **facts)

    def _train(
        self, training: Training | TileTraining, weights: bytes, number: int, method: str
    ) -> Iterator[str]:
        if weights:
            training.resume(weights)
        self.training, name = training, self.bridges[number].name
        while not training.done:
            training.run_round()
            if not training.done:
                yield f"{method}, without {name}: {training.progress:.0%} trained."

    def _test(
        self, number: int, method: str, mask_of: Callable[[Mosaic], Mask], **facts: Any
    ) -> str:
        bridge, counts = self.bridges[number], []
        for mosaic in bridge.mosaics:
            counts.append(mosaic.marked(mask := mask_of(mosaic)))
            if mosaic is self.bridges[0].mosaics[0] and method in PICTURED:
                self.glimpses[method] = glimpse(mask)
        outcome = Outcome(method=method, bridge=bridge.name, counts=summed(counts), **facts)
        self.results.outcomes.append(outcome)
        self.training = None
        return f"{method}: tested on {bridge.name}."
