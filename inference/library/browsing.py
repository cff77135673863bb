"""The pages that show what is in the library."""

from functools import reduce
from operator import or_

from django.db.models import Count, Max, Min, Q
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, render

from crackgen.pictures import picture_png
from fissura.accounts.access import ENGINEERS, UserRequest, allow
from fissura.templating import page_of
from inference.library import stock
from inference.library.forms import FilterForm
from inference.library.models import Case, Entry
from labelling.catalogue import installed_catalogue

MOST_WORDS = 10


def png_response(content: bytes) -> HttpResponse:
    return HttpResponse(content, "image/png", headers={"Cache-Control": "private, max-age=86400"})


def _matching(chosen: dict[str, str], *fields: str) -> Q:
    """Every word is in one of the fields."""
    wanted = Q(cause_origin=chosen["origin"]) if chosen.get("origin") else Q()
    for word in chosen.get("words", "").split()[:MOST_WORDS]:
        wanted &= reduce(or_, (Q(**{f"{field}__icontains": word}) for field in fields))
    return wanted


@allow(ENGINEERS)
def library(request: UserRequest) -> HttpResponse:
    form = FilterForm(request.GET)
    form.full_clean()
    show = form.cleaned_data.get("show", "")
    cases = (
        Case.objects.filter(
            _matching(form.cleaned_data, "title", "cause", "building", "evidence", "notes"),
            state=Case.State.RETIRED if show == "retired" else Case.State.LISTED,
        )
        .annotate(shown=Max("entries"))
        .order_by("-pk")
    )
    generated = stock.entries().exclude(archetype="")
    generated = generated.filter(_matching(form.cleaned_data, "name", "cause", "archetype"))
    kinds = generated.values("archetype", "name", "cause", "cause_origin")
    context = {
        "form": form,
        "buildings": stock.buildings(installed_catalogue()),
        "page": show != "generated" and page_of(request, cases, 12),
        "kinds": show in ("", "generated")
        and kinds.annotate(count=Count("pk"), first=Min("pk")).order_by("first"),
    }
    return render(request, "library/library.html", context)


@allow(ENGINEERS)
def archetype(request: UserRequest, name: str) -> HttpResponse:
    page = page_of(request, stock.entries().filter(archetype=name).defer("geometry"), 24)
    if not page:
        raise Http404
    return render(request, "library/archetype.html", {"page": page})


@allow(ENGINEERS)
def entry_image(request: UserRequest, pk: int) -> HttpResponse:
    return png_response(picture_png(get_object_or_404(Entry, pk=pk).pattern))
