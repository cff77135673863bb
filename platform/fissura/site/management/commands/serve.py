import signal
import socket
import threading
from argparse import ArgumentParser
from contextlib import ExitStack, closing, suppress
from http.client import HTTPConnection, HTTPException
from ipaddress import ip_address
from typing import Any

from django.conf import settings
from filelock import FileLock, Timeout

from fissura.accounts.actions import invite_first_admin
from fissura.commands import FissuraCommand, whole_number
from fissura.errors import Refused
from fissura.jobs.models import Queue
from fissura.site.supervisor import Service
from inference.library.stock import restock
from inference.registry.versions import register_starters


class Command(FissuraCommand):
    help = "Bring the database up to date, then run the web server and the workers until Ctrl-C."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--host", default="127.0.0.1", help="the address to listen on (127.0.0.1)"
        )
        parser.add_argument("--port", type=whole_number(1, 65535), default=8000)
        parser.add_argument("--no-demo", action="store_true", help="leave out the demonstration")

    def handle(self, *, host: str, port: int, no_demo: bool, **options: Any) -> None:
        if not (settings.STATIC_ROOT / "app.js").exists():
            raise Refused("The front end has not been built. Run `make install`.")
        address = _free_address(host, port)
        everywhere = ip_address(address).is_unspecified
        name = "localhost" if everywhere else f"[{host}]" if ":" in host else host
        hosts = [*settings.ALLOWED_HOSTS, "*" if everywhere and not settings.PUBLIC_URL else name]
        environment = {"FISSURA_HOME": str(settings.HOME), "FISSURA_ALLOWED_HOSTS": ",".join(hosts)}
        url = settings.PUBLIC_URL or f"http://{name}:{port}"
        stopping = threading.Event()
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            signal.signal(number, lambda *_: stopping.set())
        with ExitStack() as stack:
            try:
                stack.enter_context(FileLock(settings.HOME / "serve.lock", blocking=False))
            except Timeout:
                raise Refused(
                    f"Fissura is already serving {settings.HOME}. Stop it first."
                ) from None
            if path := invite_first_admin():
                self._say(f"Create the first admin with this one-time link:\n\n    {url}{path}\n")
            services = []

            def start(*arguments: str) -> None:
                services.append(Service(*arguments, environment=environment))
                stack.callback(services[-1].stop)

            start("web", address, str(port))
            self._prepare(demo=not no_demo)
            while not _answers(name.strip("[]"), port) and not stopping.wait(0.05):
                if services[0].process.poll() is not None:
                    raise Refused("The web server did not start. The lines above say why.")
            for queue in Queue.values:
                start(queue)
            self._say(
                f"Fissura is at {url}/ and keeps its data in {settings.HOME}. Ctrl-C stops it."
            )
            while not stopping.wait(0.2):
                for service in services:
                    service.revive()

    def _prepare(self, *, demo: bool) -> None:
        """This runs while the web server starts. Its health check waits for the starter model."""
        if demo:
            from fissura.site.demo import add_demo_once

            add_demo_once()
        register_starters()
        restock()  # Only queries need it, and their worker starts after this.

    def _say(self, text: str) -> None:
        self.stdout.write(text + "\n")
        self.stdout.flush()


def _free_address(host: str, port: int) -> str:
    """Granian would silently share the port with another of its kind, so it is tried here."""
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        with socket.create_server((host, port), family=family) as probe:
            return str(probe.getsockname()[0])
    except OSError as error:
        raise Refused(
            f"Cannot listen on {host}, port {port}: {error.strerror}. Choose another with --port "
            "or --host, or with `make run PORT=8001`."
        ) from error


def _answers(host: str, port: int) -> bool:
    with suppress(OSError, HTTPException), closing(HTTPConnection(host, port, timeout=1)) as server:
        server.request("GET", "/healthz")
        return server.getresponse().status == 200
    return False
