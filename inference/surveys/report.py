"""A survey's PDF report."""

from collections.abc import Iterator, Sequence
from html import escape
from io import BytesIO
from pathlib import Path
from typing import Any

import pandas as pd
from django.utils import timezone
from pymupdf_fonts import myfont
from reportlab import rl_config
from reportlab.lib.pagesizes import A4, landscape
from reportlab.lib.styles import ParagraphStyle
from reportlab.lib.units import mm
from reportlab.pdfbase.pdfmetrics import registerFont
from reportlab.pdfbase.ttfonts import TTFont
from reportlab.pdfgen.canvas import Canvas
from reportlab.platypus import (
    Flowable,
    KeepTogether,
    PageBreak,
    Paragraph,
    SimpleDocTemplate,
    Spacer,
    Table,
)

from fissura.accounts.models import User
from inference.surveys.masks import assessment_of
from inference.surveys.models import Survey
from inference.surveys.plates import BOLD, FONT, Picture, plates_of
from inference.surveys.shapes import sections_of
from inference.surveys.standing import Standing
from inference.surveys.summary import findings, warnings

MARGIN, WORST_BLOCKS = 16 * mm, 15
TEXT = ParagraphStyle("text", fontName=FONT, fontSize=9, leading=13, spaceAfter=3)
HEADING = ParagraphStyle(
    "heading", TEXT, fontName=BOLD, fontSize=12, spaceBefore=12, spaceAfter=6, keepWithNext=True
)
TITLE = ParagraphStyle("title", HEADING, fontSize=18, leading=22, spaceBefore=0)

rl_config.useA85 = False  # It would pass every map through Python, a byte at a time.
for name in (FONT, BOLD):
    registerFont(TTFont(name, BytesIO(myfont(name))))


def write_report(
    survey: Survey, path: Path, *, standing: Standing | None, blocks: pd.DataFrame, by: User | None
) -> None:
    def foot(canvas: Canvas, document: Any) -> None:
        model = survey.assessment and survey.assessment.model
        said = f"{model['name']}: {model['standing']}." if model else ""
        canvas.setFont(FONT, 7)
        canvas.drawString(MARGIN, 9 * mm, f"{survey.title[:80]}. {said}"[:190])
        canvas.drawRightString(document.pagesize[0] - MARGIN, 9 * mm, str(document.page))

    margins: dict[str, Any] = {
        f"{side}Margin": MARGIN for side in ("left", "right", "top", "bottom")
    }
    document = SimpleDocTemplate(str(path), pagesize=landscape(A4), title=survey.title, **margins)
    left, right = survey.frame.sides
    story: list[Flowable] = [
        _said(survey.title, TITLE),
        _said(
            f"Lining survey, reported on {timezone.now():%d %B %Y}{f' by {by}' if by else ''}. "
            f"Looking towards rising chainage, the walls are {left} and {right}."
            + " This is a simulated tunnel."
            * survey.demo
        ),
        _said("Findings and coverage", HEADING),
        _table(
            [*findings(survey), ("Files", ", ".join(map(str, survey.uploads.all()))[:600])],
            (45, 215),
        ),
        *map(_said, ["What is not assessed is not known to be sound.", *warnings(survey)]),
    ]
    if standing:
        story += [*_model_and_review(survey, standing), *_worst_blocks(blocks)]
    story += [PageBreak(), _said("Maps, as seen from the track", HEADING)]
    for caption, plate in plates_of(survey, width=document.width - 12):
        story += [KeepTogether([_said(caption), plate]), Spacer(1, 4 * mm)]
    if "sections.npy" in survey.files:
        story += [
            PageBreak(),
            _said("Fitted sections", HEADING),
            Picture(sections_of(survey), 250 * mm),
        ]
    document.build(story, foot, foot)


def _model_and_review(survey: Survey, standing: Standing) -> Iterator[Flowable]:
    assessment = assessment_of(survey)
    yield _said("Model and review", HEADING)
    zones = [zone["name"] + " (left out)" * zone["left_out"] for zone in assessment.zones]
    checked = (
        f"{standing.checked:,} of {standing.patches:,} patches, or "
        f"{standing.checked_percent:.0f} % of the assessed area. Of those,"
        f" {standing.corrected:,} needed correction."
    )
    rows = [
        ("Model", f"{assessment}. {assessment.model['credit']}"),
        (
            "Risk",
            "From MCD and TTA" if assessment.sampled else "A first figure, without MCD and TTA",
        ),
        ("Zones", ", ".join(dict.fromkeys(zones))),
        ("Review", "Complete" if standing.may_stop else "Not complete"),
        ("Checked", checked),
        ("Unchecked", standing.verdict),
    ]
    yield _table(rows, (45, 215))
    if standing.marks:
        yield _said("Places marked on site", HEADING)
        yield _table([(mark, mark.note, state) for mark, state in standing.marks], (90, 135, 35))


def _worst_blocks(blocks: pd.DataFrame) -> Iterator[Flowable]:
    worst = blocks[blocks["face_loss_mm"] > 0].nlargest(WORST_BLOCKS, "face_loss_mm")
    if len(worst):
        yield _said("Blocks with the deepest face loss", HEADING)
        rows = [
            (
                block["block"],
                f"{block['chainage_m']:,.2f} m",
                f"{block['from_crown_m']:.2f} m, {block['side']}",
                f"{block['along_mm']:.0f} \u00d7 {block['across_mm']:.0f} mm",
                f"{block['face_loss_mm']:.0f} mm",
                block["zone"],
                "Checked" if block["checked"] else "Not checked",
            )
            for block in worst.to_dict("records")
        ]
        headings = ("Block", "Chainage", "From the crown", "Size", "Face loss", "Zone", "Joints")
        yield _table([headings, *rows], (22, 32, 56, 42, 26, 50, 32), repeatRows=1)


def _said(text: object, style: ParagraphStyle = TEXT) -> Paragraph:
    return Paragraph(escape(str(text)), style)


def _table(rows: Sequence[Sequence[object]], widths_mm: Sequence[float], **options: Any) -> Table:
    look: list[Any] = [
        ("LINEBELOW", (0, 0), (-1, -1), 0.3, "#cccccc"),
        ("VALIGN", (0, 0), (-1, -1), "TOP"),
        ("LEFTPADDING", (0, 0), (0, -1), 0),
    ]
    cells = [[_said(cell) for cell in row] for row in rows]
    return Table(
        cells, [w * mm for w in widths_mm], style=look, hAlign="LEFT", spaceAfter=6, **options
    )
