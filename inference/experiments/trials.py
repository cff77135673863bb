"""An experiment as trials that may run in any order, and on any machine."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import ClassVar, NamedTuple, Protocol

from pydantic import BaseModel


class Trial(NamedTuple):
    """One model, trained and scored. Its seeds follow from `name` and `number`, not from order."""

    name: str
    number: int
    title: str


class Journal(Protocol):
    """Where a trial keeps its checkpoint and tells its news. `progress` goes from 0 to 1."""

    def checkpoint(self) -> bytes | None: ...

    def save_checkpoint(self, state: bytes) -> None: ...

    def report(self, text: str, *, progress: float) -> None: ...

    def write(self, *, progress: float) -> None: ...


class Notes:
    """A journal in memory."""

    def __init__(self) -> None:
        self.state: bytes | None = None
        self.news: list[str] = []
        self.progress = 0.0

    def checkpoint(self) -> bytes | None:
        return self.state

    def save_checkpoint(self, state: bytes) -> None:
        self.state = state

    def report(self, text: str, *, progress: float) -> None:
        self.news.append(text)
        self.write(progress=progress)

    def write(self, *, progress: float) -> None:
        self.progress = progress


class Study[Found: BaseModel, Gathered: BaseModel](ABC):
    """A dataclass of an experiment's material and settings, which a bundle can carry."""

    finding: ClassVar[type[BaseModel]]
    """The class of what a trial finds."""

    @property
    @abstractmethod
    def blank(self) -> Gathered:
        """The results before any trial."""

    @abstractmethod
    def trials(self) -> list[Trial]:
        """It raises `Unusable` if the material will not do."""

    @abstractmethod
    def attempt(self, trial: Trial, journal: Journal) -> Found:
        """From the journal's checkpoint, if it has one. On one CPU, resuming changes no figure."""

    @abstractmethod
    def gather(self, findings: Sequence[Found]) -> Gathered:
        """`findings` are in the order of `trials`."""

    def run(self) -> Gathered:
        return self.gather([self.attempt(trial, Notes()) for trial in self.trials()])
