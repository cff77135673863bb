"""Holding images out, so that nothing of one structure is on both sides."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from inference.errors import Unusable
from inference.segmentation.examples import Example

VALIDATION_SHARE = 0.2


def split(
    examples: Sequence[Example], *, seed: int, known: Collection[str] = ()
) -> tuple[list[Example], list[Example]]:
    """Those to fit, and about a fifth to validate on: if possible, none that is `known`."""
    if len(examples) == 1:
        return _cut_in_two(examples[0])
    examples = _with_copies_together(examples)
    sizes = Counter(example.structure for example in examples)
    if len(sizes) == 1:
        return _cut_by_name(examples)
    names = sorted({example.structure for example in unseen(examples, known) or examples})
    if len(names) == len(sizes):
        names.remove(sizes.most_common(1)[0][0])
    marked = {example.structure for example in examples if example.census()[:, 3].any()}
    rng = np.random.default_rng(seed)
    for _ in range(100):  # Until there is some of the target on each side, if there can be.
        held: set[str] = set()
        lacking = VALIDATION_SHARE * len(examples)
        for name in rng.permutation(names).tolist():
            if not held or sizes[name] < 2 * lacking:
                held.add(name)
                lacking -= sizes[name]
        if marked - held and (marked & held or len(marked) == 1):
            break
    fit = [example for example in examples if example.structure not in held]
    return fit, [example for example in examples if example.structure in held]


def unseen(examples: Sequence[Example], digests: Collection[str]) -> list[Example]:
    """Those of structures from which no image is among the digests."""
    known = set(digests)
    seen = {example.structure for example in examples if example.digest in known}
    return [example for example in examples if example.structure not in seen]


def require_unseen(examples: Sequence[Example], digests: Collection[str]) -> list[Example]:
    if not (found := unseen(examples, digests)):
        raise Unusable(
            "A model has learnt from every structure in these images, so its scores on them would "
            "flatter it. Use images of other structures."
        )
    return found


def _with_copies_together(examples: Sequence[Example]) -> list[Example]:
    """Structures that share an image are one."""
    merged = DisjointSet(example.structure for example in examples)
    first: dict[str, str] = {}
    for example in examples:
        merged.merge(example.structure, first.setdefault(example.digest, example.structure))
    return [replace(example, structure=merged[example.structure]) for example in examples]


def _cut_by_name(examples: Sequence[Example]) -> tuple[list[Example], list[Example]]:
    """Crops of a lone structure give up their last rows. The row before may overlap, so goes."""
    rows = [tuple(map(int, re.findall(r"\d+", Path(e.name).stem)[:2])) for e in examples]
    order = sorted(set(rows))
    if len(order) < 4:
        raise Unusable(
            "These are a few images of one structure, so none can be held out to check the model. "
            "Add images of another structure, or give the one raster that these were cut from."
        )
    gap = order[int((1 - VALIDATION_SHARE) * len(order)) - 1]
    fit = [example for example, row in zip(examples, rows, strict=True) if row < gap]
    return fit, [example for example, row in zip(examples, rows, strict=True) if row > gap]


def _cut_in_two(example: Example) -> tuple[list[Example], list[Example]]:
    """A lone raster gives up the last fifth of its labels, along its longer side."""
    axis = int(np.argmax(example.extent.shape))
    starts = np.sort(example.census()[:, axis])
    cut = starts[int((1 - VALIDATION_SHARE) * len(starts))] if len(starts) else 0
    if not cut:
        raise Unusable(f"{example.name} has too few labels to hold some out. Label more.")
    first, last = np.split(example.planes, [cut], axis=axis + 1)
    return [replace(example, planes=first)], [replace(example, planes=last)]
