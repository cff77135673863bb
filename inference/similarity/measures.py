"""What can be measured on a raster without learning: where cracks run, how, and how wide they are.

Each measure is of the order of 1, and either keeps or changes its sign in a mirror.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from crackgen.damage import UPPER_LIMITS_MM
from crackgen.patterns import Floats
from crackgen.rasters import DIRECTION, LEVELS_MM, OPENINGS, SHAPE, SKY, WIDEST, Raster

_, ROWS, COLUMNS = SHAPE
X, Y = np.linspace(0, 1, COLUMNS), np.linspace(1, 0, ROWS)
WAVES = np.array([(k, m) for k in range(5) for m in range(5) if k * k + m * m <= 17])
"""Half-periods across and up the facade, of the cosines that say where things are."""
NEARNESS = (0.05, 0.08)
"""How far across and up the facade an opening counts as near a crack."""
TOUCH = 0.05
BATCH = 256


class Measures(NamedTuple):
    values: NDArray[np.float32]
    """Shaped (images, measures)."""
    groups: NDArray[np.intp]
    """Measures of one kind share a number."""
    in_a_mirror: NDArray[np.float32]
    """The factor on each measure, 1 or -1."""
    telling: NDArray[np.float32]
    """How much each group tells of the cause. It is 0 for widths and length."""


class _Group(NamedTuple):
    values: Floats
    is_odd: NDArray[np.bool_] | list[bool] | bool = False
    telling: float = 0.8


class _Courses:
    """The pixels on the courses of a batch's cracks."""

    def __init__(self, rasters: Raster) -> None:
        self.count = len(rasters)
        self.image, self.row, self.column = np.nonzero(rasters[:, DIRECTION])
        levels = rasters[self.image, :, self.row, self.column]
        self.x, self.y = X[self.column], Y[self.row]
        self.width_mm = LEVELS_MM[levels[:, WIDEST]]
        angle = np.radians(levels[:, DIRECTION] - 1.0)
        self.level, self.rising = np.cos(2 * angle), np.sin(2 * angle)
        self.lengths = 1 / np.maximum(abs(np.cos(angle)) * COLUMNS, np.sin(angle) * ROWS)
        self.length = np.bincount(self.image, self.lengths, self.count).clip(1e-2)

    def mean(self, *columns: Floats) -> Floats:
        """Along the cracks of each image."""
        sums = [np.bincount(self.image, self.lengths * column, self.count) for column in columns]
        return np.column_stack(sums) / self.length[:, None]

    def greatest(self, *columns: Floats) -> Floats:
        found = np.zeros((self.count, len(columns)))
        np.maximum.at(found, self.image, np.column_stack(columns))
        return found


def measure(rasters: Raster) -> Measures:
    parts = []
    for batch in np.array_split(rasters, 1 + len(rasters) // BATCH):
        courses, openings = _Courses(batch), batch[:, OPENINGS]
        groups = [
            *_layout(courses),
            *_figure(courses),
            *_surroundings(courses, openings),
            *_habit(courses, openings),
            *_facade(openings),
            *_size(courses),
        ]
        parts.append(np.hstack([group.values for group in groups], dtype=np.float32))
    sizes = [group.values.shape[1] for group in groups]
    is_odd = np.hstack([np.broadcast_to(g.is_odd, n) for g, n in zip(groups, sizes, strict=True)])
    signs = np.where(is_odd, -1, 1).astype(np.float32)
    numbers, telling = np.arange(len(groups)), np.array([g.telling for g in groups], np.float32)
    return Measures(np.concatenate(parts), numbers.repeat(sizes), signs, telling)


def _layout(courses: _Courses) -> list[_Group]:
    """Where the cracks are, and where they are level or rising: coarsely, and more finely."""
    waves = np.cos(np.pi * WAVES[:, :1] * courses.x) * np.cos(np.pi * WAVES[:, 1:] * courses.y)
    fineness, is_odd = (WAVES**2).sum(axis=1), WAVES[:, 0] % 2 == 1
    bands = np.searchsorted([0, 1, 5], fineness)
    waves /= np.sqrt(fineness.clip(1))[:, None]
    place, level, rising = (courses.mean(*waves * w) for w in (1, courses.level, courses.rising))
    groups = [_Group(place[:, bands == band], is_odd[bands == band]) for band in (1, 2, 3)]
    for chosen in (bands == 0, bands == 1, bands > 1):
        values = np.hstack([level[:, chosen], rising[:, chosen]]) / (1 if chosen[0] else 2)
        groups.append(_Group(values, np.r_[is_odd[chosen], ~is_odd[chosen]]))
    return groups


def _figure(courses: _Courses) -> list[_Group]:
    """The cracks' centre and bounds, and their shape wherever they are, such as a V or an X."""
    x, y, rising = courses.x, courses.y, courses.rising
    centre = courses.mean(x, y)
    dx, dy = (np.c_[x, y] - centre[courses.image]).T
    spread = np.sqrt(courses.mean(dx**2, dy**2))
    u, v = (np.c_[dx, dy] / (spread[courses.image] + 0.02)).T
    right, left, top, bottom = courses.greatest(x, 1 - x, y, 1 - y).T
    return [
        _Group(2 * centre - 1, [True, False]),
        _Group(np.c_[right - left, right + left, top - bottom, top + bottom], [True] + [False] * 3),
        _Group(
            courses.mean(rising * u, rising * v, rising * u * v, abs(rising)) / 2,
            [False, True, False, False],
            telling=1.5,
        ),
    ]


def _surroundings(courses: _Courses, openings: Raster) -> list[_Group]:
    """Whether the cracks run beside, above, below or off a corner of an opening, and which way."""
    kernels = []
    for places, reach in zip((X, Y), NEARNESS, strict=True):
        offsets = (places[:, None] - places) / reach
        bell = np.exp(-(offsets**2) / 2) / (np.sqrt(2 * np.pi) * reach * len(places))
        kernels.append(np.array([bell, 2 * offsets * bell], np.float32))
    is_open = (openings > SKY) * openings.astype(np.float32) / 255
    near = [
        (up @ is_open @ across.T)[courses.image, courses.row, courses.column]
        for across in kernels[0]
        for up in kernels[1]
    ]
    values = courses.mean(*near, *(near * courses.rising), *(near * courses.level))
    is_odd = np.array([False, False, True, True])
    return [_Group(values, np.r_[is_odd, ~is_odd, is_odd], telling=3)]


def _habit(courses: _Courses, openings: Raster) -> list[_Group]:
    """What the cracks touch, since a structure's begin at an edge, and how tangled they are."""
    x, y = courses.x, courses.y
    extremes = courses.greatest(x, 1 - x, y, 1 - y)
    right, left, top, bottom = np.exp((extremes - 1) / TOUCH).T
    steps = np.arange(-1, 2)
    rows = (courses.row[:, None, None] + steps[:, None]).clip(0, ROWS - 1)
    columns = (courses.column[:, None, None] + steps).clip(0, COLUMNS - 1)
    beside = openings[courses.image[:, None, None], rows, columns].max(axis=(1, 2)) > 0
    touches = (
        np.c_[right - left, right + left, top, bottom, courses.greatest(beside.astype(float))] / 2
    )
    span = np.hypot(*(extremes[:, ::2] + extremes[:, 1::2] - 1).T)
    tangle = np.log(np.maximum(courses.length / (span + 0.05), 1))
    return [_Group(touches, [True] + [False] * 4, telling=1.1), _Group(tangle[:, None], telling=2)]


def _facade(openings: Raster) -> list[_Group]:
    """Whether there are openings and sky, and where. Of a photo, this is its shade."""
    shares = np.c_[(openings > SKY).mean(axis=(1, 2)), (openings == SKY).mean(axis=(1, 2))]
    across, up = (np.cos(np.pi * np.arange(3)[:, None] * places) for places in (X, Y))
    waves = up.astype(np.float32) @ openings @ across.T / (255 * ROWS * COLUMNS)
    return [
        _Group(np.tanh(30 * shares[:, :1]) / 2),
        _Group(np.c_[waves.reshape(-1, 9), shares[:, 1]], [False, True, False] * 3 + [False]),
    ]


def _size(courses: _Courses) -> list[_Group]:
    """Widths and length on several scales, since raters may go by ratios or by differences."""
    widest, mean = courses.greatest(courses.width_mm), courses.mean(courses.width_mm)
    length = courses.length[:, None]
    scales = [np.log(widest + 0.1) / 2, np.sqrt(widest) / 2, np.tanh(widest / 50) * 4]
    scales.append(np.tanh(10 * np.log((widest + 0.01) / UPPER_LIMITS_MM)) / 2)  # BRE categories.
    scales += [np.sqrt(mean) / 2, np.log(length) / 2, np.sqrt(length)]
    return [_Group(values, telling=0) for values in scales]
