"""What a Celery worker does when a message wakes it."""

from fissura.celery import app
from fissura.jobs.running import run_job

app.task(name="fissura.run_job")(run_job)
