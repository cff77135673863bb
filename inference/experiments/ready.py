"""A model that was trained elsewhere, and is only tested in an experiment."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from inference.experiments.bundles import Enclosure
from inference.experiments.rivals import ReadyModel
from inference.segmentation.files import Model, load_model


@dataclass(frozen=True)
class Ready:
    file: Enclosure
    title: str = ""

    @cached_property
    def model(self) -> Model:
        with self.file.as_file() as path:
            return load_model(path, name=self.title)

    def described(self, digests: Mapping[str, set[str]]) -> ReadyModel:
        """`digests` are those of each structure's images."""
        card, known = self.model.card, set(self.model.card.fitted_on)
        return ReadyModel(
            title=self.title,
            trained_on=card.trained_on,
            simulated=card.simulated,
            left_out=[name for name, own in digests.items() if known & own],
        )
