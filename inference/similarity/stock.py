"""The generated patterns with which a library starts."""

import zlib
from collections.abc import Iterator

import numpy as np

from crackgen import Archetype, Catalogue, Pattern
from crackgen.variety import any_width, varied

PER_ARCHETYPE = 120


def stock_patterns(catalogue: Catalogue, archetype: Archetype) -> Iterator[tuple[Pattern, str]]:
    """Patterns with their causes, and their mirror images if the archetype says what those mean."""
    rng = np.random.default_rng(zlib.crc32(archetype.id.encode()))
    for _ in range(PER_ARCHETYPE):
        pattern = varied(catalogue, archetype, rng, width_category=str(rng.choice(list("ABC"))))
        pattern = any_width(pattern, rng)
        yield pattern, archetype.cause
        if archetype.mirrored_cause:
            yield pattern.mirrored(), archetype.mirrored_cause
