"""What is fitted, at each scale. Reading it needs no torch."""

from pydantic import BaseModel

from inference.similarity.cards import Recipe


class Scale(BaseModel, frozen=True):
    name: str
    epoch_share: float
    """Of our recipe's epochs. The paper's preset keeps its own."""
    narrowing: int
    """Of the paper's network."""
    most_pairs: int
    """A larger campaign is sampled."""
    seeds: int = 5
    simulated_pairs: int = 2587

    @property
    def reduced(self) -> bool:
        return self.epoch_share < 1

    def recipe(self, *, paper_preset: bool, seed: int) -> Recipe:
        if paper_preset:
            return Recipe.paper(seed=seed, narrowing=self.narrowing)
        return Recipe(seed=seed, epochs=max(1, round(self.epoch_share * Recipe().epochs)))


SCALES = {
    "quick": Scale(name="quick", epoch_share=0.4, narrowing=16, most_pairs=3000),
    "full": Scale(name="full", epoch_share=1, narrowing=1, most_pairs=100_000),
}
