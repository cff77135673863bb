"""The job that marks a photo."""

import shutil
from collections.abc import Iterator
from math import prod
from pathlib import Path
from typing import Any

import pandas as pd

from crackgen.images import MAX_PIXELS
from fissura import storage
from fissura.errors import Refused
from fissura.jobs.running import Run
from inference.library.models import Marking
from inference.registry.refusing import refusing
from inference.registry.versions import active_version
from inference.segmentation.files import load_model
from inference.segmentation.kinds import Kind
from inference.segmentation.pictures import as_jpeg, under_mask
from inference.segmentation.rasters import Raster, open_raster
from inference.segmentation.segmenting import segment

PICTURE_PX, THUMBNAIL_PX = 3000, 640
PLACES, LEAST_RISK = 6, 0.05


@refusing()
def mark(run: Run, *, name: str, kind: str, pixel_mm: float | None) -> None:
    version, upload = active_version(kind), storage.local_path(run.job.file)
    model = load_model(storage.local_path(version.file))
    with storage.scratch() as folder, open_raster(upload, name=name) as raster:
        if prod(raster.extent.shape) > MAX_PIXELS:
            raise Refused(f"{name} has over {MAX_PIXELS:,} pixels. Cut it into parts.")
        (results := folder / "results").mkdir()
        run.report(f"Marking the {kind} with {version}.")
        report = segment(
            raster,
            model,
            results,
            pixel_mm=pixel_mm,
            model_name=str(version),
            progress=lambda share: run.write(progress=0.95 * share),
        )
        archive = Path(shutil.make_archive(str(results), "zip", results))
        files = [upload, archive, *_pictures(raster, results, model.kind)]
        marking = Marking(owner=run.job.owner, name=name, report=report, places=_places(results))
        with storage.stored("markings", files) as keys, run.finishing() as job:
            marking.file, marking.files = keys.pop(upload.name), keys
            marking.save()
            job.message, job.result_url = f"{name} is marked.", marking.get_absolute_url()


def _pictures(raster: Raster, results: Path, kind: Kind) -> Iterator[Path]:
    with open_raster(results / "mask.tif") as mask:
        plain, marked = under_mask(raster, mask, kind, longest_px=PICTURE_PX)
    for name, pixels, longest_px in (
        ("photo.jpg", plain, PICTURE_PX),
        ("marked.jpg", marked, PICTURE_PX),
        ("small.jpg", marked, THUMBNAIL_PX),
    ):
        (path := results.with_name(name)).write_bytes(as_jpeg(pixels, longest_px=longest_px))
        yield path


def _places(results: Path) -> Any:
    """The patches to check first: half of them at most, or nothing would come first."""
    patches = pd.read_csv(results / "patches.csv")[["risk", "top", "left", "height", "width"]]
    doubted = patches[patches["risk"] >= LEAST_RISK]
    return doubted.nlargest(min(PLACES, len(patches) // 2), "risk").to_dict("records")
