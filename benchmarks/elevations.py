"""The test drawings: elevations of houses and walls that share no code or data with crackgen.

Nothing is tuned on them, with any seed. They are laid out in metres, with one to three storeys,
roofs, sills and glazing bars, and their cracks follow a textbook's description of each cause: as
straight strokes, arcs or stairs through the brickwork. Half are then worn as a scan is.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from io import BytesIO

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFilter

SEED = 31
SAGGING, LEFT, RIGHT = (
    "Settlement at the middle (sagging)",
    "Settlement at the left side",
    "Settlement at the right side",
)
HOGGING = "Settlement of both ends, or heave at the middle (hogging)"
ROOF, SHEAR = "Roof expanding with heat", "In-plane shear"
SHRINKAGE, HEAVE = "Shrinkage or thermal contraction", "Heave at the left side"
IN_A_MIRROR = {LEFT: RIGHT, HEAVE: "Heave at the right side"}

Line = NDArray[np.float64]


@dataclass
class Elevation:
    rng: Generator
    width: float
    height: float
    windows: list[Line]
    """Those of the ground floor, from the left, each as left, sill, right and head."""
    others: list[Line]

    def between(self, *ranges: tuple[float, float]) -> Line:
        """A line, from the ranges of its ends' x and y as shares of the wall."""
        shares = np.reshape([self.rng.uniform(*bounds) for bounds in ranges], (2, 2))
        return shares * (self.width, self.height)

    def from_corner(self, window: int, corner: tuple[int, int], degrees: float) -> Line:
        start = self.windows[window][list(corner)]
        angle = np.radians(degrees + self.rng.uniform(-10, 10))
        run = self.rng.uniform(0.7, 1.4) * np.array([np.cos(angle), np.sin(angle)])
        return np.array([start, start + run])

    def level(self, low: float, high: float) -> list[Line]:
        y = self.rng.uniform(low, high)
        return [self.between((0, 0.1), (y, y), (0.5, 0.95), (y - 0.02, y + 0.02))]

    def upright(self, start: float, low: float, high: float) -> list[Line]:
        x = self.rng.uniform(0.42, 0.58)
        return [self.between((x, x), (start, start), (x - 0.03, x + 0.03), (low, high))]

    def diagonals(self, window: int, *, rising_right: bool) -> list[Line]:
        if rising_right:
            return [self.from_corner(window, (2, 3), 48), self.from_corner(window, (0, 1), 228)]
        return [self.from_corner(window, (0, 3), 132), self.from_corner(window, (2, 1), 312)]

    def triangle(self) -> list[Line]:
        left, _, right, head = self.windows[self.rng.integers(len(self.windows))]
        apex = ((left + right) / 2, head + min(0.8, self.rng.uniform(0.4, 0.7) * (right - left)))
        return [np.array([(left, head), apex]), np.array([(right, head), apex])]

    def through_window(self) -> list[Line]:
        left, sill, right, head = self.windows[self.rng.integers(len(self.windows))]
        x = self.rng.uniform(left, right)
        return [np.array([(x, sill), (x, 0)]), np.array([(x, head), (x, head + 1.2)])]

    def cross_in_pier(self) -> list[Line]:
        _, sill, left, head = self.windows[0]
        right = min(box[0] for box in self.windows + self.others if box[0] > left)
        return [np.array([(left, sill), (right, head)]), np.array([(left, head), (right, sill)])]

    def top_corner(self) -> Line:
        return self.between((0, 0), (0.62, 0.82), (0.08, 0.25), (1, 1))


Cracks = Callable[[Elevation], list[Line]]
PLAIN: list[tuple[str, Cracks]] = [
    ("Roof or floor slab sliding on the wall head", lambda e: e.level(0.8, 0.92)),
    ("Wall bending out of its plane", lambda e: e.level(0.42, 0.6)),
    ("Wall sliding on its damp-proof course", lambda e: e.level(0.08, 0.2)),
    (SAGGING, lambda e: e.upright(0, 0.35, 0.7)),
    (SAGGING, lambda e: [e.between((0.05, 0.2), (0, 0), (0.3, 0.45), (0.25, 0.55))]),
    (HOGGING, lambda e: e.upright(1, 0.3, 0.65)),
    (ROOF, lambda e: [e.top_corner()]),
    (LEFT, lambda e: [e.between((0.04, 0.2), (1, 1), (0.3, 0.5), (0.25, 0.6))]),
    (SHRINKAGE, lambda e: e.upright(0, 1, 1)),
    (
        SHEAR,
        lambda e: [
            e.between((0.1, 0.3), (0.02, 0.12), (0.7, 0.9), (0.88, 0.98)),
            e.between((0.7, 0.9), (0.02, 0.12), (0.1, 0.3), (0.88, 0.98)),
        ],
    ),
]
WITH_OPENINGS: list[tuple[str, Cracks]] = [
    (LEFT, lambda e: e.diagonals(0, rising_right=False)),
    (LEFT, lambda e: e.diagonals(0, rising_right=False)[:1]),
    (SAGGING, lambda e: e.upright(0, 0.35, 0.6)),
    (ROOF, lambda e: [e.top_corner(), (e.width, 0) + e.top_corner() * (-1, 1)]),
    ("Wall sliding on its damp-proof course", lambda e: e.level(0.06, 0.09)),
    (HOGGING, lambda e: e.upright(1, 0.45, 0.7)),
    ("Lintel failure", Elevation.triangle),
    (SHRINKAGE, Elevation.through_window),
    (SHEAR, Elevation.cross_in_pier),
    (HEAVE, lambda e: e.diagonals(0, rising_right=True)),
]


def _house(rng: Generator) -> Elevation:
    bays, storeys = rng.integers(2, 6), rng.choice([1, 1, 2, 2, 3])
    bay, storey, sill = rng.uniform(2.3, 3.1), rng.uniform(2.9, 3.3), rng.uniform(0.85, 1.1)
    half, head = rng.uniform(0.5, 0.75), rng.uniform(2.05, 2.3)
    door = rng.integers(1, bays - 1) if bays > 2 else None
    house = Elevation(rng, bays * bay + 0.6, storeys * storey + 0.2, [], [])
    for floor, column in np.ndindex(storeys, bays):
        x, y = 0.3 + (column + 0.5) * bay, floor * storey
        if (floor, column) == (0, door):
            house.others.append(np.array([x - 0.5, 0, x + 0.5, head]))
        else:
            box = np.array([x - half, y + sill, x + half, y + head])
            (house.others if floor else house.windows).append(box)
    return house


def _course(line: Line, style: str, rng: Generator) -> Line:
    """The crack's way from one end to the other, every centimetre or so."""
    share, run = np.linspace(0, 1, 600)[:, None], line[1] - line[0]
    across = run[::-1] * (1, -1) / np.hypot(*run)
    points = line[0] + share * run
    if style == "arc":
        return points + across * np.sin(np.pi * share) * rng.normal(0, 0.03 * np.hypot(*run))
    if style == "stairs" and abs(run).min() > 0.3 * abs(run).max():
        steps = rng.integers(4, 9)
        whole, part = np.divmod(share * steps, 1)
        return line[0] + run * (whole + (2 * part - (0, 1)).clip(0, 1)) / steps
    knots = np.r_[0, rng.normal(0, 0.04, 7), 0]
    return points + across * np.interp(share, np.linspace(0, 1, 9), knots)


def _draw(wall: Elevation, cracks: list[Line], rng: Generator) -> Image.Image:
    scale = rng.uniform(600, 1800) / max(wall.width, wall.height)
    rise = rng.uniform(0.15, 0.3) * min(wall.width, 2 * wall.height) * (rng.random() < 0.3)
    margin = rng.uniform(0.5, 1.5)
    page = (np.array([wall.width, wall.height + rise]) + 2 * margin) * scale
    image = Image.new("RGB", (int(page[0]), int(page[1])), "white")
    pen_px = int(rng.integers(2, 6))

    def pen(points: object, colour: str = "black") -> None:
        pixels = (np.asarray(points) + margin) * (scale, -scale) + (0, page[1])
        ImageDraw.Draw(image).line(pixels.ravel().tolist(), colour, pen_px)

    boxes, has_sills, has_bars = wall.windows + wall.others, *(rng.random(2) < 0.3)
    for left, low, right, high in [np.array([0, 0, wall.width, wall.height]), *boxes]:
        pen([(left, low), (right, low), (right, high), (left, high), (left, low)])
        if low and has_sills:
            pen([(left - 0.08, low - 0.07), (right + 0.08, low - 0.07)])
        if low and has_bars:
            pen([((left + right) / 2, low), ((left + right) / 2, high)])
    if rise:
        pen([(0, wall.height), (wall.width / 2, wall.height + rise), (wall.width, wall.height)])
    if rng.random() < 0.3:
        pen([(-0.4, 0), (wall.width + 0.4, 0)])
    colour, style = rng.choice(["black", "red", "blue"]), rng.choice(["rough", "arc", "stairs"])
    for line in cracks:
        points = _course(line, style, rng)
        shown = np.asarray(((points >= 0) & (points <= (wall.width, wall.height))).all(axis=1))
        for box in boxes:
            shown &= ~((points > box[:2]) & (points < box[2:])).all(axis=1)
        for piece in np.split(np.arange(len(points)), np.flatnonzero(np.diff(shown)) + 1):
            if shown[piece[0]] and len(piece) > 6:
                pen(points[np.r_[piece[::6], piece[-1]]], str(colour))
    return image


def _saved(image: Image.Image, rng: Generator) -> bytes:
    file = BytesIO()
    if rng.random() < 0.5:
        image.save(file, "PNG", compress_level=1)
        return file.getvalue()
    image = image.rotate(rng.uniform(-3, 3), Image.Resampling.BILINEAR, True, fillcolor="white")
    pixels = np.asarray(image.filter(ImageFilter.GaussianBlur(rng.uniform(0.3, 1))), np.float32)
    left, right = rng.uniform(0.8, 1, 2)
    light = np.linspace(left, right, image.width, dtype=np.float32)[:, None]
    grain = rng.uniform(0, 4) * rng.standard_normal((image.height, image.width, 1), np.float32)
    scan = Image.fromarray((pixels * light + grain).clip(0, 255).astype(np.uint8))
    scan.save(file, "JPEG", quality=int(rng.integers(60, 92)))
    return file.getvalue()


def elevations(each: int) -> Iterator[tuple[str, bytes]]:
    """`each` drawings of twenty kinds of damage, with their causes. Half are mirrored."""
    rng = np.random.default_rng(SEED)
    for kind in PLAIN + WITH_OPENINGS:
        for _ in range(each):
            cause, cracks = kind
            plain = Elevation(rng, rng.uniform(3, 14), rng.uniform(2.2, 5), [], [])
            wall = plain if kind in PLAIN else _house(rng)
            image = _draw(wall, cracks(wall), rng)
            if rng.random() < 0.5:
                image = image.transpose(Image.Transpose.FLIP_LEFT_RIGHT)
                cause = IN_A_MIRROR.get(cause, cause)
            yield cause, _saved(image, rng)
