"""The job that imports a model file. Only a worker can check that its weights load."""

from contextlib import suppress
from pathlib import Path

from pydantic import ValidationError
from safetensors import SafetensorError

from fissura import storage
from fissura.jobs.running import Run
from inference.registry.models import SIMILARITY
from inference.registry.refusing import refusing
from inference.registry.versions import register
from inference.segmentation.files import load_model
from inference.similarity.files import load_network


@refusing()
def import_model(run: Run, *, name: str) -> None:
    path = storage.local_path(run.job.file)
    kind = SIMILARITY if _is_similarity(path) else load_model(path, name=name).card.kind
    with run.finishing() as job:
        version = register(kind, path.read_bytes(), origin=f"Imported from {name}")
        job.message, job.result_url = f"{version} is imported.", version.get_absolute_url()


def _is_similarity(path: Path) -> bool:
    with suppress(SafetensorError, ValidationError, KeyError, TypeError, RuntimeError):
        return all(weights.isfinite().all() for weights in load_network(path).parameters())
    return False
