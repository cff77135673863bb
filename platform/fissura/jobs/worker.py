"""What a Celery worker does when a message wakes it."""

from fissura.celery import app
from fissura.jobs.running import run_waiting

app.task(name="fissura.run_waiting")(run_waiting)
