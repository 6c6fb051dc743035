"""A comparison, a diff or a batch as text in each format."""

from valhalla.records.comparison import Batch, Comparison, Diff
from valhalla.report import side_by_side
from valhalla.report.formats import as_json
from valhalla.report.pages import fill
from valhalla.report.spreadsheet import batch_csv


def comparison_texts(comparison: Comparison) -> dict[str, str]:
    """The comparison's files, by suffix."""
    return {"json": as_json(comparison)} | _pages("compare", comparison=comparison)


def diff_texts(diff: Diff) -> dict[str, str]:
    """The diff's files, by suffix."""
    return {"json": as_json(diff)} | _pages("diff", diff=diff)


def batch_texts(batch: Batch) -> dict[str, str]:
    """The batch's files, by suffix."""
    pages = _pages("batch", batch=batch, script="sort.js")
    return {"json": as_json(batch), "csv": batch_csv(batch)} | pages


def _pages(name: str, **values: object) -> dict[str, str]:
    return {suffix: fill(f"{name}.{suffix}.jinja", side=side_by_side, **values) for suffix in ("md", "html")}
