import socket
from argparse import ArgumentParser, ArgumentTypeError
from typing import Any

from django.conf import settings
from django.db import connection

from fissura.commands import FissuraCommand, set_up_home, whole_number
from fissura.errors import Refused
from fissura.jobs.models import Queue
from fissura.site.starting import start_workers, stock_up
from fissura.site.supervisor import Supervisor
from fissura.workers.models import Process


def gpu(text: str) -> str:
    if text.lower() != "none" and not text.isdecimal():
        raise ArgumentTypeError("give a number, as nvidia-smi lists it, or none")
    return text.lower()


class Command(FissuraCommand):
    help = "Run workers, with no web server, until Ctrl-C."
    needs_home = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--queues",
            nargs="+",
            choices=Queue.values,
            default=Queue.values,
            help="one worker starts for each; name a queue twice for two (all three)",
        )
        parser.add_argument("--gpu", type=gpu, help="a GPU's number, or none (the first, if any)")
        parser.add_argument(
            "--threads", type=whole_number(1, 1024), help="for each worker (one for each core)"
        )
        parser.add_argument(
            "--check", action="store_true", help="only tell whether this machine's workers are up"
        )

    def handle(self, *, queues: list[str], check: bool, **options: Any) -> None:
        if check:
            mine = Process.objects.alive().filter(machine=socket.gethostname(), role__in=queues)
            if not mine.exists():
                raise Refused("No worker is running on this machine.")
            return
        set_up_home()
        if connection.vendor != "sqlite" and not settings.USES_REDIS:
            self.progress(
                "Without FISSURA_BROKER_URL, a job from another machine starts seconds late."
            )
        if Queue.SERVE in queues:
            stock_up(demo=False)
        with Supervisor() as supervisor:
            device = start_workers(
                supervisor, queues, gpu=options["gpu"], threads=options["threads"]
            )
            self.say(f"Working on {', '.join(queues)} with {device}. Ctrl-C stops it.")
            supervisor.watch()
