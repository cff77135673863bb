"""Uploaded ratings tables: how one was read, its agreement, and importing it."""

from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from fissura import storage
from fissura.accounts.access import ADMINS, ENGINEERS, UserRequest, allow
from fissura.deleting import confirm
from fissura.errors import Refused
from fissura.jobs.actions import new_job, wake
from fissura.jobs.models import Queue
from fissura.templating import is_update, page_of
from labelling import deletions
from labelling.agreement.ratings import Question
from labelling.forms.tables import ImportForm, UploadForm
from labelling.importing import read_table
from labelling.models import Table
from labelling.views.agreement import report_context

PREVIEW_ROWS = 5
QUICK_BYTES = 20_000
"""The report on a larger table is fetched after its page."""


def _tables(request: UserRequest) -> QuerySet[Table]:
    return Table.objects.all() if request.user.is_admin else request.user.tables.all()


@allow(ENGINEERS)
def upload(request: UserRequest) -> HttpResponse:
    form = UploadForm(request.POST or None, request.FILES or None)
    if form.is_valid():
        file, in_rows = form.cleaned_data["file"], form.cleaned_data["raters_in_rows"]
        table = Table(
            owner=request.user, name=file.name, file=storage.store("uploads", file, like=file.name)
        )
        try:
            read_table(table, raters_in_rows=in_rows)
        except Refused as error:
            storage.discard(table.file)
            form.add_error("file", str(error).splitlines())
        else:
            table.save()
            return redirect(table.get_absolute_url() + "?raters_in_rows=on" * in_rows)
    page = page_of(request, _tables(request), 20)
    return render(request, "labelling/upload.html", {"form": form, "page": page})


def _preview(question: Question) -> list[tuple[Any, ...]]:
    first = question.answers.dropna().head(PREVIEW_ROWS)
    return [
        (line, item, rater, question.labels.get(value, f"{value:g}"))
        for line, item, rater, value in first[["item", "rater", "value"]].itertuples()
    ]


@allow(ENGINEERS)
def table(request: UserRequest, pk: int) -> HttpResponse:
    found, in_rows = get_object_or_404(_tables(request), pk=pk), "raters_in_rows" in request.GET
    if not is_update(request) and storage.local_path(found.file).stat().st_size > QUICK_BYTES:
        return render(request, "labelling/table.html", {"table": found, "later": True})
    order = request.GET.get("order", "")
    ratings = read_table(found, raters_in_rows=in_rows, order=order)
    context = report_context(request, ratings) | {
        "table": found,
        "raters_in_rows": in_rows,
        "order": order,
        "unordered": [question for question in ratings.questions if not question.ordered],
        "previews": [(question, _preview(question)) for question in ratings.questions],
        "form": ImportForm(initial={"title": found.name.rpartition(".")[0] or found.name}),
    }
    return render(request, "labelling/table.html", context)


@allow(ADMINS)
@require_POST
def start_import(request: UserRequest, pk: int) -> HttpResponse:
    found = get_object_or_404(_tables(request), pk=pk)
    form = ImportForm(request.POST, request.FILES)
    if not form.is_valid():
        raise Refused(
            " ".join(f"{field.label}: {error}" for field in form for error in field.errors)
        )
    into, images = form.cleaned_data["into"], form.cleaned_data["images"]
    key = storage.store("uploads", images, like=".zip") if images else ""
    with transaction.atomic():
        job = new_job(
            "labelling.importing.import_table",
            title=f"Import {found.name}"[:300],
            queue=Queue.ASSESS,
            owner=request.user,
            subject=found.subject,
            file=key,
            table_id=found.pk,
            raters_in_rows="raters_in_rows" in request.POST,
            order=request.POST.get("order", ""),
            name=form.cleaned_data["title"],
            into_id=into and into.pk,
        )
        return redirect(wake(job))


@allow(ENGINEERS)
def delete(request: UserRequest, pk: int) -> HttpResponse:
    return confirm(request, deletions.of_table(get_object_or_404(_tables(request), pk=pk)))
