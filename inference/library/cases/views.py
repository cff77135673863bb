from io import BytesIO

from django.contrib import messages
from django.db.models import Count
from django.http import FileResponse, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.text import slugify
from django.views.decorators.http import require_POST

from fissura import storage
from fissura.accounts.access import ENGINEERS, UserRequest, allow
from fissura.deleting import confirm
from fissura.errors import Refused
from fissura.jobs.actions import new_job, wake
from fissura.jobs.models import Queue
from fissura.templating import page_of, posted
from inference.library import deletions, stock
from inference.library.cases import actions, forms
from inference.library.findings import findings_of
from inference.library.models import Case, CloseUp, Query


def _readable(request: UserRequest, pk: int) -> Case:
    return get_object_or_404(Case.objects.readable_by(request.user), pk=pk)


def _own(request: UserRequest, pk: int) -> Case:
    return get_object_or_404(Case.objects.editable_by(request.user), pk=pk)


@allow(ENGINEERS)
def cases(request: UserRequest) -> HttpResponse:
    own = Case.objects.editable_by(request.user).annotate(size=Count("elevations")).order_by("-pk")
    return render(request, "library/cases.html", {"page": page_of(request, own)})


@allow(ENGINEERS)
def case(request: UserRequest, pk: int) -> HttpResponse:
    found = _readable(request, pk)
    form = forms.CloseUpForm(*posted(request))
    if form.is_valid():
        try:
            actions.add_close_ups(_own(request, pk), **form.cleaned_data)
            return redirect(found)
        except Refused as error:
            form.add_error("photos", str(error))
    listed = dict(stock.entries().filter(case=found).values_list("elevation", "geometry"))
    elevations = found.elevations.order_by("pk")
    context = {
        "case": found,
        "elevations": [(each, findings_of(each)) for each in elevations],
        "changed": [e for e in elevations if listed.get(e.pk, e.geometry) != e.geometry],
        "can_change": Case.objects.editable_by(request.user).filter(pk=pk).exists(),
        "close_up_form": form,
        "listing_form": forms.ListingForm(case=found),
    }
    return render(request, "library/case.html", context)


@allow(ENGINEERS)
def edit(request: UserRequest, pk: int | None = None) -> HttpResponse:
    found = _own(request, pk) if pk else Case(owner=request.user)
    form = forms.CaseForm(*posted(request), instance=found)
    if form.is_valid():
        actions.save_case(found)
        return redirect(found)
    return render(request, "library/case_form.html", {"form": form, "case": found})


@allow(ENGINEERS)
def file_query(request: UserRequest, pk: int) -> HttpResponse:
    """Save a query in a case or, if it is in one, rename it."""
    query = get_object_or_404(Query.objects.visible_to(request.user), pk=pk)
    owner, sent = query.owner or request.user, posted(request)
    form = forms.ElevationForm(*sent) if query.case else forms.FilingForm(*sent, user=owner)
    form.initial["name"] = query.name if query.case else "Front"
    if not form.is_valid():
        return render(request, "library/filing.html", {"form": form, "query": query})
    given = form.cleaned_data
    found = query.case or given["case"] or Case(owner=owner, title=given["title"])
    actions.add_elevation(found, query, name=given["name"])
    return redirect(found)


@allow(ENGINEERS)
@require_POST
def list_case(request: UserRequest, pk: int) -> HttpResponse:
    found = _own(request, pk)
    form = forms.ListingForm(request.POST, case=found)
    actions.list_case(found, form.cleaned_data["elevations"] if form.is_valid() else ())
    messages.success(request, f"Queries are now compared with {found}.")
    return redirect(found)


@allow(ENGINEERS)
@require_POST
def retire(request: UserRequest, pk: int) -> HttpResponse:
    actions.retire_case(found := _own(request, pk))
    messages.success(request, f"Queries are no longer compared with {found}.")
    return redirect(found)


@allow(ENGINEERS)
def delete(request: UserRequest, pk: int) -> HttpResponse:
    return confirm(request, deletions.of_case(_own(request, pk)))


@allow(ENGINEERS)
def close_up(request: UserRequest, pk: int) -> FileResponse:
    readable = CloseUp.objects.filter(case__in=Case.objects.readable_by(request.user))
    return storage.jpeg_response(get_object_or_404(readable, pk=pk).picture)


@allow(ENGINEERS)
def delete_close_up(request: UserRequest, pk: int) -> HttpResponse:
    found = get_object_or_404(CloseUp, pk=pk, case__in=Case.objects.editable_by(request.user))
    return confirm(request, deletions.of_close_up(found))


@allow(ENGINEERS)
def report(request: UserRequest, pk: int) -> FileResponse:
    from inference.library.cases.report import write_report  # Its fonts are slow to load.

    write_report(found := _readable(request, pk), content := BytesIO())
    content.seek(0)
    return FileResponse(
        content, as_attachment=True, filename=f"{slugify(found.title) or 'case'}.pdf"
    )


@allow(ENGINEERS)
def import_cases(request: UserRequest) -> HttpResponse:
    form = forms.ZipForm(*posted(request))
    if not form.is_valid():
        return render(request, "library/import.html", {"form": form})
    file = form.cleaned_data["file"]
    job = new_job(
        "inference.library.cases.importing.import_cases",
        title=f"Import cases: {file.name}"[:300],
        queue=Queue.ASSESS,
        owner=request.user,
        file=storage.store("uploads", file),
    )
    return redirect(wake(job))
