"""Asking the library, and adding cases to it."""

from collections.abc import Iterator
from functools import cache, partial
from io import BytesIO
from itertools import cycle, islice
from zipfile import ZipFile

import numpy as np
from PIL import Image

from benchmarks.features.costs import of_command
from benchmarks.features.installations import SEED, Installation
from benchmarks.features.timings import Timing
from benchmarks.sketches import ARCHETYPES, sketch

DRAWING_PX, CASES = (1200, 800), 5
STOCK = "SELECT count(*) FROM library_entry WHERE NOT retired"


@cache
def grow_library(site: Installation) -> int:
    """Returns the count of patterns. The small library is the one that Fissura comes with."""
    with site.database() as database:
        patterns: int = site.scale * database.execute(STOCK).fetchone()[0]
    site.server.python(f"from benchmarks.library import grow_library; grow_library({patterns})")
    return patterns


def ask(site: Installation) -> Iterator[Timing]:
    patterns = grow_library(site)
    drawing = Image.open(BytesIO(sketch("102", np.random.default_rng(SEED))))
    width, height = (round(side * site.scale**0.5) for side in DRAWING_PX)
    drawing.resize((width, height)).save(path := site.folder / "drawing.png")

    def by_api() -> None:
        files = {"file": (path.name, path.read_bytes())}
        assert site.request("POST", "/api/queries/", files=files).json()["matches"]

    by_api()  # The worker takes the library in.
    what = "A query", f"A sketch of {width:,} x {height:,} px, {patterns:,} patterns"

    def by_page() -> None:
        site.submit("/queries/", {}, file=path)
        site.settle()

    yield Timing(*what, "Page", site.cost(by_page, times=5))
    yield Timing(*what, "API", site.cost(by_api, times=5))
    yield Timing(*what, "Command", of_command(site.server, "query", path))


def import_cases(site: Installation) -> Iterator[Timing]:
    grow_library(site)
    count, rng = CASES * site.scale, np.random.default_rng(site.seed)
    with ZipFile(path := site.folder / "cases.zip", "w") as archive:
        lines = ["case,file,cause"]
        for number, archetype in enumerate(islice(cycle(ARCHETYPES), count)):
            drawing = Image.open(BytesIO(sketch(archetype, rng)))
            drawing.thumbnail(DRAWING_PX)
            with archive.open(f"{number}.png", "w") as file:
                drawing.save(file, "PNG")
            lines.append(f"House {number},{number}.png,Cause {archetype}")
        archive.writestr("cases.csv", "\n".join(lines))
    start = partial(site.submit, "/library/cases/import/", {}, file=path)
    yield Timing("Importing cases", f"{count} sketches", "Page", site.cost_with_jobs(start))
