"""Pages that fetch their slow part after they show."""

import re

UPDATE = {"HX-Request": "true"}


def asks_again(page: bytes) -> bool:
    """Whether it will request its own address once more, with the headers in `UPDATE`."""
    return bool(re.search(rb'hx-get="[^"]*" hx-trigger="[^"]*\bload\b', page))
