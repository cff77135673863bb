"""Handing a survey's report and files over."""

from pathlib import Path

from rasterio.transform import Affine

from fissura import storage
from fissura.jobs.running import Run
from inference.surveys.models import Survey


def hand_over(
    run: Run,
    survey: Survey,
    folder: Path,
    transform: Affine,
    summary: str,
    *,
    reviewed: bool = True,
) -> None:
    """Ends the job with the folder's files."""
    made = sorted(folder.iterdir())
    with storage.stored("reports", made) as keys, run.finishing() as job:
        survey.deliveries.create(
            files=keys,
            transform=transform[:6],
            sizes={path.name: path.stat().st_size for path in made},
            summary=summary[:500],
            edits=survey.edits,
            reviewed=reviewed,
            author=job.owner,
        )
        job.message, job.result_url = "The report is ready.", survey.page("reports")
