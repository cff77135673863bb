"""A survey that is shared out, a tile a part, against the same survey in one job."""

from importlib import import_module

import numpy as np
import pytest
from django.apps import apps

from benchmarks.scaling import digest
from fissura.jobs.actions import rescue
from fissura.jobs.models import Job
from fissura.jobs.running import run_job
from inference.segmentation.cards import Samples
from inference.segmentation.rescaling import Mapper
from inference.surveys import launching
from inference.surveys.jobs import mapping
from inference.surveys.models import Part, Survey
from tests.inference.segmentation.walls import write_tiff
from tests.inference.surveys import steps
from tests.inference.surveys.decks import steps as decks


@pytest.fixture(autouse=True)
def small_tiles(monkeypatch):
    monkeypatch.setattr("inference.segmentation.rescaling.MOST_PATCHES_A_SIDE", 1)
    for kind in ("jobs.segmenting.USUAL", "decks.jobs.segmenting.SAMPLES"):
        monkeypatch.setattr(f"inference.surveys.{kind}", Samples(mcd=2, tta=1))


@pytest.fixture
def tunnel(engineer, tmp_path):
    """Uploads a lining of three tiles."""
    path = write_tiff(tmp_path / "map.tif", steps.depths()[:120])
    return lambda: steps.upload(engineer, path, source="depth", pixel_mm=5, depth_unit_mm=1)["id"]


@pytest.fixture
def deck(engineer, tmp_path):
    """Uploads a deck of two tiles. It has no pixel size, so its scale is guessed."""
    path = write_tiff(tmp_path / "deck.tif", decks.celsius().astype("f4"))
    return lambda: decks.upload(engineer, lambda: None, path, readings="C").pk


@pytest.fixture
def mapped(monkeypatch):
    """The left edge of each tile that the model is run on."""
    lefts, real = [], Mapper.map

    def noted(mapper, tile, samples):
        lefts.append(tile.box.left)
        return real(mapper, tile, samples)

    monkeypatch.setattr(Mapper, "map", noted)
    return lefts


def work_backwards():
    """Returns how many parts there were. Each job meets a worker that remembers nothing."""
    parts = 0
    while job := Job.objects.filter(state="queued").first():
        mapping._studies.clear()
        run_job(job.pk)
        parts += bool(job.parent_id)
    return parts


@pytest.mark.parametrize(("kind", "tiles"), [("tunnel", 3), ("deck", 2)])
def test_a_shared_survey_is_the_same_to_the_last_bit(request, work, monkeypatch, kind, tiles):
    upload = request.getfixturevalue(kind)
    whole = upload()
    work()
    assert not Job.objects.exclude(stage="").exists()
    monkeypatch.setattr(mapping, "UNDIVIDED_TILES", 0)
    shared = upload()
    assert work_backwards() == 2 * tiles
    assert digest(shared) == digest(whole)
    if kind == "deck":
        shapes = [
            [d.shape for d in decks.Deck.objects.get(pk=pk).defects.all()] for pk in (whole, shared)
        ]
        assert shapes[0] == shapes[1] != []
    assert not Part.objects.exists()


@pytest.mark.both_stacks
def test_tiles_that_one_job_left_are_kept_when_it_resumes_in_parts(
    tunnel, engineer, mapped, monkeypatch
):
    """This is also how 0.2.0 leaves a large survey."""
    survey, real = Survey.objects.get(pk=tunnel()), mapping.map_tile

    def killed_at_the_second(*arguments):
        if mapped:
            raise KeyboardInterrupt
        real(*arguments)

    run_job(survey.jobs.get().pk)
    job = launching.under_way(survey, "segmenting.segment")
    with monkeypatch.context() as patch:
        patch.setattr(mapping, "map_tile", killed_at_the_second)
        with pytest.raises(KeyboardInterrupt):
            run_job(job.pk)
    rescue(Job.objects.all(), "Killed.")
    monkeypatch.setattr(mapping, "UNDIVIDED_TILES", 0)
    run_job(job.pk)
    shown = engineer.get(f"/api/surveys/{survey.pk}/").json()["jobs"]
    assert [step["state"] for step in shown] == ["running", "done"]
    assert "Waiting for a worker" in engineer.get(survey.get_absolute_url()).text
    for part in [*job.parts.order_by("number"), job]:
        run_job(part.pk)
    assert mapped == [0, 384, 768]
    assert np.mean((steps.labels(survey) == 1) == steps.JOINTS[:120]) > 0.9


def work_until(reached):
    while not reached():
        run_job(Job.objects.waiting()[0].pk)


@pytest.mark.parametrize("overtaken", [False, True])
def test_sampling_starts_while_the_first_maps_are_written(tunnel, mapped, monkeypatch, overtaken):
    monkeypatch.setattr(mapping, "UNDIVIDED_TILES", 0)
    survey, real = Survey.objects.get(pk=tunnel()), mapping.write_maps

    def while_another_worker_samples(*arguments):
        monkeypatch.setattr(mapping, "write_maps", real)
        work_until(lambda: not Job.objects.waiting() if overtaken else len(mapped) == 4)
        assert len(mapped) == (6 if overtaken else 4)
        return real(*arguments)

    monkeypatch.setattr(mapping, "write_maps", while_another_worker_samples)
    work_until(lambda: not Job.objects.waiting())
    survey.refresh_from_db()
    assert (len(mapped), survey.assessment.sampled, Part.objects.count()) == (6, True, 0)
    assert [job.state for job in survey.jobs.filter(title__startswith="Sample")] == ["done"]
    assert set(survey.assessment.files) >= {"mask.tif", "mcd.tif"}


def test_sampling_that_0_2_0_left_half_done_goes_on_as_sampling(tunnel, mapped, monkeypatch):
    monkeypatch.setattr(mapping, "UNDIVIDED_TILES", 0)
    survey = Survey.objects.get(pk=tunnel())
    work_until(lambda: len(mapped) == 4)
    job = survey.jobs.get(title__startswith="Sample")
    job.parts.all().delete()
    del job.arguments["sampling"]
    survey.jobs.filter(pk=job.pk).update(state="queued", arguments=job.arguments)
    Part.objects.update(sampled=False)
    import_module("inference.surveys.migrations.0004_passes").name_the_passes(apps, None)
    work_until(lambda: not Job.objects.waiting())
    survey.refresh_from_db()
    assert (len(mapped), survey.assessment.sampled) == (6, True)
    assert set(survey.assessment.files) >= {"mask.tif", "mcd.tif"}


def test_a_new_survey_does_not_wait_for_the_sampling_of_another(tunnel, monkeypatch):
    monkeypatch.setattr(mapping, "UNDIVIDED_TILES", 0)
    earlier = Survey.objects.get(pk=tunnel())
    work_until(earlier.jobs.filter(title__startswith="Sample", state="parked").exists)
    later = tunnel()
    work_until(lambda: Survey.objects.get(pk=later).inventory)
    assert not Part.objects.exists()
    assert not Survey.objects.get(pk=earlier.pk).assessment.sampled


def test_a_report_that_waits_for_the_model_leaves_the_worker_to_it(deck, engineer, monkeypatch):
    survey = decks.Deck.objects.get(pk=deck())
    work_until(lambda: Survey.objects.get().assessment)
    monkeypatch.setattr(mapping, "UNDIVIDED_TILES", 0)
    assert not decks.use(engineer, survey, "prepare", "area", kind="shadow", start=400)
    engineer.post(f"/decks/{survey.pk}/reports/")
    for _ in range(2):
        run_job(Job.objects.waiting()[0].pk)
    assert Job.objects.waiting()[0].parent
    assert "Waiting for the model" in decks.page(engineer, survey, "reports/")
    work_until(survey.deliveries.exists)
    assert "Out of date" not in decks.page(engineer, survey, "reports/")
