from collections.abc import Iterable
from datetime import timedelta
from typing import NamedTuple

from django.urls import reverse

MOST = 5
"""Lines of one kind. One more is fetched, to tell whether that is all."""
RECENT = timedelta(days=14)
"""What may have been left on purpose, and cannot be dismissed, is shown for so long."""


class Line(NamedTuple):
    subject: object
    text: str
    action: str
    url: str
    urgent: bool = False


def capped(found: Iterable[Line], things: str, route: str) -> list[Line]:
    lines = list(found)
    if len(lines) > MOST:
        lines[MOST:] = [
            Line(f"Older {things}", "More of them need you.", "See all", reverse(route))
        ]
    return lines
