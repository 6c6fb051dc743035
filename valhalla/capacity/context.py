"""How many tokens a model takes, going by its positions and RoPE scaling."""

from typing import NamedTuple

from valhalla.capacity.config import ModelConfig


class Scaling(NamedTuple):
    """A config's RoPE scaling."""

    key: str
    kind: str
    factor: float | None
    original: int | None


def positions_of(config: ModelConfig) -> int | None:
    """The number of positions that the config states."""
    value = config.get("max_position_embeddings")
    return value if type(value) is int and 0 < value < 2**32 else None


def scaling_of(config: ModelConfig) -> Scaling | None:
    """None where positions are not scaled."""
    for key in ("rope_scaling", "rope_parameters"):
        table = config.table(key)
        kind = table.get("rope_type") or table.get("type")
        if isinstance(kind, str) and kind not in ("default", "mrope"):
            factor, original = table.get("factor"), table.get("original_max_position_embeddings")
            is_number = isinstance(factor, int | float) and 0 < factor < 2**20
            return Scaling(
                key, kind, factor if is_number else None, original if type(original) is int else None
            )
    return None


def context_limit(config: ModelConfig) -> int | None:
    """The stated positions, or what YaRN stretches them to where that is more."""
    positions, scaling = positions_of(config), scaling_of(config)
    if positions and scaling and scaling.kind == "yarn" and scaling.factor:
        return max(positions, int((scaling.original or positions) * scaling.factor))
    return positions


def furthest_reach(config: ModelConfig) -> int | None:
    """The most that the config can mean: linear and dynamic scaling leave the stated positions unscaled."""
    limit, scaling = context_limit(config), scaling_of(config)
    if limit and scaling and scaling.kind in ("linear", "dynamic") and scaling.factor:
        return max(limit, int(limit * scaling.factor))
    return limit
