from argparse import ArgumentParser
from typing import Any

from fissura.commands import FissuraCommand
from fissura.site.starting import add_web_arguments, start_web
from fissura.site.supervisor import Supervisor


class Command(FissuraCommand):
    help = "Bring the database up to date, then run the web server, with no workers, until Ctrl-C."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add_web_arguments(parser)

    def handle(self, *, host: str, port: int, processes: int, no_demo: bool, **_: Any) -> None:
        with Supervisor() as supervisor:
            url = start_web(
                supervisor, self.say, host=host, port=port, processes=processes, demo=not no_demo
            )
            self.say(f"Fissura is at {url}/. Its jobs need `fissura worker`. Ctrl-C stops it.")
            supervisor.watch()
