"""A photo of a wall: tracing it in the editor, and having it marked."""

from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks.features.installations import Installation
from benchmarks.features.timings import Timing
from tests.inference.segmentation import walls

PHOTO_PX, FACADE_M = (640, 480), (8, 6)
CRACKS, POINTS, STROKES = 4, 12, 5


def _size_px(site: Installation) -> tuple[int, ...]:
    return tuple(round(side * site.scale**0.5) for side in PHOTO_PX)


@cache
def _photo(site: Installation) -> Path:
    pixels = walls.photo(walls.joints(*_size_px(site)[::-1]), site.seed)
    Image.fromarray(pixels).save(path := site.folder / "wall.jpg")
    return path


def _given(site: Installation) -> str:
    return "A photo of {:,} x {:,} px".format(*_size_px(site))


def trace(site: Installation) -> Iterator[Timing]:
    rng, opened = np.random.default_rng(site.seed), []

    def open_photo() -> None:
        editor = site.submit("/queries/", {"start": "photo"}, photo=_photo(site))
        opened.append(editor.removesuffix("editor/"))

    def draw() -> None:
        steps_m = rng.uniform(0, 0.15, (CRACKS * site.scale, POINTS, 2))
        lines_m = rng.uniform(0, 4, (len(steps_m), 1, 2)) + steps_m.cumsum(axis=1)
        saved["tracing"] |= {
            "corners": [[0, 1], [1, 1], [1, 0], [0, 0]],
            "size_m": FACADE_M,
            "cracks": [{"points_m": line} for line in lines_m.tolist()],
        }
        saved.update(site.client.call("PUT", f"/api{page}tracing/", saved))
        assert site.request("GET", f"{page}live/").status_code == 200

    yield Timing("Opening the editor", _given(site), "Page", site.cost(open_photo, times=3))
    page = opened[-1]
    saved = site.client.call("GET", f"/api{page}tracing/")
    given = f"{CRACKS * site.scale} cracks"
    yield Timing("A stroke, to its matches", given, "Page, API", site.cost(draw, times=STROKES))
    assert site.client.call("GET", f"/api{page}")["matches"]
    cost = site.cost_with_jobs(partial(site.request, "POST", f"/api{page}proposals/"))
    yield Timing("Proposing traces", _given(site), "Page, API", cost)


def mark(site: Installation) -> Iterator[Timing]:
    start = partial(site.submit, "/photos/", {"kind": "cracks"}, photos=_photo(site))
    yield Timing("Marking cracks", _given(site), "Page", site.cost_with_jobs(start))
