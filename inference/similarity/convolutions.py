"""Convolutional encoders: the paper's, and that of model files in format 1."""

import torch
from torch import Tensor, nn

CHANNELS, ROWS, COLUMNS = 3, 32, 64
DIMENSIONS = 24


class _Convolutional(nn.Sequential):
    def forward(self, input: Tensor) -> Tensor:
        pixels = input[:, :CHANNELS].contiguous(memory_format=torch.channels_last).float() / 255
        for layer in self:
            pixels = layer(pixels)
        return pixels


def paper_encoder(questions: int, *, narrowing: int) -> nn.Module:
    """Eight hidden layers of convolution, max pooling and dense units, with 2e8 parameters.

    The paper's text gives no more than that, so the sizes are assumed. `narrowing` divides them.
    """
    first, second, third, dense = (size // narrowing for size in (32, 64, 128, 8192))
    return _Convolutional(
        *(nn.Conv2d(CHANNELS, first, 5, padding=2), nn.ReLU()),
        nn.MaxPool2d(2),
        *(nn.Conv2d(first, second, 3, padding=1), nn.ReLU()),
        nn.MaxPool2d(2),
        *(nn.Conv2d(second, third, 3, padding=1), nn.ReLU()),
        *(nn.Conv2d(third, third, 3, padding=1), nn.ReLU()),
        nn.Flatten(),
        *(nn.Linear(third * (ROWS // 4) * (COLUMNS // 4), dense), nn.ReLU()),
        *(nn.Linear(dense, dense), nn.ReLU()),
        nn.Linear(dense, questions * DIMENSIONS),
        nn.Unflatten(1, (questions, DIMENSIONS)),
    )


def _stage(inputs: int, outputs: int, *, kernel: int = 3, stride: int = 2) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, bias=False),
        nn.BatchNorm2d(outputs),
        nn.ReLU(inplace=True),
    )


def first_format_encoder(questions: int) -> nn.Module:
    return _Convolutional(
        _stage(CHANNELS, 16, kernel=5),
        _stage(16, 32),
        _stage(32, 48),
        _stage(48, 48, stride=1),
        nn.Flatten(),
        nn.Linear(48 * (ROWS // 8) * (COLUMNS // 8), 192),
        nn.ReLU(inplace=True),
        nn.Linear(192, questions * DIMENSIONS),
        nn.Unflatten(1, (questions, DIMENSIONS)),
    )
