"""The denoiser."""

import torch
from diffusers import ConfigMixin, ModelMixin


class Heron(ModelMixin, ConfigMixin):
    """Predicts the noise in a sketch, given the bytes of a prompt."""

    config_name = "config.json"

    def __init__(self, width: int = 64) -> None:
        super().__init__()
        self.text = torch.nn.EmbeddingBag(256, width)
        self.down = torch.nn.Conv2d(1, width, 3, padding=1)
        self.up = torch.nn.Conv2d(width, 1, 3, padding=1)

    def forward(self, image: torch.Tensor, text: torch.Tensor) -> torch.Tensor:
        """(batch, 1, height, width) and (batch, bytes) to (batch, 1, height, width)."""
        return self.up(torch.relu(self.down(image) + self.text(text)[:, :, None, None]))
