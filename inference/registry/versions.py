"""Registering models, and choosing the active one of each kind."""

import hashlib
from typing import Any

from django.db import transaction

from fissura import storage
from fissura.accounts.models import User
from fissura.errors import Refused
from fissura.jobs.actions import cancel, new_job, run_inline
from fissura.jobs.models import Job, Queue
from fissura.locks import hold, lock
from inference.registry.models import SIMILARITY, ModelVersion, Scoring
from inference.registry.refusing import refusing
from inference.segmentation import cards as segmentation
from inference.segmentation.kinds import KINDS
from inference.similarity import cards as similarity

ACTIVATION = "activation"


def register(kind: str, content: bytes, **fields: Any) -> ModelVersion:
    key = storage.store("models", content, like=".safetensors")
    read_card = similarity.read_card if kind == SIMILARITY else segmentation.read_card
    metadata = read_card(storage.local_path(key)).model_dump(mode="json")
    return ModelVersion.objects.create(kind=kind, file=key, metadata=metadata, **fields)


@transaction.atomic
def register_starters() -> None:
    """The starters that came with this release. A new one takes over from an earlier starter."""
    lock(ModelVersion.subject)
    starters = {SIMILARITY: similarity.STARTER} | {k: segmentation.starter_of(k) for k in KINDS}
    for kind, path in starters.items():
        content = path.read_bytes()
        digest = hashlib.sha256(content).hexdigest()
        version = ModelVersion.objects.filter(starter=digest).first()
        active = ModelVersion.objects.filter(kind=kind, active=True).first()
        outdated = not version and active and active.starter
        version = version or register(kind, content, starter=digest)
        if outdated or not active:
            switch_to(version)


def active_version(kind: str = SIMILARITY) -> ModelVersion:
    active = ModelVersion.objects.filter(kind=kind, active=True)
    if version := active.first():
        return version
    register_starters()
    return active.get()


@transaction.atomic
def switch_to(version: ModelVersion) -> None:
    hold(version)
    ModelVersion.objects.filter(kind=version.kind, active=True).update(active=False)
    version.active = True
    version.save(update_fields=["active"])


@transaction.atomic
def new_activation(version: ModelVersion, *, by: User | None) -> Job:
    """A job that embeds the library with a similarity model, and then switches to it."""
    if not version.card.answers_queries:
        raise Refused(
            "Queries need the questions pattern, severity and overall, each with four answers. "
            f"{version} was trained on others."
        )
    lock(ACTIVATION)
    for earlier in Job.objects.unfinished().filter(subject=ACTIVATION):
        cancel(earlier)
    return new_job(
        "inference.library.embedding.activate_model",
        title=f"Activate {version}",
        queue=Queue.ASSESS,
        owner=by,
        subject=ACTIVATION,
        version_id=version.pk,
    )


def activate(version: ModelVersion) -> None:
    """In this process."""
    if version.kind == SIMILARITY:
        run_inline(new_activation(version, by=None))
        version.refresh_from_db()
    else:
        switch_to(version)


@refusing()
def adopt_calibration(scoring: Scoring) -> ModelVersion:
    """A new version, since a result must name exactly the model that gave it."""
    if not (calibration := scoring.evaluation.calibration):
        raise Refused("This comparison had too few patches to calibrate on. Label more images.")
    version = scoring.version
    content = segmentation.recalibrated(storage.local_path(version.file), calibration)
    return register(version.kind, content, origin=f"{version}, calibrated on {calibration.data}")
