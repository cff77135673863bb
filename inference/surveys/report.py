"""A survey's PDF report."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd
from django.utils import timezone
from django.utils.formats import date_format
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
    (left, right), worst = survey.frame.sides, _worst_blocks(blocks)
    today = date_format(timezone.now(), "j F Y")
    story: list[Flowable] = [
        said(survey.title, TITLE),
        said(
            f"Lining survey, reported on {today}{f' by {by}' if by else ''}. "
            f"Looking towards rising chainage, the wall on the left is called “{left}”, and "
            f"that on the right “{right}”." + " This is a simulated tunnel." * survey.demo
        ),
        said("Findings and coverage", HEADING),
        table(
            [*findings(survey), ("Files", ", ".join(map(str, survey.uploads.all()))[:600])],
            (45, 215),
        ),
        *map(said, ["What is not assessed is not known to be sound.", *warnings(survey)]),
    ]
    if standing:
        story += [*_model_and_review(survey, standing), *_block_list(worst)]
    story += [PageBreak(), said("Maps, as seen from the track", HEADING)]
    numbered = {block["block"]: (block["x"], block["y"]) for block in worst}
    for caption, plate in plates_of(survey, width=text_width(PAGE), numbered=numbered):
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
    basis = "From MCD and TTA." if assessment.sampled else "A first figure, without MCD and TTA."
    rows = [
        ("Model", f"{assessment}. {assessment.model['credit']}"),
        ("Risk", f"Of the model being wrong, and not of the structure. {basis}"),
        ("Zones", ", ".join(dict.fromkeys(zones))),
        ("Review", "Complete" if standing.may_stop else "Not complete"),
        ("Checked", checked),
        ("Unchecked", standing.verdict),
    ]
    yield table(rows, (45, 215))
    if standing.marks:
        yield said("Places marked on site", HEADING)
        yield table([(mark, mark.note, state) for mark, state in standing.marks], (90, 135, 35))


def _worst_blocks(blocks: pd.DataFrame) -> list[Any]:
    if blocks.empty:
        return []
    lost = blocks[blocks["face_loss_mm"] > 0].sort_values(
        "face_loss_mm", ascending=False, kind="stable"
    )
    return lost.head(WORST_BLOCKS).to_dict("records")


def _block_list(worst: list[Any]) -> Iterator[Flowable]:
    if not worst:
        return
    headings = (
        "Block",
        "Chainage",
        "From the crown",
        "Size",
        "Face loss",
        "Worst tenth",
        "Zone",
        "Joints",
    )
    rows = [
        (
            f"{block['block']}{' (cut)' * (not block['whole'])}",
            f"{block['chainage_m']:,.2f} m",
            f"{block['from_crown_m']:.2f} m, {block['side']}",
            f"{block['along_mm']:.0f} \u00d7 {block['across_mm']:.0f} mm",
            f"{block['face_loss_mm']:.1f} mm",
            f"{block['deepest_loss_mm']:.1f} mm",
            block["zone"],
            "Checked" if block["checked"] else "Not checked",
        )
        for block in worst
    ]
    reading = said(
        "Face loss is how far a block's face lies behind those of its eight nearest neighbours, "
        "so it understates the middle of a wide spall. A cut block reaches an edge, or a place "
        "that is not assessed."
    )
    listed = table([headings, *rows], (26, 28, 48, 36, 24, 26, 44, 28), repeatRows=1)
    yield KeepTogether([said("Blocks with the deepest face loss", HEADING), reading, listed])
