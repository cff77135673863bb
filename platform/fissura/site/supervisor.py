"""Keeping a machine's web server and workers alive, and stopping them together."""

import logging
import os
import signal
import socket
import subprocess
import sys
import threading
import time
from contextlib import ExitStack, suppress
from importlib.metadata import version
from typing import Self

from django.conf import settings
from django.db import Error, connection
from django.utils import timezone

from fissura.jobs.actions import rescue
from fissura.jobs.models import Job
from fissura.jobs.running import worker_name
from fissura.workers.housekeeping import keep_house
from fissura.workers.models import WEB, Process

RESTART_PAUSE_S = 2.0
"""The least time between two starts, so that a process that cannot start does not spin."""
GRACE_S = 2.0

logger = logging.getLogger(__name__)


class Service:
    def __init__(
        self, role: str, *arguments: str, device: str, environment: dict[str, str]
    ) -> None:
        self.role, self.arguments, self.device = role, arguments, device
        self.environment = os.environ | {"FISSURA_HOME": str(settings.HOME)} | environment
        self._start()

    def _start(self) -> None:
        self.started_at = time.monotonic()
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", "fissura.site.services", self.role, *self.arguments],
            stdin=subprocess.PIPE,
            env=self.environment,
            process_group=0,  # In a session of its own, Linux would ignore its low priority.
        )
        self.row = Process(
            name=worker_name(self.process.pid),
            machine=socket.gethostname(),
            role=self.role,
            device=self.device,
            version=version("fissura"),
            started_at=timezone.now(),
        )

    def _end(self, cause: str, *, crashed: bool) -> None:
        """Kill whatever is left of its process group, and hand its job on at once."""
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.communicate()
        with suppress(Error):  # If the database is away, the sweep will find the job.
            rescue(Job.objects.filter(worker=self.row.name), cause, crashed=crashed)
            Process.objects.filter(pk=self.row.name).delete()
        connection.close()

    def revive(self) -> None:
        code = self.process.poll()
        if code is None or time.monotonic() - self.started_at < RESTART_PAUSE_S:
            return
        logger.warning("The %s process ended with code %s. Restarting it.", self.role, code)
        killed = "Its worker was killed, which most often means that memory ran out."
        self._end(killed if code == -signal.SIGKILL else "Its worker stopped.", crashed=True)
        self._start()

    def stop(self) -> None:
        """The web server may finish its requests. Jobs resume, so workers are not waited for."""
        if self.role == WEB:
            self.process.terminate()
            with suppress(subprocess.TimeoutExpired):
                self.process.wait(GRACE_S)
        self._end("Its worker was stopped.", crashed=False)


class Supervisor(ExitStack):
    def __enter__(self) -> Self:
        self.services: list[Service] = []
        self.stopping = threading.Event()
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            signal.signal(number, lambda *_: self.stopping.set())
        return super().__enter__()

    def start(self, role: str, *arguments: str, device: str = "", **environment: str) -> Service:
        self.services.append(
            service := Service(role, *arguments, device=device, environment=environment)
        )
        self.callback(service.stop)
        return service

    def watch(self) -> None:
        """Until a signal asks it to stop."""
        connection.close()
        keep_house(self._running, self.stopping)
        while not self.stopping.wait(0.2):
            for service in self.services:
                service.revive()

    def _running(self) -> list[Process]:
        return [service.row for service in self.services if service.process.poll() is None]
