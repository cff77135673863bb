"""Freezing a campaign's ratings, so that reports and models can cite them."""

import hashlib
import tempfile

from django.core.files import File
from django.db import transaction
from django.urls import reverse

from fissura import storage
from fissura.accounts.models import User
from fissura.errors import Refused
from fissura.jobs.actions import new_job
from fissura.jobs.models import Job, Queue
from fissura.jobs.running import Run
from fissura.locks import hold
from labelling.exports import ratings_csv
from labelling.models import Campaign, Snapshot


def freeze(campaign: Campaign) -> Snapshot:
    """A new snapshot, or the latest one if nothing has changed since it was taken."""
    standard = campaign.standard_rater.pseudonym if campaign.standard_rater else ""
    with tempfile.TemporaryFile() as file:
        digest, lines = hashlib.sha256(), 0
        for chunk in ratings_csv(campaign, pseudonymous=True):
            file.write(chunk)
            digest.update(chunk)
            lines += chunk.count(b"\r\n")
        if lines < 2:
            raise Refused(f"{campaign} has no ratings yet. Invite raters first.")
        with transaction.atomic():
            hold(campaign)
            latest = campaign.snapshots.first()
            if latest and (latest.sha256, latest.standard) == (digest.hexdigest(), standard):
                return latest
            return campaign.snapshots.create(
                number=latest.number + 1 if latest else 1,
                file=storage.store("snapshots", File(file), like=".csv"),
                sha256=digest.hexdigest(),
                ratings=lines - 1,
                standard=standard,
            )


def new_freezing(campaign: Campaign, *, by: User) -> Job:
    return new_job(
        f"{__name__}.freeze_campaign",
        title=f"Freeze a snapshot of {campaign}",
        queue=Queue.ASSESS,
        owner=by,
        subject=campaign.subject,
        campaign_id=campaign.pk,
    )


def freeze_campaign(run: Run, *, campaign_id: int) -> None:
    snapshot = freeze(campaign := Campaign.objects.get(pk=campaign_id))
    with run.finishing() as job:
        job.message = f"The ratings as they stand are {snapshot}."
        job.result_url = reverse("exports", args=[campaign.slug])
