from celery import Celery

app = Celery("fissura", include=["fissura.jobs.worker"])
app.config_from_object("django.conf:settings", namespace="CELERY")
