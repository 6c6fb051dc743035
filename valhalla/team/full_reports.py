"""Gives each candidate of a comparison a full report to link to."""

import os
import re
from collections.abc import Callable, Sequence
from pathlib import Path

from valhalla.records.review import Review
from valhalla.records.text import Message
from valhalla.report.storage import holds, save
from valhalla.team.compare import labels_of
from valhalla.team.folders import folder_for, source_of
from valhalla.team.opening import annotated, folder_of, is_saved, notes_for


def with_reports(
    names: Sequence[str],
    reviews: Sequence[Review],
    output: Path | None,
    warn: Callable[[Message], object],
    cache: bool,
) -> tuple[list[Review], list[str | None]]:
    """The reviews with their notes, and the folder of each one's reports as seen from `output`.

    A saved review keeps the reports beside it. The others are written under `output`, if there is one.
    """
    saved = [Path(name) for name in names if is_saved(name)]
    noted, folders = [], []
    for name, review, label in zip(names, reviews, labels_of(reviews), strict=True):
        folder = _reports_beside(Path(name)) if Path(name) in saved else None
        if output and not folder:
            usual = output / (re.sub(r"[^\w+.@-]+|^\.|(?<=^comparison)\.", "_", label)[:60] or "repo")
            folder = folder_for(review, name, usual)
            while any(holds(folder, each) for each in saved):  # what is being compared is never replaced
                folder /= "latest"
            if Path(name) not in saved:
                review = annotated(review, notes_for(name, None, folder, warn), name, None, cache)
            save(review, folder, source_of(review, name, folder))
        noted.append(review)
        folders.append(os.path.relpath(folder, output or Path()) if folder else None)
    return noted, folders


def _reports_beside(saved: Path) -> Path | None:
    folder = folder_of(saved)
    return folder if holds(folder, saved) and (folder / "report.html").is_file() else None
