from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from inference.errors import Unusable

Points = NDArray[np.float64]
"""Three rows: x, y and z."""
CHUNK, CHUNK_BYTES = 500_000, 128 * 2**20
MOST_POINTS = 10_000_000_000
MOST_POINTS_A_BYTE = 100
"""No scan compresses so well. A file that repeats one point does, and would fill the disk."""


def require_few(path: Path, count: int) -> None:
    if count > MOST_POINTS:
        raise Unusable(f"{path} has over {MOST_POINTS:,} points. Thin it, or cut it into lengths.")
    if count > MOST_POINTS_A_BYTE * path.stat().st_size:
        raise Unusable(
            f"{path} is cut short, or repeats its points: it cannot hold {count:,} different ones. "
            "Copy or export it again."
        )


def cut_short(path: Path, found: int, promised: int) -> Unusable:
    return Unusable(
        f"{path} is cut short: it holds {found:,} of its {promised:,} points. Copy it again."
    )


def damaged(path: Path, kind: str) -> Unusable:
    return Unusable(
        f"{path} is not {kind} file, or is damaged or cut short. Copy or export it again."
    )
