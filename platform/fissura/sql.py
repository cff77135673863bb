"""Plain SQL, for the few statements that run with every rating, and for very many rows.

Building a queryset and compiling it takes ten times as long as the database takes to run these.

Each must be quick whatever PostgreSQL's statistics say, since they know nothing of a new campaign
or rater. Adding 0 to a column keeps the planner from that column's index.
"""

from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Any

from django.db import connection
from django.db.models import Model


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


def insert(like: Model, names: Sequence[str], values: Iterable[Sequence[Any]]) -> None:
    """Rows that are like an unsaved one but for these columns, whose values are numbers or text.

    `bulk_create` takes five times as long, during which SQLite lets nobody else write.
    """
    fields = [field for field in like._meta.concrete_fields if not field.primary_key]
    alike = {
        field.column: field.get_db_prep_save(getattr(like, field.attname), connection)
        for field in fields
        if field.column not in names
    }
    columns = [f'"{name}"' for name in (*names, *alike)]
    marks, rest = ", ".join(["%s"] * len(columns)), tuple(alike.values())
    statement = f"INSERT INTO {like._meta.db_table} ({', '.join(columns)}) VALUES ({marks})"
    with connection.cursor() as cursor:
        cursor.executemany(statement, [(*row, *rest) for row in values])
