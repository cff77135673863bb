from pathlib import Path

from fissura.accounts.models import User
from fissura.errors import Refused
from fissura.jobs.models import Job
from inference.registry.experiments.actions import new_experiment
from inference.registry.experiments.papers import TUNNELS
from inference.registry.experiments.sources import source_of
from inference.registry.models import DataSet, ModelVersion
from inference.registry.refusing import refusing
from inference.tunnels.experiment.design import JOINTS, SCALES, training_tunnel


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
    if source := source_of(JOINTS, dataset, folders):
        train_on = training_tunnel(source.structures, train_on)
    elif train_on:
        raise Refused("Networks learn from the first of the simulated tunnels. Choose no other.")
    active = ModelVersion.objects.filter(kind=JOINTS.name, active=True).first()
    return new_experiment(
        TUNNELS,
        by=by,
        data=source.title if source else "four simulated tunnels",
        subject=dataset.subject if dataset else "",
        simulated=dataset.simulated if dataset else simulated or not source,
        scale=SCALES[scale].model_dump(mode="json"),
        seed=seed,
        train_on=train_on,
        ready_id=active and active.pk,
        **source.arguments if source else {},
    )
