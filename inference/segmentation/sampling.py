"""Running a network on a window: plainly, with dropout (MCD), and with augmentations (TTA)."""

from collections.abc import Iterator
from math import prod

import torch
from torch import Tensor

from inference.devices import best_device, mixed_precision
from inference.segmentation import draws
from inference.segmentation.boxes import Box
from inference.segmentation.networks import Network
from inference.segmentation.windows import Readable, read_window

BATCH_PX = {"cpu": 0, "cuda": 4_000_000}
"""A CPU is fastest with one sample at a time, which stays in its cache."""


class Sampler:
    """Probabilities within one box of a raster. Samples come in batches."""

    def __init__(self, frozen: Network, source: Readable, box: Box) -> None:
        self.device = best_device()
        self.network = frozen.to(self.device)
        window = read_window(source, box, stride=frozen.stride, margin=frozen.reach)
        self.box, self.outer, self.image = box, window.box, window.image.to(self.device)
        self.valid = window.valid[box.inside(window.box)]
        self.batch = max(1, BATCH_PX[self.device.type] // prod(self.outer.shape))

    def plain(self) -> Tensor:
        """The mean over the four flips, in full precision, without dropout or noise."""
        planes = (self.network(self.image.flip(axes)).flip(axes) for axes in draws.FLIPS)
        return torch.cat([self._chances(logits, self.box) for logits in planes]).mean(dim=0)

    def mcd(self, count: int, box: Box, *, seed: int) -> Iterator[Tensor]:
        features: list[Tensor] = []
        for numbers in self._batches(count):
            keeps = draws.dropout_keeps(self.network, numbers, seed=seed)
            with mixed_precision(self.device):
                features = features or self.network.encode(self.image)
                logits = self.network.decode(features, [keep.to(features[0]) for keep in keeps])
            yield self._chances(logits, box)

    def tta(self, count: int, box: Box, *, seed: int) -> Iterator[Tensor]:
        for numbers in self._batches(count):
            changes = [draws.augmentation(number, seed=seed) for number in numbers]
            images = torch.cat([change.applied(self.image, self.outer) for change in changes])
            with mixed_precision(self.device):
                logits = self.network(images)
            planes = [change.undone(plane) for change, plane in zip(changes, logits, strict=True)]
            yield self._chances(torch.stack(planes), box)

    def _batches(self, count: int) -> Iterator[range]:
        return (range(count)[start : start + self.batch] for start in range(0, count, self.batch))

    def _chances(self, logits: Tensor, box: Box) -> Tensor:
        return logits[:, *box.inside(self.outer)].float().sigmoid()
