"""Writing a deck's files and its report, all of one moment."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import rasterio
import shapely

from fissura import storage
from fissura.errors import Refused
from fissura.jobs.models import State as JobState
from fissura.jobs.running import Run, Superseded
from inference.decks.drawings import Features, write_dxf, write_geojson, write_geopackage
from inference.decks.shapes import Shape, both, parts
from inference.segmentation.labels import UNLABELLED
from inference.segmentation.rasters import BLOCK_PX
from inference.segmentation.writing import new_raster
from inference.segmentation.zones import covered
from inference.surveys import launching
from inference.surveys.decks import summary, tables
from inference.surveys.decks.models import Deck, State
from inference.surveys.decks.records import Record
from inference.surveys.decks.report import write_report
from inference.surveys.jobs.handing import hand_over
from inference.surveys.tables import write_csv

RED, YELLOW, GREEN, BLUE, MAGENTA = 1, 2, 3, 5, 6
"""In AutoCAD's index of colours."""


def deliver(run: Run, *, survey_id: int, cloud: bool) -> None:
    with run.writing(message="Writing the tables."):
        record = Record(Deck.objects.get(pk=survey_id))
        if early := record.stale and launching.under_way(record.deck, "segmenting.segment"):
            run.report("Waiting for the model.", state=JobState.PARKED, worker="")
    if early:
        raise Superseded
    if record.stale:
        raise Refused(
            "The deck has changed since the model went over it. Run it under Model, and try again."
        )
    site, note = record.site, f"{record.verdict.word.capitalize()} survey. {record.assessment}."
    with storage.scratch() as folder:
        layers, quantities = _layers(record), tables.quantity_table(record)
        listed = {
            name: layers[name].table for name in ("defects", "places", "soundings", "patches")
        }
        for name, table in (listed | {"quantities": quantities}).items():
            write_csv(table, folder / f"{name}.csv", model=str(record.assessment))
        run.report("Writing the drawings.", progress=0.2)
        layers = {name: features.present() for name, features in layers.items()}
        write_geopackage(folder / "deck.gpkg", layers, site, note=note)
        drawn = {name: layers[name] for name in layers if name not in ("patches", "defects")}
        write_dxf(folder / "deck.dxf", drawn, site, note=note)
        if site.on_earth:
            write_geojson(folder / "defects.geojson", layers["defects"], site, note=note)
        run.report("Writing the maps and the report.", progress=0.5)
        _write_maps(record, folder, note)
        write_report(record, folder / "report.pdf", by=run.job.owner)
        found = summary.headline(record)
        hand_over(run, record.deck, folder, site.transform, f"Delaminated: {found}. {note}")


def _layers(record: Record) -> dict[str, Features]:
    evidence, outline, defects = record.evidence, record.site.outline, record.defects

    def plain(shapes: list[Shape], colour: int) -> Features:
        return Features(shapes, pd.DataFrame({"name": [""] * len(shapes)}), colour)

    counted: list[Shape] = [*parts(evidence.delaminated)]
    standing = [defect for defect in defects if defect.state != State.REJECTED]
    tree = shapely.STRtree([defect.shape for defect in standing])
    names = [
        " ".join(
            str(standing[n]) for n in sorted(tree.query(part.point_on_surface(), "intersects"))
        )
        for part in counted
    ]
    points: list[Shape] = [shapely.Point(place.x, place.y) for place in record.places]
    return {
        "deck": Features([outline], tables.quantity_table(record)[:1].assign(part="")),
        "delaminated": Features(counted, pd.DataFrame({"defect": names}, dtype=object), RED),
        "not_assessed": plain([*parts(evidence.unassessed)], MAGENTA),
        "defects": Features([d.shape for d in defects], tables.defect_table(record, defects)),
        "areas": Features(
            [both(a.shape, outline) for a in record.areas], tables.area_table(record), BLUE
        ),
        "soundings": Features(
            [s.shape for s in record.soundings], tables.sounding_table(record), GREEN
        ),
        "places": Features(points, tables.place_table(record), YELLOW),
        "patches": Features(*tables.patch_table(record)),
    }


def _write_maps(record: Record, folder: Path, note: str) -> None:
    deck, evidence, site = record.deck, record.evidence, record.site
    with new_raster(folder / "delamination.tif", deck.extent.shape, {}, dtype="uint8") as file:
        for box in deck.extent.pieces(6 * BLOCK_PX, 6 * BLOCK_PX):
            labels = np.where(covered(evidence.cleared, box), np.uint8(0), np.uint8(UNLABELLED))
            labels[covered(evidence.delaminated, box)] = 1
            file.write(labels, 1, window=box.window)
    shutil.copyfile(
        deck.input_path, folder / ("temperature.tif" if deck.in_degrees else "grey.tif")
    )
    for name in {"probability.tif", "opinions.tif", "mcd.tif", "tta.tif"} & {
        *record.assessment.files
    }:
        shutil.copyfile(record.assessment.path(name), folder / name)
    for path in folder.glob("*.tif"):
        with rasterio.open(path, "r+") as file:
            file.transform = site.transform
            if site.map_crs:
                file.crs = site.map_crs
            file.update_tags(SURVEY=deck.title, MODEL=note)
