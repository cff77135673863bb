import json
from argparse import ArgumentParser
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from fissura.commands import FissuraCommand, number, whole_number
from fissura.errors import Refused
from fissura.limits import too_large
from fissura.templating import percent
from inference.facades.orientation import DEGREES, DOUBTS
from inference.library.findings import Findings, suggested
from inference.library.queries import MAX_BYTES, MOST_MATCHES, SIDES_M, WIDTHS_MM
from inference.library.stock import restock


class Command(FissuraCommand):
    help = "Find the nearest library patterns and the likely causes of drawings or patterns."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "files",
            nargs="+",
            metavar="FILE",
            help="a drawing, a pattern's JSON, or a grid (CSV or NPY)",
        )
        parser.add_argument("--top", type=whole_number(1, MOST_MATCHES), default=5, metavar="K")
        parser.add_argument("--width-mm", type=float, metavar="W", help="of the widest crack")
        parser.add_argument("--inside", action="store_true", help="the wall is seen from inside")
        parser.add_argument(
            "--size-m",
            type=number(*SIDES_M),
            nargs=2,
            metavar=("W", "H"),
            help="of a grid's facade",
        )
        parser.add_argument(
            "--up", choices=list(DEGREES), help="the side of the file where the facade's top is"
        )
        parser.add_argument("--json", action="store_true")

    def handle(self, *, files: list[str], top: int, width_mm: float | None, **options: Any) -> str:
        if width_mm is not None and not WIDTHS_MM[0] <= width_mm <= WIDTHS_MM[1]:
            raise Refused("--width-mm takes a width from {:g} to {:g} mm.".format(*WIDTHS_MM))
        for name in files:
            if not Path(name).is_file():
                raise Refused(f"{name}: There is no such file. Check its name.")
            if Path(name).stat().st_size > MAX_BYTES:
                raise Refused(f"{name}: {too_large(MAX_BYTES)}")
        from inference.library.answering import answer  # Slow to import.

        restock()
        asked: dict[str, Any] = {"top": top, "width_mm": width_mm} | {
            k: options[k] for k in ("inside", "size_m", "up")
        }
        answers = [answer(Path(name), name=name, **asked).answer for name in files]
        if options["json"]:
            return json.dumps(answers, indent=2)
        model = answers[0]["model"]
        footer = (
            f"{model['name']}, trained on {model['trained_on']}. Not validated on real structures."
        )
        return "\n".join([*(line for each in answers for line in _lines(each)), footer])


def _lines(answer: dict[str, Any]) -> Iterator[str]:
    findings = Findings(answer)
    yield answer["file"]
    if findings.damage:
        yield f"  {findings.category}. {findings.category_basis}"
    if not answer["recognised"]:
        yield f"  Not recognised. {answer['reason']}"
    if answer["reason"] in DOUBTS:
        yield "  Or say which way is up with --up."
    for cause in answer["causes"][:3]:
        yield f"  {percent(cause['probability']):>9}  {suggested(cause)}"
    if answer["causes"]:
        yield f"  {findings.coverage}"
    if answer["matches"]:
        yield "\n  Pattern  Severity  Overall  Nearest in the library (0 to 3)"
    for match in answer["matches"]:
        severity = "-" if match["severity"] is None else f"{match['severity']:.2f}"
        scores = f"{match['pattern']:7.2f}  {severity:>8}  {match['overall']:7.2f}"
        source = f"archetype {match['archetype']}" if match["archetype"] else "case"
        yield f"  {scores}  no. {match['id']}, {source}: {match['name']}"
    if answer["matches"] and answer["widest_mm"] is None:
        yield "  For severity, give the widest crack with --width-mm."
    yield ""
