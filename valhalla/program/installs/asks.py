"""Turns what a step declares into what the user's index can be asked."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, replace

from packaging.specifiers import SpecifierSet

from valhalla.knowledge import packages
from valhalla.knowledge.installers import (
    TORCH_FAMILY,
    is_main_branch,
    is_public_index,
    last_torch,
    marker_holds,
    torch_build_at,
)
from valhalla.program.installs.declarations import Declaration, Role
from valhalla.program.installs.installed import Installed
from valhalla.program.installs.steps import Step
from valhalla.program.installs.wheels import matching
from valhalla.records.facts.manifests import Requirement
from valhalla.records.facts.runs import Tool
from valhalla.records.packages import Package, PackageIndex, Request, Resolved, Unsolved
from valhalla.records.places import Evidence
from valhalla.records.text import Message, say

_RELEASE_IN_ADDRESS = re.compile(
    r"(?:^|@|/)(?:[\w.]+-)?v?(\d+(?:\.\d+)+(?:\.post\d+)?)(?:$|[-+#%]|\.(?:zip|tar))"
)
_NAME = re.compile(r"[a-z\d](?:[a-z\d-]*[a-z\d])?", re.ASCII)
_BUILD = re.compile(r"(?:\+|%2B)(cu\d+|cpu)")
_CONDA_CUDA = re.compile(r"(?:cudatoolkit|pytorch-cuda)[^\w>]+(\d+)\.(\d)")  # a floor picks no build


@dataclass(frozen=True)
class Ask:
    """One requirement of a request."""

    declaration: Declaration
    versions: SpecifierSet
    is_soft: bool = False  # the real step may have what this index lacks, so it never fails the install
    is_stand_in: bool = False
    is_conda: bool = False
    is_ahead: bool = False  # it stands for its makers' main branch

    @property
    def name(self) -> str:
        """The package."""
        return self.declaration.name

    @property
    def loosened(self) -> "Ask":
        """Any release, standing in for the one that cannot be had."""
        return replace(self, versions=SpecifierSet(), is_soft=True, is_stand_in=True)

    def __str__(self) -> str:
        extras = ",".join(filter(re.compile(r"[\w.-]+").fullmatch, self.declaration.requirement.extras))
        return f"{self.name}{f'[{extras}]' if extras else ''}{self.versions}"


@dataclass(frozen=True)
class Resolver:
    """The user's index, and what it may be asked."""

    index: PackageIndex
    resolve: Callable[[Request], Resolved | Unsolved]  # the index's, with its answers kept
    private: Collection[str]


class Asks:
    """The asks of one step. What has to be assumed or left unread on the way is noted in `state`."""

    def __init__(self, step: Step, resolver: Resolver, state: Installed) -> None:
        self._step, self._state, self._python = step, state, state.python
        self._index, self._private = resolver.index, resolver.private
        self._has_own_index = not all(is_public_index(each.address) for each in step.indexes)
        self._has_torch_index = any(torch_build_at(each.address) is not None for each in step.indexes)

    def of(self, declarations: Iterable[Declaration]) -> list[Ask]:
        """Those that hold on Linux under this Python, and that the index may be asked for."""
        applying = [d for d in declarations if marker_holds(d.requirement.marker, self._python)]
        asks = list(filter(None, map(self._ask, applying)))
        return [*asks, *(need for declaration in applying for need in self._needs_of_unread(declaration))]

    def _needs_of_unread(self, declaration: Declaration) -> Iterator[Ask]:
        """The tables know what the usual projects from git require."""
        name, asked = declaration.name, declaration.requirement
        needs = packages.requirements_of(name, frozenset(asked.extras))
        is_left = asked.url and name in self._state.unread and name not in self._private
        if needs is None or not is_left or self._step.run.has("no-deps", "no-dependencies"):
            return
        self._state.needs_known.add(name)
        for need, extras in needs:
            if need not in self._private and not packages.is_installed_from_git(need):
                plain = Requirement(need, asked.line, extras=tuple(sorted(extras)), command=asked.command)
                yield Ask(Declaration(need, plain, declaration.home), SpecifierSet(), is_soft=True)

    def _ask(self, declaration: Declaration) -> Ask | None:
        step, name, asked = self._step, declaration.name, declaration.requirement
        sources = (
            s.url for s in step.settings.sources if s.name == name and marker_holds(s.marker, self._python)
        )
        address = asked.url or next(sources, "")
        if not (asked.url or _NAME.fullmatch(name)):  # the key of a table may be any text
            return None
        if name in self._private:
            return self._leave(
                declaration, say("`{name}` may come from an index that the repo names", name=name)
            )
        if address:
            return self._from_address(declaration, address)
        if name == "python" or (name in step.projects and declaration not in step.published):
            return None
        if step.is_by_conda(declaration):
            name = name if asked.from_conda else packages.from_conda(name) or ""
            if not name:
                return None
            return self._or_stand_in(
                Ask(replace(declaration, name=name), declaration.versions, True, is_conda=True)
            )
        is_redirected = asked.is_unquoted and "<" not in asked.specifier
        # setup.py picks among the entries that it lists under conditions.
        is_soft = self._has_own_index or "@" in asked.group or step.is_optional
        ask = Ask(declaration, SpecifierSet() if is_redirected else declaration.versions, is_soft)
        is_elsewhere = (
            self._has_own_index or "+" in asked.specifier or (self._has_torch_index and "torch" in name)
        )
        return self._or_stand_in(ask) if is_elsewhere else ask

    def _leave(self, declaration: Declaration, why: Message) -> Ask | None:
        self._state.unread[declaration.name] = Evidence(why, declaration.site.location)
        return None

    def _assume(self, declaration: Declaration, what: Message) -> None:
        self._state.assumptions.append(Evidence(what, declaration.site.location))

    def _from_address(self, declaration: Declaration, address: str) -> Ask | None:
        """Only a well-known name is surely the same project on the index."""
        name = declaration.name
        is_published = packages.is_known(name) and not packages.is_installed_from_git(name)
        if not (is_published and self._index.releases(name, self._python)):
            return self._leave(
                declaration, say("`{name}` comes from an address, which is not read", name=name)
            )
        tag = _RELEASE_IN_ADDRESS.search(address[-300:])
        if tag and self._matching(name, versions := SpecifierSet(f"=={tag[1]}")):
            message = say(
                "`{name}` comes from an address; its release {version} stands in", name=name, version=tag[1]
            )
        else:
            versions = SpecifierSet()
            message = say("`{name}` comes from an address; its newest release stands in", name=name)
        self._assume(declaration, message)
        return Ask(declaration, versions, True, is_stand_in=True, is_ahead=is_main_branch(name, address))

    def _or_stand_in(self, ask: Ask) -> Ask | None:
        """For what conda or another index serves."""
        declaration = ask.declaration
        if self._matching(ask.name, ask.versions):
            return ask
        if not self._index.releases(ask.name, self._python):
            return self._leave(
                declaration, say("`{name}` comes from elsewhere, and the index lacks it", name=ask.name)
            )
        message = say("the index lacks `{declared}`; another release stands in", declared=str(declaration))
        self._assume(declaration, message)
        return ask.loosened

    def _matching(self, name: str, versions: SpecifierSet) -> list[Package]:
        return matching(self._index, name, versions, self._python)

    def locked(self, asks: Iterable[Ask]) -> dict[str, Declaration]:
        """The entry of the lock file that holds here, for each name."""
        wanted = {ask.name: ask.versions for ask in asks}
        found: dict[str, Declaration] = {}
        for entry in (d for d in self._step.declarations if d.home.role is Role.LOCK and d.is_exact):
            fits = not wanted.get(entry.name, SpecifierSet()).is_disjoint(entry.versions)
            holds = marker_holds(entry.requirement.marker, self._python) and entry.name not in self._private
            # Lock files list a name's versions in rising order.
            if fits and holds and (entry.name not in found or self._matching(entry.name, entry.versions)):
                found[entry.name] = entry
        return found

    def torch_build(self, asks: Collection[Ask]) -> tuple[str, dict[str, str]]:
        """The CUDA build that the step picks, and the caps that come with its index or channel."""
        step, family = self._step, [ask for ask in asks if ask.name in TORCH_FAMILY]
        if any(ask.is_conda for ask in family):
            build = next(self._conda_builds(), "")
            is_ended = build or any("pytorch" in channel for channel in self._channels())
            return build, last_torch(build, is_conda=True) if is_ended else {}
        written = (ask.declaration.requirement for ask in family)
        if local := next(filter(None, (_BUILD.search(r.specifier + r.url) for r in written)), None):
            return local[1], last_torch(local[1])
        for index in (index for index in step.indexes if marker_holds(index.marker, self._python)):
            if (build := torch_build_at(index.address) or "") and index.package in ("", "torch"):
                is_only = (index.is_first or step.run.tool is Tool.UV_PIP) and "nightly" not in index.address
                return build, last_torch(build) if is_only else {}
        return "", {}

    def _conda_builds(self) -> Iterator[str]:
        lines = self._step.command.lines if self._step.command else ()
        for source in self._step.sources:
            texts = (m.text for m in source.facts.devices if source.role is Role.MANIFEST or m.line in lines)
            yield from (f"cu{found[1]}{found[2]}" for found in filter(None, map(_CONDA_CUDA.search, texts)))

    def _channels(self) -> list[str]:
        named = (word.partition("::")[0] for word in self._step.run.values("") if "::" in word)
        return [*(index.address for index in self._step.indexes), *named]
