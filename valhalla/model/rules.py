"""A rule's documentation."""

from msgspec import Struct

from valhalla.model.terms import Dimension, Severity


class RuleText(Struct, frozen=True):
    """What `valhalla explain` and the rule reference print."""

    id: str
    dimension: Dimension
    severity: Severity
    title: str
    impact: str
    fix: str
    counts: str
    limits: str
