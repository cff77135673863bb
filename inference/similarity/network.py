"""The Siamese network: an embedding per image, a distance per question, and an ordinal head."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from crackgen.rasters import SHAPE

DIMENSIONS = 24
BATCH = 512


def _stage(inputs: int, outputs: int, *, kernel: int = 3, stride: int = 2) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, bias=False),
        nn.BatchNorm2d(outputs),
        nn.ReLU(inplace=True),
    )


class SiameseNetwork(nn.Module):
    """Nothing is pooled across the facade, because a crack's position carries its cause."""

    trial_widths_mm: tuple[float, ...] = (10.0, 20.0, 27.5)
    """A pattern without widths is tried at each of these."""

    def __init__(self, questions: int, levels: int) -> None:
        super().__init__()
        self.encoder = nn.Sequential(
            _stage(SHAPE[0], 16, kernel=5),
            _stage(16, 32),
            _stage(32, 48),
            _stage(48, 48, stride=1),
            nn.Flatten(),
            nn.Linear(48 * (SHAPE[1] // 8) * (SHAPE[2] // 8), 192),
            nn.ReLU(inplace=True),
            nn.Linear(192, questions * DIMENSIONS),
            nn.Unflatten(1, (questions, DIMENSIONS)),
        )
        self.log_gaps = nn.Parameter(
            torch.tensor([-0.7] + [0.0] * (levels - 2)).repeat(questions, 1)
        )
        self.log_sharpness = nn.Parameter(torch.full((questions, 1), 1.3))

    def forward(self, rasters: Tensor) -> Tensor:
        """Embeddings, shaped (images, questions, dimensions), of 8-bit rasters."""
        pixels = rasters.contiguous(memory_format=torch.channels_last).float() / 255
        embeddings: Tensor = self.encoder(pixels)
        return embeddings

    def probabilities(self, distances: Tensor) -> Tensor:
        """The chance of each rating, for distances shaped (..., questions).

        This is a cumulative logit model: a rating reaches a level if the distance, as the rater
        perceives it, is under that level's threshold.
        """
        thresholds = self.log_gaps.exp().cumsum(-1).flip(-1)
        at_least = torch.sigmoid(self.log_sharpness.exp() * (thresholds - distances[..., None]))
        ones = torch.ones_like(at_least[..., :1])
        return -torch.cat([ones, at_least, 0 * ones], -1).diff(dim=-1)

    @torch.inference_mode()
    def embed(self, rasters: NDArray[np.uint8]) -> NDArray[np.float32]:
        self.eval()
        device = self.log_gaps.device
        batches = torch.from_numpy(rasters).split(BATCH)
        return torch.cat([self(batch.to(device)).cpu() for batch in batches]).numpy()

    @torch.inference_mode()
    def chances(self, distances: NDArray[np.float32]) -> NDArray[np.float32]:
        """`probabilities`, for arrays."""
        return (
            self.probabilities(torch.from_numpy(distances).to(self.log_gaps.device)).cpu().numpy()
        )

    def scores(self, distances: NDArray[np.float32]) -> NDArray[np.float32]:
        """The mean rating to expect at these distances."""
        chances = self.chances(distances)
        return chances @ np.arange(chances.shape[-1], dtype=np.float32)
