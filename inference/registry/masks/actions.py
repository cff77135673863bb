"""Changing a data set, and starting the jobs that use one."""

import shutil
from collections.abc import Iterable, Sequence
from tempfile import TemporaryFile
from typing import Any
from zipfile import ZipFile

from django.core.files import File
from django.db import transaction

from fissura import storage
from fissura.accounts.models import User
from fissura.errors import Refused
from fissura.jobs.actions import new_job
from fissura.jobs.models import Job, Queue
from fissura.locks import hold
from inference.registry.models import DataSet, LabelledImage, ModelVersion
from inference.segmentation.kinds import KINDS
from inference.segmentation.recipes import recipe_for


def new_upload(
    dataset: DataSet, *, images: Sequence[File[Any]], masks: Sequence[File[Any]], by: User
) -> Job:
    """The files go into one bundle, which is the job's to keep or discard."""
    with TemporaryFile() as file:
        with ZipFile(file, "w") as bundle:
            for number, upload in enumerate([*images, *masks]):
                with bundle.open(str(number), "w") as member:
                    shutil.copyfileobj(upload, member)
        key = storage.store("uploads", File(file))
    return new_job(
        "inference.registry.masks.uploads.add_images",
        title=f"Add images to {dataset}",
        queue=Queue.ASSESS,
        owner=by,
        subject=dataset.subject,
        file=key,
        dataset_id=dataset.pk,
        names=[upload.name for upload in [*images, *masks]],
        first_mask=len(images),
    )


@transaction.atomic
def new_training(
    dataset: DataSet,
    *,
    by: User,
    preset: str,
    start: ModelVersion | None,
    minutes: float,
    seed: int,
) -> Job:
    return new_job(
        "inference.registry.masks.jobs.train",
        title=f"Train on {dataset}",
        queue=Queue.TRAIN,
        owner=by,
        subject=dataset.subject,
        image_ids=_image_ids(dataset),
        recipe=recipe_for(KINDS[dataset.kind], preset, minutes=minutes, seed=seed).model_dump(),
        start_id=start and start.pk,
    )


@transaction.atomic
def new_comparison(dataset: DataSet, *, by: User, versions: Iterable[ModelVersion]) -> Job:
    return new_job(
        "inference.registry.masks.jobs.compare",
        title=f"Compare models on {dataset}",
        queue=Queue.ASSESS,
        owner=by,
        subject=dataset.subject,
        image_ids=_image_ids(dataset),
        version_ids=sorted(version.pk for version in versions),
    )


@transaction.atomic
def remove_image(image: LabelledImage) -> None:
    hold(image.dataset)
    require_idle(image.dataset)
    image.delete()


@transaction.atomic
def delete_dataset(dataset: DataSet) -> None:
    """Its comparisons and jobs go with it. Models trained on it stay."""
    hold(dataset)
    require_idle(dataset)
    Job.objects.filter(subject=dataset.subject).delete()
    dataset.delete()


def _image_ids(dataset: DataSet) -> list[int]:
    """By name, sorted here so that a training does not depend on the database's language."""
    hold(dataset)
    if not (ids := [pk for _, pk in sorted(dataset.images.values_list("name", "pk"))]):
        raise Refused(f"{dataset} has no images yet. Add some first.")
    return ids


def require_idle(dataset: DataSet) -> None:
    if job := Job.objects.unfinished().filter(subject=dataset.subject).first():
        raise Refused(f'The job "{job}" is using these images. Wait for it, or cancel it.')
