"""How far a survey's review has come, and whether it may stop."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from inference.segmentation.auditing import Estimate, estimate
from inference.segmentation.boxes import PATCH_PX, Box
from inference.segmentation.labels import UNLABELLED
from inference.segmentation.rasters import open_raster
from inference.surveys.masks import assessment_of, read_labels
from inference.surveys.models import Mark, Survey


@dataclass(frozen=True)
class Standing:
    patches: int
    checked: int
    corrected: int
    checked_percent: float
    """By area."""
    marks: list[tuple[Mark, str]]
    spot_checks: int
    error: Estimate | None
    """The share of the unchecked masonry that lies in wrong blocks."""
    tolerance_percent: int

    @property
    def marks_left(self) -> int:
        return sum(state == "Not checked" for _, state in self.marks)

    @property
    def may_stop(self) -> bool:
        within = self.error is not None and 100 * self.error.high <= self.tolerance_percent
        return self.checked == self.patches or (within and not self.marks_left)

    @property
    def verdict(self) -> str:
        if self.checked == self.patches:
            return "Every patch has been checked."
        if not self.error:
            return "How much of the unchecked masonry is wrong is unknown until it is spot-checked."
        mean, low, high = (100 * share for share in self.error)
        found = (
            f"From {self.spot_checks} spot check{'s' * (self.spot_checks > 1)}, about {mean:.0f} % "
            f"of the unchecked masonry lies in wrong blocks: {low:.0f} to {high:.0f} %, with 90 % "
            "confidence."
        )
        limit = f"the {self.tolerance_percent} % that is tolerated"
        if self.may_stop:
            return f"{found} That is within {limit}, so review may stop."
        if high <= self.tolerance_percent:
            return f"{found} That is within {limit}, but marked places are still to be checked."
        if mean < self.tolerance_percent:
            return f"{found} More spot checks may bring it within {limit}."
        return f"{found} That is over {limit}: correct more of the riskiest patches, or fine-tune."


def standing_of(survey: Survey) -> Standing:
    """Spot checks riskier than all that is unchecked in their zone no longer stand for it."""
    names = ("row", "col", "zone", "risk", "assessed_px", "spot_check", "wrong_share")
    patches: list[Any] = list(
        survey.patches.assessed()
        .in_random_order()
        .values_list(*names, "latest__checked", "latest__corrected", named=True)
    )
    checked = [patch for patch in patches if patch.latest__checked]
    riskiest: dict[str, float] = defaultdict(lambda: -1)
    for patch in patches:
        if not patch.latest__checked:
            riskiest[patch.zone] = max(riskiest[patch.zone], patch.risk)
    left = [p for p in patches if p.spot_check or not p.latest__checked]
    spots = [p.wrong_share for p in left if p.risk <= riskiest[p.zone]]
    while spots and spots[-1] is None:  # The lot has not reached these. It passed the others over.
        spots.pop()
    shares = [share for share in spots if share is not None]
    states = {(p.row, p.col): "Checked" if p.latest__checked else "Not checked" for p in patches}
    return Standing(
        patches=len(patches),
        checked=len(checked),
        corrected=sum(patch.latest__corrected for patch in checked),
        checked_percent=100 * _area(checked) / max(1, _area(patches)),
        marks=list(_marks(survey, states)),
        spot_checks=len(shares),
        error=estimate(shares, skipped=len(spots) - len(shares)) if shares else None,
        tolerance_percent=survey.tolerance_percent,
    )


def _marks(survey: Survey, states: dict[tuple[int, int], str]) -> Iterator[tuple[Mark, str]]:
    if not (marks := survey.marks.all()):
        return
    with open_raster(assessment_of(survey).path("mask.tif")) as mask:
        for mark in marks:
            x, y = int(mark.x), int(mark.y)
            hidden = read_labels(mask, Box(y, x, y + 1, x + 1)) == UNLABELLED
            yield mark, "Not assessed" if hidden else states[y // PATCH_PX, x // PATCH_PX]


def _area(patches: list[Any]) -> int:
    return sum(patch.assessed_px for patch in patches)
