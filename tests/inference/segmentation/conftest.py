import pytest
import torch

from inference.segmentation.cards import Samples, starter_of
from inference.segmentation.evaluation import evaluate
from inference.segmentation.files import load_model


@pytest.fixture(scope="session")
def mortar():
    return load_model(starter_of("mortar"))


@pytest.fixture
def few_samples(monkeypatch):
    """For scoring a trained model, or comparing some."""
    monkeypatch.setitem(evaluate.__kwdefaults__, "samples", Samples(mcd=2, tta=1))


@pytest.fixture
def full_precision(monkeypatch):
    """As on a processor without bfloat16."""
    monkeypatch.setattr(torch.cpu, "get_capabilities", dict)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
