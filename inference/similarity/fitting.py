"""Fitting the network to every single rating, an epoch at a time."""

from copy import deepcopy
from io import BytesIO

import numpy as np
import torch
from torch import Tensor

from crackgen.patterns import Floats
from inference.devices import best_device
from inference.similarity.cards import Card, Epoch, Recipe, Score
from inference.similarity.examples import Examples
from inference.similarity.network import BATCH, SiameseNetwork, new_network
from inference.similarity.objectives import Likelihood, PaperObjective
from inference.similarity.scores import macro_mae, r_squared
from inference.similarity.splits import Rows, Split


class Training:
    """Call `run_epoch` until `done`, then `finish`. A seed gives one result, resumed or not."""

    def __init__(
        self,
        examples: Examples,
        recipe: Recipe,
        *,
        start: SiameseNetwork | None = None,
        split: Split | None = None,
    ) -> None:
        self.examples, self.recipe, self.device = examples, recipe, best_device()
        self.split = split or examples.split(recipe.seed)
        torch.manual_seed(recipe.seed)
        network = deepcopy(start) or new_network(
            recipe, examples.questions, examples.votes.shape[2]
        )
        self.network = network.to(self.device)
        self.inputs, self.votes = network.inputs(examples.rasters), torch.from_numpy(examples.votes)
        objective = PaperObjective if recipe.preset == "paper" else Likelihood
        self.objective = objective(network, recipe, self.votes[self.split.fit])
        self.optimiser = torch.optim.AdamW(self.objective.parameter_groups(), fused=True)
        self.history: list[Epoch] = []

    @property
    def done(self) -> bool:
        return len(self.history) >= self.recipe.epochs

    def run_epoch(self) -> Epoch:
        rng = np.random.default_rng([self.recipe.seed, len(self.history)])
        steps, size = self.objective.steps, min(self.recipe.batch_pairs, len(self.split.fit))
        self.network.train()
        losses = []
        for step, rows in enumerate(np.resize(rng.permutation(self.split.fit), (steps, size))):
            pace = self.objective.pace(len(self.history) + (step + 0.5) / steps)
            for group in self.optimiser.param_groups:
                group["lr"] = pace * group["full_lr"]
            inputs = self.objective.augmented(self.inputs[self.examples.pairs[rows]], rng)
            loss = self._loss(self._distances(inputs), rows)
            self.optimiser.zero_grad()
            torch.autograd.backward(loss + self.objective.penalty())
            self.optimiser.step()
            losses.append(loss.item())
        with torch.no_grad():
            validation = self._loss(self._predict(self.split.validation), self.split.validation)
        epoch = Epoch(fit_loss=float(np.mean(losses)), validation_loss=validation.item())
        self.history.append(epoch)
        return epoch

    def checkpoint(self) -> bytes:
        buffer = BytesIO()
        history = [epoch.model_dump() for epoch in self.history]
        torch.save([self.network.state_dict(), self.optimiser.state_dict(), history], buffer)
        return buffer.getvalue()

    def resume(self, checkpoint: bytes) -> None:
        """A checkpoint of another kind of network is passed over: training starts afresh."""
        weights, moments, *_, history = torch.load(
            BytesIO(checkpoint), self.device, weights_only=True
        )
        if weights.keys() == self.network.state_dict().keys():
            self.network.load_state_dict(weights)
            self.optimiser.load_state_dict(moments)
            self.history = [Epoch(**epoch) for epoch in history]

    def finish(self, *, trained_on: str, simulated: bool) -> tuple[SiameseNetwork, Card]:
        """The network, and its scores on the pairs that it has never seen."""
        return self.network, Card(
            questions=list(self.examples.questions),
            levels=self.examples.votes.shape[2],
            trained_on=trained_on,
            simulated=simulated,
            fingerprint=self.examples.fingerprint(),
            recipe=self.recipe,
            pairs={
                "fit": len(self.split.fit),
                "validation": len(self.split.validation),
                "test": len(self.split.test),
                "dropped": self.split.dropped,
            },
            history=self.history,
            scores=self.scores(self.split.test),
        )

    def predict(self, rows: Rows) -> Floats:
        """The mean ratings that the network now expects, shaped (pairs, questions)."""
        return self.network.scores(self._predict(rows).cpu().numpy()).astype(float)

    def scores(self, rows: Rows) -> dict[str, Score]:
        predicted, means, scores = self.predict(rows), self.examples.means(), {}
        for column, question in enumerate(self.examples.questions):
            truth, fitted = means[rows, column], means[self.split.fit, column]
            known, fitted = ~np.isnan(truth), fitted[~np.isnan(fitted)]
            truth, guess = truth[known], predicted[known, column]
            scores[question] = Score(
                r2=r_squared(truth, guess),
                ma_mae=macro_mae(truth, guess),
                baseline_ma_mae=macro_mae(truth, np.array(fitted.mean())) if len(fitted) else None,
            )
        return scores

    def _distances(self, inputs: Tensor) -> Tensor:
        first, second = self.network(inputs.flatten(0, 1)).unflatten(0, (len(inputs), 2)).unbind(1)
        distances: Tensor = torch.linalg.vector_norm(first - second, dim=-1)
        return distances

    def _predict(self, rows: Rows) -> Tensor:
        self.network.eval()
        batches = np.array_split(self.examples.pairs[rows], 1 + len(rows) // BATCH)
        with torch.no_grad():
            return torch.cat([self._distances(self.inputs[batch]) for batch in batches])

    def _loss(self, distances: Tensor, rows: Rows) -> Tensor:
        votes = self.votes[rows].to(self.device)
        return self.objective.loss(self.network.probabilities(distances), votes)
