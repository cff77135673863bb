"""What the commands that unroll have in common."""

from argparse import ArgumentParser

from fissura.commands import number
from inference.tunnels.units import PIXELS_MM, UNITS


def add_unrolling_arguments(parser: ArgumentParser, *, finest_mm: float = PIXELS_MM[0]) -> None:
    add = parser.add_argument
    add("--pixel-mm", type=number(finest_mm, PIXELS_MM[1]), metavar="P", help="a pixel's side (5)")
    add("--units", choices=list(UNITS), help="(as the file says, or the tunnel's width shows)")
    add("--start-chainage", type=number(-1e7, 1e7), metavar="METRES")
    add("--reverse", action="store_true", help="chainage rises to the west or south")
    add(
        "--sides",
        nargs=2,
        default=["left", "right"],
        metavar=("LEFT", "RIGHT"),
        help="the walls' names, looking towards rising chainage",
    )
    add(
        "--cylinder", action="store_true", help="the paper's method, and not the tunnel's own shape"
    )
