"""A campaign, as the experiment needs it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from crackgen import Pattern
from inference.similarity.cases import Case, TooFewPairs, noise_ceiling
from inference.similarity.examples import Examples
from inference.similarity.splits import Split

Votes = NDArray[np.float32]


def archetype_of(pattern: Pattern) -> str | None:
    return pattern.provenance.archetype if pattern.provenance else None


@dataclass(frozen=True)
class Material:
    examples: Examples
    """With the votes of all raters."""
    experts: Votes
    standard: Votes
    standard_repeats: Votes
    """The standard rater's second sights, which serve only to tell their noise."""
    archetypes: Sequence[str | None]
    """Of each image."""
    numbers: Sequence[int]
    """Of each pair in its campaign."""
    item_ids: Sequence[int] = ()
    """Of each image, if a campaign keeps them."""
    notes: Sequence[str] = ()
    """Where the ratings came from, and which were left out."""
    sampled: bool = False
    """Whether these are only some of the campaign's pairs."""

    def examples_of(self, case: Case) -> Examples:
        votes: Mapping[str, Votes] = {"experts": self.experts, "standard": self.standard}
        return replace(self.examples, votes=votes.get(case.raters, self.examples.votes))

    def split(self, case: Case, *, seed: int) -> Split:
        examples = self.examples_of(case)
        if case.held_out and not any(self.archetypes):
            raise TooFewPairs("Uploaded images have no archetypes to hold out.")
        if case.raters == "experts" and not examples.votes.any():
            raise TooFewPairs("No expert has rated. Put the experts in a group, and name that.")
        if case.raters == "standard" and not examples.votes.any():
            raise TooFewPairs("No standard rater has rated. Choose one on the Raters tab.")
        return case.split(examples, self.archetypes, seed=seed)

    def ceilings(self, case: Case, split: Split) -> list[float | None]:
        votes = self.examples_of(case).votes
        repeated = votes + self.standard_repeats if case.raters == "standard" else votes
        return noise_ceiling(votes[split.test], repeated=repeated)
