"""The Siamese network: an embedding per image, a distance per question, and an ordinal head."""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from crackgen.rasters import Raster
from inference.similarity.cards import Recipe
from inference.similarity.convolutions import DIMENSIONS, first_format_encoder, paper_encoder
from inference.similarity.measures import measure
from inference.similarity.weighing import Weighing

BATCH = 512


class SiameseNetwork(nn.Module):
    def __init__(self, encoder: nn.Module, questions: int, levels: int) -> None:
        super().__init__()
        self.encoder = encoder
        self.log_gaps = nn.Parameter(
            torch.tensor([-0.7] + [0.0] * (levels - 2)).repeat(questions, 1)
        )
        self.log_sharpness = nn.Parameter(torch.full((questions, 1), 1.3))

    @property
    def reads_lines(self) -> bool:
        """Whether it looks at a raster's drawn lines, and not at measures of their courses."""
        return not isinstance(self.encoder, Weighing)

    @property
    def dimensions(self) -> int:
        return len(self.encoder.groups) if isinstance(self.encoder, Weighing) else DIMENSIONS

    def inputs(self, rasters: Raster) -> Tensor:
        """What the encoder takes. Nothing in this step is learnt, so training does it once."""
        return torch.from_numpy(rasters if self.reads_lines else measure(rasters).values)

    def forward(self, inputs: Tensor) -> Tensor:
        """Embeddings, shaped (images, questions, dimensions)."""
        embeddings: Tensor = self.encoder(inputs.to(self.log_gaps.device))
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
    def embed(self, rasters: Raster) -> NDArray[np.float32]:
        self.eval()
        return torch.cat([self(batch).cpu() for batch in self.inputs(rasters).split(BATCH)]).numpy()

    @torch.inference_mode()
    def embed_for_search(self, rasters: Raster) -> NDArray[np.float32]:
        """As `embed`, and with a fourth embedding to seek causes in, if the encoder has one."""
        if not isinstance(self.encoder, Weighing):
            return self.embed(rasters)
        embeddings = self(measures := self.inputs(rasters))
        diagnostic = self.encoder.diagnostic(measures, embeddings[:, 0])
        return torch.cat([embeddings, diagnostic[:, None]], 1).cpu().numpy()

    @torch.inference_mode()
    def chances(self, distances: NDArray[np.float32]) -> NDArray[np.float32]:
        """`probabilities`, for arrays."""
        return (
            self.probabilities(torch.from_numpy(distances).to(self.log_gaps.device)).cpu().numpy()
        )

    def scores(self, distances: NDArray[np.float32]) -> NDArray[np.float32]:
        """The mean rating to expect at these distances."""
        chances = self.chances(distances)
        return np.asarray(chances @ np.arange(chances.shape[-1]), np.float32)


def new_network(
    recipe: Recipe, questions: Sequence[str], levels: int, *, format: int = 2
) -> SiameseNetwork:
    if recipe.preset == "paper":
        encoder = paper_encoder(len(questions), narrowing=recipe.narrowing)
    else:
        encoder = first_format_encoder(len(questions)) if format == 1 else Weighing(questions)
    return SiameseNetwork(encoder, len(questions), levels)
