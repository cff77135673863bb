"""SOAP (Vyas and others, arXiv:2409.11321): AdamW along the principal axes of the gradients.

Plain AdamW is slow to learn faint defects from an input that shadows dominate.
"""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor

MOMENTUM, MEMORY, STEPS_BETWEEN_AXES = 0.95, 0.99, 30


class Moments:
    """Of a kernel's gradients. Its outputs, its inputs and its taps have axes of their own."""

    def __init__(self, like: Tensor) -> None:
        self.count, self.mean, self.square = 0, torch.zeros_like(like), torch.zeros_like(like)
        self.spreads = [like.new_zeros(side, side) for side in like.shape]
        self.axes: list[Tensor] = []

    def direction(self, gradient: Tensor) -> Tensor:
        for number, spread in enumerate(self.spreads):
            rows = gradient.movedim(number, 0).reshape(len(spread), -1)
            spread.addmm_(rows, rows.T, beta=MEMORY, alpha=1 - MEMORY)
        if self.count % STEPS_BETWEEN_AXES == 0:
            self._find_axes()
        self.count += 1
        along = _turned(gradient, self.axes)
        self.mean.lerp_(along, 1 - MOMENTUM)
        self.square.lerp_(along.square_(), 1 - MEMORY)
        unbiased = (1 - MEMORY**self.count) ** 0.5 / (1 - MOMENTUM**self.count)
        return self._back(self.mean / self.square.sqrt().add_(1e-9)).mul_(unbiased)

    def _find_axes(self) -> None:
        """They come in order of spread, so each keeps about its mean square."""
        mean = self._back(self.mean)
        self.axes = [torch.linalg.eigh(spread.double())[1].float() for spread in self.spreads]
        self.mean = _turned(mean, self.axes)

    def _back(self, tensor: Tensor) -> Tensor:
        return _turned(tensor, [axes.T for axes in self.axes])


class Soap(torch.optim.Optimizer):
    """It takes over another optimiser's groups, with their rates and decays."""

    def __init__(self, groups: Iterable[dict[str, Any]]) -> None:
        super().__init__(groups, {})
        self.moments: dict[Tensor, Moments] = {}

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        for group in self.param_groups:
            for weights in group["params"]:
                gradient = weights.grad.flatten(min(2, weights.ndim - 1)).contiguous()
                if weights not in self.moments:
                    self.moments[weights] = Moments(gradient)
                direction = self.moments[weights].direction(gradient).view(weights.shape)
                weights.mul_(1 - group["lr"] * group["weight_decay"])
                weights.sub_(direction, alpha=group["lr"])


def _turned(tensor: Tensor, axes: list[Tensor]) -> Tensor:
    """Each product moves the first dimension to the end, so all come back to their places."""
    turned = tensor
    for matrix in axes:
        turned = turned.reshape(len(matrix), -1).T @ matrix
    return turned.view(tensor.shape)
