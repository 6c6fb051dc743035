"""The decoder."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from wren.config import Config
from wren.tokenizer import VOCABULARY


def attend(query: Tensor, key: Tensor, value: Tensor) -> Tensor:
    """Causal attention over tensors of shape (batch, heads, time, head_size)."""
    return functional.scaled_dot_product_attention(query, key, value, is_causal=True)


class Block(nn.Module):
    """Attention and a feed-forward layer, each behind its own norm."""

    def __init__(self, config: Config) -> None:
        super().__init__()
        self.heads = config.heads
        self.norm = nn.LayerNorm(config.width)
        self.project_in = nn.Linear(config.width, 3 * config.width)
        self.project_out = nn.Linear(config.width, config.width)
        self.feed_forward = nn.Sequential(
            nn.LayerNorm(config.width),
            nn.Linear(config.width, 4 * config.width),
            nn.GELU(),
            nn.Linear(4 * config.width, config.width),
        )

    def forward(self, hidden: Tensor) -> Tensor:
        """Map (batch, time, width) to the same shape."""
        batch, time, width = hidden.shape
        packed = self.project_in(self.norm(hidden)).view(batch, time, 3, self.heads, -1)
        mixed = attend(*packed.permute(2, 0, 3, 1, 4))
        hidden = hidden + self.project_out(mixed.transpose(1, 2).reshape(batch, time, width))
        return hidden + self.feed_forward(hidden)


class Decoder(nn.Module):
    """Predicts each byte from those before it."""

    def __init__(self, config: Config) -> None:
        super().__init__()
        self.context = config.context
        self.embedding = nn.Embedding(VOCABULARY, config.width)
        # Small, because the tied output layer would otherwise start out overconfident.
        nn.init.normal_(self.embedding.weight, std=0.02)
        self.positions = nn.Parameter(torch.zeros(config.context, config.width))
        self.blocks = nn.Sequential(*(Block(config) for _ in range(config.layers)))
        self.norm = nn.LayerNorm(config.width)

    def forward(self, tokens: Tensor) -> Tensor:
        """Map tokens (batch, time) to logits (batch, time, vocabulary)."""
        _, time = tokens.shape
        if time > self.context:
            raise ValueError(f"{time} tokens exceed the context of {self.context}")
        hidden = self.blocks(self.embedding(tokens) + self.positions[:time])
        return self.norm(hidden) @ self.embedding.weight.T
