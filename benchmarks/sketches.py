"""Line drawings of the twelve archetypes that share no code or data with crackgen.

Each is a few strokes in the unit square (origin bottom left), put on a page of random size with
random pens, fills and tremor, and saved as PNG or JPEG. Choices are made on DEVELOPMENT_SEED;
TEST_SEED is only for the reported figure. Chance, the baseline, is one in twelve.
"""

from collections.abc import Iterator
from io import BytesIO
from itertools import pairwise

import numpy as np
from numpy.random import Generator
from PIL import Image, ImageDraw

DEVELOPMENT_SEED = 1
TEST_SEED = 2
ARCHETYPES = ("18", "20", "21", "23", "24", "30", "31", "32", "101", "102", "103", "201")
PENS = ("black", "#222222", "#555555", "navy", "#1040d0", "red", "darkred", "darkgreen", "#7a3b10")

Point = tuple[float, float]
Box = tuple[float, float, float, float]


def _ray(start: Point, degrees: float, length: float) -> tuple[Point, Point]:
    direction = np.array([np.cos(np.radians(degrees)), np.sin(np.radians(degrees))])
    room = (np.where(direction > 0, 1.0, 0.0) - start) / direction
    x, y = start + direction * min(length, *room)
    return start, (x, y)


def _openings(rng: Generator) -> list[Box]:
    u = rng.uniform
    sill, head = u(0.28, 0.4), u(0.62, 0.74)
    left, right = u(0.1, 0.16), u(0.84, 0.9)
    boxes = [(left, sill, left + u(0.1, 0.16), head), (right - u(0.12, 0.2), sill, right, head)]
    if rng.random() < 0.6:
        boxes.append((0.345, 0, 0.43, head))
    return boxes


def _strokes(archetype: str, boxes: list[Box], rng: Generator) -> list[tuple[Point, Point]]:
    u = rng.uniform
    match archetype:
        case "18" | "20" | "21":
            y = {"18": 0.84, "20": 0.5, "21": 0.16}[archetype] + u(-0.04, 0.04)
            return [_ray((u(0, 0.2) if archetype == "20" else 0, y), u(-2, 2), u(0.45, 0.8))]
        case "23":
            return [_ray((u(0.45, 0.55), 0), u(87, 93), u(0.4, 0.6))]
        case "24":
            return [_ray((u(0.42, 0.58), 1), u(267, 273), u(0.4, 0.6))]
        case "30":
            return [_ray((u(0.05, 0.2), 0), u(20, 70), u(0.3, 0.5))]
        case "31":
            return [_ray((0, u(0.6, 0.8)), u(20, 70), 2)]
        case "32":
            return [_ray((u(0.05, 0.25), 1), u(290, 320), u(0.4, 0.75))]
        case "101":
            return [_ray((boxes[0][0], boxes[0][3]), u(110, 140), u(0.15, 0.35))]
        case "102":
            left, sill, right, head = boxes[1]
            above, below = (right - u(0, 0.05), head), (left + u(0, 0.08), sill)
            return [_ray(above, u(25, 70), u(0.12, 0.3)), _ray(below, u(225, 270), u(0.15, 0.3))]
        case "103":
            return [_ray((u(0.5, 0.56), 0), u(84, 94), u(0.4, 0.65))]
    return [_ray((u(0.08, 0.16), 1), u(228, 245), 1), _ray((u(0.84, 0.92), 1), u(295, 312), 1)]


def sketch(archetype: str, rng: Generator) -> bytes:
    u = rng.uniform
    boxes = _openings(rng) if len(archetype) == 3 else []
    width = int(np.exp(u(np.log(320), np.log(3000))))
    height = int(width / (u(1.5, 2.8) if boxes else u(2, 3.6)))
    left, top, right, bottom = (int(width * u(0.01, 0.15)) for _ in range(4))
    paper = str(rng.choice(["white", "white", "#f6f1e4", "#e6e6e6"]))
    image = Image.new("RGB", (left + width + right, top + height + bottom), paper)
    canvas = ImageDraw.Draw(image)
    by_hand = rng.random() < 0.4

    def pen() -> tuple[str, int]:
        return str(rng.choice(PENS)), max(1, round(width * np.exp(u(np.log(0.001), np.log(0.012)))))

    def pixels(points: list[Point]) -> list[Point]:
        return [(left + x * width, top + (1 - y) * height) for x, y in points]

    def line(points: list[Point], colour: str, thickness: int, tremor: float) -> None:
        path = []
        for start, end in pairwise(pixels(points)):
            steps = np.linspace(start, end, rng.integers(3, 12))
            steps[1:-1] += rng.normal(0, tremor * height, (len(steps) - 2, 2))
            path += [(x, y) for x, y in steps]
        canvas.line(path, colour, thickness, joint="curve")

    outline, glass = pen(), str(rng.choice([paper, paper, "#cfe3f5", "#bbbbbb"]))
    wall = str(rng.choice([paper, paper, "#f0dcc0"]))
    for (x0, y0, x1, y1), fill in [((0, 0, 1, 1), wall), *((box, glass) for box in boxes)]:
        ring = [(x0, y0), (x1, y0), (x1, y1), (x0, y1), (x0, y0)]
        canvas.polygon(pixels(ring), fill)
        line(ring, *outline, 0.004 * by_hand)
    crack_pen, tremor = pen() if rng.random() < 0.7 else outline, u(0, 0.018)
    for stroke in _strokes(archetype, boxes, rng):
        line(list(stroke), *crack_pen, tremor)
    if by_hand:
        image = image.rotate(u(-2, 2), Image.Resampling.BICUBIC, expand=True, fillcolor=paper)
    file = BytesIO()
    image.save(file, str(rng.choice(["PNG", "JPEG"])), quality=int(u(50, 95)), compress_level=1)
    return file.getvalue()


def sketches(each: int, *, seed: int) -> Iterator[tuple[str, bytes]]:
    """`each` drawings of every archetype, with the archetype's id."""
    rng = np.random.default_rng(seed)
    for archetype in ARCHETYPES:
        for _ in range(each):
            yield archetype, sketch(archetype, rng)
