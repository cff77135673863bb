import pytest

from inference.segmentation.cards import Samples
from tests.inference.surveys.decks.steps import mosaic, upload


@pytest.fixture(autouse=True)
def few_samples(monkeypatch):
    monkeypatch.setattr("inference.surveys.decks.jobs.segmenting.SAMPLES", Samples(mcd=2, tta=1))


@pytest.fixture
def deck(engineer, work, tmp_path):
    return upload(engineer, work, mosaic(tmp_path))
