from contextlib import suppress

from django.http import FileResponse, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from fissura import storage
from fissura.accounts.access import ENGINEERS, UserRequest, allow
from fissura.jobs.actions import wait_for
from fissura.jobs.models import Job
from inference.library.editor import actions
from inference.library.editor.api import as_stored, traced_by
from inference.library.findings import findings_of
from inference.library.models import Query

PATIENCE_S = 3


@allow(ENGINEERS)
def editor(request: UserRequest, pk: int) -> HttpResponse:
    query = traced_by(request.user, pk)
    setup = as_stored(query) | {
        "id": pk,
        "stamp": f"{pk}-{query.created_at.timestamp():.0f}",
        "photo": query.picture_px
        and {"url": reverse("query-photo", args=[pk]), "size": query.picture_px},
    }
    response = render(request, "library/editor.html", {"query": query, "setup": setup})
    response["Cache-Control"] = "no-store"  # Going back must not bring an older tracing.
    return response


@allow(ENGINEERS)
@require_POST
def take_to_editor(request: UserRequest, pk: int) -> HttpResponse:
    query = get_object_or_404(Query.objects.visible_to(request.user), pk=pk)
    return redirect("editor", actions.take_to_editor(query, by=request.user).pk)


@allow(ENGINEERS)
def live(request: UserRequest, pk: int) -> HttpResponse:
    """The editor's panel of matches, or 202 while no worker has answered."""
    query = traced_by(request.user, pk)
    if not query.answer and query.job:
        with suppress(Job.DoesNotExist):  # The next stroke has replaced it.
            wait_for(query.job, seconds=PATIENCE_S)
        query = traced_by(request.user, pk)
    context = {"query": query, "findings": findings_of(query)}
    waiting = not query.answer and query.job and query.job.unfinished
    return render(request, "library/live.html", context, status=202 if waiting else 200)


@allow(ENGINEERS)
def photo(request: UserRequest, pk: int) -> FileResponse:
    return storage.jpeg_response(traced_by(request.user, pk).picture)
