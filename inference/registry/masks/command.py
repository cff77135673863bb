"""`fissura train KIND`, for the kinds of segmentation."""

import hashlib
import time
from argparse import ArgumentParser
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from fissura.commands import number, set_up_home, whole_number
from fissura.errors import Refused
from fissura.outputs import require_writable, write_whole
from inference.decks.thermal.units import UNITS
from inference.registry.commands import (
    chosen_model,
    folder_title,
    score_lines,
)
from inference.registry.refusing import refusing
from inference.registry.versions import activate, register, register_starters
from inference.segmentation.kinds import KINDS
from inference.segmentation.pairing import Pair, pairs_in
from inference.segmentation.recipes import MOST_MINUTES, PRESETS, Recipe, recipe_for


def add_labelled_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--images", type=Path, metavar="DIR")
    add("--masks", type=Path, metavar="DIR")
    add("--sdnet", type=Path, metavar="PATH", help="for delamination: SDNET2021's folder or zip")
    add("--units", choices=UNITS, help="for delamination: of the images' values, if in doubt")
    add("--night", action="store_true", help="for delamination: the decks were cooling")


def labelled_pairs(kind: str, options: dict[str, Any], scratch: Path) -> list[Pair]:
    """They last as long as the folder `scratch` does."""
    thermal, folders = KINDS[kind].signal == "heat", [options["images"], options["masks"]]
    if not thermal and (given := [n for n in ("sdnet", "units", "night") if options[n]]):
        raise Refused(f"--{given[0]} is for delamination, not {kind}. Leave it out.")
    if any(folders) if options["sdnet"] else not all(folders):
        raise Refused(f"Give both --images and --masks{', or --sdnet alone' * thermal}.")
    if options["sdnet"]:
        from inference.decks.thermal.sdnet import sdnet_pairs  # Slow to import.

        return sdnet_pairs(options["sdnet"], scratch)
    return pairs_in(*folders, tables=thermal)


def labelled_title(options: dict[str, Any]) -> str:
    return folder_title(options["sdnet"] or options["images"])


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add_labelled_arguments(parser)
    add("--out", required=True, type=Path, metavar="MODEL", help="the .safetensors file to write")
    add("--minutes", type=number(0.01, MOST_MINUTES), metavar="M", help="the time budget (10)")
    add("--steps", type=whole_number(1, 10**9), metavar="N", help="a budget that repeats exactly")
    add("--preset", choices=list(PRESETS), default="compact")
    add("--from", dest="start", metavar="MODEL", help='fine-tune this file, or the "active" model')
    add(
        "--val-images", type=Path, metavar="DIR", help="hold these out, and not a fifth of --images"
    )
    add("--val-masks", type=Path, metavar="DIR")
    add("--title", help="what the images are, for the model's card (their folder's name)")
    add("--credit", default="", help="who made the images and masks, and their licence")
    add("--simulated", action="store_true", help="the images are not of real structures")
    add("--uncalibrated", action="store_true", help="for a model to be used on other walls")


@refusing()
def train(say: Callable[[str], None], *, out: Path, steps: int | None, **options: Any) -> str:
    began, kind = time.monotonic(), KINDS[options["kind"]]
    if bool(options["val_images"]) != bool(options["val_masks"]):
        raise Refused("Give both --val-images and --val-masks, or neither.")
    folders = options["val_images"], options["val_masks"]
    held = pairs_in(*folders, tables=kind.signal == "heat") if all(folders) else []
    with TemporaryDirectory() as scratch:
        pairs = labelled_pairs(kind.name, options, Path(scratch))
        require_writable(out)
        from inference.segmentation.examples import load  # Slow to import.

        examples, validation = (
            load(some, kind, units=options["units"], night=options["night"]) if some else []
            for some in (pairs, held)
        )
    # These load torch, which takes seconds that --help and a mistake should not.
    from inference.segmentation.files import load_model
    from inference.segmentation.learning import Lesson

    if (path := options["start"]) == "active":
        path, _ = chosen_model(kind.name, None)
    start = load_model(Path(path)) if path else None
    minutes = options["minutes"] or (None if steps else Recipe().minutes)
    recipe = recipe_for(kind, options["preset"], minutes=minutes, steps=steps, seed=options["seed"])
    lesson = Lesson(kind, recipe, examples, validation=validation, start=start, began=began)
    identity = hashlib.sha256(repr([lesson.fingerprint, recipe, start and start.card]).encode())
    checkpoint = out.with_name(f"{out.name}.{identity.hexdigest()[:8]}.checkpoint")
    try:
        for news in lesson.follow(checkpoint.read_bytes() if checkpoint.exists() else None):
            if lesson.training.history:
                write_whole(checkpoint, lesson.training.checkpoint())
            say(news)
    except KeyboardInterrupt:
        raise Refused("Interrupted. The same command resumes from the last round.") from None
    title = options["title"] or labelled_title(options)
    model = lesson.finish(data=title, credit=options["credit"], simulated=options["simulated"])
    if options["uncalibrated"]:
        model.card.calibration = None
    write_whole(out, model.as_bytes())
    checkpoint.unlink()
    lines = [
        f"{out}, trained on {title}: {model.card.standing}.",
        *score_lines(model.card.validation),
    ]
    if options["activate"]:
        set_up_home()
        register_starters()
        activate(version := register(kind.name, model.as_bytes()))
        lines.append(f"It is now {version}, the active model of {kind.name}.")
    return "\n".join(lines)
