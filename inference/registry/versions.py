"""Registering models, and choosing the active one."""

import hashlib

from django.db import transaction

from fissura import storage
from fissura.errors import Refused
from inference.registry.models import ModelVersion
from inference.similarity.cards import STARTER, read_card


@transaction.atomic
def register_starter() -> ModelVersion:
    """The starter that came with this release. It takes over only from no model at all."""
    content = STARTER.read_bytes()
    digest = hashlib.sha256(content).hexdigest()
    version = ModelVersion.objects.filter(starter=digest).first() or ModelVersion.objects.create(
        file=storage.store("models", content, like=STARTER.name),
        metadata=read_card(STARTER).model_dump(mode="json"),
        starter=digest,
    )
    if not ModelVersion.objects.filter(active=True).exists():
        activate(version)
    return version


def active_version() -> ModelVersion:
    return ModelVersion.objects.filter(active=True).first() or register_starter()


@transaction.atomic
def activate(version: ModelVersion) -> None:
    if not version.card.answers_queries:
        raise Refused(
            "Queries need the questions pattern, severity and overall, each with four answers. "
            f"{version} was trained on others."
        )
    ModelVersion.objects.filter(kind=version.kind, active=True).update(active=False)
    version.active = True
    version.save(update_fields=["active"])
