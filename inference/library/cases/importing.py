"""Adding the cases of a zip to the library: all of them, or none."""

from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import Any

from django.core.files.base import ContentFile
from django.urls import reverse

from fissura import storage
from fissura.accounts.models import User
from fissura.errors import Refused
from fissura.files.publishing import discarding_on_failure
from fissura.jobs.running import Run
from inference.facades.orientation import DOUBTS
from inference.library.answering import answer
from inference.library.cases import actions
from inference.library.cases.forms import CaseForm
from inference.library.cases.tables import CaseArchive, Row, Table
from inference.library.models import Case, CloseUp, Origin, Query
from inference.library.queries import TOP
from labelling.agreement.ratings import TableError

REMEDY = "Nothing was added. Correct the table or the files, and send the zip again."
TWO_NAMES = "If one is a known cause in other words, edit its case, or the two will share a chance."
MOST_NAMED = 10


@dataclass
class Draft:
    case: Case
    rows: list[Row]
    elevations: list[Query] = field(default_factory=list)
    close_ups: dict[str, CloseUp] = field(default_factory=dict)

    @property
    def parts(self) -> list[Query | CloseUp]:
        return [*self.elevations, *self.close_ups.values()]


def import_cases(run: Run) -> None:
    """The job."""
    archive = CaseArchive(storage.local_path(run.job.file))
    with archive, storage.scratch() as folder:
        table = archive.table(folder)
        drafts = draft_cases(table, run.job.owner)
        with discarding_on_failure(lambda: (part for draft in drafts for part in draft.parts)):
            _require_sound(table)
            for number, draft in enumerate(drafts):
                run.write(progress=number / len(drafts), message=f"Reading {draft.case}.")
                for row in draft.rows:
                    try:
                        _read_files(draft, row, archive, folder)
                    except Refused as error:
                        table.faults.append((row.line, f"names {str(error).removesuffix('.')}"))
            _require_sound(table)
            _publish(run, drafts, table)


def _require_sound(table: Table) -> None:
    if table.faults:
        raise Refused(f"{table.name}: {TableError.on_lines(table.faults, REMEDY)}")


def draft_cases(table: Table, owner: User | None) -> list[Draft]:
    """Rows with one title are one case. What they say of it may stand in any of them."""
    by_title: dict[str, list[Row]] = defaultdict(list)
    for row in table.rows:
        by_title[row.case["title"].casefold()].append(row)
    taken = {t.casefold() for t in Case.objects.filter(owner=owner).values_list("title", flat=True)}
    causes, drafts = actions.known_causes(), []
    for title, rows in by_title.items():
        fields: dict[str, str] = {}
        for row in rows:
            for name, text in row.case.items():
                if fields.setdefault(name, text).casefold() != text.casefold():
                    what = name.replace("cause_origin", '"confirmed"')
                    table.faults.append((row.line, f"gives its case another {what} than above"))
        form = CaseForm(
            {"cause_origin": Origin.ASSUMED} | fields, instance=Case(owner=owner), causes=causes
        )
        faults = [
            f"has a fault in its {k}: {str(v[0]).rstrip('.')}" for k, v in form.errors.items()
        ]
        faults += ["gives no cause"] * ("cause" not in fields)
        faults += [f"names {fields['title']!r}, which is a case of yours already"] * (
            title in taken
        )
        table.faults += [(rows[0].line, fault) for fault in faults]
        causes.append(form.instance.cause)
        drafts.append(Draft(form.instance, rows))
    return drafts


def _read_files(draft: Draft, row: Row, archive: CaseArchive, folder: Path) -> None:
    path = archive.unpack(row.file, folder)
    asked: dict[str, Any] = {"top": TOP, "width_mm": row.width_mm, "inside": row.inside}
    pattern, found = answer(path, name=row.file, up=row.up, **asked)
    if pattern is None or found["reason"] in DOUBTS:
        raise Refused(f"{row.file}: {found['reason']}")
    elevation = Query(
        owner=draft.case.owner,
        name=row.elevation,
        file=storage.store("uploads", path.read_bytes(), like=row.file),
        up=row.up or "",
        geometry=pattern.model_dump_json(),
        answer=found,
        **asked,
    )
    draft.elevations.append(elevation)
    for name in row.photos:
        if len(draft.close_ups) == actions.MOST_CLOSE_UPS:
            raise Refused(f"over {actions.MOST_CLOSE_UPS} photos for one case")
        if name not in draft.close_ups:
            photo = ContentFile(archive.read(name), PurePosixPath(name).name)
            draft.close_ups[name] = actions.store_close_up(photo)


def _publish(run: Run, drafts: list[Draft], table: Table) -> None:
    new = sorted({draft.case.cause for draft in drafts}.difference(actions.known_causes()))
    with run.finishing() as job:
        for draft in drafts:
            draft.case.save()
            for part in draft.parts:
                part.case = draft.case
                part.save()
            actions.list_case(draft.case, draft.elevations)
        job.message = f"Added {len(drafts):,} case{'s' * (len(drafts) != 1)} to the library."
        if new:
            named = "; ".join(new[:MOST_NAMED]) + "; and more" * (len(new) > MOST_NAMED)
            job.message += f" These causes are new to it: {named}. {TWO_NAMES}"
        if table.unread:
            job.message += f" These columns were not read: {', '.join(table.unread)}."
        job.result_url = reverse("library") + "?show=cases"
