"""A deck's PDF report."""

from collections.abc import Iterator
from pathlib import Path

from django.utils import timezone
from reportlab.lib.units import mm
from reportlab.platypus import Flowable, KeepTogether, PageBreak, Spacer

from fissura.accounts.models import User
from fissura.pdf import HEADING, TITLE, said, table, text_width, write_pdf
from fissura.templating import figure
from inference.segmentation.cards import SCORE_TITLES
from inference.surveys.decks import sounding, summary, tables
from inference.surveys.decks.comparing import growth_of
from inference.surveys.decks.listing import DEFECTS_READING, listed_defects
from inference.surveys.decks.plates import plates_of
from inference.surveys.decks.records import Record
from inference.surveys.report import PAGE

LARGEST_DEFECTS = 100


def write_report(record: Record, path: Path, *, by: User | None) -> None:
    deck = record.deck
    story: list[Flowable] = [
        said(deck.title, TITLE),
        said(
            f"Thermal survey of a deck, reported on {timezone.now():%-d %B %Y}"
            f"{f' by {by}' if by else ''}. {'This is a simulated deck.' * deck.demo}"
        ),
        *map(said, summary.warnings(record)),
        *_quantities(record),
        said("The survey", HEADING),
        table(summary.findings(record), (35, 225)),
    ]
    growth, changes = growth_of(record) or (None, [])
    if changes:
        story += [said("Growth", HEADING), table(changes, (45, 215))]
    story += [PageBreak(), said("Maps", HEADING)]
    for caption, plate in plates_of(record, growth, width=text_width(PAGE)):
        story += [KeepTogether([said(caption), plate]), Spacer(1, 4 * mm)]
    story += [*_defects(record), *_soundings(record)]
    write_pdf(path, story, title=deck.title, foot=record.assessment.credential, pagesize=PAGE)


def _quantities(record: Record) -> Iterator[Flowable]:
    site, parts = record.site, record.quantities
    yield said("Delamination", HEADING)
    rows = [(name, *summary.delamination(site, quantity).values()) for name, quantity in parts]
    yield table([("Part", "Area", "Share", "90 % range"), *rows], (70, 45, 45, 100), repeatRows=1)
    yield said(f"{summary.range_reading(record)} {record.assessment.credential}")
    yield said(f"Condition states, {summary.states_unit(site)}", HEADING)
    headings = ("Part", *summary.STATE_HEADINGS, "Not assessed", "Total")
    rows = [(name, *summary.state_cells(site, quantity)) for name, quantity in parts]
    yield table([headings, *rows], (70, *[190 / 6] * 6), repeatRows=1)
    yield said(summary.STATES_READING)


def _defects(record: Record) -> Iterator[Flowable]:
    listed = sorted(listed_defects(record, record.defects), key=lambda row: -row["percent"])
    if not listed:
        return
    yield said("Defects", HEADING)
    yield said(DEFECTS_READING)
    if len(listed) > LARGEST_DEFECTS:
        yield said(f"The {LARGEST_DEFECTS} largest of {len(listed):,}. defects.csv has them all.")
    columns = ("name", "place", "size", "contrast", "confidence", "standing")
    largest = sorted(listed[:LARGEST_DEFECTS], key=lambda row: row["number"])
    rows = [[row[column] for column in columns] for row in largest]
    headings = ("Defect", "Place", "Counted", "Contrast", "Confidence", "Review")
    yield table([headings, *rows], (20, 65, 28, 28, 26, 93), repeatRows=1)


def _soundings(record: Record) -> Iterator[Flowable]:
    found: list[Flowable] = [said("Soundings", HEADING), said(sounding.misses_of(record))]
    if scores := sounding.scores_of(record):
        sounded = summary.area_text(record.site, record.evidence.sounded.area)
        headings = [f"On the sounded {sounded or 'area'}", *map(SCORE_TITLES.get, sounding.SCORES)]
        rows = [[name, *map(figure, values)] for name, values in scores.items()]
        found.append(table([headings, *rows], (80, 45, 45, 45, 45), repeatRows=1))
        found.append(said(sounding.SCORES_READING))
    yield KeepTogether(found)
    yield said("Places to sound", HEADING)
    yield said("In order of station. Offsets are from the left edge, looking as stations rise.")
    places, unit = tables.place_table(record), record.site.unit
    columns = ["place", f"station_{unit}", f"offset_{unit}", "why", "result"]
    headings = ["Place", f"Station, {unit}", f"Offset, {unit}", "Why", "Hollow or solid"]
    rows = [
        [name, figure(station), figure(offset), *others]
        for name, station, offset, *others in places[columns].itertuples(index=False)
    ]
    yield table([headings, *rows], (25, 40, 40, 100, 55), repeatRows=1)
