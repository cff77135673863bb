"""The paper's U-Net. Unlike the preset's, it may be narrower, and has a plane for each class."""

from itertools import pairwise

from torch import nn

from inference.segmentation.networks import ClassicUNet, Layer, StagedUNet

DEPTH = 3


class TileUNet(StagedUNet):
    encode = ClassicUNet.encode

    def __init__(self, *, width: int, classes: int, dropout: float) -> None:
        widths = [width << level for level in range(DEPTH + 1)]
        super().__init__(dropout, widths[-2::-1], widths[::-1], norm=False)
        self.downs = nn.ModuleList(
            nn.Sequential(Layer(before, after, norm=False), Layer(after, after, norm=False))
            for before, after in pairwise([1, *widths])
        )
        # `decode` returns the head's first plane, so that is made to hold all the classes.
        self.head = nn.Sequential(nn.Conv2d(width, classes, 1), nn.Unflatten(1, (1, classes)))  # type: ignore[assignment]
