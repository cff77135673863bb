"""Fissura's encoder: it learns how much each measure counts for each question, and corrections."""

from collections.abc import Sequence
from typing import Self

import numpy as np
import torch
from torch import Tensor, nn

from crackgen.rasters import SHAPE
from inference.similarity.measures import measure

HIDDEN = 128
FIRST_WEIGHTS = {"pattern": (0.5, 0.02), "severity": (0.02, 1.0)}
"""For the measures of shape and of size, where a question's wording says which it asks about."""
OTHER_FIRST_WEIGHTS = (0.5, 0.25)
WEIGHT_COST, HIDDEN_COST, CORRECTION_COST, QUESTION_COST, SHIFT_COST = 2, 0.1, 60, 60, 50
"""What it costs to move from the start, beside the log-likelihood of a question's ratings."""


class Weighing(nn.Module):
    """Few pairs settle a weight for each group of measures. The corrections start at nothing.

    It therefore tells apart patterns of kinds that it has never seen.
    """

    groups: Tensor
    in_a_mirror: Tensor
    telling: Tensor

    def __init__(self, questions: Sequence[str]) -> None:
        super().__init__()
        _, groups, in_a_mirror, telling = measure(np.zeros((1, *SHAPE), np.uint8))
        self.register_buffer("groups", torch.from_numpy(groups), persistent=False)
        self.register_buffer("in_a_mirror", torch.from_numpy(in_a_mirror), persistent=False)
        self.register_buffer("telling", torch.from_numpy(telling[groups]), persistent=False)
        first = torch.tensor([FIRST_WEIGHTS.get(name, OTHER_FIRST_WEIGHTS) for name in questions])
        self.weights = nn.Parameter(first[:, (telling == 0).astype(int)])
        self.hidden = nn.Parameter(torch.randn(len(groups), HIDDEN) / len(groups) ** 0.5)
        self.offsets = nn.Parameter(torch.zeros(HIDDEN))
        self.corrections = nn.Parameter(torch.zeros(HIDDEN, len(questions), len(groups)))

    def forward(self, measures: Tensor) -> Tensor:
        weighed = measures[:, None] * self.weights.abs()[:, self.groups]
        hidden = nn.functional.gelu(measures @ self.hidden + self.offsets)
        return weighed + (hidden @ self.corrections.flatten(1)).view_as(weighed)

    def diagnostic(self, measures: Tensor, pattern: Tensor) -> Tensor:
        """Where causes are sought: the embedding for the pattern question, plus the plain shape.

        Raters may pay no heed to what a crack touches, but its cause depends on that.
        """
        return pattern / 2 + measures.to(pattern) * self.telling

    def cost_of_leaving(self, start: Self) -> Tensor:
        """A prior about the start. A question whose ratings need no corrections gets none."""
        corrections, hidden = self.corrections - start.corrections, self.hidden - start.hidden
        # A trained start's corrections also shift when the hidden layer under them moves.
        moved = torch.vstack([hidden, self.offsets - start.offsets])
        shifts = torch.tensordot(moved, start.corrections, 1)
        cost: Tensor = (
            WEIGHT_COST * (self.weights - start.weights).square().sum()
            + HIDDEN_COST * hidden.square().sum()
            + CORRECTION_COST * corrections.square().sum()
            + QUESTION_COST * torch.linalg.vector_norm(corrections, dim=(0, 2)).sum()
            + SHIFT_COST * torch.linalg.vector_norm(shifts, dim=(0, 2)).sum()
        )
        return cost
