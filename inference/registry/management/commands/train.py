from argparse import ArgumentParser
from typing import Any

from django.urls import resolve

from fissura.commands import FissuraCommand, whole_number
from fissura.errors import Refused
from fissura.jobs.actions import run_inline
from fissura.templating import figure
from inference.registry.launching import new_training
from inference.registry.models import ModelVersion
from inference.registry.versions import activate, register_starter
from inference.similarity.cards import Recipe
from labelling.campaigns import campaign_named


class Command(FissuraCommand):
    help = "Train a similarity model on a campaign's ratings, and register it."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("kind", choices=["similarity"])
        parser.add_argument("--campaign", required=True, metavar="SLUG")
        parser.add_argument("--epochs", type=whole_number(1, 1000), default=Recipe().epochs)
        parser.add_argument("--seed", type=whole_number(0, 2**31), default=0)
        parser.add_argument(
            "--from-starter", action="store_true", help="start from the model of simulated ratings"
        )
        parser.add_argument("--leave-out", nargs="+", default=[], metavar="RATER")
        parser.add_argument("--activate", action="store_true", help="let it answer queries")

    def handle(self, *, leave_out: list[str], **options: Any) -> str:
        campaign = campaign_named(options["campaign"])
        raters = list(campaign.raters.filter(name__in=leave_out))
        if unknown := set(leave_out) - {rater.name for rater in raters}:
            raise Refused(f"{campaign} has no rater named {unknown.pop()}. Check the spelling.")
        register_starter()
        choices = {name: options[name] for name in ("epochs", "seed", "from_starter")}
        job = run_inline(
            new_training(campaign, by=None, leave_out=raters, **choices), self.progress
        )
        version = ModelVersion.objects.get(pk=resolve(job.result_url).kwargs["pk"])
        if options["activate"]:
            activate(version)
        return "\n".join(
            [
                f"{version}{' (active)' * version.active}, trained on {version.card.trained_on}.",
                f"On {version.card.pairs['test']:,} held-out pairs:",
                *(
                    f"  {question}: R\u00b2 {figure(score.r2, 3)}, MA-MAE {figure(score.ma_mae, 3)}"
                    for question, score in version.card.scores.items()
                ),
            ]
        )
