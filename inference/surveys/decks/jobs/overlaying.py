"""Placing a visible-light picture of a deck."""

from fissura import storage
from fissura.jobs.running import Run
from inference.decks.overlaying import lay_over
from inference.registry.refusing import refusing
from inference.segmentation.rasters import open_raster
from inference.surveys.decks.models import Deck


@refusing()
def overlay(run: Run, *, survey_id: int, name: str, corners: list[list[float]] | None) -> None:
    deck = Deck.objects.get(pk=survey_id)
    run.report(f"Placing {name}.")
    with storage.scratch() as folder:
        with open_raster(storage.local_path(run.job.file), name=name) as picture:
            lay_over(picture, deck.site, deck.extent, folder / "visible.tif", corners)
        with storage.stored("maps", folder.iterdir()) as keys, run.finishing() as job:
            deck.refresh_from_db(from_queryset=Deck.objects.select_for_update())
            deck.replace_files(keys)
            deck.save(update_fields=["files"])
            job.message, job.result_url = f"{name} is in place.", deck.get_absolute_url()
