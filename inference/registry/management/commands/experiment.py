from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.db import transaction
from django.urls import resolve

from fissura.commands import FissuraCommand, whole_number
from fissura.errors import Refused
from fissura.jobs.actions import run_inline
from fissura.jobs.models import State
from fissura.outputs import require_writable, write_whole
from inference.registry.experiments.actions import new_tunnel_experiment, resume_or_keep
from inference.registry.experiments.papers import PAPERS, TUNNELS
from inference.registry.experiments.tables import as_lines, patches_csv
from inference.registry.models import Experiment
from inference.registry.versions import register_starters
from inference.tunnels.experiment.design import SCALES


class Command(FissuraCommand):
    help = "Run a paper's experiment. Its results also get a page, under Models."

    def add_arguments(self, parser: ArgumentParser) -> None:
        papers = parser.add_subparsers(dest="paper", required=True, metavar="PAPER")
        add = papers.add_parser(TUNNELS, help=PAPERS[TUNNELS].title).add_argument
        add("--scale", choices=list(SCALES), default="quick", help="full is for a GPU (quick)")
        add("--images", type=Path, metavar="DIR", help="depth maps (four simulated tunnels)")
        add("--masks", type=Path, metavar="DIR", help="their joints")
        add("--train-on", default="", metavar="TUNNEL", help="one of those (the first by name)")
        add("--simulated", action="store_true", help="the images are not of real tunnels")
        add("--csv", type=Path, metavar="FILE", help="write every patch's figures")
        add("--seed", type=whole_number(0, 2**31), default=0)

    def handle(
        self, *, images: Path | None, masks: Path | None, csv: Path | None, **options: Any
    ) -> str:
        if bool(images) != bool(masks):
            raise Refused("Give both --images and --masks, or neither.")
        if csv:
            require_writable(csv)
        register_starters()
        settings = {name: options[name] for name in ("scale", "seed", "train_on", "simulated")}
        folders = (images, masks) if images and masks else None
        with transaction.atomic():
            job = resume_or_keep(new_tunnel_experiment(by=None, folders=folders, **settings))
        try:
            run_inline(job, self.progress)
        except Refused:
            if job.state == State.CANCELLED:
                raise Refused("Interrupted. The same command resumes where it stopped.") from None
            raise
        experiment = Experiment.objects.get(**resolve(job.result_url).kwargs)
        if csv:
            write_whole(csv, b"".join(patches_csv(experiment)))
        page = f"The figures are at {job.result_url} in `fissura serve`."
        return "\n".join([*as_lines(experiment), "", page])
