"""Keeping the web server and the workers alive, and stopping them together."""

import logging
import os
import signal
import subprocess
import sys
import time
from contextlib import suppress

from fissura.jobs.actions import rescue
from fissura.jobs.models import Job
from fissura.jobs.running import worker_name

RESTART_PAUSE_S = 2.0
"""The least time between two starts, so that a process that cannot start does not spin."""
GRACE_S = 2.0

logger = logging.getLogger(__name__)


class Service:
    def __init__(self, *arguments: str, environment: dict[str, str]) -> None:
        self.arguments, self.environment = arguments, environment
        self._start()

    def _start(self) -> None:
        self.started_at = time.monotonic()
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", "fissura.site.services", *self.arguments],
            stdin=subprocess.PIPE,
            env=os.environ | self.environment,
            process_group=0,  # In a session of its own, Linux would ignore its low priority.
        )

    def _end(self, cause: str, *, crashed: bool) -> None:
        """Kill whatever is left of its process group, and hand its job on at once."""
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.communicate()
        rescue(Job.objects.filter(worker=worker_name(self.process.pid)), cause, crashed=crashed)

    def revive(self) -> None:
        code = self.process.poll()
        if code is None or time.monotonic() - self.started_at < RESTART_PAUSE_S:
            return
        logger.warning("The %s process ended with code %s. Restarting it.", self.arguments[0], code)
        killed = "Its worker was killed, which most often means that memory ran out."
        self._end(killed if code == -signal.SIGKILL else "Its worker stopped.", crashed=True)
        self._start()

    def stop(self) -> None:
        """The web server may finish its requests. Jobs resume, so workers are not waited for."""
        if self.arguments[0] == "web":
            self.process.terminate()
            with suppress(subprocess.TimeoutExpired):
                self.process.wait(GRACE_S)
        self._end("Fissura was stopped.", crashed=False)
