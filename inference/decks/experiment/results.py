"""What the experiment measured, and its summaries. Reading it needs no torch."""

from collections.abc import Iterable

from pydantic import BaseModel

from inference.decks.experiment.design import Scale
from inference.experiments.rivals import ReadyModel
from inference.segmentation.scores import Confusion, pixel_scores


class Fold(BaseModel):
    """A bridge, and what the paper's networks learn from while it is left out."""

    bridge: str
    sound_px: int
    delaminated_px: int
    off_deck_px: int
    tiles: dict[str, tuple[int, int]]
    """For each annotation, the other bridges' tiles to fit on and to validate on."""

    @property
    def delaminated_percent(self) -> float:
        return 100 * self.delaminated_px / (self.sound_px + self.delaminated_px)


class Outcome(BaseModel):
    """One method on the deck pixels of one bridge that it has not learnt from."""

    method: str
    bridge: str
    counts: Confusion
    steps: int | None = None
    validation_accuracy: float | None = None


class Results(BaseModel):
    scale: Scale
    seed: int
    night: bool
    fingerprint: str
    folds: list[Fold]
    ready: ReadyModel
    outcomes: list[Outcome] = []

    def counts(self, method: str, bridge: str = "") -> Confusion | None:
        """On one bridge, or summed over all on which the method was tested."""
        own = [o.counts for o in self.outcomes if o.method == method and bridge in ("", o.bridge)]
        return summed(own) if own else None


def summed(counts: Iterable[Confusion]) -> Confusion:
    return Confusion(*map(sum, zip(*counts, strict=True)))


def scores_of(counts: Confusion) -> dict[str, float | None]:
    """One answer for every pixel has, by convention, a Matthews correlation of 0."""
    scores = pixel_scores(counts)
    return scores | {"matthews": scores["matthews"] or 0.0}
