"""An experiment as a job with a part for each trial.

The job prepares the material once, and keeps it as its file. A part needs nothing but that file,
so it runs on any worker, even if the material came from folders on another machine.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import torch
from django.utils.module_loading import import_string
from numpy.typing import NDArray
from pydantic import BaseModel

from fissura import storage
from fissura.jobs.fanning import fan_out
from fissura.jobs.running import Run
from inference.devices import best_device
from inference.experiments.bundles import open_bundle, write_bundle
from inference.experiments.trials import Study, Trial
from inference.registry.experiments.inheriting import inherited
from inference.registry.refusing import refusing

FOLDER = "material"


class Prepared[AnyStudy: Study[Any, Any]](BaseModel, arbitrary_types_allowed=True):
    study: AnyStudy
    threads: int
    """Of the machine that prepared it."""
    finished: list[str] = []
    """The findings of the first trials, as JSON, if version 0.2.0 made them."""
    begun: NDArray[np.uint8] | None = None
    """That version's checkpoint of the next trial."""


def carry_out[AnyStudy: Study[Any, Any]](
    run: Run, kind: type[AnyStudy], prepare: Callable[[Path], AnyStudy], *, data: str
) -> tuple[AnyStudy, list[Any]]:
    """The study and its findings. As `fan_out` does, it ends the attempt until all are in.

    `prepare` is given a scratch folder.
    """
    if run.job.file.startswith(f"{FOLDER}/"):
        prepared = _opened(kind, run.job.file)
    else:
        run.report(f"Preparing {data}" + ", to resume" * bool(run.job.file) + ".")
        prepared = _prepared(run, kind, prepare)
    study, finished = prepared.study, len(prepared.finished)
    trials, common = study.trials(), {"kind": _dotted(kind), "material": run.job.file}
    keys = fan_out(
        run,
        _dotted(attempt),
        [common | {"trial": t, "first": not n} for n, t in enumerate(trials[finished:])],
        news=f"Running {len(trials):,} trials, each on whichever worker is free.",
        progress=(0.99 * finished / len(trials), 0.99),
    )
    made = [storage.local_path(key).read_text("utf-8") for key in keys]
    return study, [study.finding.model_validate_json(text) for text in prepared.finished + made]


@refusing()
def attempt(run: Run, *, kind: str, material: str, trial: list[Any], first: bool) -> bytes:
    prepared = _opened(import_string(kind), material)
    if first and prepared.begun is not None and not run.job.file:
        run.save_checkpoint(prepared.begun.tobytes())
    with _threads(run, Trial(*trial), prepared.threads):
        finding: BaseModel = prepared.study.attempt(Trial(*trial), run)
    return finding.model_dump_json().encode()


def _prepared[AnyStudy: Study[Any, Any]](
    run: Run, kind: type[AnyStudy], prepare: Callable[[Path], AnyStudy]
) -> Prepared[AnyStudy]:
    with storage.scratch() as scratch:
        prepared = _class_for(kind)(study=prepare(scratch), threads=torch.get_num_threads())
        prepared.study.trials()  # Material that will not do is refused, and not stored.
        if (earlier := run.checkpoint()) and (found := inherited(prepared.study, earlier)):
            prepared.finished = [finding.model_dump_json() for finding in found.findings]
            prepared.begun = np.frombuffer(found.checkpoint, np.uint8)
        write_bundle(prepared, path := scratch / FOLDER)
        with storage.stored(FOLDER, [path]) as keys, run.writing(file=keys[path.name]):
            storage.discard(run.job.file)
    run.job.file = keys[path.name]
    return prepared


def _opened[AnyStudy: Study[Any, Any]](kind: type[AnyStudy], key: str) -> Prepared[AnyStudy]:
    return open_bundle(_class_for(kind), storage.local_path(key))


def _class_for[AnyStudy: Study[Any, Any]](kind: type[AnyStudy]) -> type[Prepared[AnyStudy]]:
    return Prepared[kind]  # type: ignore[valid-type]


def _dotted(thing: Callable[..., Any]) -> str:
    return f"{thing.__module__}.{thing.__name__}"


@contextmanager
def _threads(run: Run, trial: Trial, wanted: int) -> Iterator[None]:
    """Sums round by how they are shared among threads, so all trials use as many, if allowed to."""
    own = torch.get_num_threads()
    if own == wanted or best_device().type != "cpu":
        yield
        return
    if own < wanted:
        run.report(
            f"{trial.title}: this worker has only {own} of the {wanted} threads that the "
            "experiment began with, so its figures may differ a little from another run's."
        )
    torch.set_num_threads(min(own, wanted))
    try:
        yield
    finally:
        torch.set_num_threads(own)
