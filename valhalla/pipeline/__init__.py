"""The only wiring: target, snapshot, facts, index, findings, review."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from valhalla.pipeline.assembly import review_of
    from valhalla.pipeline.environments import lock, repair
    from valhalla.pipeline.requests import capacity, review, rule_texts

__all__ = ["capacity", "lock", "repair", "review", "review_of", "rule_texts"]

# Loaded on first use: a review needs no search for a repair, and work on a saved one needs no analysis.
_HOMES = {
    "capacity": "requests",
    "lock": "environments",
    "repair": "environments",
    "review": "requests",
    "review_of": "assembly",
    "rule_texts": "requests",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
