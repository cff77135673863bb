from django.http import FileResponse, Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from crackgen.images import UnreadableFile, open_image
from fissura import storage
from fissura.accounts.access import ENGINEERS, UserRequest, allow
from fissura.deleting import confirm
from fissura.errors import Refused
from fissura.jobs.actions import wait_for
from fissura.templating import page_of, posted
from inference.facades.photos import as_jpeg
from inference.facades.plates import draw_plate
from inference.facades.reading import NOT_IMAGES
from inference.library import deletions
from inference.library.browsing import png_response
from inference.library.editor.actions import start_tracing
from inference.library.findings import findings_of
from inference.library.forms import AgainForm, PhotoForm, QueryForm
from inference.library.models import Case, Entry, Query
from inference.library.pictures import as_png, plate_of
from inference.library.queries import ask, ask_again, changeable

PATIENCE_S = 1.5
"""How long a page waits for an answer before it shows progress instead."""


def _query(request: UserRequest, pk: int) -> Query:
    return get_object_or_404(Query.objects.readable_by(request.user).select_related("job"), pk=pk)


def _own(request: UserRequest, pk: int) -> Query:
    return get_object_or_404(Query.objects.visible_to(request.user), pk=pk)


def _drawn(request: UserRequest, pk: int) -> Query:
    if not (found := _query(request, pk)).geometry:
        raise Http404
    return found


@allow(ENGINEERS)
def queries(request: UserRequest, case_id: int | None = None) -> HttpResponse:
    """The three ways to start: a photo, a blank facade or a file. It may be for a case."""
    user, start = request.user, request.POST.get("start", "file")
    case = get_object_or_404(Case.objects.editable_by(user), pk=case_id) if case_id else None
    photo_form = PhotoForm(*posted(request) * (start == "photo"))
    form = QueryForm(*posted(request) * (start == "file"))
    if start == "blank" or photo_form.is_valid():
        try:
            return redirect(
                "editor", start_tracing(request.FILES.get("photo"), by=user, case=case).pk
            )
        except Refused as error:
            photo_form.add_error("photo", str(error))
    if form.is_valid():
        query, job = ask(by=user, case=case, up="ask", **form.cleaned_data)
        wait_for(job, seconds=PATIENCE_S)
        return redirect(query)
    earlier = Query.objects.visible_to(user).filter(case=None).select_related("job")
    context = {"form": form, "photo_form": photo_form, "case": case}
    return render(
        request, "library/queries.html", context | {"page": page_of(request, earlier, 20)}
    )


@allow(ENGINEERS)
def query(request: UserRequest, pk: int) -> HttpResponse:
    found = _query(request, pk)
    form = AgainForm(*posted(request), initial=found.asked)
    form.fields["up"].required = found.doubts_way_up
    if form.is_valid():
        again = changeable(_own(request, pk), by=request.user)
        changes = form.cleaned_data | {"up": form.cleaned_data["up"] or again.up}
        wait_for(ask_again(again, by=request.user, **changes), seconds=PATIENCE_S)
        return redirect(again)
    context = {
        **{"query": found, "job": found.job, "form": form},
        "findings": findings_of(found),
        "has_image": found.file and not found.file.endswith(NOT_IMAGES),
        "can_turn": not found.traced and not found.file.endswith(".json"),
        "can_change": Query.objects.visible_to(request.user).filter(pk=pk).exists(),
    }
    return render(request, "library/query.html", context)


@allow(ENGINEERS)
def delete_query(request: UserRequest, pk: int) -> HttpResponse:
    return confirm(request, deletions.of_query(_own(request, pk)))


@allow(ENGINEERS)
def upload_image(request: UserRequest, pk: int) -> HttpResponse | FileResponse:
    """The upload, encoded afresh: a user's own bytes are never served."""
    if (found := _query(request, pk)).picture:
        return storage.jpeg_response(found.picture)
    if not found.file:
        raise Http404
    try:
        image = open_image(storage.local_path(found.file))
    except UnreadableFile:
        raise Http404 from None
    image.thumbnail((1200, 1200))
    return png_response(as_png(image))


@allow(ENGINEERS)
def pattern_json(request: UserRequest, pk: int) -> HttpResponse:
    headers = {"Content-Disposition": f'attachment; filename="pattern-{pk}.json"'}
    return HttpResponse(_drawn(request, pk).geometry, "application/json", headers=headers)


@allow(ENGINEERS)
def plate(request: UserRequest, pk: int) -> HttpResponse:
    return HttpResponse(as_jpeg(plate_of(_drawn(request, pk))), "image/jpeg")


@allow(ENGINEERS)
def overlay(request: UserRequest, pk: int, entry_id: int) -> HttpResponse:
    other = get_object_or_404(Entry, pk=entry_id).pattern
    return png_response(as_png(draw_plate(_drawn(request, pk).pattern, other=other)))
