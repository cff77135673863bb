from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.db import transaction
from django.urls import resolve

from fissura.commands import FissuraCommand, whole_number
from fissura.errors import Refused
from fissura.jobs.actions import run_inline
from fissura.jobs.models import Job, State
from fissura.outputs import require_writable, write_whole
from inference.decks.thermal.units import UNITS
from inference.registry.experiments.actions import resume_or_keep
from inference.registry.experiments.cracks.launching import new_crack_experiment
from inference.registry.experiments.decks.launching import new_deck_experiment
from inference.registry.experiments.papers import CRACKS, DECKS, PAPERS, TUNNELS
from inference.registry.experiments.showing import REPORTS
from inference.registry.experiments.tunnels.launching import new_tunnel_experiment
from inference.registry.models import Experiment
from inference.registry.versions import register_starters
from labelling.campaigns import campaign_named


class Command(FissuraCommand):
    help = "Run a paper's experiment. Its results also get a page, under Models."

    def add_arguments(self, parser: ArgumentParser) -> None:
        papers = parser.add_subparsers(dest="paper", required=True, metavar="PAPER")
        parsers = {name: papers.add_parser(name, help=p.title) for name, p in PAPERS.items()}
        for add in (own.add_argument for own in parsers.values()):
            add(
                "--scale",
                choices=["quick", "full"],
                default="quick",
                help="quick is reduced (quick)",
            )
            add("--csv", type=Path, metavar="FILE", help="write every figure")
            add("--seed", type=whole_number(0, 2**31), default=0)
        add = parsers[CRACKS].add_argument
        add("--campaign", metavar="SLUG", help="whose ratings to use (a simulated one)")
        add("--experts", default="", metavar="GROUP", help="its group of experts (Experts)")
        add("--paper-preset", action="store_true", help="the paper's network, loss and schedule")
        add = parsers[TUNNELS].add_argument
        add("--images", type=Path, metavar="DIR", help="depth maps (four simulated tunnels)")
        add("--masks", type=Path, metavar="DIR", help="their joints")
        add("--train-on", default="", metavar="TUNNEL", help="one of those (the first by name)")
        add("--simulated", action="store_true", help="the images are not of real tunnels")
        add = parsers[DECKS].add_argument
        add("--sdnet", type=Path, metavar="PATH", help="SDNET2021's folder or zip")
        add("--images", type=Path, metavar="DIR", help="thermal mosaics (five simulated bridges)")
        add("--masks", type=Path, metavar="DIR", help="their delamination")
        add("--units", choices=UNITS, help="of the images' values, if in doubt")
        add("--night", action="store_true", help="the decks were cooling")
        add("--simulated", action="store_true", help="the images are not of real bridges")

    def handle(self, *, paper: str, csv: Path | None, **options: Any) -> str:
        if csv:
            require_writable(csv)
        register_starters()
        with transaction.atomic():
            job = resume_or_keep(_new_job(paper, options))
        try:
            run_inline(job, self.progress)
        except Refused:
            if job.state == State.CANCELLED:
                raise Refused("Interrupted. The same command resumes where it stopped.") from None
            raise
        experiment = Experiment.objects.get(**resolve(job.result_url).kwargs)
        if csv:
            write_whole(csv, b"".join(REPORTS[paper].as_csv(experiment)))
        page = f"The figures are at {job.result_url} in `fissura serve`."
        return "\n".join([*REPORTS[paper].as_lines(experiment), "", page])


def _new_job(paper: str, options: dict[str, Any]) -> Job:
    def given(*names: str) -> dict[str, Any]:
        return {"by": None} | {name: options[name] for name in ("scale", "seed", *names)}

    if paper == CRACKS:
        campaign = None if options["campaign"] is None else campaign_named(options["campaign"])
        return new_crack_experiment(campaign=campaign, **given("experts", "paper_preset"))
    if paper == TUNNELS:
        return new_tunnel_experiment(folders=_folders(options), **given("train_on", "simulated"))
    if options["sdnet"] and (options["images"] or options["masks"]):
        raise Refused("Give --sdnet alone, or --images with --masks.")
    settings = given("sdnet", "units", "night", "simulated")
    return new_deck_experiment(folders=_folders(options), **settings)


def _folders(options: dict[str, Any]) -> tuple[Path, Path] | None:
    images, masks = options["images"], options["masks"]
    if bool(images) != bool(masks):
        raise Refused("Give both --images and --masks, or neither.")
    return (images, masks) if images else None
