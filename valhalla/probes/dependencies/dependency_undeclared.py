"""Imports that the install does not provide."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Container, Iterator
from functools import cache
from typing import NamedTuple

from valhalla.analyses.repo import Repo
from valhalla.analyses.startup.builds import Tool
from valhalla.analyses.startup.failures import Kind
from valhalla.analyses.startup.session import Session
from valhalla.analyses.startup.stops import Stop
from valhalla.analyses.version_drift.dependency import Exposure
from valhalla.knowledge import packages
from valhalla.knowledge.history import PYTHON
from valhalla.probes import stop_words
from valhalla.probes.rule import probe
from valhalla.probes.tally import Fault, Tally
from valhalla.program.files import CodeFile, Site, stem_of
from valhalla.program.imports.graph import Edge
from valhalla.program.imports.resolver import Origin
from valhalla.program.installs.declarations import Environment, Role
from valhalla.program.installs.importable import Providers, Supply, provides
from valhalla.program.installs.install import Install
from valhalla.records.facts.files import Unit
from valhalla.records.facts.python import Guard
from valhalla.records.packages import Package
from valhalla.records.places import Location
from valhalla.records.terms import Confidence, Consequence, Dimension, Reach, Zone
from valhalla.records.text import Message, say

# What this many known packages require, an unfamiliar one may well require too.
_MANY_DEPENDENTS = 10


class _Gap(NamedTuple):
    edge: Edge
    confidence: Confidence
    cause: Message
    is_likely_there: bool = False  # something else probably brings it
    bringer: str = ""  # the declared package that is known to


@probe(
    "dependency-undeclared",
    Dimension.DEPENDENCIES,
    Consequence.FAILS_WHEN_CALLED,
    Unit.LIBRARY_USE,
    weight=3,
    tolerance=0.12,
)
def check(repo: Repo, tally: Tally) -> None:
    """A package is imported with no fallback, and declared nowhere for that code.

    Impact: After the documented install, this code stops with ModuleNotFoundError.
    Fix: Install the package too. The manifest that covers this code, or an extra, should declare it.
    Counts: Pairs of a file and a package that it imports, in vendored files too if the repo loads them. Only
    a hazard where a declared package brings it, or may. An extra counts as a declaration, except for an
    import that the main recipe always meets.
    Limits: Install commands in docs count as declarations, as does the name under a heading on set-up. Where
    no install is resolved, what a package brings is known only from tables, so an unfamiliar or pinned one
    lowers the confidence. A subfolder with its own image from NVIDIA's registry is not judged.
    """
    gaps: dict[str, list[_Gap]] = defaultdict(list)
    judge = _Judge(repo)
    for file in repo.loaded.values():
        found: dict[str, bool] = {}
        for edge in judge.required_imports(file):
            top, gap = _top(edge), judge.gap(edge)
            if gap and judge.is_unknowable(edge):
                continue
            found[top] = found.get(top, False) or gap is not None
            gaps[top] += [gap] if gap else []
        tally.ok(file.zone, sum(not is_gap for is_gap in found.values()) * (file.path in repo.code))
    missing = (s for s in repo.dry_run.stops if s.failure.kind is Kind.NO_MODULE and not s.failure.user)
    for stops in stop_words.grouped((s for s in missing if s.stops_main), lambda stop: stop.failure.name):
        entries = gaps.pop(stops[0].failure.name.partition(".")[0], [])
        if _is_dropped_by_library(repo, stops[0].failure.name):
            continue
        zones = sorted(file.zone for file in {gap.edge.file for gap in entries})
        tally.fail(judge.met(stops, [gap.edge.site for gap in entries]), zones or [None])
    for top, entries in gaps.items():
        if entries:
            files = {gap.edge.file for gap in entries if gap.edge.file.path in repo.code}
            tally.fail(_fault(repo, top, entries), sorted(file.zone for file in files))
    tally.measure(say("Third-party imports that are declared"), tally.ratios())
    manifests = repo.environments.with_role(Role.MANIFEST)
    if tally.is_clean and not tally.graded and manifests and all(each.is_complete for each in manifests):
        main = max(manifests, key=lambda manifest: (not manifest.scope, len(manifest.own)))
        tally.praise(Location(main.path, None), say("Every third-party import is declared."))


def _is_dropped_by_library(repo: Repo, module: str) -> bool:
    """Declaring its package would not bring it back. That is for `removed-api` to tell."""
    return any(
        need.library != PYTHON and need.name == module and need.exposure is not Exposure.NONE
        for need in repo.drift.needs
    )


def _top(edge: Edge) -> str:
    return edge.item.module.partition(".")[0]


class _Judge:
    def __init__(self, repo: Repo) -> None:
        self._repo = repo
        environments = [e for role in reversed(Role) for e in reversed(repo.environments.with_role(role))]
        self._declarers = {d.name: environment for environment in environments for d in environment.own}
        self._in_ci = Supply(d for e in repo.environments.with_role(Role.CI) for d in e.declarations)
        self._own = Providers(filter(None, repo.environments.projects))
        self._projects = {e.facts.project.text.replace("-", "_"): e for e in environments if e.facts.project}
        self._with_projects = cache(self._of_other_projects)
        self._supply_of = cache(lambda manifests: Supply(d for e in manifests for d in e.declarations))
        self._offered = cache(lambda install: Supply(install.offers))
        self._told = cache(
            lambda install: Supply(d for d in install.offers if d.home.role is not Role.MANIFEST)
        )
        self._submodules = [
            posixpath.basename(o.path).lower() for o in repo.snapshot.omitted if o.may_hold_code
        ]
        # One module may test for a package, and set the flag under which others import it.
        self._tried = {_top(edge) for edge in repo.graph.all_edges() if edge.item.guard & Guard.TRY_IMPORT}

    def required_imports(self, file: CodeFile) -> Iterator[Edge]:
        """The third-party imports that the file has no way around."""
        repo = self._repo
        for item in file.python.imports:
            edge = Edge(file, item, repo.resolver.resolve(file.path, item.module, item.name))
            if edge.target.origin is not Origin.EXTERNAL or self._is_given(edge):
                continue
            is_caught = repo.places.is_optional(file.path) and item.guard.runs_on_load
            is_behind_flag = _top(edge) in self._tried and item.guard
            is_for_device = repo.conditions.at(file.path, item.line).checks_machine
            if not (
                is_caught or is_behind_flag or is_for_device or repo.conditions.is_optional(file.path, item)
            ):
                yield edge

    def _is_given(self, edge: Edge) -> bool:
        repo, file, top = self._repo, edge.file, _top(edge)
        return (
            packages.is_host_provided(edge.item.dotted)
            or packages.is_python2_library(top)
            or repo.release.loader_brings(top)
            or (file.is_notebook and (top == "IPython" or _copies_to(file, top)))
            or top in repo.clones
            or top in _listed_for_torch_hub(repo)
            or (top in ("setuptools", "wheel", "pip", "pkg_resources") and stem_of(file.path) == "setup")
        )

    def met(self, stops: list[Stop], others: list[Site]) -> Fault:
        """A module for want of which the dry run of the main recipe fails."""
        module = stops[0].failure.name
        message = say(
            "`{name}` is imported, and no step installs it: {cause}.",
            name=module,
            cause=self._absence(module),
        )
        others = [site for site in self._repo.places.first(others) if site.location != stops[0].site.location]
        return stop_words.fault_of(stops, module.partition(".")[0], message, _fix(module), *others)

    def _absence(self, module: str) -> Message:
        names = (*packages.providers(module), module.partition(".")[0].lower().replace("_", "-"))
        if other := next((self._declarers[name] for name in names if name in self._declarers), None):
            return say("{path} names it, but no step of this code's install takes it", path=other.path)
        return say("no manifest, image or install command names it")

    def _by_packages(self, edge: Edge, session: Session, owners: list[Package]) -> _Gap | None:
        """The gap as the installed packages' own files show it."""
        installed, install = session.installed, self._repo.places.install(edge.file.path)
        asker = installed.asked_by.get(owners[0].name)
        if asker is None or any(owner.name in install.supply.direct for owner in owners):
            return None
        built = (
            each
            for each in self._repo.dry_run.builds.get(install, ())
            if each.failures or Tool.NVCC in each.tools
        )
        fragile = {each.build.source.name for each in built if isinstance(each.build.source, Package)}
        if (bringers := set(installed.needed_by.get(owners[0].name, ()))) and bringers <= fragile:
            cause = say(
                "it comes only with `{bringer}`, whose build many readers leave out", bringer=min(bringers)
            )
            return _Gap(edge, Confidence.MEDIUM, cause)
        cause = say("it is only an indirect requirement, of `{bringer}`", bringer=asker.name)
        return _Gap(edge, Confidence.LOW, cause, True, asker.name)

    def is_unknowable(self, edge: Edge) -> bool:
        """Whether a submodule, a base image or the computed part of a manifest may provide the module."""
        install, top = self._repo.places.install(edge.file.path), _top(edge)
        images = [e for e in self._repo.environments.covering(edge.file.path) if e.role is Role.IMAGE]
        return (
            any(e.has_hidden_include or not e.is_complete for e in (*install.sources, *install.beside))
            or any("nvcr.io" in device.text for e in images if e.scope for device in e.facts.devices)
            or (not packages.providers(top) and any(_clones(image, top) for image in images))
            or any(provides(name, top) for name in self._submodules)
        )

    def gap(self, edge: Edge) -> _Gap | None:
        """Why the install lacks what is imported, if it does."""
        install, module = self._repo.places.install(edge.file.path), edge.item.dotted
        supply, offered = install.supply, self._offered(install)
        if supply.declaring(module) or self._own.of(module) or self._is_told(edge, install):
            return None
        if offered.declaring(module) and (supply.bringing(module) or not self._is_needed_at_once(edge)):
            return None
        session = self._repo.dry_run.sessions.get(install)
        owners = session.providers(module) if session else None
        if session and owners:
            return self._by_packages(edge, session, owners)
        if packages.top_package(module) == "pkg_resources" and owners is None:
            cause = say("it comes with setuptools, which no longer has it from 82 on")
            return _Gap(edge, Confidence.MEDIUM, cause, is_likely_there=True)
        may_take_extras = not self._is_needed_at_once(edge)
        if bringer := (owners is None and supply.bringing(module)) or (
            may_take_extras and offered.bringing(module)
        ):
            cause = say(
                "it is only an indirect requirement, of at least some releases of `{bringer}`",
                bringer=bringer,
            )
            return _Gap(edge, Confidence.LOW, cause, True, bringer)
        names = (*packages.providers(module), _top(edge).lower().replace("_", "-"))
        other, cause = not self._declarers.keys().isdisjoint(names), self._absence(module)
        # A notebook is often run where much is installed already.
        is_sure = owners is not None and packages.providers(module) and not edge.file.is_notebook
        gap = _Gap(edge, Confidence.HIGH, cause) if is_sure else _missing(edge, install, cause)
        # Whoever goes beyond the README may well set that other environment up.
        is_off_route = other and self._repo.places.of(edge.site).reach is not Reach.ALWAYS
        return _Gap(edge, Confidence.LOW, cause, is_likely_there=True) if is_off_route else gap

    def _of_other_projects(self, file: CodeFile) -> Supply:
        """What comes with the repo's other projects, where the file imports their code."""
        environments, tops = (
            self._repo.environments,
            {item.module.partition(".")[0] for item in file.python.imports},
        )
        imported = self._repo.graph.whole.successors(file.path) if file.path in self._repo.code else ()
        manifests = {
            e: None for path in imported for e in environments.covering(path) if e.role is Role.MANIFEST
        }
        manifests |= {self._projects[top]: None for top in sorted(tops) if top in self._projects}
        return self._supply_of(tuple(e for e in manifests if e not in environments.covering(file.path)))

    def _is_needed_at_once(self, edge: Edge) -> bool:
        """Whether the main recipe always meets it, after steps that are all the docs' own."""
        way = self._repo.places.of(edge.site)
        recipe = way.recipe if way.is_main else None
        return bool(recipe and not recipe.is_assumed and not any(s.is_assumed for s in recipe.install.steps))

    def _is_told(self, edge: Edge, install: Install) -> bool:
        """Whether a page for this code mentions the package, or CI installs it for a test."""
        module, pages = edge.item.dotted, (*install.sources, *install.beside)
        names = (_top(edge).lower(), *packages.providers(module)[:1])
        is_for_ci = edge.file.zone is Zone.TESTS or edge.file.path.startswith(".")
        # `foo-lab` may be a fork of `foo`. Beside a popular package, such a name is mostly a plug-in.
        stem = re.split(r"[._]", module.lower())[0]
        return bool(
            self._told(install).declaring(module)
            or self._with_projects(edge.file).declaring(module)
            or (is_for_ci and self._in_ci.declaring(module))
            or any(name in page.facts.words_of_needs for page in pages for name in names)
            or (stem in install.supply.unfamiliar_stems and not _is_often_brought(module))
        )


def _missing(edge: Edge, install: Install, cause: Message) -> _Gap:
    """How sure it is that nothing else brings a package that no step asks for."""
    module, supply = edge.item.dotted, install.supply
    if not supply.direct:
        confidence = Confidence.LOW if _is_often_brought(module) else Confidence.MEDIUM
        return _Gap(edge, confidence, say("no manifest or install command covers this code"), True)
    if not packages.providers(module):
        # An unknown name may belong to a declared package of another name, or to code fetched by hand.
        could_be_declared = any(not packages.is_known(name) for name in supply.direct)
        return _Gap(edge, Confidence.LOW if could_be_declared else Confidence.MEDIUM, cause, True)
    if supply.unfamiliar:
        cause = say("{cause}, though a declared package whose needs are unknown may bring it", cause=cause)
        is_common = _is_often_brought(module)
        return _Gap(edge, Confidence.LOW if is_common else Confidence.MEDIUM, cause, is_common)
    if _is_often_brought(module) and any(d.is_capped for found in install.asked.values() for d in found):
        # The tables give what today's releases require.
        cause = say("{cause}, though an older release of a pinned package may bring it", cause=cause)
        return _Gap(edge, Confidence.MEDIUM, cause)
    return _Gap(edge, Confidence.HIGH, cause)


def _is_often_brought(module: str) -> bool:
    return any(packages.dependents(name) >= _MANY_DEPENDENTS for name in packages.providers(module))


def _clones(image: Environment, top: str) -> bool:
    """Whether an image clones a project of this name, which it then builds in ways that are not followed."""
    name, facts = re.sub(r"_(?:cpp|cuda|c)$|_", "", top.lower()), image.file.facts
    clones = [" ".join(command.words) for command in facts.commands if "clone" in command.words]
    # The address often stands in a variable that is named after the project.
    variables = facts.settings.terms if facts.settings and clones else ()
    return len(name) > 3 and any(name in re.sub(r"[-_]", "", text.lower()) for text in (*clones, *variables))


def _copies_to(notebook: CodeFile, name: str) -> bool:
    """Whether the notebook makes the module itself, from files that go by another name."""
    commands = (c.words for c in notebook.scanned.facts.commands if c.words[0] in ("cp", "mv", "ln"))
    return any(stem_of(words[-1].rstrip("/")) == name for words in commands)


def _listed_for_torch_hub(repo: Repo) -> Container[str]:
    """torch.hub checks the `dependencies` of hubconf.py before it loads a model."""
    hub = repo.code.get("hubconf.py")
    line = hub.python.bindings.get("dependencies") if hub else None
    return [text for text, at in hub.python.strings.items() if at == line] if hub and line else ()


def _fault(repo: Repo, top: str, gaps: list[_Gap]) -> Fault:
    first = min(gaps, key=lambda gap: (gap.is_likely_there, repo.places.order(gap.edge.site)))
    module, site = first.edge.item.dotted, first.edge.site
    message = say(
        "`{name}` is imported but not declared: {cause}.",
        name=packages.top_package(module),
        cause=first.cause,
    )
    impact = None
    if first.bringer:
        impact = say("It works for as long as `{bringer}` requires it.", bringer=first.bringer)
    elif first.confidence is not Confidence.HIGH:
        impact = say("Unless something else provides it, this code stops with ModuleNotFoundError.")
    related = repo.places.first(gap.edge.site for gap in gaps)
    # An import inside a function or a branch that may never run serves one feature.
    is_for_feature = (
        first.edge.item.guard & (Guard.FUNCTION | Guard.CONDITION)
        and repo.places.of(site).reach is not Reach.ALWAYS
    )
    consequence = None if first.confidence is Confidence.HIGH else Consequence.FAILS_ELSEWHERE
    if first.is_likely_there or is_for_feature:
        consequence = Consequence.HAZARD
    return Fault(site, top, message, related, consequence, first.confidence, impact, _fix(module))


def _fix(module: str) -> Message:
    if packages.top_package(module) == "pkg_resources":
        return say("Use `importlib.metadata` or `importlib.resources`, or declare `setuptools<82`.")
    for name in packages.providers(module)[:1]:
        if packages.is_installed_from_git(name):
            return say(
                "Install `{name}` by its git address and commit: the index does not have this "
                "project under that name.",
                name=name,
            )
        return say("Install `{name}` too; the manifest should declare it.", name=name)
    return say("Install the package that provides it, or ask the authors for the missing code.")
