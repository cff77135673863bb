"""What stands beside a paper's networks."""

from pydantic import BaseModel

OURS, READY = "Our default", "Active model"


class ReadyModel(BaseModel):
    """A model that was trained elsewhere, and is only tested here."""

    title: str
    trained_on: str
    simulated: bool
    left_out: list[str]
    """The structures that it has learnt from."""
