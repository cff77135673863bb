"""The fonts, styles and parts that every PDF is made of."""

from collections.abc import Sequence
from html import escape
from io import BytesIO
from pathlib import Path
from typing import Any, BinaryIO

from PIL import Image
from pymupdf_fonts import myfont
from reportlab import rl_config
from reportlab.lib.styles import ParagraphStyle
from reportlab.lib.units import mm
from reportlab.lib.utils import ImageReader
from reportlab.pdfbase.pdfmetrics import registerFont
from reportlab.pdfbase.ttfonts import TTFont
from reportlab.pdfgen.canvas import Canvas
from reportlab.platypus import Flowable, Paragraph, SimpleDocTemplate, Table

FONT, BOLD = "notos", "notosbo"
"""Noto Sans, since the fonts built into PDF have only Western European letters."""
MARGIN, PADDING = 16 * mm, 6
TEXT = ParagraphStyle("text", fontName=FONT, fontSize=9, leading=13, spaceAfter=3)
STRONG = ParagraphStyle("strong", TEXT, fontName=BOLD)
HEADING = ParagraphStyle(
    "heading", TEXT, fontName=BOLD, fontSize=12, spaceBefore=12, spaceAfter=6, keepWithNext=True
)
TITLE = ParagraphStyle("title", HEADING, fontSize=18, leading=22, spaceBefore=0)

rl_config.useA85 = False  # It would pass every picture through Python, a byte at a time.
for name in (FONT, BOLD):
    registerFont(TTFont(name, BytesIO(myfont(name))))


def text_width(pagesize: tuple[float, float]) -> float:
    return pagesize[0] - 2 * (MARGIN + PADDING)


def write_pdf(
    out: Path | BinaryIO,
    story: list[Flowable],
    *,
    title: str,
    foot: str,
    pagesize: tuple[float, float],
) -> None:
    """Every page ends with the title, the `foot` and its number."""

    def draw_foot(canvas: Canvas, document: Any) -> None:
        canvas.setFont(FONT, 7)
        canvas.drawString(MARGIN, 9 * mm, f"{title[:80]}. {foot}"[: int(pagesize[0] / 4.4)])
        canvas.drawRightString(pagesize[0] - MARGIN, 9 * mm, str(document.page))

    sides = ("left", "right", "top", "bottom")
    margins: dict[str, Any] = {f"{side}Margin": MARGIN for side in sides}
    file = str(out) if isinstance(out, Path) else out
    document = SimpleDocTemplate(file, pagesize=pagesize, title=title, **margins)
    document.build(story, draw_foot, draw_foot)


def said(text: object, style: ParagraphStyle = TEXT) -> Paragraph:
    return Paragraph(escape(str(text)), style)


def table(rows: Sequence[Sequence[object]], widths_mm: Sequence[float], **options: Any) -> Table:
    look: list[Any] = [
        ("LINEBELOW", (0, 0), (-1, -1), 0.3, "#cccccc"),
        ("VALIGN", (0, 0), (-1, -1), "TOP"),
        ("LEFTPADDING", (0, 0), (0, -1), 0),
    ]
    headed = options.get("repeatRows", 0)
    cells = [[said(c, STRONG if n < headed else TEXT) for c in row] for n, row in enumerate(rows)]
    return Table(
        cells, [w * mm for w in widths_mm], style=look, hAlign="LEFT", spaceAfter=6, **options
    )


class Picture(Flowable):
    def __init__(self, picture: Image.Image, width: float) -> None:
        super().__init__()
        picture.convert("RGB").save(jpeg := BytesIO(), "JPEG", quality=88, subsampling=0)
        self.jpeg, self.width, self.height = jpeg, width, width * picture.height / picture.width

    def draw(self) -> None:
        self.canv.drawImage(ImageReader(self.jpeg), 0, 0, self.width, self.height)
