from fissura.accounts.models import User
from fissura.errors import Refused
from fissura.jobs.models import Job
from inference.registry.experiments.actions import new_experiment
from inference.registry.experiments.papers import CRACKS
from inference.registry.ratings.datasets import require_enough, usable_rows
from inference.similarity.experiment.design import SCALES
from labelling.frames import fair_sample, snapshot_frame
from labelling.models import Campaign
from labelling.snapshots import freeze


def new_crack_experiment(
    *,
    by: User | None,
    scale: str,
    seed: int = 0,
    campaign: Campaign | None = None,
    experts: str = "",
    paper_preset: bool = False,
) -> Job:
    """On a snapshot of the campaign, or else on a simulated one. `experts` names a group."""
    source = {}
    if campaign:
        experts, snapshot = _group_of_experts(campaign, experts), freeze(campaign)
        require_enough(campaign, usable_rows(campaign, fair_sample(snapshot_frame(snapshot)), ()))
        source = {"snapshot_id": snapshot.pk, "experts": experts}
    elif experts:
        raise Refused("The simulated campaign has its own experts. Name a group only with yours.")
    return new_experiment(
        CRACKS,
        by=by,
        data=campaign.title if campaign else "a simulated campaign",
        subject=campaign.subject if campaign else "",
        simulated=not campaign or campaign.simulated,
        scale=SCALES[scale].model_dump(mode="json"),
        seed=seed,
        paper_preset=paper_preset,
        **source,
    )


def _group_of_experts(campaign: Campaign, name: str) -> str:
    """Unless one is named, the group that is called so, if there is one."""
    groups = {group.name.casefold(): group.name for group in campaign.groups.all()}
    if name and name.casefold() not in groups:
        remedy = f"Choose from: {', '.join(groups.values())}" if groups else "Make it under Raters"
        raise Refused(f"{campaign} has no group named {name}. {remedy}.")
    return groups.get(name.casefold() or "experts") or groups.get("expert", "")
