"""What the experiment measured, and the paper's summaries of it. Reading it needs no torch."""

from statistics import fmean, stdev
from typing import Literal, NamedTuple

from pydantic import BaseModel

from inference.similarity.cards import Recipe, Score
from inference.similarity.experiment.design import Scale

Side = Literal["test", "fit"]
Measure = Literal["r2", "ma_mae"]


class Spread(NamedTuple):
    """Over the seeds."""

    mean: float | None
    deviation: float | None


class Fitting(BaseModel):
    seed: int
    scores: dict[Side, dict[str, Score]]


class Outcome(BaseModel):
    """One case. Its fittings share one split, and differ in their first weights and their order."""

    name: str
    pairs: dict[Literal["fit", "validation", "test", "dropped"], int]
    ceilings: dict[str, float | None]
    """The R² that a perfect model would reach on the test pairs."""
    couples: dict[Side, list[tuple[str, str, int]]]
    """How many pairs there are of each two archetypes."""
    fittings: list[Fitting] = []

    def spread(self, question: str, side: Side, measure: Measure) -> Spread:
        found = (getattr(fitting.scores[side][question], measure) for fitting in self.fittings)
        values = [value for value in found if value is not None]
        return Spread(fmean(values) if values else None, stdev(values) if values[1:] else None)

    def percent_of_ceiling(self, question: str) -> float | None:
        r2, ceiling = self.spread(question, "test", "r2").mean, self.ceilings[question]
        return 100 * r2 / ceiling if r2 is not None and ceiling and ceiling > 0 else None


class Prediction(BaseModel):
    """Of the last question, on a test pair of case A-A."""

    good: bool
    number: int
    images: tuple[int, int]
    rated: float
    predicted: float


class Results(BaseModel):
    scale: Scale
    seed: int
    recipe: Recipe
    fingerprint: str
    questions: list[str]
    pairs: int
    sampled: bool
    notes: list[str]
    outcomes: list[Outcome]
    skipped: dict[str, str]
    """The cases that the campaign cannot furnish, and why."""
    predictions: list[Prediction] = []

    @property
    def reductions(self) -> list[str]:
        """Our own network is quick enough to need none, on a campaign of the paper's size."""
        narrowing = self.recipe.narrowing
        made = {
            f"the paper's network is {narrowing} times narrower": narrowing > 1,
            "only a sample of the pairs is used": self.sampled,
            "training is cut short": self.scale.epochs,
        }
        return [reduction for reduction, holds in made.items() if holds]
