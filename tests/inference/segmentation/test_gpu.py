"""A job can move between a GPU and a processor. Where there is a GPU, all other tests use it."""

from contextlib import contextmanager
from unittest import mock

import numpy as np
import pytest
import torch
from PIL import Image

from inference.segmentation.cards import Samples
from tests.inference.segmentation.test_sampling import whole
from tests.inference.segmentation.test_training import lesson_of
from tests.inference.segmentation.walls import example

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="PyTorch finds no GPU.")


@contextmanager
def on(device):
    with mock.patch("torch.cuda.is_available", return_value=device == "cuda"):
        yield


def test_a_gpu_finds_the_mask_that_a_processor_finds(mortar, data):
    source = example(np.asarray(Image.open(data / "mortar-photos/val/images/056.jpg")))
    found = []
    for device in ("cpu", "cuda"):
        with on(device):
            found.append(whole(source, mortar.network, Samples(mcd=8, tta=8)))
    (ours, first), (theirs, second) = found
    assert (ours[0] != theirs[0]).sum() <= 2
    assert abs(ours[1] - theirs[1]).max() < 1e-3
    assert abs(ours[2:] - theirs[2:]).max() < 0.05
    assert first[:, 2:] == pytest.approx(second[:, 2:], abs=0.02)


@pytest.mark.parametrize("devices", [("cpu", "cuda"), ("cuda", "cpu")])
def test_a_training_resumes_on_the_other_device(devices, few_samples):
    checkpoint = None
    for device in devices:
        with on(device):
            training = lesson_of(steps=40).training
            if checkpoint:
                training.resume(checkpoint)
            training.run_round()
            checkpoint = training.checkpoint()
        assert next(training.network.parameters()).device.type == device
    assert [past.step for past in training.history] == [2, 4]
