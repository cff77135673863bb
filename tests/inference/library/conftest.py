import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from fissura.jobs.running import run_job
from inference.library import stock
from inference.library.models import Query
from tests.inference.library.remembering import remember_the_stock


@pytest.fixture(autouse=True)
def small_library(work, monkeypatch):
    def run_now(job, seconds):
        run_job(job.pk)
        job.refresh_from_db()

    for module in ("editor.views", "scoring.api"):
        monkeypatch.setattr(f"inference.library.{module}.wait_for", run_now)
    monkeypatch.setattr("inference.similarity.stock.PER_ARCHETYPE", 12)
    remember_the_stock(monkeypatch)
    stock.restock()


@pytest.fixture
def ask(engineer):
    def ask(content, name="wall.json", client=engineer, **options):
        sent = {"file": SimpleUploadedFile(name, content)} | options
        return client.post("/api/queries/", sent).json()

    return ask


@pytest.fixture
def draw(engineer, work):
    """Saves a tracing as the editor does, and returns its query with the answer."""

    def draw(query=None, **changes):
        if not query:
            engineer.post("/queries/", {"start": "blank"})
        query = Query.objects.get(pk=query.pk) if query else Query.objects.first()
        sent = {"revision": query.revision, "tracing": query.traced | changes}
        response = engineer.put(f"/api/queries/{query.pk}/tracing/", sent, "application/json")
        assert response.status_code == 200, response.content
        work()
        return Query.objects.get(pk=query.pk)

    return draw
