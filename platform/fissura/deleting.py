"""The page that says what a deletion takes with it, before it is carried out."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol

from django.contrib import messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render, resolve_url

from fissura.errors import Refused

Rows = Mapping[str, QuerySet[Any]]
"""By what one is called, with the plural's ending in brackets, as in "patch(es)"."""


class HasPage(Protocol):
    def get_absolute_url(self) -> str: ...


@dataclass(frozen=True)
class Deletion:
    what: str
    carry_out: Callable[[], object]
    back: HasPage | str
    """Where to go if it is kept."""
    then: HasPage | str = ""
    """Where to go once it is gone, if that is elsewhere."""
    goes: Rows = field(default_factory=dict)
    stays: Rows = field(default_factory=dict)
    note: str = ""
    check: Callable[[], object] = lambda: None
    """It refuses if `carry_out` would."""
    typed: str = ""
    """What must be typed first, where other people's work would be lost."""


def counted(rows: Rows) -> list[str]:
    counts = {name: found.count() for name, found in rows.items()}
    return [
        f"{count:,} " + re.sub(r"\((\w+)\)", r"\1" * (count != 1), name)
        for name, count in counts.items()
        if count
    ]


def confirm(request: HttpRequest, deletion: Deletion) -> HttpResponse:
    """A GET asks, and a POST deletes."""
    if request.method == "POST" and deletion.typed in ("", request.POST.get("confirm")):
        deletion.carry_out()
        messages.success(request, f"Deleted {deletion.what}.")
        return redirect(deletion.then or deletion.back)
    context = {"deletion": deletion, "back": resolve_url(deletion.back)}
    try:
        deletion.check()
    except Refused as error:
        return render(request, "deleting.html", context | {"obstacle": error})
    counts = {"goes": counted(deletion.goes), "stays": counted(deletion.stays)}
    return render(request, "deleting.html", context | counts)
