"""What the segmentation commands have in common."""

from argparse import ArgumentParser
from pathlib import Path

from fissura import storage
from fissura.commands import set_up_home, whole_number
from fissura.errors import Refused
from fissura.templating import figure
from inference.registry.versions import active_version
from inference.segmentation.cards import MOST_SAMPLES, SCORE_TITLES, Evaluation, Samples, read_card


def add_sampling_arguments(parser: ArgumentParser) -> None:
    count, usual = whole_number(0, MOST_SAMPLES), Samples()
    parser.add_argument("--model", type=Path, help="a model file (the kind's active model)")
    parser.add_argument(
        "--mcd", type=count, default=usual.mcd, metavar="N", help="dropout samples (%(default)s)"
    )
    parser.add_argument(
        "--tta", type=count, default=usual.tta, metavar="N", help="augmentations (%(default)s)"
    )
    parser.add_argument("--seed", type=whole_number(0, 2**31), default=0)


def chosen_model(kind: str, path: Path | None) -> tuple[Path, str]:
    """The model's file, and its name."""
    if path is None:
        set_up_home()
        version = active_version(kind)
        return storage.local_path(version.file), str(version)
    if (found := read_card(path).kind) != kind:
        raise Refused(f"{path} is a model of {found}, not of {kind}. Choose another model or kind.")
    return path, path.name


def folder_title(folder: Path) -> str:
    """The last of the path, since "images" alone says little and the whole may say too much."""
    return "/".join(folder.resolve().parts[1:][-3:])


def score_lines(evaluation: Evaluation) -> list[str]:
    return [
        f"On {evaluation.images:,} images, in {evaluation.patches:,} patches:",
        *(f"  {SCORE_TITLES[name]:22}{figure(v, 3)}" for name, v in evaluation.scores.items()),
    ]
