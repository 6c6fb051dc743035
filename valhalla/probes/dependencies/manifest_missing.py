"""Code with no machine-readable list of its packages."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache

from valhalla.analyses.repo import Repo
from valhalla.probes.rule import probe
from valhalla.probes.tally import Fault, Tally
from valhalla.program.files import stem_of
from valhalla.program.imports.resolver import Origin
from valhalla.program.installs.declarations import Environment, Role
from valhalla.records.facts.files import Format, Unit
from valhalla.records.facts.manifests import BUILD_GROUP, Voice
from valhalla.records.terms import Consequence, Dimension
from valhalla.records.text import say

_SEVERAL = 3  # one or two packages are an aside, and no way to install


@probe("manifest-missing", Dimension.DEPENDENCIES, Consequence.LACKS_BASICS, Unit.MODULE, weight=2)
def check(repo: Repo, tally: Tally) -> None:
    """Code that needs third-party packages is covered by no manifest.

    Impact: The environment must be pieced together from docs, images or import errors.
    Fix: Keep a requirements file of your own; `valhalla repair` works one out from the imports.
    Counts: Python files outside the tests that import a third-party package.
    Limits: A Dockerfile or an install command declares packages, but is no manifest that you can install
    from.
    """
    bare = []
    is_covered = cache(lambda scope: any(map(_lists_packages, repo.environments.covering(scope))))
    for file in repo.shipped:
        edge = next((e for e in repo.graph.edges[file.path] if e.target.origin is Origin.EXTERNAL), None)
        if edge is None or file.is_notebook or stem_of(file.path) in ("setup", "conf"):
            continue
        if is_covered(repo.environments.scope_of(file.path)):
            tally.ok(file.zone)
        else:
            bare.append(edge.site)
    if bare:
        first, *rest = repo.places.first(bare)
        message = say(
            "No requirements file, pyproject.toml, setup.py or conda environment lists packages for "
            "{count:file that imports/files that import} them.",
            count=len(bare),
        )
        fault = Fault(first, "manifest", message, rest)
        if installer := _installer(repo.environments.covering(first.location.path)):
            fault = replace(
                fault,
                observation=say(
                    "{message} {path} installs some by command.", message=message, path=installer
                ),
                impact=say("pip has no list to read, so those commands must be run or copied."),
            )
        tally.fail(fault, [site.zone for site in bare])
    tally.measure(say("Files that a manifest covers"), tally.ratios())


def _installer(environments: Sequence[Environment]) -> str | None:
    """The script, image or page that installs the most packages."""
    counts = {e.path: sum(d.requirement.voice is Voice.COMMAND for d in e.own) for e in environments}
    return max((path for path in counts if counts[path] >= _SEVERAL), key=counts.__getitem__, default=None)


def _lists_packages(environment: Environment) -> bool:
    is_listed = any(d.requirement.group != BUILD_GROUP for d in environment.declarations)
    if environment.file.format is Format.PYTHON:
        return any(d.requirement.voice is Voice.LISTED for d in environment.own)
    is_list = environment.role in (Role.MANIFEST, Role.LOCK) or environment.file.format is Format.COG
    return is_list and (is_listed or not environment.is_complete)
