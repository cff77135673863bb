"""Images that show no cracked facade. Several have a frame with lines in it, as a facade has."""

from collections.abc import Callable, Iterator
from io import BytesIO

import numpy as np
from numpy.random import Generator
from PIL import Image, ImageDraw, ImageFont

from benchmarks.measuring import DATA

DEVELOPMENT_SEED, TEST_SEED = 41, 42
SIZE, FRAME = (900, 600), (80, 60, 820, 520)
Pen = ImageDraw.ImageDraw


def _places(rng: Generator, count: int) -> list[float]:
    return [float(v) for v in rng.uniform(FRAME[:2], FRAME[2:], (count, 2)).flat]


def _blank(pen: Pen, rng: Generator) -> None:
    pen.rectangle((0, 0, *SIZE), tuple(rng.integers(256, size=3).tolist()))


def _text(pen: Pen, rng: Generator) -> None:
    font = ImageFont.load_default(int(rng.integers(16, 60)))
    for row in range(rng.integers(1, 8)):
        words = "".join(rng.choice(list("etaoin shrdlu "), rng.integers(5, 22)))
        pen.text((110, 80 + 60 * row), words, "black", font)


def _chart(pen: Pen, rng: Generator) -> None:
    x = np.linspace(FRAME[0], FRAME[2], rng.integers(8, 80))
    for colour in ["blue", "red", "green"][: rng.integers(1, 4)]:
        y = rng.normal(size=len(x)).cumsum()
        pen.line(np.c_[x, 90 + 400 * (y - y.min()) / np.ptp(y)].ravel().tolist(), colour, 3)


def _table(pen: Pen, rng: Generator) -> None:
    for x in np.linspace(FRAME[0], FRAME[2], rng.integers(3, 8)):
        pen.line([x, FRAME[1], x, FRAME[3]], "black", 2)
    for y in np.linspace(FRAME[1], FRAME[3], rng.integers(3, 10)):
        pen.line([FRAME[0], y, FRAME[2], y], "black", 2)


def _shapes(pen: Pen, rng: Generator) -> None:
    for _ in range(rng.integers(1, 6)):
        centre, radius = rng.uniform((200, 180), (700, 400)).tolist(), rng.uniform(30, 110)
        if rng.random() < 0.5:
            pen.circle(centre, radius, outline="black", width=3)
        else:
            sides, turn = int(rng.choice([3, 5, 6])), rng.uniform(0, 90)
            pen.regular_polygon((*centre, radius), sides, turn, outline="black", width=3)


def _scribble(pen: Pen, rng: Generator) -> None:
    pen.line(_places(rng, int(rng.integers(5, 25))), "black", 3)


KINDS: tuple[Callable[[Pen, Generator], None], ...] = (
    _blank,
    _text,
    _chart,
    _table,
    _shapes,
    _scribble,
)


def graphics(each: int, *, seed: int) -> Iterator[bytes]:
    """Blanks, text, charts, tables, shapes and scribbles; two in three have a frame."""
    rng = np.random.default_rng(seed)
    for kind in KINDS:
        for _ in range(each):
            image, file = Image.new("RGB", SIZE, "white"), BytesIO()
            kind(pen := ImageDraw.Draw(image), rng)
            if rng.random() < 2 / 3:
                pen.rectangle(FRAME, outline="black", width=3)
            image.save(file, "PNG", compress_level=1)
            yield file.getvalue()


def photos() -> Iterator[bytes]:
    """Close-ups of brickwork and concrete, from the test folders."""
    for folder in ("mortar-photos", "crack-photos"):
        for path in sorted((DATA / folder / "test/images").iterdir())[:50]:
            yield path.read_bytes()
