"""The parts of an answer's JSON. docs/api.md lists their keys."""

from typing import Any

from crackgen.raters import QUESTIONS
from inference.library.findings import damage
from inference.library.models import Entry
from inference.registry.models import ModelVersion
from inference.similarity.scoring import Similarity


def blank(
    version: ModelVersion, *, name: str, inside: bool, measured_mm: float | None
) -> dict[str, Any]:
    """What can be said even of a file that shows no pattern."""
    return {
        **{"file": name, "recognised": False, "reason": None, "inside": inside},
        **{"widest_mm": None, "narrowest_mm": None, "damage": damage(measured_mm)},
        **{"causes": [], "buildings": [], "cracks": [], "matches": [], "model": model(version)},
    }


def model(version: ModelVersion) -> dict[str, Any]:
    named = {"id": version.pk, "name": str(version), "validated": False}
    return named | version.card.model_dump(include={"trained_on", "simulated"})


def about(entry: Entry) -> dict[str, Any]:
    names = ("id", "archetype", "name", "cause", "cause_origin")
    return {name: getattr(entry, name) for name in names} | {"case": entry.case_id}


def scores(similarity: Similarity) -> dict[str, Any]:
    means = {question: getattr(similarity, question) for question in QUESTIONS}
    return {question: mean and round(mean, 3) for question, mean in means.items()} | {
        "spread": {
            question: chances and [round(chance, 3) for chance in chances]
            for question, chances in similarity.spread.items()
        }
    }
