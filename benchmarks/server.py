"""A real `fissura serve` on a free port, for benchmarks and tests."""

import json
import os
import re
import signal
import socket
import subprocess
import sys
import time
from contextlib import closing, suppress
from http.client import HTTPConnection, HTTPException
from pathlib import Path
from typing import Any, Self

import psutil

FISSURA = Path(sys.executable).with_name("fissura")


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def call(
    port: int, method: str, path: str, body: object = None, *, token: str = "", **headers: str
) -> tuple[int, Any]:
    """The status, and the body: parsed if it is JSON, and otherwise as bytes."""
    if token:
        headers["Authorization"] = f"Token {token}"
    if body is not None and not isinstance(body, bytes):
        body, headers["Content-Type"] = json.dumps(body).encode(), "application/json"
    with closing(HTTPConnection("127.0.0.1", port, timeout=900)) as connection:
        connection.request(method, path, body, headers)
        response = connection.getresponse()
        content = response.read()
        is_json = content and "json" in response.getheader("Content-Type", "")
        return response.status, json.loads(content) if is_json else content


def wait_until_up(process: subprocess.Popen[bytes], port: int, path: str) -> None:
    for _ in range(6000):
        with suppress(OSError, HTTPException):
            if call(port, "GET", path)[0] == 200:
                return
        if process.poll() is not None:
            break
        time.sleep(0.05)
    raise RuntimeError("The server did not start.")


def cpu_seconds(pid: int) -> float:
    """Of a process and all its descendants, those that have ended too."""
    root = psutil.Process(pid)
    return sum(sum(process.cpu_times()[:4]) for process in [root, *root.children(recursive=True)])


class Server:
    def __init__(
        self,
        home: Path,
        *options: str,
        program: Path = FISSURA,
        command: str = "serve",
        **settings: str,
    ) -> None:
        """`command` may also be `web` or `worker`."""
        self.command = command
        self.home, self.options, self.program, self.port = home, options, program, free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.environment = os.environ | {"FISSURA_HOME": str(home / "data")} | settings
        self.log = home / "serve.log"

    def __enter__(self) -> Self:
        is_worker = self.command == "worker"
        port = [] if is_worker else ["--port", str(self.port)]
        self.home.mkdir(parents=True, exist_ok=True)
        with self.log.open("w") as log:
            self.process = subprocess.Popen(
                [self.program, self.command, *port, *self.options],
                env=self.environment,
                cwd=self.home,
                stdout=log,
                stderr=log,
                start_new_session=True,  # Its workers then yield to it, and not to other tests.
            )
        if not is_worker:
            wait_until_up(self.process, self.port, "/healthz")
        return self

    def __exit__(self, *error: object) -> None:
        self.process.send_signal(signal.SIGINT)
        self.process.wait(30)

    @property
    def admin_link(self) -> str:
        return re.findall(r"http\S+/invitation/\S+", self.log.read_text())[0]

    def run(self, *arguments: object, stderr: int | None = None) -> str:
        """The output of a `fissura` command on this server's data."""
        command = [str(self.program), *map(str, arguments)]
        return subprocess.check_output(
            command, env=self.environment, cwd=self.home, stderr=stderr, text=True
        ).strip()

    def python(self, code: str) -> str:
        return self.run("shell", "--no-imports", "--command", code)

    def add_raters(self, slug: str, count: int) -> list[str]:
        """Their tokens."""
        return self.python(
            "from django.core.management import call_command\n"
            f"for n in range({count}): call_command("
            f"'adduser', f'rater-{{n}}', role='rater', campaign={slug!r}, token=True)"
        ).split()

    def call(self, method: str, path: str, body: object = None, **headers: str) -> tuple[int, Any]:
        return call(self.port, method, path, body, **headers)
