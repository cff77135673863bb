"""Labelled images: uploading them, scoring a model on them, and training one."""

import shutil
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.features.costs import of_command
from benchmarks.features.installations import Installation
from benchmarks.features.timings import Timing
from tests.inference.segmentation import walls

IMAGES, SIDE_PX, STEPS = 3, 192, 3


def learn(site: Installation) -> Iterator[Timing]:
    """The page trains for a given time, so only the command, which takes steps too, is timed."""
    count, steps = IMAGES * site.scale, STEPS * site.scale
    folders = walls.write_walls(folder := site.folder / "walls", count, size=(SIDE_PX, SIDE_PX))
    archive = Path(shutil.make_archive(str(folder), "zip", folder))
    given, pages = f"{count} labelled images of {SIDE_PX} x {SIDE_PX} px", []

    def upload() -> None:
        pages.append(site.submit("/models/of/mortar/upload/", {"title": "Walls"}, images=archive))

    yield Timing("Adding a data set", given, "Page", site.cost_with_jobs(upload))
    start = partial(site.submit, f"{pages[0]}compare/", {"versions": site.active_model("mortar")})
    what = "Scoring a model", "The same"
    yield Timing(*what, "Page", site.cost_with_jobs(start))
    yield Timing(*what, "Command", of_command(site.server, "evaluate", "mortar", *folders))
    command = "train", "mortar", *folders, "--steps", steps, "--out", "mortar.safetensors"
    given = f"The same, for {steps} steps"
    yield Timing("Training segmentation", given, "Command", of_command(site.server, *command))
