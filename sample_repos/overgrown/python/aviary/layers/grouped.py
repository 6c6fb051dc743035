from torch import nn


class Grouped(nn.Module):
    def __init__(self, width: int):
        super().__init__()
        self.mix = nn.Conv2d(width, width, 3, padding=1, groups=4)
        self.norm = nn.BatchNorm2d(width)

    def forward(self, x):
        return x + self.norm(self.mix(x))
