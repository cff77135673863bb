"""JSON that users send, which must be safe to store and to show again."""

import json
import re
from typing import Any

DEEPEST = 32
TOO_DEEP = f"The JSON is nested over {DEEPEST} deep. Flatten it."
NO_TEXT = re.compile("[\0\ud800-\udfff]")
"""JSON can spell these, but PostgreSQL cannot store them, nor UTF-8 carry the second kind."""


def require_plain(value: object, levels: int = DEEPEST) -> None:
    if isinstance(value, str) and NO_TEXT.search(value):
        raise ValueError("The JSON holds a NUL, or half of a character. Take it out.")
    if isinstance(value, dict | list):
        if not levels:
            raise ValueError(TOO_DEEP)
        for part in [*value, *value.values()] if isinstance(value, dict) else value:
            require_plain(part, levels - 1)


class CornersDecoder(json.JSONDecoder):
    """For a form's field. Every number becomes a float, however many digits it has."""

    def __init__(self) -> None:
        super().__init__(parse_int=float)

    def decode(self, s: str, _w: Any = None) -> Any:
        try:
            require_plain(content := super().decode(s))
        except (ValueError, RecursionError) as error:
            raise json.JSONDecodeError(str(error), s, 0) from None
        return content
