"""Teaching a survey's model its checked patches."""

from collections.abc import Sequence

from fissura.errors import Refused
from fissura.jobs.running import Run
from inference.registry.refusing import refusing
from inference.segmentation.examples import Example
from inference.segmentation.kinds import KINDS
from inference.segmentation.labels import TARGET, UNLABELLED
from inference.segmentation.rasters import open_raster
from inference.segmentation.rescaling import source_for
from inference.segmentation.zones import Zone, covered, rectangle
from inference.surveys import masks
from inference.surveys.jobs.teaching import example_of, teach
from inference.surveys.lessons import divide_patches
from inference.surveys.models import Patch, Survey
from inference.surveys.zoning import shaped_zones


@refusing()
def tune(run: Run, *, survey_id: int, minutes: float) -> None:
    """It is short, and the patches may change meanwhile, so after a kill it starts again."""
    survey = Survey.objects.get(pk=survey_id)
    learnt, held = (_examples(survey, patches) for patches in divide_patches(survey))
    teach(run, survey, learnt, held, minutes=minutes, labelled=("checked", "corrected"))


def _examples(survey: Survey, patches: Sequence[Patch]) -> list[Example]:
    """Each zone's part of each patch, at the scale at which the model is shown that zone."""
    examples = []
    with open_raster(survey.input_path) as raster:
        for zone, shape in shaped_zones(masks.assessment_of(survey)):
            own = [
                p for p in patches if p.zone == zone["name"] and shape.intersects(rectangle(p.box))
            ]
            if not own:
                continue
            source = source_for(raster, Zone(shape, zone["reduction"]), KINDS[survey.kind])
            for patch in own:
                assert patch.latest
                labels, box = masks.decoded(patch.latest.labels), patch.box
                planes = labels == TARGET, (labels != UNLABELLED) & covered(shape, box)
                key = f"{patch.row}/{patch.col}"
                if example := example_of(survey, source, box, *planes, name=str(patch), key=key):
                    examples.append(example)
    if not examples:
        raise Refused("The checked patches are only slivers. Review some whole ones.")
    return examples
