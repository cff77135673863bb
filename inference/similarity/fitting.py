"""Fitting the network to every single rating, an epoch at a time."""

from copy import deepcopy
from io import BytesIO

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from crackgen.patterns import Floats
from inference.devices import best_device
from inference.similarity.cards import Card, Epoch, Recipe, Score
from inference.similarity.examples import Examples
from inference.similarity.network import BATCH, SiameseNetwork, new_network
from inference.similarity.scores import macro_mae, r_squared
from inference.similarity.splits import Rows, Split

PAPER_DECAY = 0.99
MIN_STEPS = 8
"""A small campaign is gone through several times an epoch, or batch norm would never settle."""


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
        self.as_paper = recipe.preset == "paper"
        torch.manual_seed(recipe.seed)
        self.network = (start or new_network(recipe, *examples.votes.shape[1:])).to(self.device)
        self.steps = max(
            1 if self.as_paper else MIN_STEPS, -(-len(self.split.fit) // recipe.batch_pairs)
        )
        head = [self.network.log_gaps, self.network.log_sharpness]
        encoder = self.network.encoder.parameters()
        self.optimiser = torch.optim.AdamW(encoder, weight_decay=recipe.weight_decay, fused=True)
        self.optimiser.add_param_group({"params": head, "weight_decay": 0})
        self.history: list[Epoch] = []
        self.best_weights: dict[str, Tensor] = {}
        """Empty in the paper's preset, which keeps its last epoch."""

    @property
    def done(self) -> bool:
        return len(self.history) >= self.recipe.epochs

    def run_epoch(self) -> Epoch:
        rng = np.random.default_rng([self.recipe.seed, len(self.history)])
        size = min(self.recipe.batch_pairs, len(self.split.fit))
        self.network.train()
        losses = []
        for step, rows in enumerate(np.resize(rng.permutation(self.split.fit), (self.steps, size))):
            self._set_learning_rate(len(self.history) + (step + 0.5) / self.steps)
            rasters = self.examples.rasters[self.examples.pairs[rows]]
            if not self.as_paper:
                mirrored = rng.random(size) < 0.5  # Two patterns are as alike in a mirror.
                rasters[mirrored] = rasters[mirrored, ..., ::-1]
            loss = self._loss(self._distances(rasters), rows)
            self.optimiser.zero_grad()
            loss.backward()
            self.optimiser.step()
            losses.append(loss.item())
        with torch.no_grad():
            validation = self._loss(self._predict(self.split.validation), self.split.validation)
        epoch = Epoch(fit_loss=float(np.mean(losses)), validation_loss=validation.item())
        is_best = all(epoch.validation_loss < past.validation_loss for past in self.history)
        if is_best and not self.as_paper:
            self.best_weights = deepcopy(self.network.state_dict())
        self.history.append(epoch)
        return epoch

    def checkpoint(self) -> bytes:
        buffer = BytesIO()
        history = [epoch.model_dump() for epoch in self.history]
        state = [self.network.state_dict(), self.optimiser.state_dict(), self.best_weights, history]
        torch.save(state, buffer)
        return buffer.getvalue()

    def resume(self, checkpoint: bytes) -> None:
        weights, moments, self.best_weights, history = torch.load(
            BytesIO(checkpoint), self.device, weights_only=True
        )
        self.network.load_state_dict(weights)
        self.optimiser.load_state_dict(moments)
        self.history = [Epoch(**epoch) for epoch in history]

    def finish(self, *, trained_on: str, simulated: bool) -> tuple[SiameseNetwork, Card]:
        """The best epoch's network, and its scores on the pairs that it has never seen."""
        if self.best_weights:
            self.network.load_state_dict(self.best_weights)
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

    def _set_learning_rate(self, epochs_done: float) -> None:
        """Up over the first tenth of the training, then down to zero; the paper's only decays."""
        share = epochs_done / self.recipe.epochs
        factor = min(share / 0.1, (1 - share) / 0.9)
        factor = PAPER_DECAY ** int(epochs_done) if self.as_paper else factor
        for group in self.optimiser.param_groups:
            group["lr"] = self.recipe.learning_rate * factor

    def _distances(self, rasters: NDArray[np.uint8]) -> Tensor:
        images = torch.from_numpy(rasters).to(self.device).flatten(0, 1)
        first, second = self.network(images).unflatten(0, (len(rasters), 2)).unbind(1)
        distances: Tensor = torch.linalg.vector_norm(first - second, dim=-1)
        return distances

    def _predict(self, rows: NDArray[np.intp]) -> Tensor:
        self.network.eval()
        batches = np.array_split(self.examples.pairs[rows], 1 + len(rows) // BATCH)
        with torch.no_grad():
            return torch.cat([self._distances(self.examples.rasters[batch]) for batch in batches])

    def _loss(self, distances: Tensor, rows: NDArray[np.intp]) -> Tensor:
        votes = torch.from_numpy(self.examples.votes[rows]).to(self.device)
        chances = self.network.probabilities(distances)
        if not self.as_paper:
            return -(votes * (chances + 1e-6).log()).sum() / votes.sum().clamp(min=1)
        counts, levels = votes.sum(-1, keepdim=True), torch.arange(votes.shape[-1]).to(votes)
        errors = (chances - votes / counts.clamp(min=1)) @ levels
        return errors[counts[..., 0] > 0].square().mean()
