from argparse import ArgumentParser
from typing import Any

from fissura.commands import FissuraCommand, whole_number
from inference.registry.masks import command as segmentation
from inference.registry.models import SIMILARITY
from inference.registry.ratings import command as similarity
from inference.segmentation.kinds import KINDS


class Command(FissuraCommand):
    help = "Train a similarity model on ratings, or a segmentation model on images and masks."
    needs_home = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        kinds = parser.add_subparsers(dest="kind", required=True, metavar="KIND")
        titles = {name: kind.title for name, kind in KINDS.items()}
        for name, title in ({SIMILARITY: "Similarity of crack patterns"} | titles).items():
            options = kinds.add_parser(name, help=title)
            (similarity if name == SIMILARITY else segmentation).add_arguments(options)
            options.add_argument("--seed", type=whole_number(0, 2**31), default=0)
            options.add_argument("--activate", action="store_true", help="make it the active model")

    def handle(self, **options: Any) -> str:
        trainer = similarity if options["kind"] == SIMILARITY else segmentation
        return trainer.train(self.progress, **options)
