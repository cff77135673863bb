"""Which report shows an experiment's results."""

from collections.abc import Iterator, Mapping
from typing import Any, Protocol

from inference.registry.experiments.cracks import report as cracks
from inference.registry.experiments.decks import report as decks
from inference.registry.experiments.papers import CRACKS, DECKS, TUNNELS
from inference.registry.experiments.tunnels import report as tunnels
from inference.registry.models import Experiment


class Report(Protocol):
    def context_of(self, experiment: Experiment, query: Mapping[str, str]) -> dict[str, Any]: ...

    def as_lines(self, experiment: Experiment) -> list[str]: ...

    def as_csv(self, experiment: Experiment) -> Iterator[bytes]: ...


REPORTS: dict[str, Report] = {CRACKS: cracks, TUNNELS: tunnels, DECKS: decks}
