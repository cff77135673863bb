"""Worked examples for raters. Their answers illustrate the questions; no expert gave them."""

from collections.abc import Iterator
from typing import NamedTuple

from crackgen.catalogue import load_catalogue
from crackgen.generation import generate
from crackgen.patterns import Pattern
from crackgen.raters import QUESTIONS


class WorkedExample(NamedTuple):
    first: Pattern
    second: Pattern
    answers: dict[str, int]
    explanation: str


_EXAMPLES = (
    (
        (("23", 20), ("23", 21)),
        (3, 3, 3),
        "Both cracks rise from the middle of the base, and are about as long and as wide. Small "
        "differences in how they zigzag do not matter.",
    ),
    (
        (("102", 6), ("102", 29)),
        (3, 0, 2),
        "The cracks start at the same corners and run the same way, so the pattern is the same. "
        "But one wall's cracks are far wider: see their colour against the legend.",
    ),
    (
        (("21", 18), ("24", 18)),
        (0, 2, 0),
        "A horizontal crack near the base and a vertical one from the top have different causes. "
        "They are equally wide, though, so the damage is of similar severity.",
    ),
)


def worked_examples() -> Iterator[WorkedExample]:
    catalogue = load_catalogue()

    def pattern(name: str, width_mm: float, *, seed: int) -> Pattern:
        archetype = catalogue.archetypes[name]
        facades = catalogue.families[archetype.family][:1]
        return generate(archetype, facades, seed=seed).with_widest(width_mm)

    for (first, second), levels, explanation in _EXAMPLES:
        answers = dict(zip(QUESTIONS, levels, strict=True))
        yield WorkedExample(pattern(*first, seed=1), pattern(*second, seed=2), answers, explanation)
