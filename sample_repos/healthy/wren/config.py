"""The sizes of a model."""

import tomllib
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Config:
    """Everything needed to rebuild a model from its weights."""

    width: int
    heads: int
    layers: int
    context: int

    def __post_init__(self) -> None:
        if self.width % self.heads:
            raise ValueError(f"width {self.width} is not a multiple of {self.heads} heads")


def load_config(path: Path) -> Config:
    """Read a TOML file. An unknown key is an error."""
    return Config(**tomllib.loads(path.read_text()))
