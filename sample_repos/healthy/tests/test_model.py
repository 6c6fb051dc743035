import pytest
import torch

from wren.model import attend


def reference_attention(query, key, value):
    scores = query @ key.mT / query.shape[-1] ** 0.5
    future = torch.ones_like(scores, dtype=torch.bool).triu(1)
    return scores.masked_fill(future, -torch.inf).softmax(-1) @ value


def test_attention_matches_the_reference():
    inputs = torch.randn(3, 1, 2, 5, 4)
    torch.testing.assert_close(attend(*inputs), reference_attention(*inputs))


def test_later_tokens_change_nothing(model):
    first, second = model(torch.tensor([[1, 2, 3], [1, 2, 9]]))
    torch.testing.assert_close(first[:2], second[:2])


def test_a_long_input_is_refused(model):
    with pytest.raises(ValueError, match="context"):
        model(torch.zeros(1, 9, dtype=torch.long))
