"""The only wiring: target, snapshot, facts, index, findings, review."""

from valhalla.pipeline.assembly import review_of
from valhalla.pipeline.requests import capacity, review, rule_texts

__all__ = ["capacity", "review", "review_of", "rule_texts"]
