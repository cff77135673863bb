"""What goes with a survey or a report."""

from functools import partial

from django.db.models import QuerySet
from django.template.defaultfilters import filesizeformat

from fissura.deleting import Deletion, Rows
from fissura.jobs.models import Job
from inference.registry.models import ModelVersion
from inference.surveys.changing import delete_survey
from inference.surveys.decks.models import Area, Deck, Defect, Ruling, Sounding
from inference.surveys.models import Delivery, Mark, Revision, Survey, Tuning, Upload, Zone


def work_on(surveys: QuerySet[Survey]) -> Rows:
    return {
        "uploaded file(s)": Upload.objects.filter(survey__in=surveys),
        "step(s) of review": Revision.objects.filter(patch__survey__in=surveys),
        "zone(s)": Zone.objects.filter(survey__in=surveys),
        "mark(s)": Mark.objects.filter(survey__in=surveys),
        "defect(s)": Defect.objects.filter(deck__survey_ptr__in=surveys),
        "ruling(s)": Ruling.objects.filter(defect__deck__survey_ptr__in=surveys),
        "area(s)": Area.objects.filter(deck__survey_ptr__in=surveys),
        "sounding(s)": Sounding.objects.filter(deck__survey_ptr__in=surveys),
        "report(s)": Delivery.objects.filter(survey__in=surveys),
    }


def tuned_on(surveys: QuerySet[Survey]) -> QuerySet[ModelVersion]:
    return ModelVersion.objects.filter(
        pk__in=Tuning.objects.filter(survey__in=surveys).values("version")
    )


def of_survey(survey: Survey) -> Deletion:
    this = Survey.objects.filter(pk=survey.pk)
    return Deletion(
        f"the {'deck' if survey.is_deck else 'survey'} “{survey}”",
        partial(delete_survey, survey),
        back=survey.page("settings"),
        then="decks" if survey.is_deck else "surveys",
        goes={**work_on(this), "job(s)": Job.objects.filter(subject=survey.subject)},
        stays={
            "model(s) tuned on it": tuned_on(this),
            "later survey(s) compared with it": Deck.objects.filter(earlier=survey.pk),
        },
        note="Its maps go with it.",
    )


def of_report(report: Delivery) -> Deletion:
    size = filesizeformat(sum(report.sizes.values()))
    return Deletion(
        f"the report of {report.created_at:%d %B %Y, %H:%M}",
        report.delete,
        back=report.survey.page("reports"),
        note=f"Its {len(report.files)} files take {size}. The survey stays as it is.",
    )
