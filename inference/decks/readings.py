"""What segmenting a deck adds to the engine's maps: a range, a verdict and a second opinion."""

from math import isnan
from pathlib import Path
from typing import Any

import numpy as np
from shapely.geometry.base import BaseGeometry

from inference.decks.classical import LocalContrast
from inference.decks.contrasts import Contrast, reduction_for
from inference.decks.ranges import Share, starter_margins
from inference.decks.scales import guessed_reduction
from inference.decks.verdicts import Verdict, by_noise, by_scale, stated, together
from inference.segmentation.calibration import LEVEL
from inference.segmentation.files import Model
from inference.segmentation.labels import UNLABELLED
from inference.segmentation.rasters import BLOCK_PX, Raster, open_raster
from inference.segmentation.writing import new_raster
from inference.segmentation.zones import Within

OPINIONS = ("neither", "model_only", "classical_only", "both")
"""Who calls a pixel delaminated, by its value in opinions.tif."""


class Reading:
    """The engine maps `contrast`, reduced as that says. `findings` then completes its report."""

    def __init__(
        self,
        mosaic: Raster,
        model: Model,
        *,
        reduction: float | None = None,
        pixel_mm: float | None = None,
        night: bool = False,
        deck: BaseGeometry | None = None,
    ) -> None:
        """What lies outside the `deck` is taken to hold no data."""
        self.mosaic, self.model, self.pixel_mm, self.night = mosaic, model, pixel_mm, night
        seen = mosaic if deck is None else Within(mosaic, deck, mosaic.extent)
        if not reduction and pixel_mm:
            reduction = reduction_for(pixel_mm, mosaic.extent)
        reduction = reduction or guessed_reduction(seen, model.network.frozen(), night=night)
        self.contrast = Contrast(seen, reduction=reduction, pixel_mm=pixel_mm, night=night)
        self.in_degrees = mosaic.dtype.kind == "f"

    @property
    def verdict(self) -> Verdict:
        per_degree = None if self.in_degrees else self.contrast.per_degree
        return together(
            by_noise(self.contrast.noise, per_degree=per_degree), *by_scale(self.pixel_mm)
        )

    def findings(self, folder: Path) -> dict[str, Any]:
        """Reads the folder's probability.tif, and writes opinions.tif beside it."""
        share, percents = self._compared(folder)
        verdict, margins, noise = self.verdict, starter_margins(), self.contrast.noise
        unit = "c" if self.in_degrees else "levels"
        classical = percents["classical_only"] + percents["both"]
        found: dict[str, Any] = {
            "delaminated_percent": stated(share.percent, verdict),
            "delaminated_percent_range": None,
            "range": {
                "level": LEVEL,
                "calibrated_on": f"{margins.decks} simulated decks",
                "for_this_model": margins.fingerprint == self.model.card.fingerprint,
            },
            "verdict": verdict.word,
            "verdict_reason": verdict.reason,
            "night": self.night,
            f"noise_{unit}": None if isnan(noise) else noise,
            "second_opinion": {
                "method": "local contrast",
                "delaminated_percent": stated(classical, verdict),
                "disagreement_percent": percents["model_only"] + percents["classical_only"],
                **{f"{name}_percent": percents[name] for name in OPINIONS[1:]},
            },
        }
        if verdict.conclusive:
            area_m2 = self.pixel_mm and share.assessed_px * (self.pixel_mm / 1000) ** 2
            found["delaminated_percent_range"] = list(margins.around(share, area_m2=area_m2))
        if self.pixel_mm and found["delaminated_percent"] is None:
            found["delaminated_m2"] = None
        return found

    def _compared(self, folder: Path) -> tuple[Share, dict[str, float]]:
        share, counts = Share(), np.zeros(len(OPINIONS), np.int64)
        classical, extent = LocalContrast(self.contrast), self.mosaic.extent
        with (
            open_raster(folder / "probability.tif") as chances,
            new_raster(
                folder / "opinions.tif", extent.shape, self.mosaic.place, dtype="uint8"
            ) as file,
        ):
            for box in extent.pieces(3 * BLOCK_PX, 3 * BLOCK_PX):
                (probability,), assessed = chances.read(box)
                opinions = (probability > 0.5) + 2 * classical.mask(box).view(np.uint8)
                share.add(probability[assessed])
                counts += np.bincount(opinions[assessed], minlength=len(OPINIONS))
                file.write(np.where(assessed, opinions, UNLABELLED), 1, window=box.window)
        return share, dict(zip(OPINIONS, (100 * counts / counts.sum()).tolist(), strict=True))
