"""What `serve`, `web` and `worker` share: their options, and starting their processes."""

import os
import socket
import subprocess
import sys
from argparse import ArgumentParser
from collections.abc import Callable, Iterable
from contextlib import closing, suppress
from ctypes.util import find_library
from http.client import HTTPConnection, HTTPException
from ipaddress import ip_address

from django.conf import settings

from fissura.accounts.actions import invite_first_admin
from fissura.commands import whole_number
from fissura.errors import Refused
from fissura.home import setting_up
from fissura.site.supervisor import Supervisor
from fissura.workers.models import WEB
from inference.library.stock import restock
from inference.registry.versions import register_starters

NAME_THE_GPU = (
    "import torch; print(torch.cuda.get_device_name() if torch.cuda.is_available() else '')"
)


def add_web_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--host", default="127.0.0.1", help="the address to listen on (127.0.0.1)")
    parser.add_argument("--port", type=whole_number(1, 65535), default=8000)
    # With two, a large report holds up at most half of the raters.
    parser.add_argument(
        "--processes", type=whole_number(1, 64), default=2, help="web processes (2)"
    )
    parser.add_argument("--no-demo", action="store_true", help="leave out the demonstration")


def stock_up(*, demo: bool) -> None:
    """The starter models and the library, which queries need."""
    with setting_up():
        if demo:
            from fissura.site.demo import add_demo_once

            add_demo_once()
        register_starters()
        restock()


def free_address(host: str, port: int) -> str:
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


def start_web(
    supervisor: Supervisor,
    say: Callable[[str], None],
    *,
    host: str,
    port: int,
    processes: int,
    demo: bool,
) -> str:
    """Returns the address for users, once the server answers."""
    if not (settings.STATIC_ROOT / "app.js").exists():
        raise Refused("The front end has not been built. Run `make install`.")
    address = free_address(host, port)
    everywhere = ip_address(address).is_unspecified
    name = "localhost" if everywhere else f"[{host}]" if ":" in host else host
    hosts = [*settings.ALLOWED_HOSTS, "*" if everywhere and not settings.PUBLIC_URL else name]
    url = settings.PUBLIC_URL or f"http://{name}:{port}"
    if path := invite_first_admin():
        say(f"Create the first admin with this one-time link:\n\n    {url}{path}\n")
    web = supervisor.start(
        WEB, address, str(port), str(processes), FISSURA_ALLOWED_HOSTS=",".join(hosts)
    )
    stock_up(demo=demo)  # The health check waits for the starter model.
    while not _answers(name.strip("[]"), port) and not supervisor.stopping.wait(0.05):
        if web.process.poll() is not None:
            raise Refused("The web server did not start. The lines above say why.")
    return url


def _answers(host: str, port: int) -> bool:
    with suppress(OSError, HTTPException), closing(HTTPConnection(host, port, timeout=1)) as server:
        server.request("GET", "/healthz")
        return server.getresponse().status == 200
    return False


def start_workers(
    supervisor: Supervisor,
    queues: Iterable[str],
    *,
    gpu: str | None = None,
    threads: int | None = None,
) -> str:
    """One process for each queue. Returns the name of their device."""
    environment = {"OMP_NUM_THREADS": str(threads)} if threads else {}
    if gpu:
        environment["CUDA_DEVICE_ORDER"] = "PCI_BUS_ID"  # As nvidia-smi numbers them.
        environment["CUDA_VISIBLE_DEVICES"] = "" if gpu == "none" else gpu
    card = gpu != "none" and _gpu_name(environment)
    if gpu not in (None, "none") and not card:
        raise Refused(
            f"PyTorch cannot use GPU {gpu}. Check that nvidia-smi lists it and that PyTorch is a "
            "CUDA build, or leave out --gpu."
        )
    cores = threads or os.cpu_count() or 1
    device = f"GPU {gpu or 0}: {card}" if card else f"CPU, {cores} core{'s' * (cores > 1)}"
    for queue in queues:
        supervisor.start(queue, device=device, **environment)
    return device


def _gpu_name(environment: dict[str, str]) -> str:
    """PyTorch is slow to load and large, so it is asked apart, and only if there is a driver."""
    if not find_library("cuda"):
        return ""
    command = [sys.executable, "-P", "-c", NAME_THE_GPU]
    asked = subprocess.run(command, env=os.environ | environment, stdout=subprocess.PIPE, text=True)
    return asked.stdout.strip()
