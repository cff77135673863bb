"""The training job."""

import time
from typing import Any

from fissura.jobs.running import Run
from inference.registry.models import SIMILARITY
from inference.registry.ratings.datasets import (
    alpha_before_and_after,
    examples_of,
    require_enough,
    usable_rows,
)
from inference.registry.versions import register
from inference.similarity.cards import STARTER, Recipe, loss_curves
from inference.similarity.files import load_network, model_bytes
from inference.similarity.fitting import Training
from labelling.frames import snapshot_frame
from labelling.models import Campaign, Snapshot
from labelling.snapshots import freeze

CHECKPOINT_S = 3.0
DRAWING_SHARE = 0.1


def train_similarity(
    run: Run,
    *,
    recipe: dict[str, Any],
    from_starter: bool,
    left_out: list[str],
    campaign_id: int = 0,
    snapshot_id: int = 0,
) -> None:
    """The first attempt freezes the campaign, and any later one resumes on that snapshot."""
    if not snapshot_id:
        snapshot_id = freeze(Campaign.objects.get(pk=campaign_id)).pk
        run.write(arguments=run.job.arguments | {"snapshot_id": snapshot_id})
    snapshot = Snapshot.objects.get(pk=snapshot_id)
    campaign, frame = snapshot.campaign, snapshot_frame(snapshot)
    rows = usable_rows(campaign, frame, left_out)
    require_enough(campaign, rows)
    run.report(
        f"Reading {len(rows):,} ratings of {rows['pair'].nunique():,} pairs from {snapshot}."
    )
    examples = examples_of(campaign, rows, lambda share: run.write(progress=DRAWING_SHARE * share))
    start = load_network(STARTER) if from_starter else None
    training = Training(examples, Recipe(**recipe), start=start)
    if checkpoint := run.checkpoint():
        training.resume(checkpoint)
        run.report(f"Resuming after epoch {len(training.history)}.")
    run.report(
        f"Fitting on {len(training.split.fit):,} pairs, on the {training.device.type.upper()}."
    )
    save_at = time.monotonic() + CHECKPOINT_S
    while not training.done:
        epoch = training.run_epoch()
        done, epochs = len(training.history), training.recipe.epochs
        run.report(
            f"Epoch {done} of {epochs}: loss {epoch.fit_loss:.3f}, "
            f"on unseen pairs {epoch.validation_loss:.3f}.",
            progress=DRAWING_SHARE + (1 - DRAWING_SHARE) * done / epochs,
            curves=loss_curves(training.history),
        )
        if (began := time.monotonic()) > save_at:
            run.save_checkpoint(training.checkpoint())
            # The paper's network takes gigabytes to save, so it is saved less often.
            save_at = began + max(CHECKPOINT_S, 10 * (time.monotonic() - began))
    network, card = training.finish(
        trained_on=f"{len(rows):,} {'simulated ' * campaign.simulated}ratings in {snapshot}"
        + ", starting from the starter model's simulated ratings" * from_starter,
        simulated=campaign.simulated or from_starter,
    )
    card.left_out, card.alpha = left_out, alpha_before_and_after(campaign, frame, left_out)
    with run.finishing() as job:
        version = register(SIMILARITY, model_bytes(network, card), snapshot=snapshot)
        job.message, job.result_url = f"{version} is trained.", version.get_absolute_url()
