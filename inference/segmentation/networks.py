"""The U-Nets. Only decoders drop channels, so one encoding serves every dropout sample."""

from collections.abc import Sequence
from copy import deepcopy
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from inference.segmentation.recipes import NetworkName

Keeps = Sequence[Tensor] | None
"""For each dropout layer, a factor for each sample and channel: 0, or 1 / (1 - dropout)."""


class Network(nn.Module):
    stride: int
    """Shifting the input by a multiple of this shifts the output, and changes nothing else."""
    reach: int
    """No output depends on an input that is further away than this."""
    patches_a_side = 1
    """The size of tile that fits in memory."""

    def __init__(self, dropout: float, dropped_widths: Sequence[int]) -> None:
        super().__init__()
        self.dropout, self.dropped_widths = dropout, dropped_widths
        self.drops = nn.ModuleList(nn.Dropout2d(dropout) for _ in dropped_widths)

    def encode(self, images: Tensor) -> list[Tensor]:
        raise NotImplementedError

    def decode(self, features: list[Tensor], keeps: Keeps = None) -> Tensor:
        """Logits, one plane for each image or, with `keeps`, for each sample of one image."""
        raise NotImplementedError

    def forward(self, images: Tensor, keeps: Keeps = None) -> Tensor:
        return self.decode(self.encode(images), keeps)

    def drop(self, layer: int, features: Tensor, keeps: Keeps) -> Tensor:
        if keeps is None:
            return self.drops[layer](features)
        return features * keeps[layer][:, :, None, None]

    def frozen(self) -> Network:
        """A copy for prediction. Batch norm is folded into the weights, so it cannot vary."""
        network = deepcopy(self).eval().requires_grad_(False)
        for layer in network.modules():
            if isinstance(layer, Layer) and isinstance(layer.norm, nn.BatchNorm2d):
                layer.conv = nn.utils.fuse_conv_bn_eval(layer.conv, layer.norm)
                layer.norm = nn.Identity()
        return network.to(memory_format=torch.channels_last)


class Layer(nn.Module):
    def __init__(
        self,
        before: int,
        after: int,
        *,
        size: int = 3,
        stride: int = 1,
        dilation: int = 1,
        norm: bool = True,
        relu: bool = True,
    ) -> None:
        super().__init__()
        padding = dilation * (size - 1) // 2
        self.conv = nn.Conv2d(before, after, size, stride, padding, dilation, bias=not norm)
        self.norm: nn.Module = nn.BatchNorm2d(after) if norm else nn.Identity()
        self.relu = relu
        if not norm:
            nn.init.kaiming_normal_(self.conv.weight)

    def forward(self, features: Tensor) -> Tensor:
        features = self.norm(self.conv(features))
        return features.relu_() if self.relu else features


def doubled(features: Tensor) -> Tensor:
    return functional.interpolate(features, scale_factor=2.0)


def levelled(photos: Tensor) -> Tensor:
    """Each pixel against its surroundings' colour and contrast, which evens out shade and paint."""
    detail = photos - _surroundings(photos)
    contrast = _surroundings(detail.abs().sum(dim=1, keepdim=True))
    return detail.div_(contrast.div_(3).add_(0.03))


def _surroundings(planes: Tensor) -> Tensor:
    """A smooth mean over about 24 px. Whole rows are summed and blended, which vectorises."""
    cells = functional.avg_pool2d(planes.unflatten(2, (-1, 8)).mean(dim=3), (1, 8))
    cells = functional.avg_pool2d(functional.pad(cells, (1, 1, 2, 2), "replicate"), 3, 1)
    rows = functional.interpolate(cells, scale_factor=(1.0, 8.0), mode="bilinear")[:, :, :, None]
    between = torch.linspace(1 / 16, 15 / 16, 8, device=planes.device)[:, None]
    return torch.addcmul(rows[:, :, :-1], rows.diff(dim=2), between).flatten(2, 3)[:, :, 4:-4]


class CompactUNet(Network):
    """A strided stem, additive skips, and a head that gives 4 x 4 pixels for each of its own."""

    stride, reach, patches_a_side = 16, 128, 3

    def __init__(self, channels: int, dropout: float) -> None:
        super().__init__(dropout, (32, 32))
        self.quarter = nn.Sequential(
            Layer(channels, 16, size=4, stride=2), Layer(16, 32, stride=2), Layer(32, 32)
        )
        self.eighth = nn.Sequential(Layer(32, 64, stride=2), Layer(64, 64))
        self.sixteenth = Layer(64, 96, stride=2)
        self.context = nn.ModuleList([Layer(96, 96), Layer(96, 96, dilation=2), Layer(96, 96)])
        self.to_eighth, self.mix_eighth = nn.Conv2d(96, 64, 1), Layer(64, 64)
        self.to_quarter, self.mix_quarter = nn.Conv2d(64, 32, 1), Layer(32, 32)
        self.head = nn.Conv2d(32, 16, 1)

    def encode(self, images: Tensor) -> list[Tensor]:
        return [self.with_context(self.quarter(images))]

    def with_context(self, quarter: Tensor) -> Tensor:
        eighth = self.eighth(quarter)
        context = self.sixteenth(eighth)
        for layer in self.context:
            context = context + layer(context)
        eighth = self.mix_eighth(eighth + doubled(self.to_eighth(context)))
        return quarter + doubled(self.to_quarter(eighth))

    def decode(self, features: list[Tensor], keeps: Keeps = None) -> Tensor:
        mixed = self.mix_quarter(self.drop(0, features[0], keeps))
        return functional.pixel_shuffle(self.head(self.drop(1, mixed, keeps)), 4)[:, 0]


class LevelledUNet(CompactUNet):
    """For joints in photos: it evens out the light, and a skip from the stem sharpens the edges."""

    reach = 160

    def __init__(self, channels: int, dropout: float) -> None:
        super().__init__(channels, dropout)
        self.refine, self.from_half = Layer(32, 32), Layer(16, 32, size=2, stride=2, relu=False)

    def encode(self, images: Tensor) -> list[Tensor]:
        stem, *rest = self.quarter
        half = features = stem(self.evened(images))
        for layer in rest:
            features = layer(features)
        return [self.refine(self.with_context(features)) + self.from_half(half)]

    def evened(self, images: Tensor) -> Tensor:
        return levelled(images)


class ReliefUNet(LevelledUNet):
    """For joints in depth maps. It also sees the finest relief at one strength everywhere, so that
    a nearly flush joint shows as well beside a deep spall or a rock face as on a plain wall."""

    def __init__(self, channels: int, dropout: float) -> None:
        super().__init__(2 * channels, dropout)

    def evened(self, images: Tensor) -> Tensor:
        cells = functional.pad(functional.avg_pool2d(images, 2), (1, 1, 1, 1), "replicate")
        cells = cells[..., :-2, :] + cells[..., 1:-1, :] + cells[..., 2:, :]
        cells = (cells[..., :-2] + cells[..., 1:-1] + cells[..., 2:]) / 9
        fine = images - functional.interpolate(cells, scale_factor=2.0, mode="bilinear")
        size = fine.abs()
        fine /= _surroundings(size).add_(size, alpha=0.3).add_(0.005)
        return torch.cat([2 * images, fine], dim=1).contiguous(memory_format=torch.channels_last)


class StagedUNet(Network):
    """The usual decoder: at each stage double the size, join the skip, and convolve twice."""

    def __init__(
        self, dropout: float, skips: Sequence[int], widths: Sequence[int], *, norm: bool = True
    ) -> None:
        """`skips` are the encoder's widths below its deepest, and `widths` start with that."""
        super().__init__(dropout, widths[:-1])
        self.ups = nn.ModuleList(nn.ConvTranspose2d(a, b, 2, 2) for a, b in pairwise(widths))
        self.stages = nn.ModuleList(
            _twice(skip + width, width, norm) for skip, width in zip(skips, widths[1:], strict=True)
        )
        self.head = nn.Conv2d(widths[-1], 1, 1)

    def decode(self, features: list[Tensor], keeps: Keeps = None) -> Tensor:
        *skips, deep = features
        for number, (up, stage) in enumerate(zip(self.ups, self.stages, strict=True)):
            deep = up(self.drop(number, deep, keeps))
            deep = stage(torch.cat([skips.pop().expand(len(deep), -1, -1, -1), deep], dim=1))
        return self.head(deep)[:, 0]


class ClassicUNet(StagedUNet):
    """Ronneberger's, with padding. The deck paper's has a depth of 3, and no batch norm."""

    def __init__(self, channels: int, dropout: float, *, depth: int, norm: bool) -> None:
        widths = [64 << level for level in range(depth + 1)]
        super().__init__(dropout, widths[-2::-1], widths[::-1], norm=norm)
        self.stride, self.reach = 2**depth, 7 * 2**depth
        self.downs = nn.ModuleList(_twice(a, b, norm) for a, b in pairwise([channels, *widths]))

    def encode(self, images: Tensor) -> list[Tensor]:
        features: list[Tensor] = []
        for down in self.downs:
            features.append(down(functional.max_pool2d(features[-1], 2) if features else images))
        return features


class Residual(nn.Module):
    def __init__(self, before: int, after: int) -> None:
        super().__init__()
        stride = after // before
        self.first, self.second = (
            Layer(before, after, stride=stride),
            Layer(after, after, relu=False),
        )
        self.shortcut = (
            Layer(before, after, size=1, stride=stride, relu=False) if stride > 1 else nn.Identity()
        )

    def forward(self, features: Tensor) -> Tensor:
        return (self.second(self.first(features)) + self.shortcut(features)).relu_()


class ResNetUNet(StagedUNet):
    """Its encoder is ResNet-18, which can start from ImageNet's weights."""

    stride, reach = 32, 320

    def __init__(self, dropout: float) -> None:
        super().__init__(dropout, (256, 128, 64, 64, 3), (512, 256, 128, 64, 32, 16))
        self.stem = Layer(3, 64, size=7, stride=2)
        self.levels = nn.ModuleList(
            nn.Sequential(Residual(a, b), Residual(b, b))
            for a, b in pairwise([64, 64, 128, 256, 512])
        )

    def encode(self, images: Tensor) -> list[Tensor]:
        images = (images.expand(-1, 3, -1, -1) + 0.1) * 2.2  # ImageNet's mean and spread.
        features = [images, self.stem(images)]
        deep = functional.max_pool2d(features[-1], 3, 2, 1)
        for level in self.levels:
            features.append(deep := level(deep))
        return features


def build(name: NetworkName, *, channels: int, dropout: float) -> Network:
    match name:
        case "compact":
            return CompactUNet(channels, dropout)
        case "levelled":
            return LevelledUNet(channels, dropout)
        case "relief":
            return ReliefUNet(channels, dropout)
        case "classic":
            return ClassicUNet(channels, dropout, depth=4, norm=True)
        case "deck":
            return ClassicUNet(channels, dropout, depth=3, norm=False)
        case "resnet18":
            return ResNetUNet(dropout)


def _twice(before: int, after: int, norm: bool) -> nn.Sequential:
    return nn.Sequential(Layer(before, after, norm=norm), Layer(after, after, norm=norm))
