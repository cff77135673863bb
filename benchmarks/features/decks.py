"""Thermal frames, and a deck: its survey, its rulings and its report."""

import shutil
from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image

from benchmarks.features import surveying
from benchmarks.features.costs import Contest, of_command, of_python
from benchmarks.features.installations import SEED, Installation
from benchmarks.features.timings import Timing
from inference.decks.simulation.decks import simulate
from inference.decks.simulation.scenes import Camera, Scene
from inference.decks.thermal.converting import export_temperatures

FRAMES, FRAME_PX, ZERO_C = 5, (512, 640), 273.15
WIDTH_PX, LENGTH_PX, PIXEL_MM = 416, 2000, 20
LAYERS = ("heat", "probability", "risk")
RULINGS, SOUNDINGS = 5, 30


def convert(site: Installation) -> Iterator[Timing]:
    """Frames in hundredths of a kelvin, as cameras save them."""
    count, rng = FRAMES * site.scale, np.random.default_rng(site.seed)
    celsius = np.nan_to_num(simulate(Scene(), FRAME_PX, seed=site.seed).celsius, nan=20)
    (folder := site.folder / "frames").mkdir()
    for number in range(count):
        kelvin = celsius + ZERO_C + rng.normal(0, 0.05, FRAME_PX)
        Image.fromarray((100 * kelvin).astype(np.uint16)).save(folder / f"{number}.tif")
    what = "Thermal conversion", f"{count} frames of {FRAME_PX[1]} x {FRAME_PX[0]} px"
    archive = Path(shutil.make_archive(str(folder), "zip", folder))
    start = partial(site.submit, "/decks/frames/", {}, frames=archive)
    yield Timing(*what, "Page", site.cost_with_jobs(start))
    yield Timing(*what, "Command", of_command(site.server, "thermal", folder, "--out", "converted"))
    yield Timing(*what, "Python", of_python(_converting, folder), "Pillow, told the units")


def _converting(folder: Path) -> Contest:
    out = folder.with_name("frame.tif")

    def ours() -> None:
        for frame in folder.iterdir():
            export_temperatures(frame, out)

    def bare() -> None:
        for frame in folder.iterdir():
            celsius = np.asarray(Image.open(frame), np.float32) / 100 - ZERO_C
            Image.fromarray(celsius).save(out, compression="tiff_adobe_deflate")

    return ours, bare


def _shape(site: Installation) -> tuple[int, int]:
    return WIDTH_PX, LENGTH_PX * site.scale


@cache
def _mosaic(site: Installation) -> Path:
    """The tenfold deck repeats the small one, since simulating it would outlast its survey."""
    deck = simulate(Scene(camera=Camera(PIXEL_MM)), (WIDTH_PX, LENGTH_PX), seed=SEED)
    return deck._replace(celsius=np.tile(deck.celsius, site.scale)).write(site.folder / "deck.tif")


@cache
def surveyed(site: Installation) -> surveying.Surveyed:
    return surveying.upload(site, _mosaic(site), "/api/decks/", night=False)


def survey(site: Installation) -> Iterator[Timing]:
    given = "{1:,} x {0} px of {2:g} cm".format(*_shape(site), PIXEL_MM / 10)
    *_, whole = timings = [*surveying.uploading("Deck survey", given, surveyed(site))]
    yield from timings
    if site.scale == 1:
        cost = of_command(site.alone, "deck", _mosaic(site), "--day")
        yield whole._replace(interface="Command", cost=cost)


def rule(site: Installation) -> Iterator[Timing]:
    page = surveyed(site).page
    found = site.client.call("GET", f"/api{page}defects/")["defects"]
    defects = iter(found)

    def confirm() -> None:
        defect = next(defects)
        ruling = {"action": "confirm", "defect": defect["id"], "base": defect["base"]}
        site.client.call("POST", f"/api{page}defects/", ruling)

    given = f"That survey, with {len(found)} defects"
    yield Timing("A deck's tile", given, "Page", surveying.tile(site, page, _shape(site), LAYERS))
    given = "The same"
    yield Timing("A ruling", given, "Page, API", site.cost(confirm, times=RULINGS))
    send = partial(site.submit, f"{page}soundings/", {"tool": "file"}, **{"file-file": _taps(site)})
    yield Timing("Importing soundings", f"{SOUNDINGS * site.scale} taps", "Page", site.cost(send))
    yield Timing("A deck's report", "That survey", "Page, API", surveying.report(site, page))


def _taps(site: Installation) -> Path:
    rng, count = np.random.default_rng(site.seed), SOUNDINGS * site.scale
    width_m, length_m = np.array(_shape(site)) * PIXEL_MM / 1000
    columns = {
        "station": length_m * rng.uniform(0.05, 0.9, count),
        "offset": width_m * rng.uniform(0.1, 0.7, count),
        "result": rng.choice(["hollow", "solid"], count),
    }
    pd.DataFrame(columns).round(2).to_csv(path := site.folder / "soundings.csv", index=False)
    return path
