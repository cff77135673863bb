"""Starting, resuming and deleting experiments."""

from pathlib import Path
from typing import Any

from django.db import transaction
from django.utils import timezone

from fissura.accounts.models import User
from fissura.errors import Refused
from fissura.jobs.actions import SILENCE, new_job
from fissura.jobs.models import Job, JobQuerySet, Queue, State
from inference.registry.commands import folder_title
from inference.registry.experiments.papers import PAPERS, TUNNELS
from inference.registry.models import DataSet, Experiment, ModelVersion
from inference.registry.refusing import refusing
from inference.segmentation.pairing import pairs_in
from inference.tunnels.experiment.design import JOINTS, SCALES, training_tunnel


def open_jobs() -> JobQuerySet:
    """Those that have given no results yet."""
    functions = [paper.job for paper in PAPERS.values()]
    return Job.objects.filter(function__in=functions).exclude(state=State.DONE)


@refusing()
def new_tunnel_experiment(
    *,
    by: User | None,
    scale: str,
    seed: int = 0,
    dataset: DataSet | None = None,
    folders: tuple[Path, Path] | None = None,
    train_on: str = "",
    simulated: bool = False,
) -> Job:
    """On a data set, on folders of images and of masks, or else on simulated tunnels."""
    data = "four simulated tunnels"
    source: dict[str, Any] = {}
    if dataset:
        tunnels = dict(dataset.images.values_list("pk", "structure"))
        if not tunnels:
            raise Refused(f"{dataset} has no images yet. Add some first.")
        train_on = training_tunnel(set(tunnels.values()), train_on)
        data, simulated, source = dataset.title, dataset.simulated, {"image_ids": [*tunnels]}
    elif folders:
        train_on = training_tunnel({pair.structure for pair in pairs_in(*folders)}, train_on)
        data = folder_title(folders[0])[-200:]
        source = {"folders": [str(folder.resolve()) for folder in folders]}
    elif train_on:
        raise Refused("Networks learn from the first of the simulated tunnels. Choose no other.")
    active = ModelVersion.objects.filter(kind=JOINTS.name, active=True).first()
    return new_job(
        PAPERS[TUNNELS].job,
        title=f"{PAPERS[TUNNELS].title} experiment on {data} ({scale})",
        queue=Queue.TRAIN,
        owner=by,
        subject=dataset.subject if dataset else "",
        data=data,
        simulated=simulated or not source,
        scale=SCALES[scale].model_dump(mode="json"),
        seed=seed,
        train_on=train_on,
        ready_id=active and active.pk,
        **source,
    )


@transaction.atomic
def resume_or_keep(job: Job) -> Job:
    """A command's new job gives way to the same one that an earlier command left unfinished."""
    others = open_jobs().filter(function=job.function, owner=None).exclude(pk=job.pk)
    earlier = next((other for other in others if other.arguments == job.arguments), None)
    if not earlier:
        return job
    if earlier.state == State.RUNNING and timezone.now() - earlier.heard_at < SILENCE:
        raise Refused(
            f"The same experiment is running, as job {earlier.pk}. If it has just been killed, "
            f"try again in {SILENCE.seconds} seconds."
        )
    job.delete()
    others.filter(pk=earlier.pk).update(
        state=State.QUEUED, crashes=0, ended_at=None, heard_at=timezone.now()
    )
    return earlier


@transaction.atomic
def delete_experiment(experiment: Experiment) -> None:
    """Its job goes too, which would otherwise link to nothing."""
    Job.objects.filter(result_url=experiment.get_absolute_url()).delete()
    experiment.delete()
