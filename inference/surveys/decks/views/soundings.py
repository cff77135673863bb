"""The list of places to sound, and what was heard."""

from functools import partial
from io import BytesIO
from itertools import groupby

from django.contrib import messages
from django.http import FileResponse, HttpResponse
from django.shortcuts import get_object_or_404
from django.utils.text import slugify

from fissura.accounts.access import ENGINEERS, UserRequest, allow
from fissura.deleting import Deletion, confirm
from fissura.templating import page_of
from inference.decks.shapes import centres
from inference.decks.soundings import heard_at
from inference.segmentation.cards import SCORE_TITLES
from inference.surveys.decks import forms, sounding, summary, tables
from inference.surveys.decks.figures import Figure, place_figures
from inference.surveys.decks.models import Sounding
from inference.surveys.decks.records import Record
from inference.surveys.decks.views.pages import Tool, mapped_deck, show_map, use_tools
from inference.surveys.tables import write_csv


@allow(ENGINEERS)
def soundings(request: UserRequest, pk: int) -> HttpResponse:
    deck, by = mapped_deck(pk), request.user

    def record_one(form: forms.SoundingForm) -> None:
        sounding.record_soundings(deck, [form.sounded], by=by)

    def import_file(form: forms.SoundingsFileForm) -> None:
        file, rest_solid = form.cleaned_data["file"], form.cleaned_data["rest_solid"]
        count = sounding.import_soundings(deck, file, rest_solid=rest_solid, by=by)
        messages.success(request, f"Imported {count:,} sounding{'s' * (count != 1)}.")

    tools: dict[str, Tool] = {
        "one": (forms.SoundingForm, record_one),
        "file": (forms.SoundingsFileForm, import_file),
    }
    if isinstance(found := use_tools(request, deck, tools), HttpResponse):
        return found
    record = Record(deck)
    site, evidence = record.site, record.evidence
    found["places"] = [
        (place, *site.station_of(place.x, place.y), heard_at(evidence, place.x, place.y))
        for place in record.places
    ]
    found |= {"scores": sounding.scores_of(record), "misses": sounding.misses_of(record)}
    found["headings"] = [SCORE_TITLES[name] for name in sounding.SCORES]
    found["scores_reading"] = sounding.SCORES_READING
    found["sounded"] = summary.area_text(site, evidence.sounded.area)
    found["page"] = page_of(request, _entries(record), 20)
    figures = [Figure(evidence.delaminated, "Delaminated", line="#56b4e9"), *place_figures(record)]
    return show_map(request, deck, "soundings", figures, in_grey=True, steady=True, **found)


def _entries(record: Record) -> list[tuple[Sounding, str]]:
    """The latest first, and each import as one."""
    entries = []
    for _, run in groupby(reversed(record.soundings), lambda row: (row.source, row.created_at)):
        first, *others = run
        spot = record.site.station_of(*centres(first.shape).coords[0])
        said = f"{first} at {record.site.describe(*spot)}. {first.note}"
        entries.append(
            (first, f"{1 + len(others):,} from {first.source}" if first.source else said)
        )
    return entries


@allow(ENGINEERS)
def places(request: UserRequest, pk: int) -> FileResponse:
    record = Record(deck := mapped_deck(pk))
    write_csv(tables.place_table(record), file := BytesIO(), model=str(record.assessment))
    file.seek(0)
    name = f"{slugify(deck.title)[:60] or 'deck'}-places.csv"
    return FileResponse(file, as_attachment=True, filename=name, content_type="text/csv")


@allow(ENGINEERS)
def remove(request: UserRequest, pk: int) -> HttpResponse:
    row = get_object_or_404(Sounding, pk=pk)
    deletion = Deletion(
        f"the import of “{row.source}”" if row.source else "this sounding",
        partial(sounding.remove_sounding, row, by=request.user),
        back=row.deck.page("soundings"),
        goes={"sounding(s)": sounding.recorded_with(row)} if row.source else {},
        note="The quantities will be worked out afresh.",
    )
    return confirm(request, deletion)
