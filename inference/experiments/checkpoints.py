"""Saving an experiment in mid-run, and taking it up again."""

import hashlib
from collections.abc import Iterator
from io import BytesIO
from typing import Protocol, TypeVar
from zipfile import ZipFile

from pydantic import BaseModel


class Resumable(Protocol):
    """`follow` it to its end, and read `results`. On one CPU, resuming changes no figure."""

    @property
    def results(self) -> BaseModel: ...

    @property
    def progress(self) -> float: ...

    def follow(self, checkpoint: bytes | None = None) -> Iterator[str]:
        """News, at each moment at which to save a checkpoint."""

    def checkpoint(self) -> bytes: ...


class State(BaseModel):
    identity: str
    """Of the data and the settings."""


Saved = TypeVar("Saved", bound=State)


def identity_of(*settings: object) -> str:
    return hashlib.sha256(repr([*settings]).encode()).hexdigest()


def packed(state: State, training: bytes = b"") -> bytes:
    buffer = BytesIO()
    with ZipFile(buffer, "w") as bundle:
        bundle.writestr("state", state.model_dump_json())
        bundle.writestr("training", training)
    return buffer.getvalue()


def unpacked(checkpoint: bytes | None, fresh: Saved) -> tuple[Saved, bytes]:
    """The state, and the training's own checkpoint. One of another identity is ignored."""
    if not checkpoint:
        return fresh, b""
    with ZipFile(BytesIO(checkpoint)) as bundle:
        state = fresh.model_validate_json(bundle.read("state"))
        own = state.identity == fresh.identity
        return (state, bundle.read("training")) if own else (fresh, b"")
