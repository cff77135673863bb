"""Copying every table between SQLite and PostgreSQL, with its ids and its next id."""

from collections.abc import Iterator
from typing import Any

from django.apps.registry import Apps
from django.core.management.color import no_style
from django.db import Error
from django.db.backends.base.base import BaseDatabaseWrapper as Database
from django.db.models import AutoField, Field, Model

from fissura.errors import Refused

BATCH = 500
SPELT_DIFFERENTLY = {
    f"{kind}Field" for kind in ("Date", "DateTime", "Decimal", "Duration", "Time", "UUID")
}
"""Other values pass from one driver to the other as they are, which is several times as fast."""


def tables(apps: Apps) -> list[type[Model]]:
    """With those of many-to-many fields. A child model's table has only its own columns."""
    models = apps.get_models(include_auto_created=True)
    return [model for model in models if model._meta.managed and not model._meta.proxy]


def columns(model: type[Model]) -> list[Field[Any, Any]]:
    return [field for field in model._meta.local_fields if field.concrete and not field.generated]


def copy_rows(models: list[type[Model]], source: Database, target: Database) -> int:
    """Replaces the target's rows, and returns their number. Call it in a transaction of each."""
    with target.cursor() as cursor:
        for statement in target.ops.sql_flush(no_style(), [m._meta.db_table for m in models]):
            cursor.execute(statement)
    for model in models:
        try:
            if target.vendor == "postgresql":
                _copy_into_postgresql(model, source, target)
            else:
                _insert_into_sqlite(model, source, target)
        except Error as error:
            raise Refused(f"The table {model._meta.db_table} cannot be copied: {error}") from error
        if _count(model, source) != _count(model, target):
            raise Refused(f"The table {model._meta.db_table} changed as it was copied. Try again.")
        if isinstance(model._meta.pk, AutoField):
            _set_last_id(model, target, _last_id(model, source))
    target.check_constraints()
    return sum(_count(model, target) for model in models)


def _names(model: type[Model]) -> tuple[str, str]:
    return f'"{model._meta.db_table}"', ", ".join(f'"{c.column}"' for c in columns(model))


def _one(database: Database, query: str, *values: Any) -> Any:
    with database.cursor() as cursor:
        cursor.execute(query, values)
        return (cursor.fetchone() or [None])[0]


def _count(model: type[Model], database: Database) -> int:
    return _one(database, f"SELECT count(*) FROM {_names(model)[0]}")


def _read(model: type[Model], source: Database, target: Database) -> Iterator[list[Any]]:
    table, names = _names(model)
    respelt = [
        (n, field, column, source.ops.get_db_converters(column))
        for n, field in enumerate(columns(model))
        if (column := field.get_col(table)).output_field.get_internal_type() in SPELT_DIFFERENTLY
    ]
    with source.chunked_cursor() as cursor:
        cursor.execute(f"SELECT {names} FROM {table}")
        while batch := cursor.fetchmany(BATCH):
            for row in map(list, batch):
                for n, field, column, converters in respelt:
                    for convert in converters:
                        row[n] = convert(row[n], column, source)
                    row[n] = field.get_db_prep_value(row[n], target)
                yield row


def _read_as_stored(model: type[Model], source: Database) -> Iterator[tuple[Any, ...]]:
    """From SQLite. A plus hides a column's type, by which the driver would parse its values."""
    names = ", ".join(f'+"{field.column}"' for field in columns(model))
    with source.cursor() as cursor:
        cursor.execute(f"SELECT {names} FROM {_names(model)[0]}")
        yield from cursor


def _insert_into_sqlite(model: type[Model], source: Database, target: Database) -> None:
    (table, names), marks = _names(model), ", ".join(["%s"] * len(columns(model)))
    alike = source.vendor == target.vendor
    rows: Any = _read_as_stored(model, source) if alike else _read(model, source, target)
    with target.cursor() as cursor:
        cursor.executemany(f"INSERT INTO {table} ({names}) VALUES ({marks})", rows)


def _copy_into_postgresql(model: type[Model], source: Database, target: Database) -> None:
    statement = "COPY {} ({}) FROM STDIN".format(*_names(model))
    with target.cursor() as cursor, target.wrap_database_errors, cursor.copy(statement) as copy:
        for row in _read(model, source, target):
            copy.write_row(row)


def _sequence(model: type[Model], database: Database) -> str:
    query = "SELECT pg_get_serial_sequence(%s, %s)"
    return _one(database, query, _names(model)[0], model._meta.pk.column)


def _last_id(model: type[Model], database: Database) -> int:
    """It may be of a deleted row, which links, jobs and the audit trail can still name."""
    if database.vendor == "postgresql":
        query = f"SELECT last_value - (NOT is_called)::int FROM {_sequence(model, database)}"
        given = _one(database, query)
    else:
        given = _one(
            database, "SELECT seq FROM sqlite_sequence WHERE name = %s", model._meta.db_table
        )
    used = _one(database, f'SELECT max("{model._meta.pk.column}") FROM {_names(model)[0]}')
    return max(given or 0, used or 0)


def _set_last_id(model: type[Model], database: Database, last: int) -> None:
    with database.cursor() as cursor:
        if database.vendor == "postgresql":  # Unlike setval, this can be rolled back.
            cursor.execute(f"ALTER SEQUENCE {_sequence(model, database)} RESTART WITH {last + 1}")
        else:
            cursor.execute("DELETE FROM sqlite_sequence WHERE name = %s", [model._meta.db_table])
            cursor.execute(
                "INSERT INTO sqlite_sequence VALUES (%s, %s)", [model._meta.db_table, last]
            )
