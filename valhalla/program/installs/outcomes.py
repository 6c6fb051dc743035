"""Resolves each install once."""

from collections.abc import Callable, Collection, Hashable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cache, partial

from msgspec import structs

from valhalla.program.installs.asks import Resolver
from valhalla.program.installs.declarations import Role
from valhalla.program.installs.follower import Follower
from valhalla.program.installs.install import Install
from valhalla.program.installs.installed import Installed, Refusal
from valhalla.program.installs.prose import is_on_index
from valhalla.program.installs.pythons import Choice, choice_of
from valhalla.program.installs.wheels import lacks_wheel, matching
from valhalla.records.limits import Limit
from valhalla.records.packages import (
    IndexUnavailableError,
    LongSearchError,
    Obstacle,
    Package,
    PackageIndex,
    Request,
    Resolved,
    Unsolved,
)
from valhalla.records.places import WHOLE_REPO, Evidence
from valhalla.records.text import say

# An install beside the main one is not worth a search through more old releases. uv asks for half on a guess.
_MOST_PASSED_OVER = 200
_MOST_PYTHONS_TRIED = 3
_TOO_OLD = "3.6"  # to resolve for
_THREADS = 8


class Installs:
    """`index` is None offline. `python` replaces that of every recipe."""

    def __init__(
        self, index: PackageIndex | None, python: str | None, private: Callable[[], Collection[str]]
    ) -> None:
        self.index, self.python, self._private = index, python, cache(private)
        self._resolve = cache(self._ask)
        self._choice = cache(
            lambda install: Choice((python,), is_firm=True) if python else choice_of(install)
        )
        self._done: dict[Hashable, Installed] = {}
        self._counted: set[Hashable] = set()

    def under(self, index: PackageIndex, python: str | None, is_of_its_day: bool = False) -> "Installs":
        """The same repo's, on another day or Python. `is_of_its_day`: no later Python is assumed."""
        other = Installs(index, python, self._private)
        if is_of_its_day and not python:
            other._choice = cache(lambda install: choice_of(install).on(index.day))
        return other

    @property
    def private(self) -> Collection[str]:
        """The names that are never asked of the index."""
        return self._private()

    def resolved(self, install: Install) -> Installed | None:
        """What `of` has already found. It never asks the index."""
        return self._done.get(self._key(install))

    def of(self, install: Install) -> Installed:
        """What the steps leave. The only way to the resolver."""
        if found := self.resolved(install):
            return found
        choice = self._choice(install)
        if self.index is None:
            return Installed(choice.pythons[0], unknown=say("no index was asked"))
        if install.imports and not (install.is_told or install.wanted):
            return Installed(choice.pythons[0], unknown=say("the repo does not say what to install"))
        if len(self._counted | {tuple(install.steps)}) > Limit.INSTALLS.amount:
            cause = say("only the first {count} installs of a repo are resolved", count=Limit.INSTALLS.amount)
            return Installed(choice.pythons[0], unknown=cause)
        self._counted.add(tuple(install.steps))
        try:
            found = self._follow(install, choice, self.index)
        except IndexUnavailableError as error:
            found = Installed(choice.pythons[0], unknown=error.cause)
        except LongSearchError:
            found = Installed(choice.pythons[0], unknown=say("the search for versions takes too long"))
        self._done[self._key(install)] = found
        return found

    @contextmanager
    def resolving_meanwhile(self, installs: Sequence[Install], index: PackageIndex) -> Iterator[None]:
        """Have a thread put to the index what `of` will ask for these, so that its answers are at hand.

        The thread works on a copy and its results are dropped, so none can depend on who was first.
        """
        copy = Installs(index, self.python, self._private)
        copy._done, copy._counted = dict(self._done), set(self._counted)
        thread = ThreadPoolExecutor(1)
        try:
            for install in installs:
                with suppress(RuntimeError):  # no thread can be started
                    thread.submit(copy.of, install)
            yield
        finally:
            thread.shutdown(wait=False, cancel_futures=True)

    def _ask(self, request: Request) -> Resolved | Unsolved:
        assert self.index
        is_further = len(self._counted) > 1
        return self.index.resolve(
            structs.replace(request, most_passed_over=_MOST_PASSED_OVER) if is_further else request
        )

    def _key(self, install: Install) -> Hashable:
        return (
            tuple(install.steps),
            tuple(d.site for d in install.told),
            install.wanted,
            self._choice(install),
        )

    def _follow(self, install: Install, choice: Choice, index: PackageIndex) -> Installed:
        """Where no step picks the Python, a failure that another would avoid is ours, and not the repo's."""
        pythons, tried = self._ranked(install, choice, index), list[Installed]()
        resolver = Resolver(index, self._resolve, self._private())
        while pythons and len(tried) < _MOST_PYTHONS_TRIED:
            tried.append(Follower(install, pythons.pop(0), resolver).follow())
            pythons = [python for python in pythons if _may_do_better(tried[-1], python)]
        best = min(tried, key=lambda state: (len(state.refusals), len(list(_lacking_wheels(state)))))
        best.is_python_assumed = not choice.is_firm
        if not choice.is_firm:
            place = choice.location if best.python == choice.pythons[0] else None
            message = say("Python {python} is assumed, since no step picks one", python=best.python)
            best.refusals = [replace(r, suits_older_python=_suits_older(index, r)) for r in best.refusals]
            best.assumptions.insert(0, Evidence(message, place or WHOLE_REPO))
        if not install.is_told and install.imports:
            best.unread["."] = Evidence(say("no command or manifest lists all that is to be installed"))
        return best

    def _ranked(self, install: Install, choice: Choice, index: PackageIndex) -> list[str]:
        """The Pythons under which the fewest pins lack a wheel."""
        if len(choice.pythons) == 1:
            return list(choice.pythons)
        steps = [step for step in install.steps if not step.is_optional or step.is_assumed]
        declared = [
            d
            for step in steps
            for d in step.declarations
            if not (step.published and d.home in step.stand_ins)
        ]
        by_hand = install.wanted - install.supply.brought.keys()
        declared += [d for d in install.told if d.name in by_hand and is_on_index(d)]
        pins = [
            d
            for d in declared
            if d.is_capped
            and d.home.role is not Role.LOCK
            and not d.requirement.url
            and d.name not in self._private()
        ]
        misses: dict[str, int] = {}
        with ThreadPoolExecutor(_THREADS) as pool:
            for python in choice.pythons:
                misses[python] = sum(pool.map(partial(lacks_wheel, index, python=python), pins))
                if not misses[python]:
                    break
        least = min(misses.values())
        return [python for python in choice.pythons if misses.get(python, least) == least]


def _suits_older(index: PackageIndex, refusal: Refusal) -> bool:
    is_about_files = refusal.unsolved.obstacle in (Obstacle.NO_FILE, Obstacle.NO_VERSION)
    return is_about_files and all(matching(index, d.name, d.versions, _TOO_OLD) for d in refusal.declarations)


def _lacking_wheels(state: Installed) -> Iterator[Package]:
    """What is built from source, though it has wheels for other Pythons."""
    return (b.source for b in state.builds if isinstance(b.source, Package) and b.source.wheel_pythons)


def _may_do_better(state: Installed, python: str) -> bool:
    if any(
        r.unsolved.obstacle not in (Obstacle.NO_PROJECT, Obstacle.REFUSED_METADATA) for r in state.refusals
    ):
        return True
    return any(python in package.wheel_pythons for package in _lacking_wheels(state))
