from concurrent.futures import ThreadPoolExecutor, wait

import pytest
from django.db import connection, transaction

from fissura import sql

WAITING = """SELECT 1 FROM pg_locks JOIN pg_stat_activity USING (pid)
    WHERE NOT granted AND datname = current_database()"""


@pytest.fixture
def elsewhere(transactional_db):
    """Runs a function on a connection of its own, and gives its future."""

    def closing(function, *arguments):
        try:
            return function(*arguments)
        finally:
            connection.close()

    with ThreadPoolExecutor(8) as pool:
        yield lambda *call: pool.submit(closing, *call)


@pytest.fixture
def meanwhile(elsewhere):
    """Within a transaction, starts another and lets it run until it ends or waits for a lock."""

    def meanwhile(*call):
        assert connection.in_atomic_block
        future = elsewhere(*call)
        while wait([future], 0.01).not_done and not sql.first_row(WAITING):
            sql.first_row("SELECT pg_stat_clear_snapshot()")
        return future

    return meanwhile


@pytest.fixture
def overlapping(meanwhile):
    """The results of two changes, of which the second starts before the first has committed."""

    def overlapping(first, second=None):
        with transaction.atomic():
            result, future = first(), meanwhile(second or first)
        return result, future.result(30)

    return overlapping
