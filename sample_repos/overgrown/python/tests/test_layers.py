import torch

from aviary.layers.conv import Conv
from aviary.layers.gate import Gate


def test_conv_keeps_the_shape():
    x = torch.randn(2, 8, 4, 4)
    assert Conv(8)(x).shape == x.shape


def test_gate():
    print(Gate(8)(torch.randn(2, 8, 4, 4)))
