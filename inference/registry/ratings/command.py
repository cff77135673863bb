"""`fissura train similarity`."""

from argparse import ArgumentParser
from collections.abc import Callable
from typing import Any

from django.urls import resolve

from fissura.commands import set_up_home, whole_number
from fissura.errors import Refused
from fissura.jobs.actions import run_inline
from fissura.templating import figure
from inference.registry.models import ModelVersion
from inference.registry.ratings.launching import new_training
from inference.registry.versions import activate, register_starters
from inference.similarity.cards import Recipe
from labelling.campaigns import campaign_named


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--campaign", required=True, metavar="SLUG")
    parser.add_argument(
        "--epochs",
        type=whole_number(1, 1000),
        help=f"({Recipe().epochs}; {Recipe.paper().epochs} in the paper's preset)",
    )
    parser.add_argument(
        "--paper-preset", action="store_true", help="the paper's network size, loss and schedule"
    )
    parser.add_argument(
        "--narrowing",
        type=whole_number(1, 32),
        default=1,
        metavar="N",
        help="make each layer of the paper's network N times narrower",
    )
    parser.add_argument(
        "--from-starter", action="store_true", help="start from the model of simulated ratings"
    )
    parser.add_argument("--leave-out", nargs="+", default=[], metavar="RATER")


def train(say: Callable[[str], None], *, leave_out: list[str], **options: Any) -> str:
    set_up_home()
    campaign = campaign_named(options["campaign"])
    raters = list(campaign.raters.filter(name__in=leave_out))
    if unknown := set(leave_out) - {rater.name for rater in raters}:
        raise Refused(f"{campaign} has no rater named {unknown.pop()}. Check the spelling.")
    register_starters()
    choices = {
        name: options[name]
        for name in ("epochs", "seed", "from_starter", "paper_preset", "narrowing")
    }
    job = run_inline(new_training(campaign, by=None, leave_out=raters, **choices), say)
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
