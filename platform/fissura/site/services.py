"""The processes that a supervisor starts: `python -m fissura.site.services web|QUEUE ...`."""

import os
import signal
import sys
import threading
import warnings
from contextlib import suppress
from importlib import import_module
from pathlib import Path

from fissura.loading import loading_for_good

NICENESS = {"serve": 0, "assess": 10, "train": 15}
"""Background work yields the processor to raters and queries."""
PRELOADED = {
    "serve": ["inference.library.answering"],
    "assess": ["fissura.site.urls", "inference.surveys.decks.jobs.segmenting"],
    "train": [],
}
"""These take seconds to import, which the first query or survey should not wait for."""
BACKGROUND_POLLING_S = 0.1
"""Looking for files as often as the worker of queries does would take 1.5 % of an idle core."""


def _end_with_supervisor() -> None:
    """Standard input is a pipe from the supervisor, which closes however the supervisor ends."""
    os.read(sys.stdin.fileno(), 1)
    os.killpg(0, signal.SIGKILL)


def web(host: str, port: str, processes: str) -> None:
    from granian import Granian
    from granian.constants import Interfaces
    from granian.log import LogLevels

    Granian(
        "fissura.wsgi:application",
        address=host,
        port=int(port),
        interface=Interfaces.WSGI,
        workers=int(processes),
        blocking_threads=8,
        log_level=LogLevels.error,
        respawn_failed_workers=True,
    ).serve()


def worker(queue: str) -> None:
    os.nice(NICENESS[queue])
    with suppress(OSError):  # When memory runs out, Linux then kills a job, and not the web server.
        Path("/proc/self/oom_score_adj").write_text(str(50 * NICENESS[queue]))
    if queue == "serve":
        os.environ.setdefault("OMP_NUM_THREADS", "1")  # A query is too small to share out.
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
    os.environ["CELERY_SKIP_CHECKS"] = "true"
    with loading_for_good():
        import django

        django.setup()
        from fissura.celery import app

        for module in PRELOADED[queue]:
            import_module(module)
    if queue == "serve":
        from inference.library.answering import warm_up

        warm_up()
    elif "polling_interval" in app.conf.broker_transport_options:
        app.conf.broker_transport_options["polling_interval"] = BACKGROUND_POLLING_S
    # Celery's advice against root is about pickled messages. These are JSON, and name a queue.
    warnings.filterwarnings("ignore", "You're running the worker with superuser privileges")
    alone = ["--without-gossip", "--without-mingle", "--without-heartbeat"]
    app.worker_main(["--quiet", "worker", "--pool=solo", f"--queues={queue}", *alone])


if __name__ == "__main__":
    threading.Thread(target=_end_with_supervisor, daemon=True).start()
    if sys.argv[1] == "web":
        web(*sys.argv[2:])
    else:
        worker(sys.argv[1])
