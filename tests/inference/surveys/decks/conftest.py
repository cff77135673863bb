import pytest

from inference.segmentation.cards import Samples
from tests.copies import made_once
from tests.inference.surveys.decks.steps import mosaic, upload


@pytest.fixture(autouse=True)
def few_samples(monkeypatch):
    monkeypatch.setattr("inference.surveys.decks.jobs.segmenting.SAMPLES", Samples(mcd=2, tta=1))


@pytest.fixture
def deck(request, engineer, work, tmp_path):
    return made_once(request, engineer.user, lambda: upload(engineer, work, mosaic(tmp_path)))
