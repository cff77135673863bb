from django.http import HttpResponse, StreamingHttpResponse
from django.shortcuts import get_object_or_404, render

from fissura.accounts.access import ADMINS, UserRequest, allow
from fissura.audit.forms import FilterForm
from fissura.audit.models import Event
from fissura.errors import Refused
from fissura.spreadsheets import CHUNK, as_text, csv_chunks, download

PAGE = 50
COLUMNS = ["at", "person", "kind", "text", "via", "address"]


@allow(ADMINS)
def trail(request: UserRequest) -> HttpResponse:
    """A page begins after an event, so that nothing is counted or skipped over."""
    form, after = FilterForm(request.GET), request.GET.get("after", "")
    events = form.events()
    if after.isdecimal():
        events = events.older_than(get_object_or_404(Event, pk=after[:18]))
    found = list(events[: PAGE + 1])
    context = {"form": form, "events": found[:PAGE], "after": after}
    context["last"] = found[PAGE - 1].pk if found[PAGE:] else None
    return render(request, "audit/trail.html", context)


@allow(ADMINS)
def export(request: UserRequest) -> StreamingHttpResponse:
    if not (form := FilterForm(request.GET)).is_valid():
        raise Refused(" ".join(f"{f.label}: {error}" for f in form for error in f.errors))
    rows = (
        [f"{at:%Y-%m-%dT%H:%M:%SZ}", *map(as_text, texts)]
        for at, *texts in form.events().values_list(*COLUMNS).iterator(CHUNK)
    )
    return download(csv_chunks(COLUMNS, rows), "audit-trail.csv")
