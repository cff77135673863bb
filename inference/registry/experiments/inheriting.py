"""Taking over from version 0.2.0, which ran the trials in order under one checkpoint."""

import hashlib
import json
from base64 import urlsafe_b64decode
from collections.abc import Sequence
from typing import Any, NamedTuple

from pydantic import BaseModel

from inference.decks.experiment import design as deck_design
from inference.decks.experiment import running as decks
from inference.experiments.checkpoints import Checkpoint
from inference.experiments.trials import Study
from inference.similarity.experiment import running as cracks
from inference.tunnels.experiment.design import entries
from inference.tunnels.experiment.results import Outcome
from inference.tunnels.experiment.running import TunnelExperiment


class Inheritance(NamedTuple):
    findings: Sequence[BaseModel]
    """Of the first trials."""
    checkpoint: bytes
    """Of the next one."""


def inherited(study: Study[Any, Any], checkpoint: bytes) -> Inheritance | None:
    """None if the checkpoint is of other data. Its format is also that of a trial's own."""
    state = json.loads(Checkpoint.unpacked(checkpoint).state)
    if state["identity"] != identity_of(study):
        return None
    if isinstance(study, TunnelExperiment):
        return Inheritance([Outcome(**outcome) for outcome in state["outcomes"]], checkpoint)
    if isinstance(study, decks.DeckExperiment):
        return Inheritance(_of_decks(state, pictured=study.material.bridges[0].name), checkpoint)
    return Inheritance(_of_cracks(state["results"]), checkpoint)


def identity_of(study: Study[Any, Any]) -> str:
    """Of the data and the settings."""
    settings: list[object] = [study.blank]
    if isinstance(study, TunnelExperiment):
        settings.append(entries(study.scale, seed=study.seed))
    if isinstance(study, decks.DeckExperiment):
        variants = deck_design.VARIANTS.values()
        settings.append([variant.recipe(study.scale, seed=study.seed) for variant in variants])
        settings.append(deck_design.our_recipe(study.scale, seed=study.seed))
    return hashlib.sha256(repr(settings).encode()).hexdigest()


def _of_cracks(results: dict[str, Any]) -> list[cracks.Finding]:
    fittings = (fitting for outcome in results["outcomes"] for fitting in outcome["fittings"])
    return [
        cracks.Finding(fitting=fitting, predictions=[] if number else results["predictions"])
        for number, fitting in enumerate(fittings)
    ]


def _of_decks(state: dict[str, Any], *, pictured: str) -> list[decks.Finding]:
    glimpses = {(name, pictured): urlsafe_b64decode(png) for name, png in state["glimpses"].items()}
    return [
        decks.Finding(outcome=o, glimpse=glimpses.get((o["method"], o["bridge"]), b""))
        for o in state["outcomes"]
    ]
