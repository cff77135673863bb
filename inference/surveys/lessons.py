"""Which of a survey's checked patches a model learns from, and which it is then tried on."""

from math import ceil

from fissura.errors import Refused
from inference.surveys.models import Patch, Survey

HELD_SHARE, FEWEST_TO_LEARN = 0.25, 2


def divide_patches(survey: Survey) -> tuple[list[Patch], list[Patch]]:
    """Those to learn from, and those held out: a quarter of the corrected ones, drawn by lot.

    A patch that was accepted as it stood would flatter the model that drew it. Spot checks are
    never learnt from, so that they can still measure the new model's error.
    """
    patches = survey.patches.checked().in_random_order()
    checked = list(patches.select_related("latest").defer("latest__labels"))
    corrected = [patch for patch in checked if patch.latest and patch.latest.corrected]
    held = corrected[: ceil(HELD_SHARE * len(corrected))]
    held += [patch for patch in corrected[len(held) :] if patch.spot_check]
    kept_back = set(held)
    learnt = [patch for patch in checked if not patch.spot_check and patch not in kept_back]
    if not held or len(learnt) < FEWEST_TO_LEARN:
        raise Refused(
            f"Fine-tuning needs a corrected patch to try the model on, and {FEWEST_TO_LEARN} more "
            f"checked ones, apart from spot checks, to learn from. So far {len(checked)} are "
            f"checked, of which {len(corrected)} were corrected. Review some more."
        )
    return learnt, held
