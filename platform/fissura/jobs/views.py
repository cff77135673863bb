from typing import Any

from django.http import FileResponse, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from fissura import storage
from fissura.accounts.access import ENGINEERS, UserRequest, allow
from fissura.deleting import Deletion, confirm
from fissura.jobs import actions
from fissura.jobs.charts import loss_chart
from fissura.jobs.models import STOPPED, Job, JobQuerySet, Queue
from fissura.templating import page_of


def _job(request: UserRequest, pk: int) -> Job:
    return get_object_or_404(Job.objects.visible_to(request.user), pk=pk)


def _loose(request: UserRequest) -> JobQuerySet:
    """Stopped jobs that belong to nothing with which they, and their uploads, would be deleted."""
    stopped = Job.objects.visible_to(request.user).filter(state__in=STOPPED, subject="")
    return stopped.exclude(queue=Queue.SERVE)


@allow(ENGINEERS)
def jobs(request: UserRequest) -> HttpResponse:
    page = page_of(request, Job.objects.visible_to(request.user))
    context = {"page": page, "live": any(job.unfinished for job in page)}
    return render(request, "jobs/list.html", context)


@allow(ENGINEERS)
def job(request: UserRequest, pk: int) -> HttpResponse:
    found = _job(request, pk)
    context: dict[str, Any] = {"job": found, "chart": found.curves and loss_chart(found.curves)}
    context["loose"] = found.state in STOPPED and _loose(request).filter(pk=pk).exists()
    if found.stage:
        workers = found.parts_by_worker
        done = sum(worker["done"] for worker in workers)
        context |= {"workers": workers, "done": done, "parts": found.current_parts.count()}
    return render(request, "jobs/detail.html", context)


@allow(ENGINEERS)
def picture(request: UserRequest, pk: int) -> FileResponse:
    return storage.jpeg_response(_job(request, pk).picture)


@allow(ENGINEERS)
@require_POST
def cancel(request: UserRequest, pk: int) -> HttpResponse:
    actions.cancel(_job(request, pk))
    return redirect("job", pk)


@allow(ENGINEERS)
@require_POST
def retry(request: UserRequest, pk: int) -> HttpResponse:
    actions.retry(_job(request, pk))
    return redirect("job", pk)


@allow(ENGINEERS)
def delete(request: UserRequest, pk: int) -> HttpResponse:
    found = get_object_or_404(_loose(request), pk=pk)
    deletion = Deletion(
        f"the job “{found}”",
        _loose(request).filter(pk=pk).delete,
        back=found,
        then="jobs",
        goes={"part(s)": found.parts.all()},
        note="Its log goes too, with any upload or unfinished work that trying again would use.",
    )
    return confirm(request, deletion)
