"""Files too long to hold in mind."""

from valhalla.index.repo import RepoIndex
from valhalla.model.facts.files import Unit
from valhalla.model.terms import Dimension, Severity
from valhalla.model.text import say
from valhalla.probes.rule import probe
from valhalla.probes.tally import Fault, Tally

_MOST_LINES = 1000


@probe("oversized-module", Dimension.ARCHITECTURE, Severity.LOW, Unit.MODULE)
def check(repo: RepoIndex, tally: Tally) -> None:
    """A module has more than 1,000 lines of code.

    Impact: It probably has several jobs, so a newcomer cannot find one and changes collide.
    Fix: Split it by job.
    Counts: Modules outside the tests that define functions. Blank lines, comments and docstrings are free.
    Limits: A module with few functions is taken for a data table and exempt.
    """
    for file in repo.shipped:
        python = file.python
        if not python.functions or file.is_notebook:
            continue
        if sum(function.code_lines for function in python.functions if not function.is_nested) <= _MOST_LINES:
            tally.ok(file.zone)
            continue
        message = say(
            "{path} has {lines:line/lines} of code in {count:function/functions}.",
            path=file.path,
            lines=python.code_lines,
            count=len(python.functions),
        )
        first = min([python.functions[0].line, *(definition.line for definition in python.classes)])
        tally.fail(Fault(file.at(first), file.path, message))
    tally.measure(say("Modules of a readable size"), tally.ratios())
