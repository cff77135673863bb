from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from filelock import FileLock, Timeout

from fissura.commands import FissuraCommand
from fissura.errors import Refused
from fissura.jobs.models import Queue
from fissura.site.starting import add_web_arguments, free_address, start_web, start_workers
from fissura.site.supervisor import Supervisor


class Command(FissuraCommand):
    help = "Bring the database up to date, then run the web server and the workers until Ctrl-C."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add_web_arguments(parser)

    def handle(self, *, host: str, port: int, processes: int, no_demo: bool, **_: Any) -> None:
        free_address(host, port)
        with Supervisor() as supervisor:
            try:
                supervisor.enter_context(FileLock(settings.HOME / "serve.lock", blocking=False))
            except Timeout:
                raise Refused(
                    f"Fissura is already serving {settings.HOME}. Stop it first."
                ) from None
            url = start_web(
                supervisor, self.say, host=host, port=port, processes=processes, demo=not no_demo
            )
            start_workers(supervisor, Queue.values)
            place = settings.OBJECT_STORE or settings.HOME
            self.say(f"Fissura is at {url}/ and keeps its data in {place}. Ctrl-C stops it.")
            supervisor.watch()
