"""Fine-tuning a survey's model on its checked patches, and trying it on others."""

import hashlib
import time
from collections.abc import Sequence

import numpy as np
from django.urls import reverse

from fissura import storage
from fissura.errors import Refused
from fissura.jobs.running import Run
from inference.registry.refusing import refusing
from inference.registry.versions import register
from inference.segmentation.cards import Samples, round_curves
from inference.segmentation.evaluation import evaluate
from inference.segmentation.examples import LABEL, SMALLEST_PX, Example, planes_of
from inference.segmentation.files import Model
from inference.segmentation.labels import TARGET, UNLABELLED
from inference.segmentation.learning import Lesson
from inference.segmentation.rasters import open_raster
from inference.segmentation.recipes import recipe_for
from inference.segmentation.resampling import reduced
from inference.segmentation.rescaling import Held, source_for
from inference.segmentation.specimens import specimen_sheet
from inference.segmentation.zones import Zone, covered, rectangle
from inference.surveys import masks
from inference.surveys.jobs.segmenting import model_of
from inference.surveys.lessons import divide_patches
from inference.surveys.models import Assessment, Patch, Survey
from inference.surveys.zoning import shaped_zones

STEPS_A_PATCH, MOST_STEPS = 60, 5000
FEWEST_TO_VALIDATE = 10


@refusing()
def tune(run: Run, *, survey_id: int, minutes: float) -> None:
    """It is short, and the patches may change meanwhile, so after a kill it starts again."""
    began, survey = time.monotonic(), Survey.objects.get(pk=survey_id)
    assessment, (learnt, held) = masks.assessment_of(survey), divide_patches(survey)
    before, start = model_of(assessment), model_of(assessment)
    examples, unseen = (_examples(assessment, patches, start) for patches in (learnt, held))
    if not (unseen := [e for e in unseen if e.digest not in start.card.fitted_on]):
        raise Refused("The model has already learnt from the patches drawn. Correct some more.")
    steps = min(MOST_STEPS, STEPS_A_PATCH * (len(examples) + 5))
    recipe = recipe_for(start.kind, minutes=minutes, steps=steps)
    lesson = Lesson(start.kind, recipe, examples, start=start, began=began)
    for news in lesson.follow():
        history = lesson.training.history
        curves = round_curves(history) if history else {}
        run.report(news, progress=0.9 * lesson.training.progress, curves=curves)
    title = f"checked patches of {survey}"
    after = lesson.finish(data=title, simulated=survey.demo)
    after.card.calibration = None  # Patches that were chosen for their risk would skew it.
    held_out = f"{len(unseen)} corrected patches of {survey}"
    plain, scores = Samples(mcd=0, tta=0), {}
    with storage.scratch() as folder:
        for name, model in {"before": before, "after": after}.items():
            found = evaluate(model.network, model.kind, unseen, data=held_out, samples=plain)
            scores[name] = found.scores
            (folder / f"{name}.jpg").write_bytes(specimen_sheet(unseen, model.network.frozen()))
        # The lesson's own held-out patches may hold the first model's joints, accepted unchanged.
        standing = {"simulated": survey.demo, "telling": len(unseen) >= FEWEST_TO_VALIDATE}
        after.card.validation = found.model_copy(update=standing | {"calibration": None})
        with storage.stored("previews", folder.iterdir()) as keys, run.finishing() as job:
            tuning = survey.tunings.create(
                version=register(survey.kind, after.as_bytes()),
                started_from=assessment.model["name"],
                learnt_patches=len(learnt),
                held_patches=len({example.structure for example in unseen}),
                files=keys,
                **scores,
            )
            job.message = f"{tuning.version} is trained."
            job.result_url = reverse("survey-model", args=[survey_id])


def _examples(assessment: Assessment, patches: Sequence[Patch], model: Model) -> list[Example]:
    """Each zone's part of each patch, at the scale at which the model is shown that zone."""
    examples, survey = [], assessment.survey
    with open_raster(survey.input_path) as raster:
        for zone, shape in shaped_zones(assessment):
            own = [
                p for p in patches if p.zone == zone["name"] and shape.intersects(rectangle(p.box))
            ]
            if not own:
                continue
            source = source_for(raster, Zone(shape, zone["reduction"]), model.kind)
            for patch in own:
                assert patch.latest
                labels, box = masks.decoded(patch.latest.labels), patch.box
                known, around = (labels != UNLABELLED) & covered(shape, box), survey.extent
                labelled = Held((labels == TARGET)[None].astype(np.float32), known, box, around)
                seen = box.carried(around, source.extent)
                planes = planes_of(source, reduced(labelled, zone["reduction"]), seen)
                if min(seen.shape) >= SMALLEST_PX and (planes[LABEL] != UNLABELLED).any():
                    name = f"{survey.pk}/{patch.row}/{patch.col}"
                    digest = hashlib.sha256(f"{survey.created_at} {name}".encode()).hexdigest()[:16]
                    marks = hashlib.sha256(planes[LABEL].data).hexdigest()[:16]
                    examples.append(Example(str(patch), str(patch), planes, digest, marks))
    if not examples:
        raise Refused("The checked patches are only slivers. Review some whole ones.")
    return examples
