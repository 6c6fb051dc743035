"""The table of model types."""

from functools import cache
from importlib.resources import files
from typing import Literal

import msgspec
import tomli

Pattern = Literal[
    "uniform", "period", "upper", "lower-alternate", "chunked", "interval", "offset", "listed", "parallel"
]


class Family(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """One row; model_families.toml explains the fields."""

    pattern: Pattern = "uniform"
    mlp: Literal["gated", "plain"] | None = None
    defaults: dict[str, int | bool] = {}


@cache
def families() -> dict[str, Family]:
    """Every row, by `model_type`."""
    text = files("valhalla.knowledge").joinpath("model_families.toml").read_text(encoding="utf-8")
    return msgspec.convert(tomli.loads(text), dict[str, Family])
