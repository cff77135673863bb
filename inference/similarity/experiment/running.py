"""Fitting each case with each seed: a trial each."""

import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from pydantic import BaseModel

from inference.errors import Unusable
from inference.experiments.checkpoints import Checkpoint
from inference.experiments.trials import Journal, Study, Trial
from inference.similarity.cases import CASES, Case, TooFewPairs
from inference.similarity.experiment.design import Scale
from inference.similarity.experiment.material import Material
from inference.similarity.experiment.results import Fitting, Outcome, Prediction, Results
from inference.similarity.fitting import Training
from inference.similarity.splits import Rows, Split

LONGEST_ROUND_S = 120
SHOWN = 3
"""Good predictions, and as many poor ones."""


class Finding(BaseModel):
    fitting: Fitting
    predictions: list[Prediction] = []


@dataclass
class CrackExperiment(Study[Finding, Results]):
    """Every fitting starts untrained, so none knows an archetype that is held out."""

    material: Material
    scale: Scale
    seed: int = 0
    paper_preset: bool = False

    finding = Finding

    @cached_property
    def blank(self) -> Results:
        material, outcomes, skipped = self.material, [], {}
        for case in CASES:
            try:
                outcomes.append(self._outcome(case, material.split(case, seed=self.seed)))
            except TooFewPairs as error:
                skipped[case.name] = str(error)
        if not outcomes:
            raise Unusable(f"{skipped[CASES[0].name]} Collect more ratings, of more images.")
        return Results(
            scale=self.scale,
            seed=self.seed,
            recipe=self.scale.recipe(paper_preset=self.paper_preset, seed=self.seed),
            fingerprint=material.examples.fingerprint(),
            questions=list(material.examples.questions),
            pairs=len(material.numbers),
            sampled=material.sampled,
            notes=list(material.notes),
            outcomes=outcomes,
            skipped=skipped,
        )

    def trials(self) -> list[Trial]:
        seeds = self.scale.seeds
        return [
            Trial(o.name, number, f"Case {o.name}, fitting {number + 1} of {seeds}")
            for o in self.blank.outcomes
            for number in range(seeds)
        ]

    def attempt(self, trial: Trial, journal: Journal) -> Finding:
        case = next(case for case in CASES if case.name == trial.name)
        seed = self.seed * self.scale.seeds + trial.number
        recipe = self.scale.recipe(paper_preset=self.paper_preset, seed=seed)
        split = self.material.split(case, seed=self.seed)
        training = Training(self.material.examples_of(case), recipe, split=split)
        if weights := Checkpoint.unpacked(journal.checkpoint()).training:
            training.resume(weights)
        ends = time.monotonic() + LONGEST_ROUND_S
        while not training.done:
            training.run_epoch()
            if time.monotonic() > ends:
                journal.save_checkpoint(Checkpoint(training.checkpoint()).packed())
                news = f"{trial.title}: epoch {len(training.history)} of {recipe.epochs}."
                journal.report(news, progress=len(training.history) / recipe.epochs)
                ends = time.monotonic() + LONGEST_ROUND_S
        scores = {"test": training.scores(split.test), "fit": training.scores(split.fit)}
        finding = Finding(fitting=Fitting(seed=seed, scores=scores))
        if case.raters == "all" and not trial.number:
            finding.predictions = self._best_and_worst(training)
        journal.report(f"{trial.title}: finished.", progress=1)
        return finding

    def gather(self, findings: Sequence[Finding]) -> Results:
        results = self.blank.model_copy(deep=True)
        outcomes = {outcome.name: outcome for outcome in results.outcomes}
        for trial, finding in zip(self.trials(), findings, strict=True):
            outcomes[trial.name].fittings.append(finding.fitting)
            results.predictions += finding.predictions
        return results

    def _outcome(self, case: Case, split: Split) -> Outcome:
        questions = self.material.examples.questions
        return Outcome(
            name=case.name,
            pairs={
                "fit": len(split.fit),
                "validation": len(split.validation),
                "test": len(split.test),
                "dropped": split.dropped,
            },
            ceilings=dict(zip(questions, self.material.ceilings(case, split), strict=True)),
            couples={
                "fit": self._couples(np.r_[split.fit, split.validation]),
                "test": self._couples(split.test),
            },
        )

    def _couples(self, rows: Rows) -> list[tuple[str, str, int]]:
        names, pairs = self.material.archetypes, self.material.examples.pairs[rows]
        counts = Counter(tuple(sorted(names[image] or "" for image in pair)) for pair in pairs)
        return [(first, second, n) for (first, second), n in sorted(counts.items()) if first]

    def _best_and_worst(self, training: Training) -> list[Prediction]:
        """A good one and a poor one in turn."""
        examples, rows = training.examples, training.split.test
        rated, predicted = examples.means()[rows, -1], training.predict(rows)[:, -1]
        order = abs(rated - predicted).argsort()[: np.isfinite(rated).sum()]
        return [
            Prediction(
                good=good,
                number=self.material.numbers[rows[place]],
                images=examples.pairs[rows[place]].tolist(),
                rated=rated[place],
                predicted=predicted[place],
            )
            for rank in range(min(SHOWN, len(order) // 2))
            for good, place in ((True, order[rank]), (False, order[-1 - rank]))
        ]
