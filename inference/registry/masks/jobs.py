"""The jobs that train a segmentation model, and that compare several."""

import time
from typing import Any

from fissura import storage
from fissura.jobs.running import Run
from inference.registry.masks.stored import stored_pairs
from inference.registry.models import Comparison, DataSet, ModelVersion
from inference.registry.refusing import refusing
from inference.registry.versions import register
from inference.segmentation.cards import Evaluation, round_curves
from inference.segmentation.evaluation import evaluate
from inference.segmentation.examples import Example, load
from inference.segmentation.files import Model, load_model
from inference.segmentation.kinds import KINDS
from inference.segmentation.learning import Lesson
from inference.segmentation.recipes import Recipe
from inference.segmentation.specimens import specimen_sheet
from inference.segmentation.splits import require_unseen


@refusing()
def train(run: Run, *, image_ids: list[int], recipe: dict[str, Any], start_id: int | None) -> None:
    began = time.monotonic()
    dataset, examples = _examples(run, image_ids)
    start = _model(start_id) if start_id else None
    lesson = Lesson(KINDS[dataset.kind], Recipe(**recipe), examples, start=start, began=began)
    for news in lesson.follow(run.checkpoint()):
        training = lesson.training
        if training.history:
            run.save_checkpoint(training.checkpoint())
            run.show(specimen_sheet(lesson.validation, training.averaged.frozen()))
        curves = round_curves(training.history) if training.history else {}
        run.report(news, progress=0.98 * training.progress, curves=curves)
    model = lesson.finish(data=dataset.title, credit=dataset.credit, simulated=dataset.simulated)
    sheet = specimen_sheet(lesson.validation, model.network.frozen())
    with run.finishing() as job:
        version = register(dataset.kind, model.as_bytes(), picture=storage.store("previews", sheet))
        job.message, job.result_url = f"{version} is trained.", version.get_absolute_url()


@refusing()
def compare(run: Run, *, image_ids: list[int], version_ids: list[int]) -> None:
    dataset, everything = _examples(run, image_ids)
    models = {pk: _model(pk) for pk in version_ids}
    known = [digest for model in models.values() for digest in model.card.fitted_on]
    examples = require_unseen(everything, known)
    results: dict[int, tuple[Evaluation, bytes]] = {}
    for pk, model in models.items():
        run.report(f"Scoring model {pk} on {len(examples):,} images.")
        evaluation = evaluate(
            model.network,
            model.kind,
            examples,
            data=dataset.title,
            simulated=dataset.simulated,
            progress=lambda share: run.write(progress=(len(results) + share) / len(models)),
        )
        results[pk] = evaluation, specimen_sheet(examples, model.network.frozen())
    with run.finishing() as job:
        left_out = len(everything) - len(examples)
        comparison = Comparison.objects.create(dataset=dataset, left_out=left_out)
        for pk, (evaluation, sheet) in results.items():
            comparison.scorings.create(
                version_id=pk,
                figures=evaluation.model_dump(mode="json"),
                picture=storage.store("previews", sheet),
            )
        job.message, job.result_url = "The models are scored.", comparison.get_absolute_url()


def _examples(run: Run, image_ids: list[int]) -> tuple[DataSet, list[Example]]:
    run.report(f"Reading {len(image_ids):,} images.")
    pairs, dataset = stored_pairs(image_ids), DataSet.objects.get(images=image_ids[0])
    return dataset, load(pairs, KINDS[dataset.kind])


def _model(pk: int) -> Model:
    return load_model(storage.local_path(ModelVersion.objects.get(pk=pk).file))
