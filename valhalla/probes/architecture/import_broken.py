"""Names that point into the repo at nothing."""

import itertools
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

from valhalla.analyses.repo import Repo
from valhalla.knowledge import packages
from valhalla.probes import stop_words
from valhalla.probes.rule import probe
from valhalla.probes.tally import Fault, Tally
from valhalla.program.files import Site, ancestors, folder_of, locate
from valhalla.program.imports.resolver import Origin, Resolution
from valhalla.program.spelling import Vocabulary
from valhalla.records.facts.files import Unit
from valhalla.records.terms import Confidence, Consequence, Dimension
from valhalla.records.text import Message, listing, say

_STRAY_FROM = 4  # a slip loses one or two modules; a copied file loses all its siblings


class _Use(NamedTuple):
    site: Site
    target: Resolution
    wording: Message
    run_at: Site | None = None  # where a page runs the console command


@probe(
    "import-broken",
    Dimension.ARCHITECTURE,
    Consequence.FAILS_WHEN_CALLED,
    Unit.IMPORT,
    weight=3,
    tolerance=0.03,
)
def check(repo: Repo, tally: Tally) -> None:
    """An import, README example, YAML target or entry point names an in-repo module or name that is missing.

    Impact: The file, config or command fails with an ImportError when it is used.
    Fix: Correct the name, add the missing file, or remove what refers to it.
    Counts: References into the repo.
    Limits: Guarded imports, compiled extensions, submodules and modules that make names at run time are
    taken on trust.
    """
    broken: dict[str, list[_Use]] = defaultdict(list)
    strays = _strays(repo)
    for use in itertools.chain(_imports(repo), _examples(repo), _targets(repo), _entry_points(repo)):
        if use.target.origin is Origin.BROKEN:
            relative_to = folder_of(use.site.location.path) if use.target.missing.startswith(".") else ""
            is_stray = relative_to and use.site.location.path in strays
            broken[use.site.location.path if is_stray else relative_to + use.target.missing].append(use)
        elif use.target.origin is Origin.LOCAL:
            tally.ok(use.site.zone)
    for uses in _by_first_file(repo, broken.values()):
        fault = _fault(repo, uses)
        if fault.subject.startswith(".") and fault.site.location.path in strays:
            message = say(
                "{message} So many of the file's relative imports are missing that it may belong in "
                "another package.",
                message=fault.observation,
            )
            fault = replace(
                fault, observation=message, consequence=Consequence.HAZARD, confidence=Confidence.MEDIUM
            )
        places = {use.site.location for use in uses}
        met = {s.failure.name for s in repo.dry_run.stops if s.failure.is_own and s.site.location in places}
        fault = stop_words.confirmed(repo, fault, met)
        tally.fail(fault, [site.zone for site in repo.places.first(use.site for use in uses)])
    tally.measure(say("In-repo imports that resolve"), tally.ratios())
    unknown = [edge for edge in repo.graph.all_edges() if edge.target.origin is Origin.UNKNOWN]
    if unknown:
        message = say(
            "Whether {count:import resolves/imports resolve} depends on how the code is run: {names}.",
            count=len({edge.site for edge in unknown}),
            names=listing(dict.fromkeys(edge.item.module for edge in unknown)),
        )
        tally.unknown(unknown[0].site.location, message)


def _by_first_file(repo: Repo, groups: Iterable[list[_Use]]) -> Iterable[list[_Use]]:
    """A file that fell behind the rest of the repo is one fault, however many of its imports are broken."""
    merged: dict[object, list[_Use]] = defaultdict(list)
    for uses in groups:
        first = min(uses, key=lambda use: repo.places.order(use.site))
        path = first.site.location.path
        merged[path if first.site.zone else (path, first.target.missing)] += uses
    return merged.values()


def _strays(repo: Repo) -> set[str]:
    """Files that were probably copied out of another package, or are meant to be copied into one."""
    missing: dict[str, set[str]] = defaultdict(set)
    for edge in repo.graph.all_edges():
        if edge.target.origin is Origin.BROKEN and not edge.target.file and edge.item.module.startswith("."):
            missing[edge.file.path].add(edge.item.dotted.lstrip(".").partition(".")[0])
    strays = {path for path, modules in missing.items() if len(modules) >= _STRAY_FROM}
    # `detection/mmdet/`, with no `__init__.py`, marks `detection/` as files to lay over that project.
    overlays = {
        folder_of(folder)
        for path in strays
        for folder in ancestors(path)
        if "/" in folder and f"{folder}/__init__.py" not in repo.paths
        if packages.providers(posixpath.basename(folder))
    }
    return strays | {path for path in missing if overlays.intersection(ancestors(path))}


def _imports(repo: Repo) -> Iterator[_Use]:
    for edge in repo.graph.all_edges():
        if edge.target.origin in (Origin.LOCAL, Origin.BROKEN) and not repo.conditions.is_optional(
            edge.file.path, edge.item
        ):
            yield _Use(edge.site, edge.target, say("is imported"))


def _examples(repo: Repo) -> Iterator[_Use]:
    """The README's imports from a module that exists. It may also show other packages of like names."""
    readme = repo.docs.readme
    for item in (item for snippet in (readme.facts.snippets if readme else ()) for item in snippet.imports):
        assert readme is not None
        result = repo.resolver.resolve(readme.path, item.module, item.name)
        if item.name and result.file and result.is_certain and not packages.providers(item.module):
            yield _Use(Site(locate(readme, item.line)), result, say("is imported"))


def _targets(repo: Repo) -> Iterator[_Use]:
    for file in repo.files.values():
        for target in file.facts.targets:
            result = repo.resolver.resolve_dotted(file.path, target.text)
            yield _Use(Site(locate(file, target.line)), result, say("is a config's target"))


def _entry_points(repo: Repo) -> Iterator[_Use]:
    for environment in repo.environments:
        for point in environment.facts.entry_points:
            module, _, name = (part.strip() for part in point.target.partition(":"))
            if re.fullmatch(r"\w[\w.]*", module):
                result = repo.resolver.resolve(environment.path, module, name.partition(".")[0] or None)
                wording = say("is the entry point `{name}`", name=point.name)
                yield _Use(
                    Site(locate(environment.file, point.line)), result, wording, _run_at(repo, point.name)
                )


def _run_at(repo: Repo, name: str) -> Site | None:
    """Where the README, or a page that it sends the reader to, gives the command."""
    pages = (repo.files[path] for path in repo.book.front_pages)
    runs = (locate(page, c.lines[0]) for page in pages for c in page.facts.commands if c.words[0] == name)
    return next(map(Site, runs), None)


def _fault(repo: Repo, uses: list[_Use]) -> Fault:
    first = min(uses, key=lambda use: repo.places.order(use.site))
    target = first.target
    python = repo.resolver.python(target.file)
    fix = None
    if python and target.name and target.file:
        cause = say("{path} does not define `{name}`", path=target.file, name=target.name)
        if close := Vocabulary(python.bindings).closest(target.name, 0.8):
            fix = say("Check whether `{name}` was meant.", name=close)
    else:
        cause = say("the repo has no such module")
    message = say("`{name}` {use}, but {cause}.", name=target.missing, use=first.wording, cause=cause)
    if others := list(
        dict.fromkeys(use.target.missing for use in uses if use.target.missing != target.missing)
    ):
        message = say("{message} Also missing: {names}.", message=message, names=listing(others, 3))
    related = [
        site for site in repo.places.first(use.site for use in uses) if site.location != first.site.location
    ]
    confidence = Confidence.HIGH if target.is_certain else Confidence.MEDIUM
    return Fault(first.site, target.missing, message, related, None, confidence, fix=fix, met_at=first.run_at)
