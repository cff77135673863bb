"""Answering a query with the active model, which stays loaded between queries."""

from functools import lru_cache
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np
from django.db import transaction

from crackgen import Pattern
from crackgen.images import UnreadableFile
from fissura import storage
from fissura.errors import Refused
from fissura.jobs.running import Run
from inference.library import stock
from inference.library.models import Embeddings, Entry, Query
from inference.registry.models import ModelVersion
from inference.registry.versions import active_version
from inference.similarity.drawings import read_pattern
from inference.similarity.errors import NotAPattern
from inference.similarity.files import load_network
from inference.similarity.search import Index, embed_patterns

UNLIKE_ANY = "The pattern is unlike any in the library, so no cause is suggested."
WEAK_MODEL = (
    "The active model cannot tell the library's own causes apart, so no cause is suggested. "
    "Ask an admin to activate a better model."
)
LEAST_ACCURACY = 0.7


@lru_cache(maxsize=1)
def _index(version: ModelVersion, revision: str) -> tuple[Index, list[int]]:
    """The index, and the entry in each of its rows."""
    network = load_network(storage.local_path(version.file))
    ids, causes = zip(*stock.entries().values_list("pk", "cause"), strict=True)
    if stored := Embeddings.objects.filter(version=version, library=revision).first():
        embeddings = np.load(storage.local_path(stored.file))
    else:
        embeddings = embed_patterns(network, [entry.pattern for entry in stock.entries()])
        content = BytesIO()
        np.save(content, embeddings)
        with transaction.atomic():
            Embeddings.objects.filter(version=version).delete()
            key = storage.store("embeddings", content.getvalue(), like=".npy")
            Embeddings.objects.create(version=version, library=revision, file=key)
    return Index(network, embeddings, causes), list(ids)


def warm_up() -> None:
    _index(active_version(), stock.revision())


def answer(
    path: Path, *, name: str, top: int, width_mm: float | None
) -> tuple[Pattern | None, dict[str, Any]]:
    """The pattern in the file, if any, and the answer as `fissura query --json` gives it."""
    version = active_version()
    result: dict[str, Any] = {"file": name, "recognised": False, "reason": None, "widest_mm": None}
    result |= {"causes": [], "matches": []}
    result["model"] = {
        "id": version.pk,
        "name": str(version),
        "validated": False,
    } | version.card.model_dump(include={"trained_on", "simulated"})
    try:
        pattern = read_pattern(path)
    except NotAPattern as error:
        return None, result | {"reason": str(error)}
    except UnreadableFile as error:
        raise Refused(f"{name}: {error}") from error
    pattern = pattern.with_widest(width_mm) if width_mm else pattern
    index, ids = _index(version, stock.revision())
    ranking = index.rank(pattern, top=top)
    entries = Entry.objects.defer("geometry").in_bulk([ids[match.row] for match in ranking.matches])
    for match in ranking.matches:
        entry = entries[ids[match.row]]
        about = {
            "id": entry.pk,
            "archetype": entry.archetype,
            "name": entry.name,
            "cause": entry.cause,
        }
        scores = {"pattern": match.pattern, "severity": match.severity, "overall": match.overall}
        rounded = {question: score and round(score, 3) for question, score in scores.items()}
        result["matches"].append(about | {"cause_origin": entry.cause_origin} | rounded)
    result["widest_mm"] = pattern.widest_mm
    if index.accuracy < LEAST_ACCURACY or not ranking.recognised:
        return pattern, result | {
            "reason": WEAK_MODEL if index.accuracy < LEAST_ACCURACY else UNLIKE_ANY
        }
    causes = [{"cause": cause, "probability": round(chance, 4)} for cause, chance in ranking.causes]
    return pattern, result | {"recognised": True, "causes": causes}


def answer_query(run: Run, *, query_id: int) -> None:
    """The job."""
    query = Query.objects.get(pk=query_id)
    path = storage.local_path(query.file)
    pattern, query.answer = answer(path, name=query.name, top=query.top, width_mm=query.width_mm)
    query.geometry = pattern.model_dump_json() if pattern else ""
    with run.finishing() as job:
        query.save(update_fields=["answer", "geometry"])
        job.result_url = query.get_absolute_url()
