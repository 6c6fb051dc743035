"""Functions that need a package which their own library does not bring."""

import re
from collections import defaultdict

from valhalla.analyses.repo import Repo
from valhalla.analyses.version_drift.dependency import Dependency, Exposure
from valhalla.knowledge import packages
from valhalla.knowledge.history_curated import Extra, curated
from valhalla.probes import drift_words as words
from valhalla.probes.rule import probe
from valhalla.probes.tally import Fault, Tally, repeated
from valhalla.program.files import Site, locate
from valhalla.program.installs.importable import Supply
from valhalla.program.installs.install import Install
from valhalla.program.reach.places import Way
from valhalla.program.recipes.recipe import Recipe
from valhalla.records.facts.routines import Touch
from valhalla.records.terms import Confidence, Consequence, Dimension
from valhalla.records.text import listing, say

# With more declared packages whose needs are unknown, one of them too likely brings it.
_FEW_UNKNOWN = 2


@probe("extra-missing", Dimension.DEPENDENCIES, Consequence.FAILS_WHEN_CALLED)
def check(repo: Repo, tally: Tally) -> None:
    """On a fresh install, a function needs a further package that nothing declares.

    Impact: The call raises ImportError, although every declared package is installed.
    Fix: Install that package too, or cap the library at the last version that does without it.
    Counts: Nothing: it costs no points.
    Limits: Only the functions in a short curated table are known. A declaration anywhere in the repo passes.
    """
    supply = Supply(declaration for environment in repo.environments for declaration in environment.own)
    for extra in curated().extras:
        if supply.declaring(extra.package) or supply.bringing(extra.package):
            continue
        if extra.since:
            for dependency, calls in _calls(repo, extra).items():
                tally.report(_fault(repo, extra, dependency, calls))
        elif supply.direct:
            places = _keyword_calls(repo, extra) if extra.keyword else _imports(repo, extra)
            states = {
                site: _is_installed(repo, extra, repo.places.install(site.location.path)) for site in places
            }
            if lacking := {site: name for site, name in places.items() if states[site] is False}:
                tally.report(_import_fault(repo, extra, lacking, []))
            elif _is_likely_lacking(repo, extra, supply) and (
                open_places := {site: name for site, name in places.items() if states[site] is None}
            ):
                tally.report(_import_fault(repo, extra, open_places, supply.unfamiliar))


def _is_installed(repo: Repo, extra: Extra, install: Install) -> bool | None:
    """Whether the install has the further package; None where that is unknown."""
    installed = repo.installs.of(install)
    if installed.unknown or extra.library not in installed.packages:
        return None
    if not installed.packages.keys().isdisjoint({extra.package, *packages.providers(extra.package)}):
        return True
    return None if installed.unread or installed.refusals else False


def _is_likely_lacking(repo: Repo, extra: Extra, supply: Supply) -> bool:
    declarations = [d for e in repo.environments for d in e.own if d.name == extra.library]
    is_newest = bool(declarations) and not any(d.is_capped for d in declarations)
    return (is_newest or not extra.only_newest) and len(supply.unfamiliar) <= _FEW_UNKNOWN


def _keyword_calls(repo: Repo, extra: Extra) -> dict[Site, str]:
    return {
        file.at(call.line, call.symbol): f"{extra.keyword}="
        for file in repo.shipped
        if not file.is_notebook
        for call in file.python.calls
        if call.options.get(extra.keyword) == "auto" and re.fullmatch(extra.calls, call.callee)
    }


def _imports(repo: Repo, extra: Extra) -> dict[Site, str]:
    met = {stop.site.location for stop in repo.dry_run.stops}  # `dependency-skew` tells of those
    return {
        edge.site: edge.item.dotted
        for edge in repo.graph.all_edges()
        if not edge.item.guard and re.fullmatch(extra.calls, edge.item.dotted)
        if not repo.places.is_optional(edge.file.path) and edge.site.location not in met
    }


def _import_fault(repo: Repo, extra: Extra, imports: dict[Site, str], unfamiliar: list[str]) -> Fault:
    sites = repo.places.first(imports)
    message = say(
        "`{name}` needs `{package}`, which {library} does not bring and nothing declares.",
        name=imports[sites[0]],
        package=extra.package,
        library=extra.library,
    )
    if unfamiliar:
        message = say(
            "{message} The needs of {names} are unknown.", message=message, names=listing(unfamiliar)
        )
    impact = say("Unless something else provides it, this line fails when it runs.")
    confidence = Confidence.MEDIUM if unfamiliar else Confidence.HIGH
    fix = say("Declare `{name}` in the manifest that covers this code.", name=extra.package)
    return Fault(sites[0], extra.package, repeated(message, sites), sites[1:], None, confidence, impact, fix)


def _calls(repo: Repo, extra: Extra) -> dict[Dependency, dict[Site, str]]:
    """The calls under each install, of which those that stand alike to the library count as one."""
    found: dict[Dependency, dict[Site, str]] = defaultdict(dict)
    alike: dict[Exposure, Dependency] = {}
    calls = [
        (repo.places.install(file.path), file.at(line, use.symbol), use.name)
        for file, use in repo.drift.uses.get(extra.library, ())
        if re.fullmatch(extra.calls, use.name) and not repo.drift.is_gated(extra.library, use)
        for line in use.lines
    ]
    calls += [(recipe.install, site, name) for site, (recipe, name) in _shown(repo, extra).items()]
    for install, site, name in calls:
        dependency = repo.drift.within(install, extra.library)
        is_there = dependency.declarations or dependency.package
        if is_there and _exposure(extra, dependency).may_fail and not _is_installed(repo, extra, install):
            found[alike.setdefault(_exposure(extra, dependency), dependency)][site] = name
    return found


def _shown(repo: Repo, extra: Extra) -> dict[Site, tuple[Recipe, str]]:
    """The calls in the examples of the docs, up to the end of each one's first block."""
    return {
        Site(locate(repo.scanned[recipe.entry], each.line)): (recipe, each.name)
        for recipe in reversed(repo.recipes)
        for snippet in recipe.snippets[:1]
        for each in snippet.references
        if each.touch is Touch.CALLS and each.line <= snippet.end and re.fullmatch(extra.calls, each.name)
    }


def _exposure(extra: Extra, dependency: Dependency) -> Exposure:
    return dependency.exposure(dependency.releases.since(extra.since))


def _fault(repo: Repo, extra: Extra, dependency: Dependency, calls: dict[Site, str]) -> Fault:
    shown, exposure = _shown(repo, extra), _exposure(extra, dependency)

    def way_to(site: Site) -> Way:
        recipe = shown[site][0] if site in shown else None
        return Way(recipe.reach, recipe.route, recipe) if recipe else repo.places.of(site)

    sites = sorted(
        repo.places.first(calls), key=lambda site: (way_to(site).reach.rank, not way_to(site).is_main)
    )
    names = {"package": extra.package, "library": extra.library, "since": extra.since}
    message = say(
        "From {library} {since}, `{name}` needs `{package}`, and nothing declares that. {exposure}",
        name=calls[sites[0]],
        exposure=words.exposed(dependency, exposure),
        **names,
    )
    fix = say("Add `{package}`, or `{library}<{since}`.", **names)
    confidence = words.confidence(exposure)
    message = repeated(message, sites)
    return Fault(sites[0], extra.package, message, sites[1:], None, confidence, fix=fix, way=way_to(sites[0]))
