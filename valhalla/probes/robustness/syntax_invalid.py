"""Python files that Python cannot load."""

from valhalla.analyses.repo import Repo
from valhalla.probes.rule import probe
from valhalla.probes.tally import Fault, Tally
from valhalla.program.files import Site
from valhalla.program.zones.evidence import zone_of
from valhalla.records.facts.files import Format
from valhalla.records.places import Location
from valhalla.records.terms import Consequence, Dimension
from valhalla.records.text import say


@probe("syntax-invalid", Dimension.ROBUSTNESS, Consequence.CANNOT_START)
def check(repo: Repo, tally: Tally) -> None:
    """A Python file does not parse as Python 3.

    Impact: Importing or running it raises SyntaxError, and this review could not read it.
    Fix: Correct the line, or remove the file.
    Counts: Nothing here; the gated score already allows for what an unread file may hide.
    Limits: Only a file's first error is found. Notebooks and templates are not judged.
    """
    reasons = {
        Site(Location(path, unread.invalid_line), "", zone_of(path, None)): unread.reason
        for path, file in repo.files.items()
        if file.format in (Format.PYTHON, Format.SETUP_PY)
        if (unread := file.facts.unread) and unread.invalid_line
    }
    if not reasons:
        return
    first, *rest = repo.places.first(reasons)
    message = say("Python 3 cannot parse this file: {reason}.", reason=reasons[first])
    if rest:
        message = say(
            "{message} It rejects {count:more file/more files} too.", message=message, count=len(rest)
        )
    tally.report(Fault(first, "syntax", message, rest))
