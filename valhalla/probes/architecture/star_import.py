"""Imports that hide where names come from."""

from valhalla.index.repo import RepoIndex
from valhalla.model.facts.files import Unit
from valhalla.model.terms import Dimension, Severity
from valhalla.model.text import say
from valhalla.probes.rule import probe
from valhalla.probes.tally import Fault, Tally, core_first, repeated


@probe("star-import", Dimension.ARCHITECTURE, Severity.LOW, Unit.MODULE)
def check(repo: RepoIndex, tally: Tally) -> None:
    """A module uses `from x import *`.

    Impact: Readers and tools cannot tell where a name comes from, and a later import can replace it unseen.
    Fix: Import the names that are used.
    Counts: Files outside the tests that import anything and define something.
    Limits: Re-exports in `__init__.py`, and in files that define nothing, are exempt.
    """
    sites = []
    for file in repo.shipped:
        python = file.python
        if python.imports and (python.functions or python.classes) and not file.is_init:
            stars = [file.at(item.line) for item in python.imports if item.name == "*"]
            sites += stars
            (tally.miss if stars else tally.ok)(file.zone)
    if sites:
        first, *rest = core_first(sites)
        tally.report(
            Fault(first, "import *", repeated(say("`import *` hides where names come from."), sites), rest)
        )
