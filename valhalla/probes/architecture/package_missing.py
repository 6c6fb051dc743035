"""Core code that pip cannot install."""

from valhalla.analyses.repo import Repo
from valhalla.probes.rule import probe
from valhalla.probes.tally import Fault, Tally
from valhalla.program.files import NOWHERE, Site, locate
from valhalla.program.installs.declarations import Role
from valhalla.records.places import Location
from valhalla.records.terms import Consequence, Dimension, RepoKind
from valhalla.records.text import say


@probe("package-missing", Dimension.ARCHITECTURE, Consequence.HABIT, weight=1.5)
def check(repo: Repo, tally: Tally) -> None:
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
