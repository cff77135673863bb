from django.conf import settings
from django.db import connection
from django.http import HttpResponse
from django.shortcuts import render

from fissura import storage
from fissura.accounts.access import ADMINS, UserRequest, allow
from fissura.jobs.models import Job, State
from fissura.workers.models import Process
from fissura.workers.queues import standings


@allow(ADMINS)
def workers(request: UserRequest) -> HttpResponse:
    alive = set(Process.objects.alive().values_list("name", flat=True))
    jobs = {job.worker: job for job in Job.objects.filter(state=State.RUNNING)}
    processes = [(p, p.name in alive, jobs.get(p.name)) for p in Process.objects.all()]
    context = {
        "queues": standings(),
        "processes": processes,
        "mixed": len({process.version for process, is_alive, _ in processes if is_alive}) > 1,
        "database": connection.display_name,
        "redis": settings.USES_REDIS,
        "store": settings.OBJECT_STORE,
        "room_bytes": storage.room_bytes(),
    }
    return render(request, "workers/list.html", context)
