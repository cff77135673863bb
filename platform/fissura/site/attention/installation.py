"""Failed jobs, models that are not in use yet, and the disk."""

from django.conf import settings
from django.db.models import Exists, OuterRef
from django.template.defaultfilters import filesizeformat, truncatechars
from django.urls import reverse
from django.utils import timezone

from fissura import storage
from fissura.accounts.models import User
from fissura.jobs.models import Job, Queue, State
from fissura.site.attention.lines import MOST, RECENT, Line, capped
from inference.registry.models import SIMILARITY, ModelVersion
from inference.surveys.models import Tuning

LITTLE_ROOM_BYTES = 2 * 2**30


def failed_jobs(user: User) -> list[Line]:
    """But for those that have been started afresh, and queries, which fail as one watches."""
    again = Job.objects.filter(
        parent=None, subject=OuterRef("subject"), title=OuterRef("title"), pk__gt=OuterRef("pk")
    )
    jobs = (
        Job.objects.visible_to(user)
        .filter(~Exists(again), state=State.FAILED, ended_at__gt=timezone.now() - RECENT)
        .exclude(queue=Queue.SERVE, owner__isnull=False)
        .select_related("owner")
    )
    return capped((_failure(job, user) for job in jobs[: MOST + 1]), "failed jobs", "jobs")


def _failure(job: Job, user: User) -> Line:
    whose = f" (asked for by {job.owner})" if job.owner and job.owner != user else ""
    text = f"It failed{whose}. {truncatechars(job.message, 160)}"
    return Line(job, text, "See the job", job.get_absolute_url(), urgent=True)


def new_models() -> list[Line]:
    """The newest of each kind, if it is newer than the active one. A survey's own do not count."""
    general = ModelVersion.objects.filter(
        ~Exists(Tuning.objects.filter(version=OuterRef("pk"))), starter=""
    ).exclude(snapshot__campaign__simulated=True)
    later = {"kind": OuterRef("kind"), "pk__gt": OuterRef("pk")}
    versions = general.filter(
        ~Exists(general.filter(**later)),
        ~Exists(ModelVersion.objects.filter(active=True, **later)),
        active=False,
        created_at__gt=timezone.now() - RECENT,
    )
    return [
        Line(
            version,
            f"It is newer than the active {version.kind} model. Activate it if it scores better.",
            "See its scores",
            version.get_absolute_url(),
        )
        for version in versions
        if version.kind != SIMILARITY or version.card.answers_queries
    ]


def full_disk() -> list[Line]:
    if (room := storage.room_bytes()) >= LITTLE_ROOM_BYTES:
        return []
    text = f"It has room for {filesizeformat(room)} more, and then uploads and jobs will stop."
    if settings.OBJECT_STORE:
        text, action, route = f"{text} Free some space on it.", "See the machines", "workers"
    else:
        text, action, route = f"{text} Delete old surveys.", "See the surveys", "surveys"
    return [Line("The web server's disk is nearly full", text, action, reverse(route), urgent=True)]
