from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from inference.errors import Unusable

Points = NDArray[np.float64]
"""Three rows: x, y and z."""
CHUNK = 500_000


def cut_short(path: Path, found: int, promised: int) -> Unusable:
    return Unusable(
        f"{path} is cut short: it holds {found:,} of its {promised:,} points. Copy it again."
    )


def damaged(path: Path, kind: str) -> Unusable:
    return Unusable(
        f"{path} is not {kind} file, or is damaged or cut short. Copy or export it again."
    )
