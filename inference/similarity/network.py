"""The Siamese network: an embedding per image, a distance per question, and an ordinal head."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from inference.similarity.cards import Recipe
from inference.similarity.convolutions import first_format_encoder, paper_encoder

BATCH = 512


class SiameseNetwork(nn.Module):
    """Nothing is pooled across the facade, because a crack's position carries its cause."""

    trial_widths_mm: tuple[float, ...] = (10.0, 20.0, 27.5)
    """A pattern without widths is tried at each of these."""

    def __init__(self, encoder: nn.Module, questions: int, levels: int) -> None:
        super().__init__()
        self.encoder = encoder
        self.log_gaps = nn.Parameter(
            torch.tensor([-0.7] + [0.0] * (levels - 2)).repeat(questions, 1)
        )
        self.log_sharpness = nn.Parameter(torch.full((questions, 1), 1.3))

    def forward(self, rasters: Tensor) -> Tensor:
        """Embeddings, shaped (images, questions, dimensions), of 8-bit rasters."""
        embeddings: Tensor = self.encoder(rasters.contiguous(memory_format=torch.channels_last))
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


def new_network(recipe: Recipe, questions: int, levels: int) -> SiameseNetwork:
    if recipe.preset == "paper":
        encoder = paper_encoder(questions, narrowing=recipe.narrowing)
    else:
        encoder = first_format_encoder(questions)
    return SiameseNetwork(encoder, questions, levels)
