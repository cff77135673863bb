"""From a survey's uploads to its map."""

from pathlib import Path
from typing import Any

from fissura import storage
from fissura.jobs.running import Run
from inference.segmentation.rasters import open_raster
from inference.surveys import launching
from inference.surveys.models import Survey
from inference.surveys.uploads import join_uploads, uploaded
from inference.tunnels.ready import adopt
from inference.tunnels.shading import shade
from inference.tunnels.units import USUAL_PIXEL_MM
from inference.tunnels.unrolling import unroll

KEPT = ("depth.tif", "picture.tif", "deformation.tif", "lining.npz", "sections.npy")


def prepare(run: Run, *, survey_id: int) -> None:
    survey = Survey.objects.get(pk=survey_id)
    join_uploads(run, survey)
    with storage.scratch() as folder, uploaded(survey) as paths:
        read = _unrolled if survey.source == Survey.Source.CLOUD else _adopted
        facts = read(run, survey, paths, folder)
        if survey.source != Survey.Source.PHOTO:
            run.report("Shading the map.", progress=0.75)
            with open_raster(folder / "depth.tif", name="The map") as depth:
                shade(depth, folder / "picture.tif")
        made = [path for name in KEPT if (path := folder / name).exists()]
        with storage.stored("maps", made) as keys, run.finishing() as job:
            survey.replace_files(keys)
            survey.facts = facts
            survey.save(update_fields=["files", "facts"])
            if facts["shows_joints"]:
                launching.assess(survey, by=job.owner)
            job.message, job.result_url = "The map is ready.", survey.get_absolute_url()


def _unrolled(run: Run, survey: Survey, paths: list[Path], folder: Path) -> dict[str, Any]:
    names = dict(zip(paths, survey.uploads.all(), strict=True))

    def tell(news: str, share: float) -> None:
        for path, upload in names.items():
            news = news.replace(path.name, upload.name)
        run.write(message=news, progress=0.75 * share)

    report = unroll(
        paths,
        folder,
        pixel_mm=survey.pixel_mm or USUAL_PIXEL_MM,
        units=survey.units or None,
        reverse=survey.reverse,
        cylinder=survey.cylinder,
        progress=tell,
    )
    with open_raster(folder / "depth.tif") as depth:
        place = {"shape": depth.extent.shape, "top_m": depth.dataset.transform.f}
    for name in ("files", "sides"):  # The survey has these, and they can change.
        del report[name]
    return report | place | {"depth_in_mm": True}


def _adopted(run: Run, survey: Survey, paths: list[Path], folder: Path) -> dict[str, Any]:
    photo = survey.source == Survey.Source.PHOTO
    run.report("Reading the map.")
    with open_raster(paths[0]) as raster:
        facts = adopt(
            raster,
            folder / ("picture.tif" if photo else "depth.tif"),
            photo=photo,
            pixel_mm=survey.pixel_mm,
            depth_unit_mm=survey.depth_unit_mm,
            inverted=survey.inverted,
            reverse=survey.reverse,
            portrait=survey.portrait,
        )
    (height, width), pixel_m = facts["shape"], facts["pixel_mm"] / 1000
    usual = {"start_chainage_m": 0, "top_m": height * pixel_m / 2}
    return usual | facts | {"lining_area_m2": height * width * pixel_m**2}
