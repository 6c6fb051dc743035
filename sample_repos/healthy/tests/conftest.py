import pytest
import torch

from wren.config import Config
from wren.model import Decoder


@pytest.fixture(autouse=True)
def seed():
    torch.manual_seed(0)


@pytest.fixture
def model():
    return Decoder(Config(width=16, heads=2, layers=1, context=8))
