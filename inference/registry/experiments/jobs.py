"""The jobs that run the papers' experiments. Each runs again once its trials are done."""

from pathlib import Path
from typing import Any

from pydantic import BaseModel

from fissura import storage
from fissura.jobs.running import Run
from inference.decks.experiment import design as deck_design
from inference.decks.experiment.preparing import prepare as prepare_bridges
from inference.decks.experiment.running import DeckExperiment
from inference.decks.experiment.simulated import write_bridges
from inference.decks.thermal.units import Units
from inference.experiments.bundles import Enclosure
from inference.experiments.ready import Ready
from inference.registry.experiments.cracks.gathering import material_of, pictures_in
from inference.registry.experiments.dividing import carry_out
from inference.registry.experiments.papers import CRACKS, DECKS, TUNNELS
from inference.registry.experiments.sources import pairs_of
from inference.registry.models import Experiment, ModelVersion
from inference.registry.refusing import refusing
from inference.similarity.experiment import design as crack_design
from inference.similarity.experiment.pictures import prediction_sheet
from inference.similarity.experiment.running import CrackExperiment
from inference.similarity.experiment.simulated import pictures_of, simulate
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
    snapshot = Snapshot.objects.get(pk=snapshot_id) if snapshot_id else None

    def prepare(scratch: Path) -> CrackExperiment:
        material = (
            material_of(run, snapshot, experts=experts, most_pairs=size.most_pairs, seed=seed)
            if snapshot
            else simulate(size.simulated_pairs, seed=seed)
        )
        return CrackExperiment(material, size, seed, paper_preset)

    study, findings = carry_out(run, CrackExperiment, prepare, data=data)
    results, jpeg = study.gather(findings), b""
    if results.predictions:
        pictures = (
            pictures_in(study.material)
            if snapshot
            else pictures_of(size.simulated_pairs, seed=seed)
        )
        jpeg = prediction_sheet(results.predictions, pictures)
    row = Experiment(paper=CRACKS, data=data, simulated=simulated, snapshot=snapshot)
    _publish(run, row, results, jpeg, reduced=bool(results.reductions))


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

    def prepare(scratch: Path) -> TunnelExperiment:
        pairs = pairs_of(tunnel_design.JOINTS, scratch, source)
        pairs = pairs or write_tunnels(scratch, size, seed=seed)
        material = prepare_tunnels(pairs, train_on=train_on, patches=size.patches, seed=seed)
        version = ModelVersion.objects.filter(pk=ready_id).first() if ready_id else None
        return TunnelExperiment(material, size, seed, _ready(version) if version else None)

    study, findings = carry_out(run, TunnelExperiment, prepare, data=data)
    row = Experiment(paper=TUNNELS, data=data, simulated=simulated)
    jpeg = noise_sheet(study.material)
    _publish(run, row, study.gather(findings), jpeg, reduced=bool(size.reduction))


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
    size = deck_design.Scale(**scale)

    def prepare(scratch: Path) -> DeckExperiment:
        ready = _ready(ModelVersion.objects.get(pk=ready_id))
        pairs = pairs_of(deck_design.DELAMINATION, scratch, source)
        pairs = pairs or write_bridges(scratch, size, seed=seed)
        return DeckExperiment(prepare_bridges(pairs, units=units, night=night), size, ready, seed)

    study, findings = carry_out(run, DeckExperiment, prepare, data=data)
    row, jpeg = Experiment(paper=DECKS, data=data, simulated=simulated), study.picture(findings)
    _publish(run, row, study.gather(findings), jpeg, reduced=bool(size.reduction))


def _ready(version: ModelVersion) -> Ready:
    return Ready(Enclosure.of(storage.local_path(version.file)), str(version))


def _publish(run: Run, row: Experiment, results: BaseModel, jpeg: bytes, *, reduced: bool) -> None:
    with run.finishing() as job:
        row.results, row.reduced = results.model_dump(mode="json"), reduced
        row.picture = storage.store("previews", jpeg) if jpeg else ""
        row.save()
        job.message, job.result_url = f"{row} is finished.", row.get_absolute_url()
