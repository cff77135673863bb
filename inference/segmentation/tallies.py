"""The tunnel paper's statistics of a set of samples, gathered as the samples go by."""

from collections.abc import Iterable, Sequence
from tempfile import TemporaryFile
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from inference.segmentation.rasters import Floats, Mask

Part = tuple[slice, slice]


class Tally(NamedTuple):
    mean: Floats
    spread: Floats
    """Each pixel's standard deviation."""
    avc: list[float]
    """For each part, the standard deviation of the samples' areas over their mean."""
    umiou: list[float]
    """For each part, the mean IoU of a sample's mask with the mask of the samples' mean."""
    kept: list[Mask]
    """The first few masks."""


def tally(
    batches: Iterable[Tensor],
    *,
    near: Tensor,
    valid: Mask,
    parts: Sequence[Part],
    keep: int = 0,
) -> Tally:
    """Without samples, figures are NaN. Samples that all mark nothing agree: AVC is 0, and UMIOU 1.

    Sums are of differences from `near`, which keeps their digits.
    """
    total, squares, count = torch.zeros_like(near), torch.zeros_like(near), 0
    kept: list[Mask] = []
    # UMIOU needs every mask again once the mean is known. On disk they take no memory.
    with TemporaryFile() as spool:
        for batch in batches:
            for mask in (batch > 0.5).cpu().numpy() & valid:
                spool.writelines(np.packbits(mask[part]).data for part in parts)
                kept += [mask] * (count < keep)
                count += 1
            for difference in batch.sub_(near):
                total.add_(difference)
                squares.addcmul_(difference, difference)
        if not count:
            undefined = [np.nan] * len(parts)
            return Tally(
                near.cpu().numpy(), np.full(valid.shape, np.nan, "f4"), undefined, undefined, []
            )
        mean = (near + total / count).cpu().numpy()
        consensus = [np.packbits((mean[part] > 0.5) & valid[part]) for part in parts]
        spool.seek(0)
        sums = sum(
            np.array([_terms(np.frombuffer(spool.read(len(b)), np.uint8), b) for b in consensus])
            for _ in range(count)
        )
    area, area_squared, umiou = (np.asarray(sums) / count).T
    avc = np.sqrt((area_squared - area**2).clip(0)) / area.clip(1e-9)
    spread = (squares / count - (total / count) ** 2).clamp(min=0).sqrt()
    return Tally(mean, spread.cpu().numpy(), avc.tolist(), umiou.tolist(), kept)


def _terms(bits: NDArray[np.uint8], consensus: NDArray[np.uint8]) -> tuple[float, float, float]:
    area, both, either = (
        int(np.bitwise_count(plane).sum()) for plane in (bits, bits & consensus, bits | consensus)
    )
    return area, area**2, both / either if either else 1
