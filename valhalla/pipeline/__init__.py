"""The only wiring: target, snapshot, facts, index, findings, review."""

from valhalla.pipeline.assembly import review_of
from valhalla.pipeline.requests import capacity, lock, review, rule_texts

__all__ = ["capacity", "lock", "review", "review_of", "rule_texts"]
