"""What is fitted, at each scale. Reading it needs no torch."""

from pydantic import BaseModel

from inference.similarity.cards import Recipe


class Scale(BaseModel, frozen=True):
    name: str
    narrowing: int
    """Of the paper's network."""
    most_pairs: int
    """A larger campaign is sampled."""
    seeds: int = 5
    simulated_pairs: int = 2587
    epochs: int | None = None
    """In place of the recipe's own."""

    def recipe(self, *, paper_preset: bool, seed: int) -> Recipe:
        recipe = Recipe.paper(narrowing=self.narrowing) if paper_preset else Recipe()
        return recipe.model_copy(update={"seed": seed, "epochs": self.epochs or recipe.epochs})


SCALES = {
    "quick": Scale(name="quick", narrowing=16, most_pairs=3000),
    "full": Scale(name="full", narrowing=1, most_pairs=100_000),
}
