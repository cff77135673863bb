"""Raters' turns run side by side, and any other change to a campaign runs between them."""

from collections.abc import Collection

from fissura.locks import lock, reread
from labelling.models import Campaign

NAMES = "campaigns"
"""Held while a new campaign is given its slug."""


class Crowded(Exception):
    """This turn needs what another is using. It must be rolled back, and taken again alone."""


def turns_lock(campaign_id: int) -> str:
    """It is not the campaign's `subject`, so that no rater waits for a job to write its log."""
    return f"turns:{campaign_id}"


def hold_campaign(campaign: Campaign, *, keeping: Collection[str] = ()) -> None:
    lock(campaign.subject)
    lock(turns_lock(campaign.pk))
    reread(campaign, keeping=keeping)
