"""The next step in each survey that is a user's own, or nobody's."""

from typing import Any

from django.db.models import CharField, Exists, F, OuterRef, Q, QuerySet, Subquery, Value
from django.db.models.functions import Cast, Concat

from fissura.accounts.models import User
from fissura.counting import count_of
from fissura.jobs.models import Job
from fissura.site.attention.lines import MOST, Line, capped
from inference.surveys.decks.models import Deck, Defect, State
from inference.surveys.models import Delivery, Survey, Upload


def linings(user: User) -> list[Line]:
    found = _waiting(Survey.objects.linings(), user).with_progress()
    return capped(map(_lining, found), "tunnel surveys", "surveys")


def decks(user: User) -> list[Line]:
    unchecked = Q(assessment__isnull=False, outline_checked=False)
    proposed = Defect.objects.filter(deck=OuterRef("pk"), state=State.PROPOSED)
    found = _waiting(Deck.objects.all(), user, unchecked).annotate(proposed=count_of(proposed))
    return capped(map(_deck, found), "decks", "decks")


def _waiting(surveys: QuerySet[Any], user: User, also: Q | None = None) -> Any:
    """A review ends with its report, since one that may stop leaves patches unchecked."""
    latest = Delivery.objects.filter(survey=OuterRef("pk")).values("edits")[:1]
    writing = Job.objects.unfinished().filter(
        subject=Concat(Value("survey:"), Cast(OuterRef("pk"), CharField())),
        function__endswith="delivering.deliver",
    )
    to_report = Q(reported=None, assessment__isnull=False) | Q(reported__lt=F("edits"))
    surveys = surveys.annotate(
        arriving=Exists(Upload.objects.filter(survey=OuterRef("pk"), received__lt=F("size"))),
        reported=Subquery(latest),
    )
    waiting = surveys.filter(
        Q(owner=user) | Q(owner=None),
        Q(arriving=True) | (to_report & ~Exists(writing)) | (also or Q()),
        demo=False,
    )
    # They are chosen first, or SQLite would count the patches of all before sorting them.
    return surveys.filter(pk__in=waiting.values("pk")[: MOST + 1])


def _lining(survey: Any) -> Line:
    if survey.reported is None and survey.checked < survey.assessed:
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
    if deck.reported is None and deck.proposed:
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
