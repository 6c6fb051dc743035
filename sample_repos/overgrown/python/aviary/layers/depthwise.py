from torch import nn


class Depthwise(nn.Module):
    def __init__(self, width: int):
        super().__init__()
        self.mix = nn.Conv2d(width, width, 7, padding=3, groups=width)
        self.norm = nn.BatchNorm2d(width)

    def forward(self, x):
        return x + self.norm(self.mix(x))
