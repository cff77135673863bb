from collections.abc import Iterator
from contextlib import contextmanager

from fissura.errors import Refused
from inference.errors import Unusable


@contextmanager
def refusing() -> Iterator[None]:
    """Passes the engine's objections on to the user, on a page, in a job or in a command."""
    try:
        yield
    except Unusable as error:
        raise Refused(str(error)) from error
