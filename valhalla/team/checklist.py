"""The deployment checklist, as far as notes need it."""

from collections.abc import Sequence
from typing import Protocol

from valhalla.model.digests import digest_of
from valhalla.model.review import Evidence, Review
from valhalla.model.text import Message


class Item(Protocol):
    """A checklist item."""

    key: str
    claim: Message
    standing: str
    evidence: Sequence[Evidence]


def checklist_of(review: Review) -> dict[str, Item]:
    """The review's items by their lasting keys."""
    deployment = getattr(review, "deployment", None)
    return {item.key: item for item in deployment.checklist} if deployment else {}


def item_digest(item: Item) -> str:
    """What the source shows about an item, apart from line numbers and wording."""
    return digest_of(item.standing, sorted({evidence.location.path for evidence in item.evidence}))
