"""The answers in the order in which an adopter asks."""

from valhalla.records.review import Review
from valhalla.report.answers import (
    activity,
    commercial,
    exposure,
    fetches,
    fit,
    followed,
    footing,
    vulnerabilities,
)
from valhalla.report.answers.row import Row


def rows(review: Review) -> list[Row]:
    """Every answer after whether it starts, which has a headline of its own."""
    subjects = (fit, followed, commercial, fetches, exposure, vulnerabilities, footing, activity)
    return [row for subject in subjects for row in subject.rows(review)]
