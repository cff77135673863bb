"""Setting up the jobs that learn from a campaign, or add to it."""

from collections.abc import Sequence

from django.db import transaction

from fissura.accounts.models import User
from fissura.errors import Refused
from fissura.jobs.actions import new_job
from fissura.jobs.models import Job, Queue
from fissura.locks import hold
from inference.registry.models import ModelVersion
from inference.registry.ratings.datasets import learnable, require_enough, usable_rows
from inference.similarity.cards import Recipe, asks_as_the_paper
from labelling.additions import require_room
from labelling.frames import live_frame
from labelling.models import Campaign, Rater

CHOOSING = "inference.registry.ratings.choosing.add_doubtful_pairs"


def new_training(
    campaign: Campaign,
    *,
    by: User | None,
    epochs: int | None = None,
    seed: int = 0,
    from_starter: bool = False,
    paper_preset: bool = False,
    narrowing: int = 1,
    leave_out: Sequence[Rater] = (),
) -> Job:
    if paper_preset and from_starter:
        raise Refused("The paper's network cannot start from the starter model. Choose one.")
    if narrowing > 1 and not paper_preset:
        raise Refused("Only the paper's preset can be narrowed.")
    names = [rater.name for rater in leave_out]
    require_enough(campaign, usable_rows(campaign, live_frame(campaign), names))
    questions = learnable(campaign)
    levels = max(len(question.labels) for question in questions)
    if from_starter and not asks_as_the_paper([question.key for question in questions], levels):
        raise Refused("The starter model knows only the paper's questions. Train without it.")
    recipe = Recipe.paper(narrowing=narrowing) if paper_preset else Recipe()
    recipe = recipe.model_copy(update={"seed": seed, "epochs": epochs or recipe.epochs})
    return new_job(
        "inference.registry.ratings.training.train_similarity",
        title=f"Train on {campaign}",
        queue=Queue.TRAIN,
        owner=by,
        subject=campaign.subject,
        campaign_id=campaign.pk,
        recipe=recipe.model_dump(),
        from_starter=from_starter,
        left_out=[rater.pseudonym for rater in leave_out],
    )


@transaction.atomic
def new_choice(campaign: Campaign, *, by: User | None, version: ModelVersion, count: int) -> Job:
    """The job that adds the pairs that this model is least sure of."""
    hold(campaign)
    require_room(campaign, count)
    if Job.objects.unfinished().filter(function=CHOOSING, subject=campaign.subject).exists():
        raise Refused(f"Pairs are already being chosen for {campaign}. Wait for those first.")
    return new_job(
        CHOOSING,
        title=f"Choose pairs for {campaign}",
        queue=Queue.ASSESS,
        owner=by,
        subject=campaign.subject,
        campaign_id=campaign.pk,
        version_id=version.pk,
        count=count,
    )
