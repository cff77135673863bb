"""What `backup`, `restore` and `move` have in common."""

import signal
import sqlite3
import threading
from argparse import ArgumentParser
from collections.abc import Iterator
from contextlib import contextmanager

from django.db import Error

from fissura.errors import Refused


def add_replace(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--replace",
        action="store_true",
        help="delete what the installation holds; not needed if that is only the demonstration",
    )


@contextmanager
def explaining(what: str) -> Iterator[None]:
    """However the work is stopped, it tidies up and ends with one message."""
    signals = (signal.SIGTERM, signal.SIGHUP) * (
        threading.current_thread() is threading.main_thread()
    )
    handlers = {n: signal.getsignal(n) for n in signals if signal.getsignal(n) != signal.SIG_IGN}
    for number in handlers:  # A hang-up stays ignored under nohup.
        signal.signal(number, signal.default_int_handler)
    try:
        yield
    except KeyboardInterrupt:
        raise Refused(f"{what} was interrupted. Run the same command again.") from None
    except Refused as error:  # It names the disk that is full, which may not be the server's.
        raise Refused(error) from None
    except (OSError, Error, sqlite3.Error) as error:
        raise Refused(
            f"{what} failed: {str(error).strip()}. Put that right, and run the same command again."
        ) from None
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)


def report_lost(names: list[str], outcome: str) -> None:
    if names:
        raise Refused(
            f"{outcome} But the store has lost {len(names):,} of the files that the database "
            f"names, such as {names[0]}. Fetch them from an earlier backup, or delete what uses "
            "them."
        )
