"""Plain SQL, for the few statements that run with every rating.

Building a queryset and compiling it takes ten times as long as the database takes to run these.

Each must be quick whatever PostgreSQL's statistics say, since they know nothing of a new campaign
or rater. Adding 0 to a column keeps the planner from that column's index.
"""

from datetime import datetime
from typing import Any

from django.db import connection


def _adapted(values: tuple[Any, ...]) -> list[Any]:
    adapt = connection.ops.adapt_datetimefield_value
    return [adapt(value) if isinstance(value, datetime) else value for value in values]


def locking(clause: str) -> str:
    """SQLite has no row locks, and needs none."""
    return clause * connection.features.has_select_for_update


def change(sql: str, *values: Any) -> int:
    """The number of rows changed."""
    with connection.cursor() as cursor:
        cursor.execute(sql, _adapted(values))
        return cursor.rowcount


def first_row(sql: str, *values: Any) -> tuple[Any, ...] | None:
    with connection.cursor() as cursor:
        cursor.execute(f"{sql} LIMIT 1", _adapted(values))
        return cursor.fetchone()


def rows(sql: str, *values: Any) -> list[tuple[Any, ...]]:
    with connection.cursor() as cursor:
        cursor.execute(sql, _adapted(values))
        return cursor.fetchall()
