from argparse import ArgumentParser
from typing import Any

from django.core.exceptions import ValidationError

from fissura.commands import FissuraCommand, whole_number
from fissura.errors import Refused
from fissura.jobs.actions import run_inline
from labelling import campaigns
from labelling.models import MAX_PAIRS, MAX_SEED, Campaign, new_seed


class Command(FissuraCommand):
    help = "Create and open a campaign with the paper's design."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("slug", help="its name in addresses: letters, digits, - and _")
        parser.add_argument("--pairs", type=whole_number(1, MAX_PAIRS), required=True, metavar="N")
        parser.add_argument("--seed", type=whole_number(0, MAX_SEED), metavar="S")
        parser.add_argument(
            "--repeats", type=float, default=0.05, metavar="FRACTION", help="hidden repeats (0.05)"
        )
        parser.add_argument(
            "--common",
            type=whole_number(0, 1000),
            default=0,
            metavar="N",
            help="pairs that go to every rater (none until a standard rater is named)",
        )
        parser.add_argument("--title")

    def handle(self, *, slug: str, pairs: int, seed: int | None, **options: Any) -> str:
        if not 0 <= options["repeats"] <= 1:
            raise Refused("--repeats is a fraction from 0 to 1, such as 0.05.")
        if slug == "new" or Campaign.objects.filter(slug=slug).exists():
            raise Refused(f"The name {slug} is taken. Choose another.")
        campaign = Campaign(
            slug=slug,
            title=options["title"] or slug,
            planned_pairs=pairs,
            seed=new_seed() if seed is None else seed,
            repeats=options["repeats"],
            common_pairs=options["common"],
        )
        try:
            campaign.clean_fields(exclude=["archetypes", "mix", "digests", "standard_rater"])
        except ValidationError as error:
            raise Refused(f"{slug}: {error.messages[0]}") from error
        campaigns.save_draft(campaign)
        try:
            run_inline(campaigns.make_pairs(campaign, by=None), self.progress)
        except Refused:
            campaigns.delete_campaign(campaign)
            raise
        campaigns.change_state(campaign, Campaign.State.OPEN)
        return f"Campaign {slug} is open with {pairs:,} pairs (seed {campaign.seed})."
