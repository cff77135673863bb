"""Fitting a network within a budget of steps or of time, a round at a time."""

import math
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from copy import deepcopy
from io import BytesIO
from typing import Any

import numpy as np
import torch
from torch import Tensor

from inference.devices import best_device, mixed_precision
from inference.errors import Unusable
from inference.segmentation.cards import Round
from inference.segmentation.crops import Crops
from inference.segmentation.examples import CENTRELINE, Example, labelled_tiles
from inference.segmentation.labels import TARGET, UNLABELLED
from inference.segmentation.losses import loss_of
from inference.segmentation.networks import Network
from inference.segmentation.recipes import Recipe
from inference.segmentation.windows import read_window

ROUNDS = 20
LONGEST_ROUND_S = 120


class Training:
    """Call `run_round` until `done`. `best` then holds the weights that validated best.

    Under a limit of steps, a seed gives one result on a CPU, resumed or not. Under a limit of time,
    the learning rate follows the clock, so the result also depends on the machine's speed.
    """

    def __init__(
        self,
        network: Network,
        recipe: Recipe,
        fit: Sequence[Example],
        validation: Sequence[Example],
    ) -> None:
        self.recipe, self.device = recipe, best_device()
        self.seconds = 60 * (recipe.minutes or math.inf)
        self.network = network.to(self.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.averaged = deepcopy(self.network)
        self.crops = Crops(fit, recipe)
        self.checks = labelled_tiles(validation, patches_a_side=network.patches_a_side, worth=4)
        steps_an_epoch = math.ceil(self.crops.labelled_px / recipe.crop_px**2 / recipe.batch)
        self.steps = min(recipe.steps or math.inf, (recipe.epochs or math.inf) * steps_an_epoch)
        self.optimiser = _optimiser(self.network, recipe)
        self.scaler = torch.GradScaler(enabled=self.device.type == "cuda")
        self.step, self.spent_s, self.validation_s = 0, 0.0, 0.0
        self.history: list[Round] = []
        self.best: dict[str, Tensor] = {}

    @property
    def progress(self) -> float:
        return min(1, max(self.step / self.steps, self.spent_s / self.seconds))

    @property
    def done(self) -> bool:
        return self.progress == 1 and bool(self.history)

    def run_round(self) -> Round:
        began, before = time.monotonic(), self.spent_s
        goal = min(1, (_rounds_in(self.progress) + 1) / ROUNDS)
        if self.seconds < math.inf:  # A short budget is not to go on validating.
            goal = min(1, max(goal, self.progress + 15 * self.validation_s / self.seconds))
        losses = []
        self.network.train()
        for batch in self._batches():
            losses.append(self._learn(batch))
            self.spent_s = before + time.monotonic() - began
            if self.progress >= goal or self.spent_s - before > LONGEST_ROUND_S:
                break
        latest = Round(step=self.step, fit_loss=np.mean(losses), validation_loss=self._validate())
        if not math.isfinite(latest.validation_loss):
            raise Unusable("The training diverged. Try another seed, or another recipe.")
        rivals = [past.validation_loss for past in self.history if self._planned(past)]
        if self._planned(latest) and all(latest.validation_loss < loss for loss in rivals):
            self.best = deepcopy(self.averaged.state_dict())
        self.history.append(latest)
        self.validation_s = before + time.monotonic() - began - self.spent_s
        self.spent_s += self.validation_s
        return latest

    def checkpoint(self) -> bytes:
        buffer = BytesIO()
        parts = [part.state_dict() for part in self._parts]
        history = [past.model_dump() for past in self.history]
        torch.save([parts, self.best, history, self.spent_s], buffer)
        return buffer.getvalue()

    def resume(self, checkpoint: bytes) -> None:
        parts, self.best, history, self.spent_s = torch.load(
            BytesIO(checkpoint), self.device, weights_only=True
        )
        for part, state in zip(self._parts, parts, strict=True):
            if state:  # Only a GPU has a scaler.
                part.load_state_dict(state)
        self.history = [Round(**past) for past in history]
        self.step = self.history[-1].step

    def _planned(self, ended: Round) -> bool:
        """A slow machine ends extra rounds by the clock. Under a budget of steps, none counts."""
        before, after = (_rounds_in(step / self.steps) for step in (ended.step - 1, ended.step))
        return self.seconds < math.inf or after > before

    @property
    def _parts(self) -> list[Any]:
        return [self.network, self.averaged, self.optimiser, self.scaler]

    def _batches(self) -> Iterator[Tensor]:
        """The cores draw a batch each, and then learn together: doing both at once is slower."""
        cores = min(torch.get_num_threads(), 8)
        with ThreadPoolExecutor(cores) as pool:
            while True:
                for batch in list(pool.map(self.crops.batch, range(self.step, self.step + cores))):
                    yield torch.from_numpy(batch).to(self.device)

    def _learn(self, batch: Tensor) -> float:
        torch.manual_seed(self.recipe.seed * 1_000_003 + self.step)
        if self.recipe.anneal:  # Up over the first twentieth, then down to nearly nothing.
            share = min(self.progress / 0.05, (1 - self.progress) / 0.95)
            for group in self.optimiser.param_groups:
                group["lr"] = self.recipe.learning_rate * max(share, 0.01)
        with mixed_precision(self.device):
            logits = self.network(batch[:, :-3])
        loss = self._loss(logits.float(), batch[:, -3:])
        self.optimiser.zero_grad()
        self.scaler.scale(loss).backward()
        if self.recipe.clip_norm:
            self.scaler.unscale_(self.optimiser)
            for parameter in self.network.parameters():  # One by one, as MATLAB's "l2norm" does.
                torch.nn.utils.clip_grad_norm_(parameter, self.recipe.clip_norm)
        self.scaler.step(self.optimiser)
        self.scaler.update()
        self.step += 1
        self._average()
        return loss.item()

    @torch.no_grad()
    def _average(self) -> None:
        """Weights averaged over the latest steps validate more steadily, and generalise better."""
        share = min(1, 1 / (self.recipe.averaging * self.step or 1))
        means, latest = (
            [*net.parameters(), *net.buffers()] for net in (self.averaged, self.network)
        )
        for mean, value in zip(means, latest, strict=True):
            if mean.is_floating_point():
                mean.lerp_(value, share)

    @torch.no_grad()
    def _validate(self) -> float:
        network, logits, labels = self.averaged.frozen(), [], []
        for example, (box, _) in self.checks:
            window = read_window(example, box, stride=network.stride, margin=0)
            plane = network(window.image.to(self.device))[0, *box.inside(window.box)]
            marks = example.labels(box)
            lines = example.planes[CENTRELINE, *box.inside(example.extent)]
            logits.append(plane.flatten().cpu())
            labels.append(
                np.stack([marks == TARGET, lines > 0, marks != UNLABELLED]).reshape(3, -1)
            )
        truth = torch.from_numpy(np.concatenate(labels, axis=1)).float()
        return self._loss(torch.cat(logits)[None], truth[None]).item()

    def _loss(self, logits: Tensor, labels: Tensor) -> Tensor:
        return loss_of(logits, labels, self.recipe, target_share=self.crops.target_share)


def _rounds_in(progress: float) -> int:
    return math.floor(progress * ROUNDS + 1e-9)


def _optimiser(network: Network, recipe: Recipe) -> torch.optim.Optimizer:
    groups = [
        {"params": [p for p in network.parameters() if (p.ndim > 1) == decays]}
        | {"weight_decay": recipe.weight_decay * decays}
        for decays in (True, False)
    ]
    if recipe.optimiser == "sgd":
        return torch.optim.SGD(groups, recipe.learning_rate, momentum=0.8)
    return torch.optim.AdamW(groups, recipe.learning_rate, betas=(0.9, 0.99), fused=True)
