"""Placing a visible-light picture of a deck."""

import shapely

from fissura import storage
from fissura.jobs.running import Run
from inference.decks.overlaying import SQUARE, footprint, lay_over
from inference.registry.refusing import refusing
from inference.segmentation.rasters import Raster, open_raster
from inference.surveys.decks.models import Deck


@refusing()
def overlay(run: Run, *, survey_id: int, name: str, corners: list[list[float]] | None) -> None:
    deck = Deck.objects.get(pk=survey_id)
    run.report(f"Placing {name}.")
    with storage.scratch() as folder:
        with open_raster(storage.local_path(run.job.file), name=name) as picture:
            quad = shapely.Polygon(corners) if corners else _own_place(deck, picture)
            lay_over(picture, quad, deck.site, deck.extent, folder / "visible.tif")
        with storage.stored("maps", folder.iterdir()) as keys, run.finishing() as job:
            deck.refresh_from_db()
            deck.replace_files(keys)
            deck.save(update_fields=["files"])
            job.message, job.result_url = f"{name} is in place.", deck.get_absolute_url()


def _own_place(deck: Deck, picture: Raster) -> shapely.Polygon:
    mosaic = shapely.Polygon(deck.facts["corners"] or SQUARE * deck.extent.shape[::-1])
    return footprint(picture, deck.site, mosaic, deck.facts["proportions"])
