"""Leaving out each bridge in turn: a trial for each method on each bridge."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
from pydantic import BaseModel

from inference.decks.experiment import design
from inference.decks.experiment.design import CLASSICAL, DELAMINATION, EVERYTHING, VARIANTS, Scale
from inference.decks.experiment.learning import TileTraining
from inference.decks.experiment.mapping import Surveyor
from inference.decks.experiment.pictures import PICTURED, glimpse, map_sheet
from inference.decks.experiment.preparing import DELAMINATED, OFF_DECK, SOUND, Material, Mosaic
from inference.decks.experiment.results import Fold, Outcome, Results, summed
from inference.decks.experiment.tiling import fold_of
from inference.experiments.checkpoints import Checkpoint
from inference.experiments.ready import Ready
from inference.experiments.rivals import OURS, READY
from inference.experiments.trials import Journal, Study, Trial
from inference.segmentation.examples import fingerprint
from inference.segmentation.fitting import Training
from inference.segmentation.learning import Lesson
from inference.segmentation.rasters import Mask


class Finding(BaseModel, ser_json_bytes="base64", val_json_bytes="base64"):
    outcome: Outcome
    glimpse: bytes = b""
    """Of the first mosaic's mask, if the method is pictured."""


@dataclass
class DeckExperiment(Study[Finding, Results]):
    """The `ready` model is tested as it is, on the bridges that it has not learnt from."""

    material: Material
    scale: Scale
    ready: Ready
    seed: int = 0

    finding = Finding

    @cached_property
    def blank(self) -> Results:
        bridges = self.material.bridges
        digests = {b.name: {m.example.digest for m in b.mosaics} for b in bridges}
        return Results(
            scale=self.scale,
            seed=self.seed,
            night=self.material.night,
            fingerprint=fingerprint([m.example for b in bridges for m in b.mosaics]),
            folds=[self._fold(number) for number in range(len(bridges))],
            ready=self.ready.described(digests),
        )

    def trials(self) -> list[Trial]:
        return [
            Trial(method, number, f"{method}, without {fold.bridge}")
            for number, fold in enumerate(self.blank.folds)
            for method in (*design.RIVALS, *VARIANTS)
            if method != READY or fold.bridge not in self.blank.ready.left_out
        ]

    def attempt(self, trial: Trial, journal: Journal) -> Finding:
        if trial.name in VARIANTS:
            return self._papers(trial, journal)
        if trial.name == EVERYTHING:
            return self._test(trial, journal, lambda mosaic: np.ones_like(mosaic.classes, bool))
        surveyor = Surveyor(self.material, self.ready.model)
        if trial.name == OURS:
            return self._ours(trial, journal, surveyor)
        mask_of = surveyor.by_classical if trial.name == CLASSICAL else surveyor.by_ready
        return self._test(trial, journal, mask_of)

    def gather(self, findings: Sequence[Finding]) -> Results:
        return self.blank.model_copy(update={"outcomes": [found.outcome for found in findings]})

    def picture(self, findings: Sequence[Finding]) -> bytes:
        glimpses = {found.outcome.method: found.glimpse for found in findings if found.glimpse}
        return map_sheet(self.material.bridges[0].mosaics[0], glimpses)

    def _fold(self, number: int) -> Fold:
        bridge, tiles = self.material.bridges[number], {}
        for annotation in design.ANNOTATIONS:
            fit, validation = fold_of(self.material.bridges, number, annotation, seed=self.seed)
            tiles[annotation] = fit.number, validation.number
        return Fold(
            bridge=bridge.name,
            sound_px=bridge.area_px(SOUND),
            delaminated_px=bridge.area_px(DELAMINATED),
            off_deck_px=bridge.area_px(OFF_DECK),
            tiles=tiles,
        )

    def _ours(self, trial: Trial, journal: Journal, surveyor: Surveyor) -> Finding:
        others = [bridge for n, bridge in enumerate(self.material.bridges) if n != trial.number]
        training = Lesson(
            DELAMINATION,
            design.our_recipe(self.scale, seed=self.seed),
            [example for bridge in others for example in bridge.fit],
            validation=[example for bridge in others for example in bridge.validation],
        ).training
        _train(trial, journal, training, training.run_round)
        training.averaged.load_state_dict(training.best)
        mask_of = partial(surveyor.by_trained, training.averaged.frozen())
        return self._test(trial, journal, mask_of, steps=training.step)

    def _papers(self, trial: Trial, journal: Journal) -> Finding:
        variant, less, bridges = VARIANTS[trial.name], self.scale.reduction, self.material.bridges
        fit, validation = fold_of(bridges, trial.number, variant.annotation, seed=self.seed)
        recipe = variant.recipe(self.scale, seed=self.seed + trial.number)
        training = TileTraining(fit, recipe, width=less.width if less else design.PAPER_WIDTH)
        _train(trial, journal, training, training.run_round)
        facts = {"steps": training.step, "validation_accuracy": training.accuracy(validation)}
        return self._test(trial, journal, lambda mosaic: training.mask(mosaic.grey), **facts)

    def _test(
        self, trial: Trial, journal: Journal, mask_of: Callable[[Mosaic], Mask], **facts: Any
    ) -> Finding:
        bridge, counts, seen = self.material.bridges[trial.number], [], b""
        for mosaic in bridge.mosaics:
            counts.append(mosaic.marked(mask := mask_of(mosaic)))
            if mosaic is self.material.bridges[0].mosaics[0] and trial.name in PICTURED:
                seen = glimpse(mask)
        journal.report(f"{trial.name}: tested on {bridge.name}.", progress=1)
        outcome = Outcome(method=trial.name, bridge=bridge.name, counts=summed(counts), **facts)
        return Finding(outcome=outcome, glimpse=seen)


def _train(
    trial: Trial, journal: Journal, training: Training | TileTraining, go_on: Callable[[], object]
) -> None:
    if weights := Checkpoint.unpacked(journal.checkpoint()).training:
        training.resume(weights)
    while not training.done:
        go_on()
        if not training.done:
            journal.save_checkpoint(Checkpoint(training.checkpoint()).packed())
            news = f"{trial.title}: {training.progress:.0%} trained."
            journal.report(news, progress=training.progress)
