from wren.generate import generate
from wren.train import train


def test_training_lowers_the_loss(model):
    losses = train(model, "ab" * 20, steps=50)
    assert losses[-1] < losses[0]


def test_generation_keeps_the_prompt(model):
    assert generate(model, "ab", count=12).startswith("ab")
