"""Fine-tuning a survey's model on some of its patches, and trying it on others."""

import hashlib
from collections.abc import Sequence

import numpy as np

from fissura import storage
from fissura.errors import Refused
from fissura.jobs.running import Run
from inference.registry.versions import register
from inference.segmentation.boxes import Box
from inference.segmentation.cards import Samples, round_curves
from inference.segmentation.evaluation import evaluate
from inference.segmentation.examples import LABEL, SMALLEST_PX, Example, planes_of
from inference.segmentation.labels import UNLABELLED
from inference.segmentation.learning import Lesson
from inference.segmentation.rasters import Mask
from inference.segmentation.recipes import recipe_for
from inference.segmentation.resampling import Resampled
from inference.segmentation.rescaling import Held
from inference.segmentation.signals import Source
from inference.segmentation.specimens import specimen_sheet
from inference.surveys.jobs.mapping import model_of
from inference.surveys.masks import assessment_of
from inference.surveys.models import Survey

STEPS_A_PATCH, MOST_STEPS = 60, 5000
FEWEST_TO_VALIDATE = 10


def example_of(
    survey: Survey, source: Source, box: Box, target: Mask, known: Mask, *, name: str, key: str
) -> Example | None:
    """At the scale of the `source`. A model knows a patch again by its `key`."""
    held = Held(target[None].astype(np.float32), known, box, survey.extent)
    labelled = held if source.extent == survey.extent else Resampled(held, source.extent.shape)
    seen = box.carried(survey.extent, source.extent)
    if min(seen.shape) < SMALLEST_PX:
        return None
    planes = planes_of(source, labelled, seen)
    digest = hashlib.sha256(f"{survey.created_at} {survey.pk}/{key}".encode()).hexdigest()[:16]
    marks = hashlib.sha256(planes[LABEL].data).hexdigest()[:16]
    return (
        Example(name, name, planes, digest, marks) if (planes[LABEL] != UNLABELLED).any() else None
    )


def teach(
    run: Run,
    survey: Survey,
    learnt: Sequence[Example],
    held: Sequence[Example],
    *,
    minutes: float,
    labelled: tuple[str, str],
    telling: bool = True,
    kept_in_mind: Sequence[Example] = (),
) -> None:
    """`labelled` says how the two groups were, as in "checked". It ends the job."""
    assessment = assessment_of(survey)
    before, start = model_of(assessment), model_of(assessment)
    if not (unseen := [e for e in held if e.digest not in start.card.fitted_on]):
        raise Refused("The model has already learnt from the patches drawn. Label some more.")
    steps = min(MOST_STEPS, STEPS_A_PATCH * (len(learnt) + 5))
    recipe = recipe_for(start.kind, minutes=minutes, steps=steps)
    lesson = Lesson(start.kind, recipe, [*learnt, *kept_in_mind], start=start)
    for news in lesson.follow():
        history = lesson.training.history
        curves = round_curves(history) if history else {}
        run.report(news, progress=0.9 * lesson.training.progress, curves=curves)
    after = lesson.finish(data=f"{labelled[0]} patches of {survey}", simulated=survey.demo)
    after.card.calibration = None  # Patches that were chosen for their risk would skew it.
    held_out = f"{len(unseen)} {labelled[1]} patches of {survey}"
    plain, scores = Samples(mcd=0, tta=0), {}
    with storage.scratch() as folder:
        for name, model in {"before": before, "after": after}.items():
            found = evaluate(model.network, model.kind, unseen, data=held_out, samples=plain)
            scores[name] = found.scores
            (folder / f"{name}.jpg").write_bytes(specimen_sheet(unseen, model.network.frozen()))
        # The lesson's own held-out patches may hold the first model's marks, accepted unchanged.
        telling = telling and len(unseen) >= FEWEST_TO_VALIDATE
        standing = {"simulated": survey.demo, "telling": telling, "calibration": None}
        after.card.validation = found.model_copy(update=standing)
        with storage.stored("previews", folder.iterdir()) as keys, run.finishing() as job:
            tuning = survey.tunings.create(
                version=register(survey.kind, after.as_bytes()),
                started_from=assessment.model["name"],
                learnt_patches=len({example.structure for example in learnt}),
                held_patches=len({example.structure for example in unseen}),
                files=keys,
                **scores,
            )
            job.message, job.result_url = f"{tuning.version} is trained.", survey.page("model")
