"""An answer in the words that the pages, the PDF and the command share."""

from dataclasses import dataclass
from math import floor, log10
from typing import Any

from crackgen.damage import bre_category
from crackgen.raters import QUESTIONS
from inference.library.models import Origin, Query

LEAST_PROBABILITY = 0.02
MOST_RATERS = 0.8
HYPOTHESES = (
    "These are hypotheses to check on site. The chances are shared out among the library's causes "
    "only; the true cause may be another."
)
SCALE = (
    "Each score is the mean rating to expect: 0 is very dissimilar, 1 dissimilar, 2 similar and 3 "
    "very similar. The range beside it would hold four raters in five."
)


def damage(measured_mm: float | None) -> dict[str, Any] | None:
    if not measured_mm:
        return None
    category = bre_category(measured_mm)
    return {"category": category.number, "name": category.name, "width_mm": measured_mm}


def with_origin(cause: str, origin: str | None) -> str:
    return f"{cause} ({Origin(origin).label.lower()})" if origin else cause


def suggested(cause: dict[str, Any]) -> str:
    """It was another building's cause that was confirmed on site, and not this one's."""
    if cause.get("origin") == Origin.CONFIRMED:
        return f"{cause['cause']} (like a confirmed case)"
    return with_origin(cause["cause"], cause.get("origin"))


@dataclass(frozen=True)
class Score:
    question: str
    mean: float | None
    chances: list[float] | None

    @property
    def span(self) -> str:
        """The fewest neighbouring ratings that most raters would give."""
        if not (chances := self.chances):
            return ""
        runs = [(low, high) for high in range(len(chances)) for low in range(high + 1)]
        held = {(low, high): sum(chances[low : high + 1]) for low, high in runs}
        enough = (run for run in runs if held[run] >= MOST_RATERS)
        low, high = min(enough, key=lambda run: (run[1] - run[0], -held[run]))
        return str(low) if low == high else f"{low} to {high}"


class Findings:
    """Answers that were stored by earlier releases have fewer keys, and are shown all the same."""

    hypotheses, scale = HYPOTHESES, SCALE

    def __init__(self, answer: dict[str, Any], case_id: int | None = None) -> None:
        self.answer, self.case_id = answer, case_id
        self.damage = answer.get("damage") or damage(answer["widest_mm"])
        self.cracks: list[dict[str, Any]] = answer.get("cracks", [])

    @property
    def causes(self) -> list[dict[str, Any]]:
        causes = self.answer["causes"]
        return causes[:1] + [c for c in causes[1:] if c["probability"] >= LEAST_PROBABILITY]

    @property
    def matches(self) -> list[dict[str, Any]]:
        return [
            match
            | {"scores": [Score(q, match[q], match.get("spread", {}).get(q)) for q in QUESTIONS]}
            for match in self.answer["matches"]
        ]

    @property
    def is_serious(self) -> bool:
        return bool(self.damage and bre_category(self.damage["width_mm"]).is_serious)

    @property
    def category(self) -> str:
        if not self.damage:
            return "No damage category"
        return "BRE 251 category {category}, {name}".format(**self.damage)

    @property
    def category_basis(self) -> str:
        if not self.damage:
            return "It needs a measured width, as does the severity score."
        basis = f"Indicative, from the widest measured crack alone: {self.damage['width_mm']:g} mm."
        if any(crack["widest_mm"] is None for crack in self.cracks):
            basis += " Some cracks were not measured, so it may be higher."
        return basis + " Have the structure assessed, whatever the cause." * self.is_serious

    @property
    def coverage(self) -> str:
        kinds = "; ".join(self.answer.get("buildings", ()))
        return kinds and f"Kinds of building in the library: {kinds}."

    @property
    def resolution(self) -> str:
        if not self.answer.get("narrowest_mm"):
            return ""
        sharpest, coarsest = (_roughly(width_mm) for width_mm in self.answer["narrowest_mm"])
        at_best = f" ({sharpest} mm where it is sharpest)" * (sharpest != coarsest)
        return (
            f"The narrowest crack that this photo can show is about {coarsest} mm{at_best}. "
            "Look for finer ones on site."
        )

    @property
    def circularity(self) -> str:
        if not self.case_id or all(m.get("case") != self.case_id for m in self.answer["matches"]):
            return ""
        return "This case met itself in the library, so the answer is no evidence for its cause."

    @property
    def standing(self) -> str:
        return "{name} was trained on {trained_on}.".format(**self.answer["model"])


def _roughly(width_mm: float) -> str:
    return f"{round(width_mm, -min(0, floor(log10(max(width_mm, 0.01))))):g}"


def findings_of(query: Query) -> Findings | None:
    return Findings(query.answer, query.case_id) if query.answer else None
