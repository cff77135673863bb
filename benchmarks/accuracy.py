"""How often a query finds the right cause, and none where there is none, with the starter model."""

import tempfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

import numpy as np

from benchmarks import sketches, unrelated
from benchmarks.elevations import elevations
from benchmarks.measuring import row, seconds, table
from crackgen import CatalogueError, Pattern, generate, load_catalogue
from crackgen.pictures import picture_png
from crackgen.variety import any_width, free_archetype, varied
from inference.facades.reading import read_facade
from inference.similarity.cards import STARTER
from inference.similarity.errors import NotAPattern
from inference.similarity.files import load_network
from inference.similarity.scoring import embed_patterns
from inference.similarity.search import Index
from inference.similarity.stock import stock_patterns

SEED = 2
BINS = (0.5, 0.7, 0.9, 0.97)
CONFIDENT = 0.9
LARGE = 100_000
CATALOGUE = load_catalogue()


def first_cause(index: Index, source: Pattern | bytes) -> tuple[str, float]:
    """With its probability. It is empty if nothing was recognised."""
    if isinstance(source, bytes):
        with tempfile.TemporaryDirectory() as folder:
            (path := Path(folder, "image")).write_bytes(source)
            try:
                source, doubt = read_facade(path)
            except NotAPattern:
                return "", 0
        if doubt:
            return "", 0
    return [*index.rank(source, top=1).causes, ("", 0)][0]


def pictures(each: int) -> Iterator[tuple[str, bytes]]:
    for archetype in CATALOGUE.archetypes.values():
        for seed in np.random.default_rng(SEED).integers(2**53, size=each).tolist():
            pattern = generate(archetype, CATALOGUE.families[archetype.family], seed=seed)
            yield archetype.cause, picture_png(pattern)


def patterns(each: int) -> Iterator[tuple[str, Pattern]]:
    rng = np.random.default_rng(SEED)
    for archetype in [*CATALOGUE.archetypes.values()] * each:
        yield archetype.cause, any_width(varied(CATALOGUE, archetype, rng), rng)


def free_cracks() -> Iterator[Pattern]:
    rng = np.random.default_rng(SEED)
    while True:
        with suppress(CatalogueError):
            yield varied(CATALOGUE, free_archetype(rng), rng)


def _percent(share: float) -> str:
    return f"{100 * share:.1f} %"


def known(index: Index, title: str, inputs: Iterable[tuple[str, Pattern | bytes]]) -> None:
    """Calibration error is the mean gap, over bins, between stated and actual chance."""
    answers = [(cause, *first_cause(index, source)) for cause, source in inputs]
    is_right, chance = np.array([(true == said, p) for true, said, p in answers if said]).T
    error = abs(np.bincount(np.digitize(chance, BINS), is_right - chance)).sum() / len(chance)
    shares = len(chance) / len(answers), is_right.sum() / len(answers)
    row(title, len(answers), *map(_percent, (*shares, chance.mean(), is_right.mean(), error)))


def unknown(index: Index, title: str, inputs: Iterable[Pattern | bytes]) -> None:
    chance = np.array([first_cause(index, source)[1] for source in inputs])
    row(title, len(chance), *map(_percent, np.mean([chance == 0, chance >= CONFIDENT], axis=1)))


def at_scale(index: Index, causes: Iterable[str]) -> None:
    """The library's embeddings, repeated with a little noise."""
    rng = np.random.default_rng(SEED)
    rows = rng.integers(len(index.embeddings), size=LARGE)
    embeddings, names = index.embeddings[rows], np.array([*causes])[rows].tolist()
    embeddings += 0.02 * rng.standard_normal(embeddings.shape, np.float32)
    build_s = seconds(lambda: Index(index.network, embeddings, names), times=3)
    large, (_, pattern) = Index(index.network, embeddings, names), [*patterns(1)][-1]
    rank_s = seconds(lambda: large.rank(pattern, top=6), times=21)
    table("Library patterns", "Building the index", "Ranking")
    row(f"{LARGE:,}", f"{build_s:.2f} s", f"{1000 * rank_s:.0f} ms")


def main() -> None:
    network, archetypes = load_network(STARTER), CATALOGUE.archetypes
    stock = [entry for a in archetypes.values() for entry in stock_patterns(CATALOGUE, a)]
    library, causes = zip(*stock, strict=True)
    index = Index(network, embed_patterns(network, library), causes)
    figures = "Recognised", "Right cause first", "Stated chance", "Actual", "Calibration error"
    table("Input", "Count", *figures)
    known(index, "Fresh patterns, on random facades", patterns(50))
    known(index, "Fresh pictures, on the paper's facades", pictures(10))
    known(index, "Test drawings", elevations(15))
    drawn = sketches.sketches(10, seed=sketches.TEST_SEED)
    known(index, "Simple sketches", ((archetypes[name].cause, image) for name, image in drawn))
    table("Input", "Count", "Not recognised", "Given a cause at 90 % or more")
    unknown(index, "Photos of brickwork and concrete", unrelated.photos())
    unknown(index, "Graphics", unrelated.graphics(30, seed=unrelated.TEST_SEED))
    unknown(index, "Free cracks", islice(free_cracks(), 500))
    at_scale(index, causes)
