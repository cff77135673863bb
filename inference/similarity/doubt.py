"""How unsure a model is of a pair, by which a campaign chooses what to ask next."""

import numpy as np
import scipy
from numpy.typing import NDArray

from crackgen.patterns import Floats
from inference.similarity.network import SiameseNetwork
from inference.similarity.splits import Rows


def doubt(network: SiameseNetwork, rasters: NDArray[np.uint8], pairs: Rows) -> Floats:
    """For each pair of rows of `rasters`, from 0 (sure of every answer) to 1 (any is as likely).

    It is the entropy of the predicted ratings, averaged over the questions.
    """
    first, second = network.embed(rasters)[pairs.T]
    chances = network.chances(np.linalg.norm(first - second, axis=2)).clip(0)
    return np.asarray(
        scipy.stats.entropy(chances, base=chances.shape[2], axis=2).mean(axis=1), float
    )
