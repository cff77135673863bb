"""Changing a survey's settings and zones, and deleting it."""

from collections.abc import Collection

from django.db import transaction

from fissura import storage
from fissura.accounts.models import User
from fissura.errors import Refused
from fissura.locks import hold
from inference.surveys import dealing, editing, launching
from inference.surveys.models import Mark, Revision, Survey, Zone
from inference.tunnels.units import FINEST_UNROLLING_MM, USUAL_PIXEL_MM

NAMING = ("title", "start_chainage_m", "left_name", "right_name", "top_m", "tolerance_percent")
"""Settings that leave every pixel where it is."""
MOVING = ("reverse", "pixel_mm", "units", "cylinder", "portrait")
MAPPING = (*MOVING, "depth_unit_mm", "inverted")
UNUSED = {
    Survey.Source.CLOUD: ("top_m", "portrait", "depth_unit_mm", "inverted"),
    Survey.Source.DEPTH: ("units", "cylinder"),
    Survey.Source.PHOTO: ("units", "cylinder", "depth_unit_mm", "inverted"),
}
MOST_ZONES = 100


def require_sound_settings(survey: Survey) -> None:
    for name in UNUSED[Survey.Source(survey.source)]:
        if getattr(survey, name):
            raise Refused(f"{name} is no setting of {survey.get_source_display().lower()}.")
    if (
        survey.source == Survey.Source.CLOUD
        and (survey.pixel_mm or USUAL_PIXEL_MM) < FINEST_UNROLLING_MM
    ):
        raise Refused(f"A scan is unrolled in pixels of {FINEST_UNROLLING_MM} mm or more.")


@transaction.atomic
def change_settings(survey: Survey, changed: Collection[str], *, by: User) -> None:
    """`survey` holds the new values."""
    hold(survey, keeping=changed)
    require_sound_settings(survey)
    survey.save(update_fields=changed)
    if set(changed) & set(MOVING):
        _forget_map(survey)
    if set(changed) & set(MAPPING) and not survey.uploads.unfinished().exists():
        launching.prepare(survey, by=by)
    if changed:
        survey.note_edit()


def _forget_map(survey: Survey) -> None:
    drawn = survey.zones.exists() or survey.marks.exists()
    if drawn or Revision.objects.filter(patch__survey=survey).exists():
        raise Refused(
            "This would make the map afresh, and its zones, marks and reviews would no longer lie "
            "where they belong. Start a new survey with these settings."
        )
    survey.jobs.delete()  # First, since their parts write without the survey's lock.
    for key in survey.keys:
        storage.discard(key)
    survey.files, survey.facts, survey.inventory, survey.assessment = {}, {}, {}, None
    survey.save()
    survey.assessments.all().delete()
    survey.patches.all().delete()


@transaction.atomic
def add_zone(zone: Zone, *, by: User) -> None:
    hold(zone.survey)
    if zone.survey.zones.count() >= MOST_ZONES:
        raise Refused(f"A survey has at most {MOST_ZONES} zones. Remove one, or draw larger ones.")
    zone.save()
    launching.assess(zone.survey, by=by)


@transaction.atomic
def remove_zone(zone: Zone, *, by: User) -> None:
    hold(zone.survey)
    zone.delete()
    launching.assess(zone.survey, by=by)


@transaction.atomic
def add_mark(mark: Mark, *, by: User) -> None:
    hold(mark.survey)
    mark.save()
    mark.survey.note_edit()
    if patch := dealing.patch_at(mark.survey.patches.assessed(), mark.x, mark.y):
        editing.reopen(editing.locked(patch), "Marked a place in it", by=by)


@transaction.atomic
def remove_mark(mark: Mark) -> None:
    hold(mark.survey)
    mark.survey.note_edit()
    mark.delete()


@transaction.atomic
def delete_survey(survey: Survey) -> None:
    """Its files, reviews, reports and jobs go with it. Models that were tuned on it stay."""
    hold(survey)
    survey.jobs.delete()
    survey.delete()
