"""Listing, adding, changing and deleting surveys."""

from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from fissura.accounts.access import ENGINEERS, UserRequest, allow
from fissura.deleting import confirm
from fissura.errors import Refused
from fissura.jobs import actions
from fissura.jobs.models import State
from fissura.templating import page_of, posted
from inference.surveys import changing, deletions
from inference.surveys.forms import SurveyForm
from inference.surveys.listing import with_progress
from inference.surveys.models import Survey
from inference.surveys.views.pages import any_survey, progress_of, show, stamp_of, survey_of


@allow(ENGINEERS)
def surveys(request: UserRequest) -> HttpResponse:
    page = page_of(request, with_progress(Survey.objects.linings()))
    return render(request, "surveys/list.html", {"page": page})


@allow(ENGINEERS)
def new(request: UserRequest) -> HttpResponse:
    return render(request, "surveys/new.html", {"form": SurveyForm()})


@allow(ENGINEERS)
def settings(request: UserRequest, pk: int) -> HttpResponse:
    form = SurveyForm(*posted(request), instance=survey_of(pk))
    if form.is_valid():
        try:
            changing.change_settings(form.instance, form.changed_data, by=request.user)
        except Refused as error:
            form.add_error(None, str(error))
        else:
            messages.success(request, "The settings are saved.")
            return redirect(form.instance)
    return show(request, survey_of(pk), "settings", form=form)


@allow(ENGINEERS)
def delete(request: UserRequest, pk: int) -> HttpResponse:
    survey = any_survey(pk)
    if not request.user.is_admin and survey.owner != request.user:
        raise PermissionDenied
    return confirm(request, deletions.of_survey(survey))


@allow(ENGINEERS)
def progress(request: UserRequest, pk: int) -> HttpResponse:
    """Polled while jobs run. A page that gives the stamp it was drawn with reloads on a new one."""
    survey = any_survey(pk)
    if request.GET.get("stamp", stamp := stamp_of(survey)) != stamp:
        return HttpResponse(headers={"HX-Refresh": "true"})
    context = progress_of(survey) | {"steady": "stamp" not in request.GET}
    return render(request, "surveys/progress.html", context)


@allow(ENGINEERS)
@require_POST
def cancel(request: UserRequest, pk: int, job: int) -> HttpResponse:
    survey = any_survey(pk)
    actions.cancel(get_object_or_404(survey.jobs, pk=job))
    return redirect(survey)


@allow(ENGINEERS)
@require_POST
def retry(request: UserRequest, pk: int, job: int) -> HttpResponse:
    survey = any_survey(pk)
    actions.retry(get_object_or_404(survey.jobs, pk=job))
    return redirect(survey)


@allow(ENGINEERS)
@require_POST
def dismiss(request: UserRequest, pk: int, job: int) -> HttpResponse:
    survey = any_survey(pk)
    survey.jobs.filter(pk=job, state__in=[State.FAILED, State.CANCELLED]).delete()
    return redirect(survey)
