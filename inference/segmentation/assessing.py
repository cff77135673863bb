"""All that is said of a raster, a tile at a time. Nothing depends on the size of the tiles."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from torch import Tensor

from inference.segmentation import gaps, risk
from inference.segmentation.blocks import SMALLEST_BLOCK_PX, without_specks
from inference.segmentation.boxes import Patch, Tile
from inference.segmentation.cards import Samples
from inference.segmentation.kinds import Kind
from inference.segmentation.networks import Network
from inference.segmentation.rasters import Floats, Mask
from inference.segmentation.sampling import Sampler
from inference.segmentation.tallies import Part, Tally, tally
from inference.segmentation.windows import Readable


class Finding(NamedTuple):
    """Figures are NaN for a method that drew no samples, and for a patch without data."""

    patch: Patch
    assessed_px: int
    target_px: int
    mcd_avc: float
    mcd_umiou: float
    tta_avc: float
    tta_umiou: float
    risk: float


@dataclass(frozen=True)
class Assessed:
    """The arrays cover `tile.judged`."""

    tile: Tile
    valid: Mask
    mask: Mask
    probability: Floats
    mcd: Floats
    tta: Floats
    alternatives: list[Mask]
    """The masks of the first few dropout samples."""
    findings: list[Finding]


def assess_tile(
    source: Readable, tile: Tile, frozen: Network, kind: Kind, samples: Samples
) -> Assessed:
    """The mask comes from plain passes, so more samples refine only the uncertainty."""
    box = tile.judged
    lining = kind.name == "joints"
    margin = SMALLEST_BLOCK_PX + lining * gaps.REACH_PX  # A speck or a gap here lies whole in it.
    around = box.grown(margin, within=source.extent)
    sampler, core = Sampler(frozen, source, around), box.inside(around)
    plain = sampler.plain()
    mask = (plain > 0.5).cpu().numpy() & sampler.valid
    if lining:
        mask = gaps.with_gaps_closed(mask, plain.cpu().numpy(), sampler.valid)
    if kind.encloses_blocks:
        mask = without_specks(mask) & sampler.valid
    valid = sampler.valid
    if lining and not valid.all():  # A few stray pixels in a hole are not a block.
        valid = mask | ~without_specks(mask | ~valid)
    mask, valid, plain = mask[core], valid[core], plain[core]
    probability = plain.cpu().numpy()
    probability = np.where(mask, probability.clip(0.501), probability)  # So that both agree.
    parts = [patch.judged.inside(box) for patch in tile.patches]

    def tallied(batches: Iterator[Tensor], witnesses: int) -> Tally:
        wanted = batches if valid.any() else ()
        return tally(wanted, near=plain, valid=valid, parts=parts, keep=witnesses)

    mcd = tallied(sampler.mcd(samples.mcd, box, seed=samples.seed), risk.MCD_WITNESSES)
    tta = tallied(sampler.tta(samples.tta, box, seed=samples.seed), risk.TTA_WITNESSES)

    def risk_of(part: Part, umiou: float) -> float:
        if not kind.encloses_blocks:
            mean = (mcd.mean[part] + tta.mean[part]) / 2
            return risk.area_risk(mask[part], mean, valid=valid[part])
        witnesses = [sample[part] for sample in mcd.kept + tta.kept]
        return (risk.lining_risk if lining else risk.block_risk)(
            mask[part],
            probability[part],
            witnesses,
            valid=valid[part],
            agreement=umiou if samples.tta else 1,
        )

    findings = []
    for n, (patch, part) in enumerate(zip(tile.patches, parts, strict=True)):
        assessed_px, target_px = (int(m[patch.box.inside(box)].sum()) for m in (valid, mask))
        figures = [np.nan] * 5
        if assessed_px:
            figures = [mcd.avc[n], mcd.umiou[n], tta.avc[n], tta.umiou[n]]
            figures.append(risk_of(part, tta.umiou[n]))
        findings.append(Finding(patch, assessed_px, target_px, *figures))
    return Assessed(tile, valid, mask, probability, mcd.spread, tta.spread, mcd.kept, findings)
