from pathlib import Path

from fissura.accounts.models import User
from fissura.errors import Refused
from fissura.jobs.models import Job
from inference.decks.experiment.design import DELAMINATION, SCALES, require_bridges
from inference.decks.thermal.units import Units
from inference.registry.experiments.actions import new_experiment
from inference.registry.experiments.papers import DECKS
from inference.registry.experiments.sources import source_of
from inference.registry.models import DataSet
from inference.registry.refusing import refusing
from inference.registry.versions import active_version


@refusing()
def new_deck_experiment(
    *,
    by: User | None,
    scale: str,
    seed: int = 0,
    dataset: DataSet | None = None,
    folders: tuple[Path, Path] | None = None,
    sdnet: Path | None = None,
    units: Units | None = None,
    night: bool = False,
    simulated: bool = False,
) -> Job:
    """On a data set, on folders of images and of masks, on SDNET2021, or on simulated bridges."""
    if source := source_of(DELAMINATION, dataset, folders, sdnet):
        require_bridges(source.structures)
    elif night or units:
        raise Refused(
            "The simulated bridges are seen by day, in degrees C. Give night and units only with "
            "bridges of your own."
        )
    return new_experiment(
        DECKS,
        by=by,
        data=source.title if source else "five simulated bridges",
        subject=dataset.subject if dataset else "",
        simulated=dataset.simulated if dataset else simulated or not source,
        scale=SCALES[scale].model_dump(mode="json"),
        seed=seed,
        units=units,
        night=night,
        ready_id=active_version(DELAMINATION.name).pk,
        **source.arguments if source else {},
    )
