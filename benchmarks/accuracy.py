"""How often a query finds the right archetype and cause, with the starter model."""

import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from benchmarks.measuring import row, table
from benchmarks.sketches import TEST_SEED, sketches
from crackgen import generate, load_catalogue
from crackgen.pictures import picture_png
from inference.similarity.cards import STARTER
from inference.similarity.drawings import read_pattern
from inference.similarity.errors import NotAPattern
from inference.similarity.files import load_network
from inference.similarity.search import Index, embed_patterns
from inference.similarity.stock import stock_patterns

EACH = 50


def main() -> None:
    catalogue, network = load_catalogue(), load_network(STARTER)
    stock = [
        (a.id, *entry)
        for a in catalogue.archetypes.values()
        for entry in stock_patterns(catalogue, a)
    ]
    names, patterns, causes = zip(*stock, strict=True)
    index = Index(network, embed_patterns(network, patterns), causes)

    def pictures() -> Iterator[tuple[str, bytes]]:
        for name, archetype in catalogue.archetypes.items():
            for seed in np.random.default_rng(TEST_SEED).integers(2**53, size=EACH).tolist():
                facades = catalogue.families[archetype.family]
                yield name, picture_png(generate(archetype, facades, seed=seed))

    def outcome(name: str, path: Path) -> tuple[bool, bool, bool]:
        try:
            ranking = index.rank(read_pattern(path), top=1)
        except NotAPattern:
            return False, False, False
        cause = ranking.recognised and ranking.causes[0][0] == catalogue.archetypes[name].cause
        return ranking.recognised, names[ranking.matches[0].row] == name, cause

    def score(title: str, images: Iterable[tuple[str, bytes]]) -> None:
        outcomes = []
        with tempfile.TemporaryDirectory() as folder:
            for name, content in images:
                (path := Path(folder, "image")).write_bytes(content)
                outcomes.append(outcome(name, path))
        row(title, len(outcomes), *(f"{100 * share:.1f} %" for share in np.mean(outcomes, axis=0)))

    table("Input", "Images", "Recognised", "Right archetype first", "Right cause first")
    score("Fresh generated pictures", pictures())
    score("Scripted drawings, made without crackgen", sketches(EACH, seed=TEST_SEED))
