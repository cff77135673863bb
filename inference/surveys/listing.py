"""What lists say of each survey, in one query however many they hold."""

from django.db.models import CharField, Exists, OuterRef, QuerySet, Value
from django.db.models.functions import Cast, Concat

from fissura.counting import count_of
from fissura.jobs.models import Job
from inference.surveys.models import Patch, Survey, SurveyQuerySet, Upload


def with_progress(surveys: SurveyQuerySet) -> SurveyQuerySet:
    patches = Patch.objects.filter(survey=OuterRef("pk"))
    return with_work(surveys).annotate(
        assessed=count_of(patches.assessed()), checked=count_of(patches.checked())
    )


def with_work[Surveys: QuerySet[Survey]](surveys: Surveys) -> Surveys:
    return surveys.annotate(arriving=is_arriving(), working=is_working())


def is_arriving() -> Exists:
    return Exists(Upload.objects.unfinished().filter(survey=OuterRef("pk")))


def is_working(step: str = "") -> Exists:
    subject = Concat(Value("survey:"), Cast(OuterRef("pk"), CharField()))
    return Exists(Job.objects.unfinished().filter(subject=subject, function__endswith=step))
