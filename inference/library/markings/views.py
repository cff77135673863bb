from pathlib import PurePath

from django.http import FileResponse, Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.text import slugify

from fissura import storage
from fissura.accounts.access import ENGINEERS, UserRequest, allow
from fissura.deleting import confirm
from fissura.templating import page_of, posted
from inference.library import deletions
from inference.library.forms import MarkingForm
from inference.library.markings.actions import outstanding, start_marking
from inference.library.models import Marking


def _own(request: UserRequest, pk: int) -> Marking:
    return get_object_or_404(Marking.objects.visible_to(request.user), pk=pk)


@allow(ENGINEERS)
def markings(request: UserRequest) -> HttpResponse:
    form = MarkingForm(*posted(request))
    if form.is_valid():
        for photo in form.cleaned_data.pop("photos"):
            start_marking(photo, by=request.user, **form.cleaned_data)
        return redirect("markings")
    jobs = outstanding(request.user)
    context = {
        "form": form,
        "jobs": jobs[:20],
        "live": jobs.unfinished().exists(),
        "page": page_of(request, Marking.objects.visible_to(request.user), 12),
    }
    return render(request, "library/markings.html", context)


@allow(ENGINEERS)
def marking(request: UserRequest, pk: int) -> HttpResponse:
    return render(request, "library/marking.html", {"marking": _own(request, pk)})


@allow(ENGINEERS)
def file(request: UserRequest, pk: int, name: str) -> FileResponse:
    found = _own(request, pk)
    if name not in found.files:
        raise Http404
    return FileResponse(
        storage.local_path(found.files[name]).open("rb"),
        as_attachment=name.endswith(".zip"),
        filename=f"{slugify(PurePath(found.name).stem) or 'photo'}-{name}",
    )


@allow(ENGINEERS)
def delete(request: UserRequest, pk: int) -> HttpResponse:
    return confirm(request, deletions.of_marking(_own(request, pk)))
