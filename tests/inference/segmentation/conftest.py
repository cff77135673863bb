import pytest
import torch

from inference.segmentation.cards import starter_of
from inference.segmentation.files import load_model


@pytest.fixture(scope="session")
def mortar():
    return load_model(starter_of("mortar"))


@pytest.fixture
def full_precision(monkeypatch):
    """As on a processor without bfloat16."""
    monkeypatch.setattr(torch.cpu, "get_capabilities", dict)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
