"""Calls that lean on a default that changed within the declared range."""

import re
from collections import defaultdict

from valhalla.index.files import Site
from valhalla.index.repo import RepoIndex
from valhalla.knowledge.history import releases_of
from valhalla.knowledge.history_curated import Default, curated
from valhalla.model.terms import Dimension, Severity
from valhalla.model.text import say
from valhalla.probes.rule import probe
from valhalla.probes.tally import Fault, Tally, core_first, repeated


@probe("default-changed", Dimension.DEPENDENCIES, Severity.INFO)
def check(repo: RepoIndex, tally: Tally) -> None:
    """A call leaves out a keyword whose default changed within the declared range.

    Impact: The same code behaves differently on a fresh install than on the version it was written for.
    Fix: Pass the keyword.
    Counts: Nothing: whether the new default matters depends on the data.
    Limits: Only the defaults in a short curated table are known.
    """
    tally.not_applicable(say("evidence only"))
    for default in curated().defaults:
        for name, found in _calls(repo, default).items():
            sites = core_first(found)
            message = say(
                "`{name}` is called without `{keyword}`, whose default went from `{old}` to `{new}` in "
                "{library} {since}. The repo admits both, and a fresh install gets the new one.",
                name=name,
                keyword=default.keywords[0],
                old=default.old,
                new=default.new,
                library=default.library,
                since=default.since,
            )
            refuses = say(
                "A checkpoint that holds more than tensors, such as parsed arguments, no longer loads."
            )
            impact = refuses if "weights_only" in default.keywords else None
            tally.report(Fault(sites[0], name, repeated(message, sites), sites[1:], impact=impact))


def _calls(repo: RepoIndex, default: Default) -> dict[str, list[Site]]:
    found: dict[str, list[Site]] = defaultdict(list)
    for file, use in repo.drift.uses.get(default.library, ()):
        if use.keywords is None or {"**", *default.keywords} & {*use.keywords}:
            continue
        if re.fullmatch(default.calls, use.name) and not repo.drift.is_gated(default.library, use):
            install, changed = (
                repo.drift.scopes.install(file.path),
                releases_of(default.library).since(default.since),
            )
            if install.fresh(default.library) & changed and install.oldest(default.library) & ~changed:
                found[use.name] += [file.at(line, use.symbol) for line in use.lines]
    return found
