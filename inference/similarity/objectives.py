"""What a training minimises, and at what pace: Fissura's way, and the paper's."""

from copy import deepcopy
from typing import Any, cast

import numpy as np
import torch
from torch import Tensor

from inference.similarity.cards import Recipe
from inference.similarity.network import SiameseNetwork
from inference.similarity.weighing import Weighing

MIN_STEPS = 16
"""A small campaign is gone through several times an epoch."""
WEIGHTS_HASTE = 10
"""The few weights of the measures, and the thresholds, learn this many times faster."""
PAPER_DECAY = 0.99


class Likelihood:
    """The chance of every single rating, with a prior that holds the network near its start."""

    def __init__(self, network: SiameseNetwork, recipe: Recipe, votes: Tensor) -> None:
        self.network, self.recipe = network, recipe
        self.encoder = cast("Weighing", network.encoder)
        self.start = deepcopy(self.encoder).requires_grad_(False)
        self.steps = max(MIN_STEPS, -(-len(votes) // recipe.batch_pairs))
        self.ratings = max(1.0, votes.sum().item() / votes.shape[1])

    def parameter_groups(self) -> list[dict[str, Any]]:
        encoder, rate = self.encoder, self.recipe.learning_rate
        few = [encoder.weights, self.network.log_gaps, self.network.log_sharpness]
        many = [encoder.hidden, encoder.offsets, encoder.corrections]
        return [
            {"params": few, "full_lr": WEIGHTS_HASTE * rate, "weight_decay": 0},
            {"params": many, "full_lr": rate, "weight_decay": self.recipe.weight_decay},
        ]

    def pace(self, epochs_done: float) -> float:
        """Up over the first tenth of the training, then down to zero."""
        share = epochs_done / self.recipe.epochs
        return min(share / 0.1, (1 - share) / 0.9)

    def augmented(self, pairs: Tensor, rng: np.random.Generator) -> Tensor:
        """Two patterns are as alike in a mirror."""
        mirrored = torch.from_numpy(rng.random((len(pairs), 1, 1)) < 0.5)
        return torch.where(mirrored, pairs * self.encoder.in_a_mirror.cpu(), pairs)

    def loss(self, chances: Tensor, votes: Tensor) -> Tensor:
        return -(votes * (chances + 1e-6).log()).sum() / votes.sum().clamp(min=1)

    def penalty(self) -> Tensor | float:
        return self.encoder.cost_of_leaving(self.start) / self.ratings


class PaperObjective:
    """The squared error of each pair's mean rating, by Adam at a slowly decaying rate."""

    def __init__(self, network: SiameseNetwork, recipe: Recipe, votes: Tensor) -> None:
        self.network, self.recipe = network, recipe
        self.steps = -(-len(votes) // recipe.batch_pairs)

    def parameter_groups(self) -> list[dict[str, Any]]:
        everything = list(self.network.parameters())
        return [{"params": everything, "full_lr": self.recipe.learning_rate, "weight_decay": 0}]

    def pace(self, epochs_done: float) -> float:
        return PAPER_DECAY ** int(epochs_done)

    def augmented(self, pairs: Tensor, rng: np.random.Generator) -> Tensor:
        return pairs

    def loss(self, chances: Tensor, votes: Tensor) -> Tensor:
        counts, levels = votes.sum(-1, keepdim=True), torch.arange(votes.shape[-1]).to(votes)
        errors, rated = (chances - votes / counts.clamp(min=1)) @ levels, counts[..., 0] > 0
        return errors[rated].square().sum() / rated.sum().clamp(min=1)

    def penalty(self) -> Tensor | float:
        return 0.0
