"""Training one of the paper's networks on tiles, a round at a time."""

import time
from io import BytesIO
from math import ceil, radians

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from inference.decks.experiment.design import TILE_PX
from inference.decks.experiment.network import TileUNet
from inference.decks.experiment.preparing import DELAMINATED, Bytes
from inference.decks.experiment.tiling import Tiles, cut, joined
from inference.devices import best_device
from inference.segmentation.fitting import LONGEST_ROUND_S
from inference.segmentation.rasters import Mask
from inference.segmentation.recipes import Augmentation, Recipe

MOMENTUM = 0.8
UNDEFINED = -1
"""The label of what an augmentation brings in from beyond a tile."""


class TileTraining:
    """Call `run_round` until `done`. A step depends only on the seed and the step's number."""

    def __init__(self, tiles: Tiles, recipe: Recipe, *, width: int) -> None:
        self.tiles, self.recipe, self.device = tiles, recipe, best_device()
        counts = np.bincount(tiles.labels.ravel(), minlength=2)
        weights = counts.sum() / counts.clip(1) if recipe.balance_classes else np.ones(len(counts))
        self.weights = torch.tensor(weights, dtype=torch.float32, device=self.device)
        self.level = float(tiles.grey.mean()) / 255
        torch.manual_seed(recipe.seed)
        network = TileUNet(width=width, classes=len(counts), dropout=recipe.dropout)
        self.network = network.to(self.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.optimiser = torch.optim.SGD(
            network.parameters(), recipe.learning_rate, MOMENTUM, weight_decay=recipe.weight_decay
        )
        self.steps_an_epoch = max(1, tiles.number // recipe.batch)
        self.step, self.steps = 0, recipe.steps or (recipe.epochs or 0) * self.steps_an_epoch

    @property
    def progress(self) -> float:
        return self.step / self.steps

    @property
    def done(self) -> bool:
        return self.step == self.steps

    def run_round(self) -> None:
        ends = time.monotonic() + LONGEST_ROUND_S
        self.network.train()
        self._learn()
        while not self.done and time.monotonic() < ends:
            self._learn()

    def checkpoint(self) -> bytes:
        buffer = BytesIO()
        torch.save([self.network.state_dict(), self.optimiser.state_dict(), self.step], buffer)
        return buffer.getvalue()

    def resume(self, checkpoint: bytes) -> None:
        weights, moments, self.step = torch.load(
            BytesIO(checkpoint), self.device, weights_only=True
        )
        self.network.load_state_dict(weights)
        self.optimiser.load_state_dict(moments)

    def accuracy(self, tiles: Tiles) -> float:
        """Over all of the annotation's classes, as the paper follows its training."""
        return float(np.mean(self._classes(tiles.grey) == tiles.labels))

    def mask(self, grey: Bytes) -> Mask:
        """As in the paper, the network sees nothing around a tile."""
        return joined(self._classes(cut(grey)) == DELAMINATED, grey.shape)

    @torch.no_grad()
    def _classes(self, grey: Bytes) -> Bytes:
        self.network.eval()
        batches = np.array_split(grey, ceil(len(grey) / 100))
        found = (self.network(self._images(batch) - self.level) for batch in batches)
        return np.concatenate([logits.max(dim=1).indices.byte().cpu().numpy() for logits in found])

    def _images(self, grey: Bytes) -> Tensor:
        return torch.from_numpy(grey).to(self.device)[:, None] / 255

    def _learn(self) -> None:
        recipe, (epoch, place) = self.recipe, divmod(self.step, self.steps_an_epoch)
        order = np.random.default_rng([recipe.seed, epoch]).permutation(self.tiles.number)
        grey, labels = self.tiles.chosen(order[place * recipe.batch :][: recipe.batch])
        torch.manual_seed(recipe.seed * 1_000_003 + self.step)
        images, truth = augmented(
            self._images(grey), torch.from_numpy(labels).to(self.device), recipe.augmentation
        )
        logits = self.network(images - self.level)
        self.optimiser.zero_grad()
        functional.cross_entropy(logits, truth, self.weights, ignore_index=UNDEFINED).backward()
        if recipe.clip_norm:
            for parameter in self.network.parameters():  # One by one, as MATLAB's "l2norm" does.
                parameter.grad *= (recipe.clip_norm / parameter.grad.norm()).clamp(max=1)
        self.optimiser.step()
        self.step += 1


def augmented(images: Tensor, labels: Tensor, limits: Augmentation) -> tuple[Tensor, Tensor]:
    """Each tile is moved on its own. What comes in from beyond it is black, and has no label."""
    angle, *draws = 2 * torch.rand(7, len(images)) - 1
    angle *= radians(limits.rotation_deg)
    scales = [1 + draw * limits.stretch for draw in draws[:2]]
    shears = [(draw * radians(limits.shear_deg)).tan() for draw in draws[2:4]]
    shifts = torch.stack(draws[4:], dim=1) * limits.shift_px * 2 / TILE_PX
    turn = torch.stack([angle.cos(), -angle.sin(), angle.sin(), angle.cos()], dim=1)
    skew = torch.stack([scales[0], *shears, scales[1]], dim=1)
    moves = torch.cat([turn.view(-1, 2, 2) @ skew.view(-1, 2, 2), shifts[:, :, None]], dim=2)
    grid = functional.affine_grid(moves.to(images), [*images.shape], align_corners=False)
    planes = torch.cat([images, labels[:, None].float() - UNDEFINED], dim=1)
    moved = functional.grid_sample(planes, grid, "nearest", align_corners=False)
    return moved[:, :1], moved[:, 1].long() + UNDEFINED
