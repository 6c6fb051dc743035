"""Reviews open-source model repos without running them.

The names in `__all__` are the public API, described in docs/api.md. Every submodule is internal.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from valhalla.pipeline import repair, review
    from valhalla.records.errors import TargetError, ValhallaError
    from valhalla.records.places import Location
    from valhalla.records.repair import Repair
    from valhalla.records.review import Finding, Review
    from valhalla.report.formats import render_report
    from valhalla.report.storage import write_reports
    from valhalla.team.saved import load_review

__all__ = [
    "Finding",
    "Location",
    "Repair",
    "Review",
    "TargetError",
    "ValhallaError",
    "load_review",
    "render_report",
    "repair",
    "review",
    "write_reports",
]

# Loaded on first use, so that `valhalla --help` and each worker start without the analysis.
_HOMES = {
    "Finding": "records.review",
    "Location": "records.places",
    "Repair": "records.repair",
    "Review": "records.review",
    "TargetError": "records.errors",
    "ValhallaError": "records.errors",
    "load_review": "team.saved",
    "render_report": "report.formats",
    "repair": "pipeline",
    "review": "pipeline",
    "write_reports": "report.storage",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'valhalla' has no attribute {name!r}")
    return getattr(import_module(f"valhalla.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
