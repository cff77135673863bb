"""A survey's PDF report."""

from collections.abc import Iterator
from pathlib import Path

import pandas as pd
from django.utils import timezone
from reportlab.lib.pagesizes import A4, landscape
from reportlab.lib.units import mm
from reportlab.platypus import Flowable, KeepTogether, PageBreak, Spacer

from fissura.accounts.models import User
from fissura.pdf import HEADING, TITLE, Picture, said, table, text_width, write_pdf
from inference.surveys.masks import assessment_of
from inference.surveys.models import Survey
from inference.surveys.plates import plates_of
from inference.surveys.shapes import sections_of
from inference.surveys.standing import Standing
from inference.surveys.summary import findings, warnings

PAGE, WORST_BLOCKS = landscape(A4), 15


def write_report(
    survey: Survey, path: Path, *, standing: Standing | None, blocks: pd.DataFrame, by: User | None
) -> None:
    left, right = survey.frame.sides
    story: list[Flowable] = [
        said(survey.title, TITLE),
        said(
            f"Lining survey, reported on {timezone.now():%d %B %Y}{f' by {by}' if by else ''}. "
            f"Looking towards rising chainage, the walls are {left} and {right}."
            + " This is a simulated tunnel."
            * survey.demo
        ),
        said("Findings and coverage", HEADING),
        table(
            [*findings(survey), ("Files", ", ".join(map(str, survey.uploads.all()))[:600])],
            (45, 215),
        ),
        *map(said, ["What is not assessed is not known to be sound.", *warnings(survey)]),
    ]
    if standing:
        story += [*_model_and_review(survey, standing), *_worst_blocks(blocks)]
    story += [PageBreak(), said("Maps, as seen from the track", HEADING)]
    for caption, plate in plates_of(survey, width=text_width(PAGE)):
        story += [KeepTogether([said(caption), plate]), Spacer(1, 4 * mm)]
    if "sections.npy" in survey.files:
        story += [
            PageBreak(),
            said("Fitted sections", HEADING),
            Picture(sections_of(survey), 250 * mm),
        ]
    foot = survey.assessment.credential if survey.assessment else ""
    write_pdf(path, story, title=survey.title, foot=foot, pagesize=PAGE)


def _model_and_review(survey: Survey, standing: Standing) -> Iterator[Flowable]:
    assessment = assessment_of(survey)
    yield said("Model and review", HEADING)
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
    yield table(rows, (45, 215))
    if standing.marks:
        yield said("Places marked on site", HEADING)
        yield table([(mark, mark.note, state) for mark, state in standing.marks], (90, 135, 35))


def _worst_blocks(blocks: pd.DataFrame) -> Iterator[Flowable]:
    worst = blocks[blocks["face_loss_mm"] > 0].nlargest(WORST_BLOCKS, "face_loss_mm")
    if len(worst):
        yield said("Blocks with the deepest face loss", HEADING)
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
        yield table([headings, *rows], (22, 32, 56, 42, 26, 50, 32), repeatRows=1)
