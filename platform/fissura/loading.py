"""Loading libraries quickly."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def loading_for_good() -> Iterator[None]:
    """What is made here lasts as long as the process, so the garbage collector never searches it.

    Its searches take a sixth of the time of importing, and a second more as the process ends.
    """
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
