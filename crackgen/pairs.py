"""Which patterns are shown side by side: Table 5 of the paper."""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

import numpy as np

from crackgen.catalogue import Catalogue
from crackgen.generation import CATEGORIES, generate
from crackgen.patterns import Pattern


class Stratum(NamedTuple):
    archetypes: Literal["same", "similar", "any"]
    widths: Literal["same", "any"]

    def __str__(self) -> str:
        return f"{self.archetypes} archetype, {self.widths} width"


PAPER_MIX = {
    Stratum("same", "same"): 0.20,
    Stratum("same", "any"): 0.25,
    Stratum("similar", "same"): 0.20,
    Stratum("similar", "any"): 0.25,
    Stratum("any", "any"): 0.10,
}


class PatternPair(NamedTuple):
    first: Pattern
    second: Pattern
    stratum: Stratum


def design_pairs(
    catalogue: Catalogue,
    count: int,
    *,
    seed: int,
    archetypes: Sequence[str] = (),
    mix: Sequence[float] = tuple(PAPER_MIX.values()),
) -> Iterator[PatternPair]:
    """`count` pairs in random order, each with two patterns of its own.

    `mix` gives the share of each stratum, in the order of `PAPER_MIX`.
    An archetype with no similar one among `archetypes` (by default the paper's) is paired with any.
    """
    names = [catalogue.archetype(name).id for name in archetypes or catalogue.built_in]
    partners = {
        name: {
            "same": [name],
            "similar": [other for other in catalogue.similar_to(name) if other in names] or names,
            "any": names,
        }
        for name in names
    }
    rng = np.random.default_rng(seed)

    def pick(options: Sequence[str]) -> str:
        return options[int(rng.integers(len(options)))]

    def pattern(name: str, category: str) -> Pattern:
        archetype = catalogue.archetypes[name]
        facades = catalogue.families[archetype.family]
        return generate(archetype, facades, seed=int(rng.integers(2**53)), width_category=category)

    strata = list(PAPER_MIX)
    ends = np.cumsum(mix) / sum(mix) * count
    for index in np.searchsorted(ends, rng.permutation(count) + 0.5):
        stratum = strata[index]
        name, category = pick(names), pick(CATEGORIES)
        other_name = pick(partners[name][stratum.archetypes])
        other_category = category if stratum.widths == "same" else pick(CATEGORIES)
        yield PatternPair(pattern(name, category), pattern(other_name, other_category), stratum)
