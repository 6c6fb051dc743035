"""Switches that only the source reveals."""

from valhalla.index.config.alignment import Alignment
from valhalla.index.flow.values import Mode
from valhalla.index.repo import RepoIndex
from valhalla.knowledge import outside_tools
from valhalla.model.facts.files import Unit
from valhalla.model.terms import Dimension, Severity
from valhalla.model.text import say
from valhalla.probes.rule import probe
from valhalla.probes.tally import Fault, Tally, core_first


@probe("env-undocumented", Dimension.DOCUMENTATION, Severity.LOW, Unit.CLAIM)
def check(repo: RepoIndex, tally: Tally) -> None:
    """The code reads an environment variable that no doc names.

    Impact: Behaviour differs between machines for a reason that only a search of the source reveals.
    Fix: List the variable, its default and its effect in the docs.
    Counts: Variables that Python outside the tests reads. One passes if a page of docs names it, or if a
    script, image, compose file, .env example or the code itself sets it. Those of launchers, the system
    and common libraries are exempt.
    Limits: Names that are built at run time are not seen, nor are docs kept outside the repo.
    """
    config = repo.view(Alignment)
    for name, accesses in config.variables.code_reads.items():
        if outside_tools.owner_of_variable(name):
            continue
        first, *rest = core_first(config.site(access.place) for access in accesses)
        if name in config.terms or config.variables.settings.get(name):
            tally.ok(first.zone)
        elif all(access.mode is Mode.READ for access in accesses):
            message = say("`{name}` must be set, and no doc names it.", name=name)
            tally.fail(Fault(first, name, message, rest, reach=1))
        else:
            message = say("`{name}` changes what the code does, and no doc names it.", name=name)
            tally.fail(Fault(first, name, message, rest))
