"""What goes with a campaign, a table or a rater's name."""

from functools import partial

from django.urls import reverse

from fissura.accounts.models import Invitation, User
from fissura.deleting import Deletion
from fissura.jobs.models import Job
from labelling import campaigns, raters
from labelling.models import Campaign, Pair, Rater, Rating, Table


def of_campaign(campaign: Campaign) -> Deletion:
    rated = campaign.raters.filter(answered__gt=0).exists()
    return Deletion(
        f"the campaign “{campaign}”",
        partial(campaigns.delete_campaign, campaign),
        back=campaign,
        then="campaigns",
        goes={
            "rating(s)": Rating.objects.filter(assignment__rater__campaign=campaign, current=True),
            "pair(s)": campaign.pairs.filter(role=Pair.Role.RATED),
            "gold pair(s)": campaign.pairs.filter(role=Pair.Role.GOLD),
            "worked example(s)": campaign.pairs.filter(role=Pair.Role.EXAMPLE),
            "uploaded image(s)": campaign.items.exclude(file=""),
            "rater(s)": campaign.raters.all(),
            "unused invitation(s)": Invitation.objects.usable().filter(seat__campaign=campaign),
            "snapshot(s)": campaign.snapshots.all(),
            "job(s)": Job.objects.filter(subject=campaign.subject),
        },
        stays={
            "account(s)": User.objects.filter(raters__campaign=campaign),
            "uploaded table(s)": campaign.tables.all(),
        },
        note="Models and experiments that used its ratings stay. "
        "Export the ratings first if you may need them." * rated,
        typed=campaign.slug * rated,
    )


def of_table(table: Table) -> Deletion:
    return Deletion(
        f"the table “{table}”",
        partial(campaigns.delete_table, table),
        back="upload-table",
        goes={"job(s)": Job.objects.filter(subject=table.subject)},
        stays={"campaign(s) imported from it": table.campaigns.all()},
    )


def of_name(rater: Rater) -> Deletion:
    ratings = Rating.objects.filter(assignment__rater=rater, current=True)
    tables = rater.campaign.tables.all()
    return Deletion(
        f"the name and comments of {rater}",
        partial(raters.anonymise, rater),
        back=reverse("rater", args=[rater.campaign.slug, rater.number]),
        then=reverse("raters", args=[rater.campaign.slug]),
        goes={
            "uploaded table(s) with the name": tables,
            "job(s)": Job.objects.filter(subject__in=[table.subject for table in tables]),
        },
        stays={"rating(s)": ratings},
        note=f"The ratings will belong to Anonymous rater {rater.number}.",
    )
