"""What the main recipe gets to, even where another recipe is surer to."""

from collections.abc import Iterator, Sequence

from valhalla.analyses.repo import Repo
from valhalla.program.files import CodeFile, Site
from valhalla.program.reach.definitions import Node
from valhalla.records.facts.python import Call
from valhalla.records.terms import Zone


def is_met_by_main(repo: Repo, site: Site) -> bool:
    """Whether it gets to the function around a line of Python."""
    file = repo.ground.files.get(site.location.path)
    if not (file and file.facts.python):
        return False
    at = repo.fetches.code.arrivals.get(repo.ground.definitions.around(file.path, site.line))
    return bool(at and at.reach.is_met)


def is_judged(repo: Repo, site: Site) -> bool:
    """Whether a line is the repo's own, or one of vendored code that the main recipe gets to."""
    path = site.location.path
    return path in repo.code or (path in repo.vendored and is_met_by_main(repo, site))


def calls_to_judge(repo: Repo) -> Iterator[tuple[CodeFile, Sequence[Call]]]:
    """The repo's own, and those of vendored code that the main recipe gets to."""
    yield from ((file, file.python.calls) for file in repo.shipped)
    for path, scanned in repo.vendored.items():
        if (python := scanned.facts.python) and Node(path) in repo.fetches.code.arrivals:
            file = CodeFile(scanned, python, Zone.MODEL)
            yield file, [call for call in python.calls if is_met_by_main(repo, file.at(call.line))]
