"""Core code that pip cannot install."""

from valhalla.index.environments import Role
from valhalla.index.files import NOWHERE, Site, locate
from valhalla.index.repo import RepoIndex
from valhalla.model.review import Location
from valhalla.model.terms import Dimension, RepoKind, Severity
from valhalla.model.text import say
from valhalla.probes.rule import probe
from valhalla.probes.tally import Fault, Tally


@probe("package-missing", Dimension.ARCHITECTURE, Severity.LOW)
def check(repo: RepoIndex, tally: Tally) -> None:
    """The core code is not an installable package.

    Impact: You must copy the files or run from inside the clone, and cannot pin the repo as a dependency.
    Fix: Add a pyproject.toml that names the package.
    Counts: The repo, once, where it has core code.
    Limits: Whether the package builds is not checked.
    """
    project = repo.profile.project
    if not repo.core or repo.profile.kind is RepoKind.DOCS:
        tally.not_applicable(say("no core code to package"))
    elif project and project.facts.project:
        tally.ok()
        tally.praise(locate(project.file, project.facts.project.line), say("pip can install the core code."))
    elif part := next((e for e in repo.environments.with_role(Role.MANIFEST) if e.facts.project), None):
        message = say("{path} makes a package, but most of the core code lies outside it.", path=part.path)
        tally.fail(Fault(NOWHERE, "package", message, [Site(Location(part.path, None))]))
    else:
        message = say("No pyproject.toml, setup.py or setup.cfg makes the core code a package.")
        tally.fail(Fault(NOWHERE, "package", message))
