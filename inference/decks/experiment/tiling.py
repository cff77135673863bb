"""The paper's 32 px tiles, in each of its three annotations."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from inference.decks.experiment.design import FOLDS, TILE_PX
from inference.decks.experiment.preparing import OFF_DECK, SOUND, Bridge, Bytes
from inference.errors import Unusable


class Tiles(NamedTuple):
    grey: Bytes
    labels: Bytes

    @property
    def number(self) -> int:
        return len(self.grey)

    def chosen(self, which: NDArray[Any]) -> Tiles:
        return Tiles(self.grey[which], self.labels[which])


def cut(plane: Bytes, *, beyond: int = 0) -> Bytes:
    """Row by row. The last ones are filled out with `beyond`."""
    whole = np.pad(plane, [(0, -side % TILE_PX) for side in plane.shape], constant_values=beyond)
    rows = whole.reshape(-1, TILE_PX, whole.shape[1] // TILE_PX, TILE_PX)
    return rows.swapaxes(1, 2).reshape(-1, TILE_PX, TILE_PX)


def joined(tiles: NDArray[Any], shape: tuple[int, ...]) -> NDArray[Any]:
    down, across = (-(-side // TILE_PX) for side in shape)
    rows = tiles.reshape(down, across, TILE_PX, TILE_PX).swapaxes(1, 2)
    return rows.reshape(down * TILE_PX, -1)[: shape[0], : shape[1]]


def annotated(bridges: Sequence[Bridge], annotation: str) -> Tiles:
    mosaics = [mosaic for bridge in bridges for mosaic in bridge.mosaics]
    tiles = Tiles(
        np.concatenate([cut(mosaic.grey) for mosaic in mosaics]),
        np.concatenate([cut(mosaic.classes, beyond=OFF_DECK) for mosaic in mosaics]),
    )
    off_deck = tiles.labels == OFF_DECK
    if annotation == "RD":
        tiles.labels[off_deck] = SOUND
    return tiles.chosen(~off_deck.any(axis=(1, 2))) if annotation == "MD" else tiles


def fold_of(
    bridges: Sequence[Bridge], left_out: int, annotation: str, *, seed: int
) -> tuple[Tiles, Tiles]:
    """The other bridges' tiles, dealt into five: four to fit on, and one to validate on."""
    tiles = annotated([b for n, b in enumerate(bridges) if n != left_out], annotation)
    if tiles.number < FOLDS:
        raise Unusable(
            f"Without {bridges[left_out].name}, fewer than {FOLDS} tiles of {TILE_PX} px lie "
            "wholly on a labelled deck. Label more, or add another bridge."
        )
    held = np.random.default_rng(seed).permutation(tiles.number) % FOLDS == left_out % FOLDS
    return tiles.chosen(~held), tiles.chosen(held)
