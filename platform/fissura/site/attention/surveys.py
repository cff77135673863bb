"""The next step in each survey that is a user's own, or nobody's."""

from typing import Any

from django.db.models import Exists, F, OuterRef, Q, QuerySet, Subquery

from fissura.accounts.models import User
from fissura.counting import count_of
from fissura.site.attention.lines import MOST, Line, capped
from inference.surveys.decks.models import Deck, Defect, State
from inference.surveys.listing import is_arriving, is_working, with_progress
from inference.surveys.models import Delivery, Survey


def linings(user: User) -> list[Line]:
    found = with_progress(_waiting(Survey.objects.linings(), user, Q(reviewed=False)))
    return capped(map(_lining, found), "tunnel surveys", "surveys")


def decks(user: User) -> list[Line]:
    unchecked = Q(assessment__isnull=False, outline_checked=False)
    proposed = Defect.objects.filter(deck=OuterRef("pk"), state=State.PROPOSED)
    found = _waiting(Deck.objects.all(), user, unchecked | Q(Exists(proposed)))
    return capped(map(_deck, found.annotate(proposed=count_of(proposed))), "decks", "decks")


def _waiting(surveys: QuerySet[Any], user: User, to_review: Q) -> Any:
    latest = Delivery.objects.filter(survey=OuterRef("pk"))
    to_report = Q(reported=None, assessment__isnull=False) | Q(reported__lt=F("edits"))
    surveys = surveys.annotate(
        arriving=is_arriving(),
        reported=Subquery(latest.values("edits")[:1]),
        reviewed=Subquery(latest.values("reviewed")[:1]),
    )
    waiting = surveys.filter(
        Q(owner=user) | Q(owner=None),
        Q(arriving=True) | (to_report & ~is_working("delivering.deliver")) | to_review,
        demo=False,
    )
    # They are chosen first, or SQLite would count the patches of all before sorting them.
    return surveys.filter(pk__in=waiting.values("pk")[: MOST + 1])


def _lining(survey: Any) -> Line:
    """A review that may stop leaves patches unchecked, so its report says whether it is over."""
    if not survey.reviewed and survey.checked < survey.assessed:
        text = (
            f"Patches checked: {survey.checked:,} of {survey.assessed:,}. "
            "Review until it may stop, and then write the report."
        )
        return Line(survey, text, "Review", survey.page("review"))
    return _upload_or_report(survey)


def _deck(deck: Any) -> Line:
    if deck.assessment_id and not deck.outline_checked:
        text = "Nobody has checked its outline, on which every percentage depends."
        return Line(deck, text, "Check the outline", deck.page("prepare"))
    if deck.proposed:
        text = f"Defects still to confirm or reject: {deck.proposed:,}."
        return Line(deck, text, "Review", deck.get_absolute_url())
    return _upload_or_report(deck)


def _upload_or_report(survey: Any) -> Line:
    if survey.arriving:
        text = "Its upload is not finished. What has arrived is kept."
        return Line(survey, text, "Resume", survey.get_absolute_url())
    if survey.reported is None:
        text = "Nothing is left to review, and it has no report."
    else:
        text = "It has changed since its latest report."
    return Line(survey, text, "Write the report", survey.page("reports"))
