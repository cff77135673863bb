"""Which patch a reviewer sees next."""

from collections.abc import Collection
from datetime import timedelta

from django.db import transaction
from django.db.models import Exists, F, OuterRef, Q
from django.db.models.functions import Floor
from django.utils import timezone

from fissura.accounts.models import User
from fissura.locks import hold, lock
from inference.segmentation.boxes import PATCH_PX
from inference.surveys.models import Mark, Patch, PatchQuerySet, Survey

ORDERS = {
    "mixed": "Riskiest first, with spot checks",
    "risk": "Riskiest only",
    "random": "Spot checks only",
}
LEASE = timedelta(minutes=5)
"""For so long, a patch that one reviewer has opened is not dealt to another."""
OTHERS_A_SPOT_CHECK = 2


@transaction.atomic
def deal(
    survey: Survey, *, to: User, order: str = "mixed", zone: str = "", skip: Collection[int] = ()
) -> Patch | None:
    """Marked places come first. Risks are compared within the zone, until it has no more."""
    hold(survey)
    theirs = Q(opened_at__gt=timezone.now() - LEASE) & ~Q(opened_by=to)
    free = survey.patches.unchecked().exclude(theirs).exclude(pk__in=skip)
    patch = None if order == "random" else _marked(survey, free).order_by("col", "row").first()
    by_lot = order == "random" or (order == "mixed" and _spot_check_is_due(survey))
    if not patch and by_lot and (patch := free.in_random_order().first()):
        patch.spot_check = True
        patch.save(update_fields=["spot_check"])
    riskiest = free.order_by("-risk", "col", "row")
    patch = patch or riskiest.filter(zone=zone).first() or riskiest.first()
    return patch and open_patch(patch, by=to)


@transaction.atomic
def open_patch(patch: Patch, *, by: User) -> Patch:
    lock(patch.survey.subject)
    patch.survey.patches.filter(opened_by=by).update(opened_by=None, opened_at=None)
    Patch.objects.filter(pk=patch.pk).update(opened_by=by, opened_at=timezone.now())
    return patch


def patch_at(patches: PatchQuerySet, x: float, y: float) -> Patch | None:
    return patches.filter(row=int(y // PATCH_PX), col=int(x // PATCH_PX)).first()


def marks_in(patch: Patch) -> list[Mark]:
    top, left, bottom, right = patch.box
    return list(patch.survey.marks.filter(x__gte=left, x__lt=right, y__gte=top, y__lt=bottom))


def _marked(survey: Survey, patches: PatchQuerySet) -> PatchQuerySet:
    placed = survey.marks.alias(row=Floor(F("y") / PATCH_PX), col=Floor(F("x") / PATCH_PX))
    return patches.filter(Exists(placed.filter(row=OuterRef("row"), col=OuterRef("col"))))


def _spot_check_is_due(survey: Survey) -> bool:
    checked = survey.patches.checked()
    spots = checked.filter(spot_check=True).count()
    return checked.count() - spots >= OTHERS_A_SPOT_CHECK * (spots + 1)
