"""Applications whose working environment is not recorded."""

from valhalla.analyses.repo import Repo
from valhalla.probes.rule import probe
from valhalla.probes.tally import Fault, Tally
from valhalla.program.installs.declarations import Role
from valhalla.records.facts.files import Unit
from valhalla.records.places import Location
from valhalla.records.terms import Consequence, Dimension, RepoKind
from valhalla.records.text import listing, say


@probe("environment-unlocked", Dimension.DEPENDENCIES, Consequence.HAZARD, Unit.DECLARATION, weight=2)
def check(repo: Repo, tally: Tally) -> None:
    """An application does not record the exact versions that it ran with.

    Impact: A fresh install may get other versions of them than the authors ran.
    Fix: Commit a lock file, or pin each package.
    Counts: The packages that `dependency-unpinned` counts, in repos that are not libraries. An exact pin, in
    an image or any manifest, or a lock file passes.
    Limits: Pins of the direct packages pass, though the packages that they bring still move.
    """
    locks = [environment for environment in repo.environments.with_role(*Role) if environment.facts.is_lock]
    if locks:
        message = say("{path} fixes {count:package/packages}.", path=locks[0].path, count=len(locks[0].own))
        tally.praise(Location(locks[0].path, None), message)
    if repo.profile.kind is RepoKind.LIBRARY:
        tally.not_applicable(say("a library should leave versions open"))
        return
    pinning = repo.environments.with_role(Role.IMAGE, Role.MANIFEST)
    pinned = {d.name for environment in pinning for d in environment.own if d.is_exact}
    loose = []
    for declarations in repo.environments.runtime.values():
        if declarations[0].name in pinned or any(
            d.is_exact or repo.environments.is_locked(d) for d in declarations
        ):
            tally.ok()
        else:
            loose.append(declarations[0])
    if loose:
        message = say(
            "No manifest or lock file gives an exact version of {names}. Development tools are not counted.",
            names=listing(dict.fromkeys(declaration.name for declaration in loose), 3),
        )
        first, *rest = (declaration.site for declaration in loose)
        tally.fail(Fault(first, "exact versions", message, rest), [None] * len(loose))
