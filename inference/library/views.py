from io import BytesIO

from django.contrib import messages
from django.core.files import File
from django.db.models import Count, Min
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from crackgen import Pattern
from crackgen.images import UnreadableFile, open_image
from crackgen.pictures import picture_png
from fissura import storage
from fissura.accounts.access import ENGINEERS, UserRequest, allow
from fissura.jobs.actions import wait_for
from fissura.templating import page_of
from inference.library import stock
from inference.library.forms import QueryForm, WidthForm
from inference.library.models import Entry, Query
from inference.library.queries import ask, forget

PATIENCE_S = 1.5
"""How long a page waits for an answer before it shows progress instead."""
LEAST_PROBABILITY = 0.02


def _query(request: UserRequest, pk: int) -> Query:
    return get_object_or_404(Query.objects.visible_to(request.user), pk=pk)


def _png(content: bytes) -> HttpResponse:
    return HttpResponse(content, "image/png", headers={"Cache-Control": "private, max-age=86400"})


@allow(ENGINEERS)
def queries(request: UserRequest) -> HttpResponse:
    form = QueryForm(request.POST or None, request.FILES or None)
    if form.is_valid():
        query, job = ask(by=request.user, **form.cleaned_data)
        wait_for(job, seconds=PATIENCE_S)
        return redirect(query)
    page = page_of(request, Query.objects.visible_to(request.user).select_related("job"), 20)
    return render(request, "library/queries.html", {"form": form, "page": page})


@allow(ENGINEERS)
def query(request: UserRequest, pk: int) -> HttpResponse:
    found = _query(request, pk)
    form = WidthForm(request.POST or None, initial={"width_mm": found.width_mm})
    if form.is_valid():
        with storage.local_path(found.file).open("rb") as file:
            again, job = ask(File(file, found.name), by=request.user, **form.cleaned_data)
        wait_for(job, seconds=PATIENCE_S)
        return redirect(again)
    causes = found.answer["causes"] if found.answer else []
    context = {
        **{"query": found, "job": found.job, "answer": found.answer, "form": form},
        "causes": causes[:1]
        + [cause for cause in causes[1:] if cause["probability"] >= LEAST_PROBABILITY],
        "has_image": not found.file.endswith(".json"),
    }
    return render(request, "library/query.html", context)


@allow(ENGINEERS)
@require_POST
def delete_query(request: UserRequest, pk: int) -> HttpResponse:
    found = _query(request, pk)
    forget(found)
    messages.success(request, f"Deleted the query for {found}.")
    return redirect("queries")


@allow(ENGINEERS)
def upload_image(request: UserRequest, pk: int) -> HttpResponse:
    """The upload, encoded afresh: a user's own bytes are never served."""
    try:
        image = open_image(storage.local_path(_query(request, pk).file))
    except UnreadableFile:
        raise Http404 from None
    image.thumbnail((1200, 1200))
    content = BytesIO()
    image.save(content, "PNG", compress_level=1)
    return _png(content.getvalue())


@allow(ENGINEERS)
def pattern_image(request: UserRequest, pk: int) -> HttpResponse:
    if not (geometry := _query(request, pk).geometry):
        raise Http404
    return _png(picture_png(Pattern.model_validate_json(geometry)))


@allow(ENGINEERS)
def library(request: UserRequest) -> HttpResponse:
    kinds = stock.entries().values("archetype", "name", "cause", "cause_origin")
    context = {"kinds": kinds.annotate(count=Count("pk"), first=Min("pk")).order_by("first")}
    return render(request, "library/library.html", context)


@allow(ENGINEERS)
def archetype(request: UserRequest, name: str) -> HttpResponse:
    page = page_of(request, stock.entries().filter(archetype=name).defer("geometry"), 24)
    if not page:
        raise Http404
    return render(request, "library/archetype.html", {"page": page})


@allow(ENGINEERS)
def entry_image(request: UserRequest, pk: int) -> HttpResponse:
    return _png(picture_png(get_object_or_404(Entry, pk=pk).pattern))
