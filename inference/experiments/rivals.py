"""What stands beside a paper's networks."""

from collections.abc import Mapping

from pydantic import BaseModel

from inference.segmentation.cards import Card

OURS, READY = "Our default", "Active model"


class ReadyModel(BaseModel):
    """A model that was trained elsewhere, and is only tested here."""

    title: str
    trained_on: str
    simulated: bool
    left_out: list[str]
    """The structures that it has learnt from."""


def described(card: Card, title: str, digests: Mapping[str, set[str]]) -> ReadyModel:
    """`digests` are those of each structure's images."""
    known = set(card.fitted_on)
    return ReadyModel(
        title=title,
        trained_on=card.trained_on,
        simulated=card.simulated,
        left_out=[name for name, own in digests.items() if known & own],
    )
