"""Opens a saved review for a caller that may pass it on."""

import os

from valhalla.records.review import Review
from valhalla.report import storage
from valhalla.team.quotations import remasked


def load_review(path: str | os.PathLike[str]) -> Review:
    """Open a saved review.json, or the folder that holds one. An older release's secrets are masked."""
    return remasked(storage.load_review(path))
