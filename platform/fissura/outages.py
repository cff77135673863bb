"""Failures of what Fissura stands on, in words that say what to do."""

import errno
import sqlite3

from django.db import InterfaceError, OperationalError

from fissura.errors import Unavailable

DISK_FULL = (
    "The disk is full. What was saved before is safe. Free some space, or ask an admin to, and "
    "then try again."
)
NO_MEMORY = "It ran out of memory. Close other programs or use a larger machine, and try again."
NO_DATABASE = (
    "The database is not answering. What was saved before is safe. Try again in a minute. If it "
    "goes on, an admin should check that the database is running and that DATABASE_URL is right."
)
PASSING_IN_SQLITE = (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_IOERR)
POSTGRESQL_DISK_FULL = "53100"


def outage_behind(error: BaseException | None) -> str | None:
    """It looks at the causes too, since a reader may have blamed its file."""
    while error:
        if found := _outage(error):
            return found
        error = error.__cause__ if error.__suppress_context__ else error.__context__
    return None


def _outage(error: BaseException) -> str | None:
    if isinstance(error, Unavailable):
        return str(error)
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
        return DISK_FULL
    if _is_out_of_memory(error):
        return NO_MEMORY
    if isinstance(error, OperationalError | InterfaceError):
        if isinstance(cause := error.__cause__, sqlite3.Error):
            code = getattr(cause, "sqlite_errorcode", 0) & 0xFF
            passing = NO_DATABASE if code in PASSING_IN_SQLITE else None
            return DISK_FULL if code == sqlite3.SQLITE_FULL else passing
        return DISK_FULL if getattr(cause, "sqlstate", "") == POSTGRESQL_DISK_FULL else NO_DATABASE
    return None


def _is_out_of_memory(error: BaseException) -> bool:
    """PyTorch and GDAL have errors of their own, and the web process imports no PyTorch."""
    return (
        isinstance(error, MemoryError)
        or (isinstance(error, OSError) and error.errno == errno.ENOMEM)
        or type(error).__name__.endswith("OutOfMemoryError")
        or (isinstance(error, RuntimeError) and "can't allocate memory" in str(error))
    )
