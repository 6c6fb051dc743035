"""Modules that import each other while they load."""

from valhalla.analyses.repo import Repo
from valhalla.probes.rule import probe
from valhalla.probes.tally import Fault, Tally
from valhalla.program.imports.graph import Edge
from valhalla.program.imports.resolver import Origin
from valhalla.records.facts.files import Unit
from valhalla.records.places import WHOLE_REPO
from valhalla.records.terms import Consequence, Dimension
from valhalla.records.text import say

# Replaying the load order is linear in the graph, so a huge cycle is sampled.
_MOST_ENTRIES = 40


@probe("import-cycle", Dimension.ARCHITECTURE, Consequence.CANNOT_START, Unit.MODULE, weight=2, tolerance=0.1)
def check(repo: Repo, tally: Tally) -> None:
    """Modules import each other at load time.

    Impact: The modules work only in one import order, and none can be reused or tested alone.
    Fix: Move what they share into a module that imports neither, or import inside the function that needs it.
    Counts: Modules that import or are imported by another. A cycle is a habit where every import order works,
    fails elsewhere where some fail, and cannot start where all do.
    Limits: Imports inside functions, under `TYPE_CHECKING` or through `importlib` are no edges.
    """
    cycles = repo.graph.cycles()
    in_cycle = {path for group in cycles for path in group}
    for path, degree in repo.graph.on_load.degree:
        if degree and path not in in_cycle:
            tally.ok(repo.code[path].zone)
    for group in cycles:
        tally.fail(_fault(repo, group), [repo.code[path].zone for path in group])
    tally.measure(say("Modules outside load-time cycles"), tally.ratios())
    if tally.is_clean and tally.passed.total() >= 10:
        tally.praise(
            WHOLE_REPO, say("No load-time cycle among {count} linked modules.", count=tally.passed.total())
        )


def _edges_within(repo: Repo, group: list[str]) -> list[Edge]:
    members = set(group)
    return [
        edge
        for path in group
        for edge in repo.graph.edges[path]
        if edge.item.guard.runs_on_load and edge.target.file in members and edge.target.file != path
    ]


def _fault(repo: Repo, group: list[str]) -> Fault:
    members = set(group)
    edges = _edges_within(repo, group)
    entries = group[:_MOST_ENTRIES]
    failures = [failure for entry in entries if (failure := repo.loader.failure_from(entry))]
    failures = [failure for failure in failures if failure.site.location.path in members]
    start = failures[0].site.location.path if failures else group[0]
    witness = repo.graph.witness(group, start)
    first = (
        failures[0].site
        if failures
        else next(e.site for e in edges if [e.file.path, e.target.file] == witness[:2])
    )
    related = [site for site in dict.fromkeys(edge.site for edge in edges) if site.location != first.location]
    cycle = say(
        "{count} modules import each other on load: {chain}.", count=len(group), chain=" → ".join(witness)
    )
    imports = (edge for path in group for edge in repo.graph.edges[path] if not edge.item.guard)
    if any(edge.target.origin in (Origin.BROKEN, Origin.UNKNOWN) for edge in imports):  # that may fail first
        return Fault(first, start, cycle, related, Consequence.HABIT)
    if not failures:
        message = say("{cycle} No import order was found that fails.", cycle=cycle)
        impact = say("None of them can be reused or tested alone, and one more import may break the load.")
        return Fault(first, start, message, related, Consequence.HABIT, impact=impact)
    message = say(
        "{cycle} Importing {entry} first fails: `{name}` is needed before {module} defines it.",
        cycle=cycle,
        entry=failures[0].entry,
        name=failures[0].name,
        module=failures[0].module,
    )
    always_fails = len(failures) == len(group)
    return Fault(first, start, message, related, None if always_fails else Consequence.FAILS_ELSEWHERE)
