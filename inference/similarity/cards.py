"""What a model file says about itself. Reading it needs no torch."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel, Field
from safetensors import safe_open

from crackgen.raters import QUESTIONS, TOP_SCORE

STARTER = Path(__file__).parent / "starter" / "similarity.safetensors"


def asks_as_the_paper(questions: Sequence[str], levels: int) -> bool:
    return tuple(questions) == QUESTIONS and levels == TOP_SCORE + 1


class Recipe(BaseModel, frozen=True):
    epochs: int = 25
    batch_pairs: int = 64
    learning_rate: float = 3e-3
    weight_decay: float = 0.05
    seed: int = 0
    preset: Literal["fissura", "paper"] = "fissura"
    """Which network, loss and schedule."""
    narrowing: int = Field(1, ge=1, le=32)
    """Every layer of the paper's network is this many times narrower than at full size."""

    @classmethod
    def paper(cls, *, seed: int = 0, epochs: int = 40, narrowing: int = 1) -> Self:
        """Squared error on the mean ratings, by Adam from 1e-4. The batch size is assumed."""
        return cls(
            preset="paper",
            epochs=epochs,
            batch_pairs=32,
            learning_rate=1e-4,
            weight_decay=0,
            seed=seed,
            narrowing=narrowing,
        )


class Epoch(BaseModel):
    """Mean negative log-likelihood of a rating; in the paper's preset, mean squared error."""

    fit_loss: float
    validation_loss: float


class Score(BaseModel):
    r2: float | None
    ma_mae: float | None
    baseline_ma_mae: float | None
    """The MA-MAE of always answering with the mean of the fitted pairs."""


class Card(BaseModel):
    format: Literal[1, 2] = 2
    """In format 1 the encoder is a small convolutional network."""
    kind: Literal["similarity"] = "similarity"
    questions: list[str]
    levels: int
    trained_on: str
    simulated: bool
    """Whether simulated ratings shaped it, directly or through the model that it started from."""
    fingerprint: str
    recipe: Recipe
    pairs: dict[Literal["fit", "validation", "test", "dropped"], int]
    """Dropped pairs had one image on each side of the split."""
    history: list[Epoch]
    scores: dict[str, Score]
    left_out: list[str] = []
    """The pseudonyms of raters whose ratings were not used."""
    alpha: dict[str, tuple[float | None, float | None]] = {}
    """For each question, the raters' agreement before and after leaving those out."""

    @property
    def answers_queries(self) -> bool:
        return asks_as_the_paper(self.questions, self.levels)

    @property
    def guessed(self) -> list[str]:
        """The questions on which it does no better than always answering the average."""
        return [
            name for name, score in self.scores.items() if score.r2 is not None and score.r2 <= 0
        ]


def read_card(path: Path) -> Card:
    with safe_open(path, "numpy") as file:
        return Card.model_validate_json(file.metadata()["fissura"])


def loss_curves(history: Sequence[Epoch]) -> dict[str, list[float]]:
    return {
        "Fitted pairs": [epoch.fit_loss for epoch in history],
        "Unseen pairs": [epoch.validation_loss for epoch in history],
    }
