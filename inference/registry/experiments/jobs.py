"""The job that runs the tunnel paper's experiment."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from fissura import storage
from fissura.errors import Refused
from fissura.jobs.running import Run
from inference.registry.experiments.papers import TUNNELS
from inference.registry.models import Experiment, LabelledImage, ModelVersion
from inference.registry.refusing import refusing
from inference.segmentation.files import load_model
from inference.segmentation.pairing import Pair, pairs_in
from inference.tunnels.experiment.design import Scale
from inference.tunnels.experiment.pictures import noise_sheet
from inference.tunnels.experiment.preparing import prepare
from inference.tunnels.experiment.running import TunnelExperiment
from inference.tunnels.experiment.simulated import write_tunnels


@refusing()
def tunnels(
    run: Run,
    *,
    data: str,
    simulated: bool,
    scale: dict[str, Any],
    seed: int,
    train_on: str,
    ready_id: int | None,
    image_ids: list[int] | None = None,
    folders: list[str] | None = None,
) -> None:
    size = Scale(**scale)
    run.report(f"Preparing {data}" + ", to resume" * bool(run.job.file) + ".")
    with TemporaryDirectory() as scratch:
        if image_ids:
            pairs = _stored_pairs(image_ids)
        elif folders:
            pairs = pairs_in(*map(Path, folders))
        else:
            pairs = write_tunnels(Path(scratch), size, seed=seed)
        material = prepare(pairs, train_on=train_on, patches=size.patches, seed=seed)
    version = ModelVersion.objects.filter(pk=ready_id).first() if ready_id else None
    experiment: TunnelExperiment = TunnelExperiment(
        material,
        size,
        seed=seed,
        ready=load_model(storage.local_path(version.file)) if version else None,
        ready_title=str(version or ""),
        tick=lambda: run.write(progress=experiment.progress),
    )
    for news in experiment.follow(run.checkpoint()):
        run.save_checkpoint(experiment.checkpoint())
        run.report(news, progress=experiment.progress)
    sheet = noise_sheet(material)
    with run.finishing() as job:
        row = Experiment.objects.create(
            paper=TUNNELS,
            data=data,
            simulated=simulated,
            reduced=bool(size.reduction),
            results=experiment.results.model_dump(mode="json"),
            picture=storage.store("previews", sheet),
        )
        job.message, job.result_url = f"{row} is finished.", row.get_absolute_url()


def _stored_pairs(image_ids: list[int]) -> list[Pair]:
    rows = LabelledImage.objects.in_bulk(image_ids)
    if len(rows) < len(image_ids):
        raise Refused("Images have been removed since this job was set up. Start a new one.")
    return [
        Pair(row.name, storage.local_path(row.file), storage.local_path(row.mask), row.structure)
        for row in map(rows.__getitem__, image_ids)
    ]
