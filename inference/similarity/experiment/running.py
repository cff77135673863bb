"""Fitting each case with each seed, a resumable step at a time."""

import time
from collections import Counter
from collections.abc import Iterator
from itertools import product

import numpy as np

from inference.errors import Unusable
from inference.experiments.checkpoints import State, identity_of, packed, unpacked
from inference.similarity.cases import CASES, Case, TooFewPairs
from inference.similarity.experiment.design import Scale
from inference.similarity.experiment.material import Material
from inference.similarity.experiment.results import Fitting, Outcome, Prediction, Results
from inference.similarity.fitting import Training
from inference.similarity.splits import Rows, Split

LONGEST_ROUND_S = 120
SHOWN = 3
"""Good predictions, and as many poor ones."""


class _State(State):
    results: Results


class CrackExperiment:
    """Every fitting starts untrained, so none knows an archetype that is held out."""

    def __init__(
        self,
        material: Material,
        scale: Scale,
        *,
        seed: int = 0,
        paper_preset: bool = False,
    ) -> None:
        self.material, self.splits, skipped = material, dict[Case, Split](), {}
        for case in CASES:
            try:
                self.splits[case] = material.split(case, seed=seed)
            except TooFewPairs as error:
                skipped[case.name] = str(error)
        if not self.splits:
            raise Unusable(f"{skipped[CASES[0].name]} Collect more ratings, of more images.")
        self.results = Results(
            scale=scale,
            seed=seed,
            recipe=scale.recipe(paper_preset=paper_preset, seed=seed),
            fingerprint=material.examples.fingerprint(),
            questions=list(material.examples.questions),
            pairs=len(material.numbers),
            sampled=material.sampled,
            notes=list(material.notes),
            outcomes=[self._outcome(case, split) for case, split in self.splits.items()],
            skipped=skipped,
        )
        self.identity = identity_of(self.results)
        self.training: Training | None = None

    @property
    def progress(self) -> float:
        """Work is counted in pairs to fit on."""
        outcomes, seeds = self.results.outcomes, self.results.scale.seeds
        done: float = sum(o.pairs["fit"] * len(o.fittings) for o in outcomes)
        if training := self.training:
            done += len(training.split.fit) * len(training.history) / training.recipe.epochs
        return done / sum(o.pairs["fit"] * seeds for o in outcomes)

    def follow(self, checkpoint: bytes | None = None) -> Iterator[str]:
        state, weights = unpacked(checkpoint, self._state)
        self.results, seeds = state.results, state.results.scale.seeds
        cases = zip(self.splits, self.results.outcomes, strict=True)
        for (case, outcome), number in product(cases, range(seeds)):
            if number == len(outcome.fittings):
                title = f"Case {case.name}, fitting {number + 1} of {seeds}"
                for news in self._fit(case, outcome, self.results.seed * seeds + number, weights):
                    yield f"{title}: {news}."
                weights = b""

    def checkpoint(self) -> bytes:
        return packed(self._state, self.training.checkpoint() if self.training else b"")

    @property
    def _state(self) -> _State:
        return _State(identity=self.identity, results=self.results)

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

    def _fit(self, case: Case, outcome: Outcome, seed: int, weights: bytes) -> Iterator[str]:
        recipe, split = self.results.recipe.model_copy(update={"seed": seed}), self.splits[case]
        self.training = training = Training(self.material.examples_of(case), recipe, split=split)
        if weights:
            training.resume(weights)
        ends = time.monotonic() + LONGEST_ROUND_S
        while not training.done:
            training.run_epoch()
            if time.monotonic() > ends:
                yield f"epoch {len(training.history)} of {recipe.epochs}"
                ends = time.monotonic() + LONGEST_ROUND_S
        _, card = training.finish(trained_on=f"case {case.name}", simulated=False)
        if case.raters == "all" and not outcome.fittings:
            self.results.predictions = self._best_and_worst(training)
        scores = {"test": card.scores, "fit": training.scores(split.fit)}
        outcome.fittings.append(Fitting(seed=seed, scores=scores))
        self.training = None
        yield "finished"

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
