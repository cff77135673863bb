"""What Fissura's commands have in common."""

from argparse import ArgumentTypeError
from collections.abc import Callable
from typing import Any

from django.conf import settings
from django.core.management.base import BaseCommand, CommandError
from django.db import DatabaseError

from fissura.audit.recording import recording_command
from fissura.errors import Refused
from fissura.home import prepare_home
from fissura.outages import outage_behind


class FissuraCommand(BaseCommand):
    """Sets up FISSURA_HOME if the command needs it, and turns a refusal into one message."""

    needs_home = True
    requires_system_checks = []
    suppressed_base_arguments = {
        *("--version", "--verbosity", "--settings", "--pythonpath"),
        *("--traceback", "--no-color", "--force-color"),
    }

    def execute(self, *args: Any, **options: Any) -> str | None:
        try:
            if self.needs_home:
                set_up_home()
            with recording_command(self.__module__.rpartition(".")[2], options):
                return super().execute(*args, **options)
        except Exception as error:
            if not (reason := outage_behind(error)) and not isinstance(error, Refused):
                raise
            said = f" ({str(error).strip()})" * isinstance(error, DatabaseError)
            raise CommandError(f"{reason or error}{said}") from error

    def progress(self, message: str) -> None:
        self.stderr.write(message, style_func=str)

    def say(self, message: str) -> None:
        """At once, though the command runs on."""
        self.stdout.write(message + "\n")
        self.stdout.flush()


def set_up_home() -> None:
    try:
        prepare_home()
    except OSError as error:
        raise Refused(
            f"The data folder {settings.HOME} cannot be used: {error.strerror}. "
            "Set FISSURA_HOME to a folder that you can write to."
        ) from error


def number(lowest: float, highest: float) -> Callable[[str], float]:
    """An argument type."""

    def number(text: str) -> float:
        if not lowest <= float(text) <= highest:
            raise ArgumentTypeError(f"give a number from {lowest} to {highest:,}")
        return float(text)

    return number


def whole_number(lowest: int, highest: int) -> Callable[[str], int]:
    """An argument type."""

    def parse(text: str) -> int:
        if not text.isdecimal() or not lowest <= int(text) <= highest:
            raise ArgumentTypeError(f"give a whole number from {lowest} to {highest:,}")
        return int(text)

    return parse
