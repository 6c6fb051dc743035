from torch import nn

from aviary.layers.conv import Conv
from aviary.layers.depthwise import Depthwise
from aviary.layers.dilated import Dilated
from aviary.layers.gate import Gate
from aviary.layers.grouped import Grouped
from aviary.layers.peak import Peak
from aviary.layers.pointwise import Pointwise
from aviary.layers.pooling import Pooling
from aviary.layers.strip import Strip
from aviary.layers.wide import Wide

LAYERS = {
    "conv": Conv,
    "depthwise": Depthwise,
    "dilated": Dilated,
    "gate": Gate,
    "grouped": Grouped,
    "peak": Peak,
    "pointwise": Pointwise,
    "pooling": Pooling,
    "strip": Strip,
    "wide": Wide,
}


class Backbone(nn.Sequential):
    """Stages of the layers that a subclass names in `kinds`, then a classifier."""

    kinds = ()

    def __init__(self, widths, depths, classes, dropout=0.0):
        stages, previous = [], 3
        for width, depth in zip(widths, depths, strict=True):
            stages.append(nn.Conv2d(previous, width, 2, stride=2))
            stages += [LAYERS[kind](width) for _ in range(depth) for kind in self.kinds]
            previous = width
        head = [nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Dropout(dropout), nn.Linear(previous, classes)]
        super().__init__(*stages, *head)
