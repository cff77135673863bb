from argparse import ArgumentParser
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from fissura.commands import FissuraCommand
from fissura.errors import Refused
from fissura.outputs import require_writable, write_whole
from fissura.templating import figure
from inference.registry.commands import (
    add_sampling_arguments,
    chosen_model,
    score_lines,
)
from inference.registry.masks.command import add_labelled_arguments, labelled_pairs, labelled_title
from inference.registry.refusing import refusing
from inference.segmentation.calibration import FEWEST_PATCHES
from inference.segmentation.cards import DOUBT_TITLES, Evaluation, Samples, recalibrated
from inference.segmentation.kinds import KINDS


class Command(FissuraCommand):
    help = "Score a segmentation model on labelled images, and see how well its risk finds errors."
    needs_home = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("kind", choices=list(KINDS))
        add_labelled_arguments(parser)
        add_sampling_arguments(parser)
        parser.add_argument(
            "--calibrated",
            type=Path,
            metavar="MODEL",
            help="write a copy of the model whose risk is calibrated on these images",
        )
        parser.add_argument("--simulated", action="store_true", help="the images are not real")
        parser.add_argument("--json", action="store_true")

    @refusing()
    def handle(self, *, kind: str, calibrated: Path | None, **options: Any) -> str:
        with TemporaryDirectory() as scratch:
            pairs = labelled_pairs(kind, options, Path(scratch))
            path, _ = chosen_model(kind, options["model"])
            if calibrated:
                require_writable(calibrated)
            from inference.segmentation.examples import load  # Slow to import.

            loaded = load(pairs, KINDS[kind], units=options["units"], night=options["night"])
        # These load torch, which takes seconds that --help and a mistake should not.
        from inference.segmentation.evaluation import evaluate
        from inference.segmentation.files import load_model
        from inference.segmentation.splits import require_unseen

        model = load_model(path)
        examples = require_unseen(loaded, model.card.fitted_on)
        if left_out := len(pairs) - len(examples):
            self.progress(f"Leaving out {left_out:,} images of structures that it has learnt from.")
        evaluation = evaluate(
            model.network,
            model.kind,
            examples,
            samples=Samples(**options),
            data=labelled_title(options),
            simulated=options["simulated"],
        )
        if calibrated:
            if not evaluation.calibration:
                raise Refused(
                    f"Calibrating takes {FEWEST_PATCHES} labelled patches, and "
                    f"{evaluation.data} gives {evaluation.patches}. Label more."
                )
            write_whole(calibrated, recalibrated(path, evaluation.calibration))
        return evaluation.model_dump_json(indent=2) if options["json"] else _text(evaluation)


def _text(evaluation: Evaluation) -> str:
    lines = [*score_lines(evaluation), "Rank correlation with true quality (\u22121 is best):"]
    for name, ranking in evaluation.rankings.items():
        interval = " to ".join(figure(end) for end in ranking.interval or ())
        lines.append(
            f"  {DOUBT_TITLES[name]:22}{figure(ranking.spearman)}"
            + f" ({interval})" * bool(interval)
            + f"; a fifth of the area holds {ranking.found_in_a_fifth:.0%} of the error"
        )
    return "\n".join(lines)
