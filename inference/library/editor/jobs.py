from typing import Any

import numpy as np
from PIL import Image

from fissura import storage
from fissura.jobs.running import Run
from inference.facades.proposals import propose_traces
from inference.facades.tracings import Tracing
from inference.library.models import Reply
from inference.registry.versions import active_version
from inference.segmentation.files import load_model


def propose(run: Run, *, picture: str, tracing: dict[str, Any]) -> None:
    """The lines are fractions of the photo, so they hold even if the corners move meanwhile."""
    drawn, version = Tracing.model_validate(tracing), active_version("cracks")
    model = load_model(storage.local_path(version.file))
    with Image.open(storage.local_path(picture)) as photo:
        perspective = drawn.perspective(photo.size)
        lines = propose_traces(
            photo, perspective, drawn.facade(), model, lambda share: run.write(progress=share)
        )
    fractions = [(perspective.to_pixels(line) / photo.size).round(6) for line in lines]
    with run.finishing() as job:
        found = [line.tolist() for line in fractions if np.isfinite(line).all()]
        Reply.objects.create(job=job, content=found)
        job.message = f"{version} proposed {len(found)} trace{'s' * (len(found) != 1)}."
