from torch import nn


class Pooling(nn.Module):
    def __init__(self, width: int):
        super().__init__()
        self.mix = nn.AvgPool2d(3, stride=1, padding=1)
        self.norm = nn.BatchNorm2d(width)

    def forward(self, x):
        return x + self.norm(self.mix(x))
