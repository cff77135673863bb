"""Which pairs a network learns from, and which it is tested on."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse import csgraph

Rows = NDArray[np.intp]
Flags = NDArray[np.bool_]

TEST_SHARE_OF_IMAGES = 1 / (1 + 3**0.5)
"""The pairs among this share of the images are a third as many as those among the rest."""


@dataclass(frozen=True)
class Split:
    """Rows of pairs. No test pair shares an image with a pair that is fitted or validated on."""

    fit: Rows
    validation: Rows
    """They show, epoch by epoch, how the fit carries over."""
    test: Rows
    dropped: int
    """How many pairs were left out to keep the two sides apart."""

    @classmethod
    def of(cls, shuffled: Rows, test: Rows, *, among: int) -> Self:
        """A tenth of the pairs that are not tested on is kept for validation."""
        validated = max(1, len(shuffled) // 10)
        dropped = among - len(shuffled) - len(test)
        return cls(shuffled[validated:], shuffled[:validated], test, dropped)


def random_split(pairs: Rows, rows: Rows, *, testable: Flags, seed: int) -> Split:
    """A quarter of the testable pairs among `rows` is tested on, as in the paper.

    Where images link too many pairs into one web, the images are split instead, and pairs with one
    on each side are dropped.
    """
    rng, images = np.random.default_rng(seed), pairs.max() + 1
    order = rng.permutation(rows)
    links = sparse.coo_array((np.ones(len(order)), pairs[order].T), (images, images))
    web = csgraph.connected_components(links, directed=False)[1][pairs[order, 0]]
    tested, sizes = max(2, int(testable[order].sum()) // 4), np.bincount(web)
    if sizes.max() <= max(1, tested // 4):
        webs = web[np.sort(np.unique(web, return_index=True)[1])]
        webs = webs[np.isin(webs, web[testable[order]])]
        counts = np.bincount(web, testable[order])[webs]
        is_test = np.isin(web, webs[counts.cumsum() <= tested])
        rest, test = order[~is_test], order[is_test]
    else:
        sides = (rng.permutation(images) < TEST_SHARE_OF_IMAGES * images)[pairs[order]]
        rest, test = order[~sides.any(axis=1)], order[sides.all(axis=1)]
    if len(rest) < 2:
        rest, test = order, order[:0]
    return Split.of(rest, test[testable[test]], among=len(rows))


def split_apart(pairs: Rows, fit: Rows, test: Rows, *, seed: int) -> Split:
    """Given sides. An image on both goes to one at random, and the other loses its pairs."""
    rng = np.random.default_rng(seed)
    shared = rng.permutation(np.intersect1d(pairs[fit], pairs[test]))
    for_test, for_fit = np.split(shared, [int(TEST_SHARE_OF_IMAGES * len(shared))])
    return Split.of(
        rng.permutation(fit[~np.isin(pairs[fit], for_test).any(axis=1)]),
        test[~np.isin(pairs[test], for_fit).any(axis=1)],
        among=len(fit) + len(test),
    )
