"""From a deck's upload to its mosaic and its outline."""

from math import ceil, floor, prod, sqrt
from pathlib import Path
from typing import Any

import numpy as np
from rasterio.warp import transform_bounds

from fissura import storage
from fissura.errors import Refused
from fissura.jobs.running import Run
from inference.decks.outlines import find_outline
from inference.decks.shapes import Shape
from inference.decks.sites import LONGITUDE_LATITUDE, Site
from inference.decks.squaring import is_crooked, write_squared
from inference.decks.thermal.converting import convert
from inference.decks.thermal.facts import Facts
from inference.decks.thermal.units import UnknownUnits
from inference.segmentation.rasters import Raster, open_raster
from inference.segmentation.resampling import reduced
from inference.segmentation.zones import Within
from inference.surveys.decks import changing
from inference.surveys.decks.models import Deck
from inference.surveys.uploads import join_uploads, uploaded

LEAST_SPAN = {"degrees": 4, "grey": 128}
"""Of the colour scale, so that a sound deck's noise looks like noise."""


def prepare(run: Run, *, survey_id: int) -> None:
    deck = Deck.objects.get(pk=survey_id)
    join_uploads(run, deck)
    with storage.scratch() as folder, uploaded(deck) as (path,):
        run.report("Reading the mosaic.")
        facts, corners = _convert(deck, path, heat := folder / "heat.tif")
        run.report("Finding the deck.", progress=0.7)
        with open_raster(heat, name=str(path)) as mosaic:
            pixel_m = deck.pixel_cm / 100 if deck.pixel_cm else facts.pixel_m
            outline, trimmed = find_outline(mosaic, pixel_m=pixel_m, night=deck.night)
            found = _described(mosaic, facts, outline)
        with storage.stored("maps", [heat]) as keys, run.finishing() as job:
            deck.refresh_from_db()
            deck.replace_files(keys)
            deck.facts = found | {"corners": corners, "trimmed_percent": trimmed}
            deck.outline = (deck.outline_checked and deck.outline) or outline
            deck.camera = deck.camera or facts.camera[:100]
            if facts.taken and not (deck.taken_on or deck.taken_at):
                deck.taken_on, deck.taken_at = facts.taken.date(), facts.taken.time()
            deck.save()
            changing.assess(deck, by=job.owner)
            job.message, job.result_url = "The mosaic is ready.", deck.get_absolute_url()


def _convert(deck: Deck, path: Path, out: Path) -> tuple[Facts, list[list[float]] | None]:
    """If it had to be put on another grid, also where its own corners lie on that."""
    name = str(deck.uploads.get())
    try:
        facts = convert(path, out, units=deck.readings or None, name=name)
    except UnknownUnits as error:
        raise Refused(f"{error.question}, under Settings or with --units.") from error
    with open_raster(out, name=name) as mosaic:
        if not (facts.pixel_m and is_crooked(mosaic, facts.pixel_m)):
            return facts, None
        corners = write_squared(mosaic, square := out.with_stem("square"), facts.pixel_m)
    square.replace(out)
    return facts, corners


def _described(mosaic: Raster, facts: Facts, outline: Shape) -> dict[str, Any]:
    dataset, step = mosaic.dataset, ceil(sqrt(prod(mosaic.extent.shape) / 250_000))
    crs = dataset.crs.to_wkt() if dataset.crs and not dataset.transform.is_identity else None
    small = reduced(Within(mosaic, outline, mosaic.extent), step)
    (values,), valid = small.read(small.extent)
    low, high = np.quantile(values[valid], [0.01, 0.998]).tolist()
    spare = max(0, LEAST_SPAN["degrees" if facts.in_degrees else "grey"] - (high - low)) / 2
    on_earth = Site(outline, crs=crs).on_earth and facts.pixel_m
    return {
        "shape": mosaic.extent.shape,
        "proportions": facts.width / facts.height,
        "pixel_m": facts.pixel_m,
        "transform": None if dataset.transform.is_identity else dataset.transform[:6],
        "crs": crs if facts.pixel_m else None,
        "bounds": transform_bounds(crs, LONGITUDE_LATITUDE, *dataset.bounds) if on_earth else None,
        "units": facts.units,
        "units_inferred": facts.units_inferred,
        "shown": [floor(2 * (low - spare)) / 2, ceil(2 * (high + spare)) / 2],
    }
