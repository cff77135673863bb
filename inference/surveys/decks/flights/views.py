from pathlib import PurePath

from django.http import FileResponse, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.text import slugify

from fissura import storage
from fissura.accounts.access import ENGINEERS, UserRequest, allow
from fissura.deleting import Deletion, confirm
from fissura.templating import page_of, posted
from inference.surveys.decks.flights.actions import outstanding, start_converting
from inference.surveys.decks.flights.forms import FramesForm
from inference.surveys.decks.models import Flight


@allow(ENGINEERS)
def flights(request: UserRequest) -> HttpResponse:
    form = FramesForm(*posted(request))
    if form.is_valid():
        start_converting(**form.cleaned_data, by=request.user)
        return redirect("flights")
    jobs = outstanding(request.user)
    context = {"form": form, "jobs": jobs[:20], "live": jobs.unfinished().exists()}
    context["page"] = page_of(request, Flight.objects.visible_to(request.user), 20)
    return render(request, "decks/flights.html", context)


def _own(request: UserRequest, pk: int) -> Flight:
    return get_object_or_404(Flight.objects.visible_to(request.user), pk=pk)


@allow(ENGINEERS)
def download(request: UserRequest, pk: int) -> FileResponse:
    flight = _own(request, pk)
    name = f"{slugify(PurePath(flight.name).stem)[:60] or 'frames'}-celsius.zip"
    return FileResponse(
        storage.local_path(flight.file).open("rb"), as_attachment=True, filename=name
    )


@allow(ENGINEERS)
def delete(request: UserRequest, pk: int) -> HttpResponse:
    flight = _own(request, pk)
    return confirm(request, Deletion(f"the converted frames “{flight}”", flight.delete, flight))
