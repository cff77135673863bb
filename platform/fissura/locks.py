"""Locks by name, which last until the transaction ends. docs/architecture.md gives their order.

SQLite runs one transaction at a time, so there they are always free. On PostgreSQL they are
advisory locks: unlike a row's, they are granted in turn, and foreign keys do not wait for them.
"""

import hashlib
from collections.abc import Collection
from typing import Any

from django.core.exceptions import ObjectDoesNotExist
from django.db import connection
from django.db.transaction import TransactionManagementError

from fissura import sql
from fissura.errors import Refused


def _ask(function: str, name: str) -> bool:
    if not connection.in_atomic_block:
        raise TransactionManagementError(f"Outside a transaction, {name} would not stay locked.")
    if connection.vendor == "sqlite":
        return True
    number = int.from_bytes(hashlib.sha256(name.encode()).digest()[:8], signed=True)
    return sql.first_row(f"SELECT {function}(%s)", number) != (False,)


def lock(name: str, *, shared: bool = False) -> None:
    _ask("pg_advisory_xact_lock" + "_shared" * shared, name)


def lock_if_free(name: str) -> bool:
    return _ask("pg_try_advisory_xact_lock", name)


def hold(row: Any, *, keeping: Collection[str] = ()) -> None:
    """Lock the row's `subject`, and read it afresh but for the fields that it is `keeping`."""
    lock(row.subject)
    reread(row, keeping=keeping)


def reread(row: Any, *, keeping: Collection[str] = ()) -> None:
    others = [field.name for field in row._meta.concrete_fields if field.name not in keeping]
    try:
        row.refresh_from_db(fields=others if keeping else None)
    except ObjectDoesNotExist:
        raise Refused(f"That {row._meta.verbose_name} has just been deleted.") from None
