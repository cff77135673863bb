"""Files that are stored one by one, for rows that are all saved at the end."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

from django.db import InterfaceError, OperationalError, connection

from fissura.storage import discard_files_of


@contextmanager
def discarding_on_failure(rows: Callable[[], Iterable[object]]) -> Iterator[None]:
    """If the connection broke, the rows may have been committed all the same, so the files stay."""
    try:
        yield
    except BaseException as error:
        if connection.vendor == "sqlite" or not isinstance(
            error, (OperationalError, InterfaceError)
        ):
            for row in rows():
                discard_files_of(row)
        raise
