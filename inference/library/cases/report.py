"""A case as a PDF."""

from collections.abc import Iterator
from itertools import zip_longest
from typing import BinaryIO

from django.utils import timezone
from PIL import Image
from reportlab.lib.colors import HexColor
from reportlab.lib.pagesizes import A4
from reportlab.lib.styles import ParagraphStyle
from reportlab.lib.units import mm
from reportlab.platypus import CondPageBreak, Flowable, KeepTogether, PageBreak, Table

from crackgen.pictures import draw_picture
from fissura import storage
from fissura.errors import Refused
from fissura.pdf import BOLD, HEADING, TEXT, TITLE, Picture, said, table, text_width, write_pdf
from fissura.templating import percent
from inference.library.findings import Findings, Score, findings_of, suggested, with_origin
from inference.library.models import Case, Entry, Query
from inference.library.pictures import plate_of

WIDTH = text_width(A4)
MATCHES = 3
RED = HexColor("#ab2323")
ALERT = ParagraphStyle(
    "alert",
    TEXT,
    fontName=BOLD,
    textColor=RED,
    borderColor=RED,
    borderWidth=1,
    borderPadding=5,
    spaceBefore=12,
    spaceAfter=10,
)
NOT_VALIDATED = "Not validated on real structures."


def write_report(case: Case, out: BinaryIO) -> None:
    elevations = {}
    for elevation in case.elevations.order_by("pk"):
        if not (findings := findings_of(elevation)):
            raise Refused(f"{elevation} has no answer yet. Open it to see why, and try again.")
        elevations[elevation] = findings
    story = [said(case, TITLE), *_summary(case, elevations)]
    nearest = {match["id"] for each in elevations.values() for match in each.matches[:MATCHES]}
    entries = Entry.objects.in_bulk(nearest)
    for elevation, findings in elevations.items():
        story += [PageBreak(), *_elevation(elevation, findings, entries)]
    story += _close_ups(case)
    write_pdf(out, story, title=case.title, foot=NOT_VALIDATED, pagesize=A4)


def _fitted(picture: Image.Image, width: float, height: float) -> Picture:
    return Picture(picture, min(width, height * picture.width / picture.height))


def _summary(case: Case, elevations: dict[Query, Findings]) -> Iterator[Flowable]:
    known = with_origin(case.cause, case.cause_origin)
    facts = [
        ("Kind of building", case.building),
        ("Engineer", case.owner),
        ("Printed", f"{timezone.now():%Y-%m-%d}"),
        ("Cause, as the engineer gives it", known if case.cause else "Not known"),
    ]
    yield table([fact for fact in facts if fact[1]], [55, 118])
    for heading, text in (("Evidence", case.evidence), ("Notes", case.notes)):
        if text:
            yield from (said(heading, HEADING), *map(said, text.splitlines()))
    rows = [("Elevation", "Likeliest cause, by the model", "Damage, indicative")]
    yield said("Elevations", HEADING)
    for elevation, findings in elevations.items():
        causes = [f"{c['cause']} ({percent(c['probability'])})" for c in findings.causes]
        rows.append((elevation.name, [*causes, elevation.why_no_cause][0], findings.category))
        if findings.is_serious:
            yield said(f"{elevation}: {findings.category}. {findings.category_basis}", ALERT)
    yield table(rows, [40, 78, 55]) if elevations else said("None has been added.")
    yield said(f"{NOT_VALIDATED} {Findings.hypotheses}")


def _elevation(
    elevation: Query, findings: Findings, entries: dict[int, Entry]
) -> Iterator[Flowable]:
    answer = findings.answer
    yield said(f"{elevation}, seen from {'inside' if elevation.inside else 'outside'}", HEADING)
    yield said(
        f"{findings.category}. {findings.category_basis}", ALERT if findings.is_serious else TEXT
    )
    if elevation.geometry:
        yield _fitted(plate_of(elevation), WIDTH, 70 * mm)
    yield said(findings.resolution)
    if findings.cracks:
        cracks = [
            (
                c["number"],
                f"{c['widest_mm']:g} mm" if c["widest_mm"] else "Not measured",
                f"{c['share']:.0%}".replace("%", " %"),
            )
            for c in findings.cracks
        ]
        yield table([("Crack", "Widest", "Share in the best match"), *cracks], [20, 35, 50])
    yield said("Likely causes" if answer["recognised"] else elevation.why_no_cause, HEADING)
    if answer["recognised"]:
        causes = [(percent(c["probability"]), suggested(c)) for c in findings.causes]
        yield table(causes, [22, 151])
        yield said(
            f"{findings.hypotheses} Left and right are as seen from outside. {findings.coverage}"
        )
    else:
        yield said(answer["reason"])
    yield said(f"{NOT_VALIDATED} {findings.standing} {findings.circularity}")
    if findings.matches:
        heading = said("Nearest in the library, as seen from outside", HEADING)
        yield KeepTogether([heading, _matches(findings, entries), said(findings.scale)])


def _score(score: Score) -> str:
    figure = "needs a width" if score.mean is None else f"{score.mean:.1f}"
    return f"{score.question.capitalize()}: {figure}" + f" ({score.span})" * bool(score.span)


def _matches(findings: Findings, entries: dict[int, Entry]) -> Table:
    return _columns(
        [
            [
                Picture(draw_picture(entries[match["id"]].pattern), WIDTH / MATCHES - 6),
                said(with_origin(match["cause"], match["cause_origin"])),
                *(said(_score(score)) for score in match["scores"]),
            ]
            for match in findings.matches[:MATCHES]
        ],
        MATCHES,
    )


def _close_ups(case: Case) -> list[Flowable]:
    cells: list[list[Flowable]] = []
    for close_up in case.close_ups.all():
        with Image.open(storage.local_path(close_up.picture)) as photo:
            photo.thumbnail((1000, 1000))
            cells.append([_fitted(photo, WIDTH / 2 - 6, 95 * mm), said(close_up.caption)])
    heading = [CondPageBreak(120 * mm), said("Close-ups", HEADING)]
    return [*heading, _columns(cells, 2)] if cells else []


def _columns(cells: list[list[Flowable]], count: int) -> Table:
    rows = list(zip_longest(*[iter(cells)] * count, fillvalue=""))
    look = [("VALIGN", (0, 0), (-1, -1), "TOP"), ("LEFTPADDING", (0, 0), (-1, -1), 0)]
    return Table(rows, [WIDTH / count] * count, style=look, hAlign="LEFT")
