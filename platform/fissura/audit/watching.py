"""Noticing whether a piece of work changes the database, whatever code it runs."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from django.db import connection
from django.db.models import Model

WRITE = re.compile(r'\s*(INSERT\b.*?\bINTO|UPDATE|DELETE FROM) "?(\w+)', re.IGNORECASE)
BOOKKEEPING = ("audit_", "axes_", "django_", "files_", "workers_")
"""Tables that nobody means to change."""


class Watch:
    def __init__(self) -> None:
        self.made: dict[str, Model] = {}
        """The last row that was made of each model, by the model's name in lower case."""
        self._committed = False

    def __call__(
        self, run: Callable[..., Any], sql: str, values: Any, many: bool, context: dict[str, Any]
    ) -> Any:
        result = run(sql, values, many, context)
        write = None if self._committed else WRITE.match(sql)
        if not write or write[2].startswith(BOOKKEEPING):
            return result
        # SQLite counts inserted rows only once their ids have been fetched.
        if write[1].upper().startswith("INSERT") or context["cursor"].rowcount:
            connection.on_commit(self._commit)
        return result

    def _commit(self) -> None:
        self._committed = True

    @property
    def changed(self) -> bool:
        """What was rolled back does not count. What waits only for an outer transaction does."""
        return self._committed or any(call[1] == self._commit for call in connection.run_on_commit)


_current: ContextVar[Watch | None] = ContextVar("watch", default=None)


@contextmanager
def watching() -> Iterator[Watch]:
    outer = _current.set(watch := Watch())
    try:
        with connection.execute_wrapper(watch):
            yield watch
    finally:
        _current.reset(outer)


def notice_row(instance: Model, created: bool, **kwargs: Any) -> None:
    if created and (watch := _current.get()):
        watch.made[type(instance).__name__.lower()] = instance
