"""What keeps a restore from destroying an installation by accident."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from django.conf import settings
from django.db import connection
from django.db.models import Model
from django.utils import timezone
from filelock import FileLock, Timeout

from fissura.accounts.models import User
from fissura.errors import Refused
from fissura.files.models import Pairing
from fissura.jobs.models import Job, State
from fissura.site.backups.stores import FILES, PAIRING
from fissura.site.demo import demo_campaign
from fissura.workers.models import SILENCE, Process
from inference.library.models import Case, Query
from inference.registry.models import DataSet, Experiment, ModelVersion
from inference.surveys.models import Survey
from labelling.models import Campaign, Table


def has_table(model: type[Model]) -> bool:
    return model._meta.db_table in connection.introspection.table_names()


@contextmanager
def stopped(home: Path) -> Iterator[None]:
    """`fissura serve` of any version holds this lock, and so cannot start meanwhile either."""
    try:
        lock = FileLock(home / "serve.lock", blocking=False).acquire()
    except Timeout:
        raise Refused(f"Fissura is serving {home}. Stop it first.") from None
    with lock:
        yield


def require_no_processes() -> None:
    """They would go on with the secret key, models and jobs that they have in memory."""
    names: set[str] = set()
    if has_table(Process):
        names.update(Process.objects.alive().values_list("name", flat=True))
    if has_table(Job):  # A command runs its own job.
        lately = (timezone.now() - SILENCE, timezone.now() + SILENCE)
        running = Job.objects.filter(state=State.RUNNING, heard_at__range=lately)
        names.update(running.values_list("worker", flat=True))
    if machines := sorted({name.rpartition(":")[0] for name in names}):
        raise Refused(
            f"Fissura is running on {', '.join(machines)}. Stop its web servers, workers and "
            f"commands first. One that was killed counts for {SILENCE.seconds} seconds."
        )


def require_nothing_to_lose(doomed: set[str]) -> None:
    """The starters and the demonstration do not count. `doomed` names the files that would go."""
    found = _own_work()
    if any(name.startswith("catalogue/") for name in doomed):
        found.append("a catalogue")
    marks = {name for name in doomed if name.startswith(PAIRING)}
    paired = marks and marks == {FILES + pairing.key for pairing in Pairing.objects.all()}
    if not (found or paired) and any(name.startswith(FILES) for name in doomed):
        found.append(f"another database's files, in {settings.OBJECT_STORE or settings.HOME}")
    if found:
        raise Refused(
            f"This installation already holds {', '.join(found)}. Add --replace to delete all that "
            "it holds, or point the settings at an empty one."
        )


def _own_work() -> list[str]:
    demo = campaign.pk if (campaign := demo_campaign()) else 0
    rows = {
        "accounts": User.objects.all(),
        "campaigns": Campaign.objects.exclude(pk=demo),
        "ratings tables": Table.objects.all(),
        "queries": Query.objects.filter(demo=False),
        "cases": Case.objects.all(),
        "surveys": Survey.objects.filter(demo=False),
        "models": ModelVersion.objects.filter(starter="").exclude(snapshot__campaign=demo),
        "data sets": DataSet.objects.all(),
        "experiments": Experiment.objects.all(),
    }
    return [name for name, found in rows.items() if found.exists()]
