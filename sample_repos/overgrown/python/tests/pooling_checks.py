import torch

from aviary.layers.pooling import Pooling


def test_pooling_keeps_the_shape():
    assert Pooling(8)(torch.ones(2, 8, 4, 4)).shape == (2, 8, 4, 4)
