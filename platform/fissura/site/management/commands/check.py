from django.core.management.base import CommandParser
from django.core.management.commands import check


class Command(check.Command):
    """Settings can be checked before there is a database. `--database default` checks that too."""

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.set_defaults(databases=[])
