"""What a Celery worker does: it runs jobs, and sweeps for those that have been dropped."""

import logging
import threading
import time
from typing import Any

from celery.signals import worker_ready

from fissura.celery import app
from fissura.jobs.actions import sweep
from fissura.jobs.running import HEARTBEAT_S, run_job

logger = logging.getLogger(__name__)

app.task(name="fissura.run_job")(run_job)


def _keep_sweeping() -> None:
    while True:
        try:
            sweep()
        except Exception:
            logger.exception("The sweep failed, and will run again")
        time.sleep(2 * HEARTBEAT_S)


def _start_sweeping(**kwargs: Any) -> None:
    threading.Thread(target=_keep_sweeping, daemon=True).start()


worker_ready.connect(_start_sweeping)
