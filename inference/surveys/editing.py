"""Changing a patch's joints. Each step is a new revision, made on the one that its author saw."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import shapely
from django.db import transaction
from django.db.models import F

from fissura.accounts.models import User
from fissura.errors import Refused
from fissura.locks import hold
from inference.segmentation.auditing import wrong_share
from inference.segmentation.labels import BACKGROUND, TARGET, UNLABELLED, Labels
from inference.segmentation.zones import covered
from inference.surveys import masks
from inference.surveys.models import Patch, Revision, Survey

ACTIONS = ("draw", "erase", "adopt", "accept", "undo", "restore")


def edit(
    patch: Patch,
    *,
    by: User,
    action: str,
    base: int,
    assessment: int,
    key: str = "",
    **details: Any,
) -> Patch:
    """`base` and `assessment` are the revision's number and the model's maps that were seen."""
    masks.assessment_of(patch.survey).path("mask.tif")  # Fetching it should hold nobody up.
    with transaction.atomic():
        return _edit(locked(patch), by, action, base, assessment, key, details)


def _edit(
    patch: Patch,
    by: User,
    action: str,
    base: int,
    assessment: int,
    key: str,
    details: dict[str, Any],
) -> Patch:
    if key and patch.revisions.filter(key=key).exists():
        return patch
    latest, current = patch.latest, masks.assessment_of(patch.survey)
    if base != (latest.number if latest else 0):
        who = latest.author if latest and latest.author else "Somebody"
        raise Refused(f"{who} has changed this patch since you opened it.")
    if assessment != current.pk:
        raise Refused("The joints have been found afresh since you opened this patch.")
    fields: dict[str, Any] = {"author": by, "key": key}
    match action:
        case "draw" | "erase":
            line = stroke(details["points"], details["width_px"])
            labels = painted(patch, labels_of(patch), line, erase=action == "erase")
            revise(patch, "Drew a joint" if action == "draw" else "Erased", labels, **fields)
        case "adopt":
            labels = masks.alternative(current, details["alternative"], patch.box)
            title = masks.ALTERNATIVES[details["alternative"]].lower()
            revise(patch, f"Adopted {title}", labels, **fields)
        case "accept":
            corrected = bool(latest and latest.corrected)
            revise(patch, "Accepted", labels_of(patch), checked=True, corrected=corrected, **fields)
        case "undo":
            if not latest or latest.before is None:
                raise Refused("There is nothing to undo in this patch.")
            _bring_back(patch, latest.before, undoing=True, **fields)
        case "restore":
            _bring_back(patch, details["number"], undoing=False, **fields)
    return patch


def locked(patch: Patch) -> Patch:
    """Afresh. The survey is locked, so that no model's maps arrive in the meantime."""
    hold(survey := Survey(pk=patch.survey_id))
    if not (found := survey.patches.filter(pk=patch.pk).first()):
        raise Refused("The map has been made afresh since you opened this patch. Reload the page.")
    return found


def labels_of(patch: Patch) -> Labels:
    with masks.open_joints(patch.survey, patch.box) as joints:
        return joints.labels_in(patch.box)


def stroke(points: Sequence[Sequence[float]], width_px: float) -> shapely.Geometry:
    return shapely.LineString([*points, points[-1]]).buffer(width_px / 2)


def painted(patch: Patch, labels: Labels, shape: Any, *, erase: bool = False) -> Labels:
    where = covered(shape, patch.box) & (labels != UNLABELLED)
    return np.where(where, np.uint8(BACKGROUND if erase else TARGET), labels)


def revise(
    patch: Patch,
    did: str,
    labels: Labels | None,
    *,
    corrected: bool = True,
    checked: bool = False,
    **fields: Any,
) -> None:
    """In a transaction that holds the patch `locked`."""
    last = patch.latest
    number, earlier = (last.number, last.labels) if last else (0, None)
    png = None if labels is None else masks.encoded(labels, earlier=earlier)
    patch.latest = Revision.objects.create(
        patch=patch,
        number=number + 1,
        did=did,
        labels=png,
        corrected=corrected,
        checked=checked,
        **{"before": number} | fields,
    )
    score(patch)
    patch.save(update_fields=["latest", "wrong_share"])
    patch.survey.note_edit()
    as_the_model_had_it = not earlier and not corrected
    if png != earlier and not as_the_model_had_it:
        Survey.objects.filter(pk=patch.survey_id).update(changes=F("changes") + 1)


def reopen(patch: Patch, why: str, *, by: User | None = None) -> None:
    """A checked patch must be looked at again. Its joints stay."""
    if patch.latest and patch.latest.checked:
        labels = masks.decoded(patch.latest.labels)
        revise(patch, why, labels, corrected=patch.latest.corrected, author=by)


def score(patch: Patch) -> None:
    patch.wrong_share = None
    if patch.latest and patch.latest.checked and patch.latest.labels:
        found = masks.model_labels(masks.assessment_of(patch.survey), patch.box)
        patch.wrong_share = wrong_share(found, masks.decoded(patch.latest.labels))


def _bring_back(patch: Patch, number: int, *, undoing: bool, **fields: Any) -> None:
    """It is never brought back as checked: whoever does it must look again."""
    old = patch.revisions.filter(number=number).first()
    if number and not old:
        raise Refused(f"This patch has no revision {number}.")
    if undoing:
        fields["before"] = old.before if old else None
    did = f"Went back to step {number}" if old else "Went back to the model's joints"
    labels = masks.decoded(old.labels, unseen=True) if old and old.labels else None
    revise(
        patch, "Undid" if undoing else did, labels, corrected=bool(old and old.corrected), **fields
    )
