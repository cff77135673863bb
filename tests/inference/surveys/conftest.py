import pytest

from inference.segmentation.cards import Samples
from inference.surveys.models import Survey
from tests.copies import made_once
from tests.inference.surveys.steps import depth_map, upload


@pytest.fixture(autouse=True)
def few_samples(monkeypatch):
    monkeypatch.setattr("inference.surveys.jobs.segmenting.USUAL", Samples(mcd=4, tta=1))


@pytest.fixture
def survey(request, engineer, work, tmp_path):
    """Two rows of three patches, from chainage 100 m."""
    settings = {"pixel_mm": 5, "depth_unit_mm": 1, "start_chainage_m": 100, "left_name": "down"}

    def make():
        made = upload(engineer, depth_map(tmp_path), source="depth", right_name="up", **settings)
        assert work().state == "done"
        return Survey.objects.get(pk=made["id"])

    return made_once(request, engineer.user, make)


@pytest.fixture
def colleague(sign_in):
    return sign_in("colleague", "engineer")
