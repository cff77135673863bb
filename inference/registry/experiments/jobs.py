"""The jobs that run the papers' experiments."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from fissura import storage
from fissura.jobs.running import Run
from inference.decks.experiment import design as deck_design
from inference.decks.experiment.preparing import prepare as prepare_bridges
from inference.decks.experiment.running import DeckExperiment
from inference.decks.experiment.simulated import write_bridges
from inference.decks.thermal.units import Units
from inference.experiments.checkpoints import Resumable
from inference.registry.experiments.cracks.gathering import material_of
from inference.registry.experiments.papers import CRACKS, DECKS, TUNNELS
from inference.registry.experiments.sources import pairs_of
from inference.registry.models import Experiment, ModelVersion
from inference.registry.refusing import refusing
from inference.segmentation.files import load_model
from inference.similarity.experiment import design as crack_design
from inference.similarity.experiment.pictures import prediction_sheet
from inference.similarity.experiment.running import CrackExperiment
from inference.similarity.experiment.simulated import simulate
from inference.tunnels.experiment import design as tunnel_design
from inference.tunnels.experiment.pictures import noise_sheet
from inference.tunnels.experiment.preparing import prepare as prepare_tunnels
from inference.tunnels.experiment.running import TunnelExperiment
from inference.tunnels.experiment.simulated import write_tunnels
from labelling.models import Snapshot


@refusing()
def cracks(
    run: Run,
    *,
    data: str,
    simulated: bool,
    scale: dict[str, Any],
    seed: int,
    paper_preset: bool,
    snapshot_id: int | None = None,
    experts: str = "",
) -> None:
    size = crack_design.Scale(**scale)
    _announce(run, data)
    if snapshot_id:
        snapshot = Snapshot.objects.get(pk=snapshot_id)
        material = material_of(
            run, snapshot, experts=experts, most_pairs=size.most_pairs, seed=seed
        )
    else:
        material = simulate(size.simulated_pairs, seed=seed)
    experiment = CrackExperiment(material, size, seed=seed, paper_preset=paper_preset)
    _follow(run, experiment)
    shown, reduced = experiment.results.predictions, bool(experiment.results.reductions)
    row = Experiment(paper=CRACKS, data=data, simulated=simulated, reduced=reduced)
    row.snapshot_id = snapshot_id
    _publish(run, row, experiment, prediction_sheet(material, shown) if shown else b"")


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
    **source: Any,
) -> None:
    size = tunnel_design.Scale(**scale)
    _announce(run, data)
    with TemporaryDirectory() as scratch:
        pairs = pairs_of(tunnel_design.JOINTS, Path(scratch), **source)
        pairs = pairs or write_tunnels(Path(scratch), size, seed=seed)
        material = prepare_tunnels(pairs, train_on=train_on, patches=size.patches, seed=seed)
    version = ModelVersion.objects.filter(pk=ready_id).first() if ready_id else None
    experiment: TunnelExperiment = TunnelExperiment(
        material,
        size,
        seed=seed,
        ready=load_model(storage.local_path(version.file)) if version else None,
        ready_title=str(version or ""),
        tick=lambda: run.write(progress=experiment.progress),
    )
    _follow(run, experiment)
    row = Experiment(paper=TUNNELS, data=data, simulated=simulated, reduced=bool(size.reduction))
    _publish(run, row, experiment, noise_sheet(material))


@refusing()
def decks(
    run: Run,
    *,
    data: str,
    simulated: bool,
    scale: dict[str, Any],
    seed: int,
    units: Units | None,
    night: bool,
    ready_id: int,
    **source: Any,
) -> None:
    size, version = deck_design.Scale(**scale), ModelVersion.objects.get(pk=ready_id)
    _announce(run, data)
    with TemporaryDirectory() as scratch:
        pairs = pairs_of(deck_design.DELAMINATION, Path(scratch), **source)
        pairs = pairs or write_bridges(Path(scratch), size, seed=seed)
        material = prepare_bridges(pairs, units=units, night=night)
        ready = load_model(storage.local_path(version.file))
        experiment = DeckExperiment(material, size, ready, ready_title=str(version), seed=seed)
        _follow(run, experiment)
    row = Experiment(paper=DECKS, data=data, simulated=simulated, reduced=bool(size.reduction))
    _publish(run, row, experiment, experiment.picture())


def _announce(run: Run, data: str) -> None:
    run.report(f"Preparing {data}" + ", to resume" * bool(run.job.file) + ".")


def _follow(run: Run, experiment: Resumable) -> None:
    for news in experiment.follow(run.checkpoint()):
        run.save_checkpoint(experiment.checkpoint())
        run.report(news, progress=experiment.progress)


def _publish(run: Run, row: Experiment, experiment: Resumable, jpeg: bytes = b"") -> None:
    with run.finishing() as job:
        row.results = experiment.results.model_dump(mode="json")
        row.picture = storage.store("previews", jpeg) if jpeg else ""
        row.save()
        job.message, job.result_url = f"{row} is finished.", row.get_absolute_url()
