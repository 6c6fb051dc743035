"""How far a load has got, how sure that is, and what becomes of an exception."""

import builtins
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from valhalla.analyses.startup.failures import Failure, Kind, Raised, Step
from valhalla.analyses.startup.values import UNKNOWN, Module, Scope, Value
from valhalla.records.packages import Package

Catcher = Callable[[Failure], bool]
_BASES_ELSEWHERE = {"PackageNotFoundError": "ModuleNotFoundError", "DistributionNotFound": "Exception"}


def catches_all(_: Failure) -> bool:
    """For code that may not run, or whose failure may be dealt with."""
    return True


def lineage_of(error: str) -> tuple[str, ...]:
    """The names of a standard exception and its bases."""
    if error in _BASES_ELSEWHERE:
        return error, *lineage_of(_BASES_ELSEWHERE[error])
    kind = getattr(builtins, error, None)
    is_known = isinstance(kind, type) and issubclass(kind, BaseException)
    return tuple(base.__name__ for base in kind.__mro__) if is_known else (error, *lineage_of("Exception"))  # type: ignore[union-attr]


@dataclass(slots=True)
class Doubts:
    """Counts what was not followed in one module and may have raised; `alarms` are raises and imports."""

    count: int = 0
    alarms: int = 0


class State:
    """A failure that nothing catches is noted, and the load goes on as if it had been mended."""

    def __init__(self) -> None:
        self.failures: list[Failure] = []
        self.stack: list[Scope] = []
        self.catchers: list[Catcher] = []
        #: The failures whose handlers are running, innermost last. None where it is unknown what was caught.
        self.handled: list[Failure | None] = []
        #: How many undecided branches are open, in all scopes.
        self.unsure = 0
        self.doubts = Doubts()
        #: Counts the statements that were followed, and the count at which the present call is given up.
        self.steps = 0
        self.last_step: int | None = None
        #: The repo's modules that can run pip, and the failures that come before any has got that far.
        self.pip_users: list[Module] = []
        self.before_pip: set[Failure] = set()

    def doubt(self) -> Value:
        """Note that something was not followed."""
        self.doubts.count += 1
        return UNKNOWN

    def alarm(self) -> Value:
        """Note that an exception is a real possibility here."""
        self.doubts.alarms += 1
        return self.doubt()

    def fail(
        self,
        kind: Kind,
        name: str,
        error: str,
        owner: Package | None = None,
        detail: str = "",
        defined_in: Package | None = None,
    ) -> Value:
        """Raise on paper, at the present line."""
        is_inside = owner is not None and bool(self.stack) and self.stack[-1].module.package == owner
        if is_inside and kind in (Kind.NO_NAME, Kind.NO_KEYWORD) and not self.stack[-1].is_call:
            return (
                self.alarm()
            )  # a release agrees with itself, so this is a name that we did not see being made
        return self.throw(Failure(kind, name, lineage_of(error), self.trail(), owner, detail, defined_in))

    def throw(self, failure: Failure) -> Value:
        """Raise a failure that is already made."""
        if self.is_caught(failure):
            raise Raised(failure)
        self.failures.append(failure)
        if not any(map(self._has_reached_pip, self.pip_users)):
            self.before_pip.add(failure)
        return UNKNOWN

    def _has_reached_pip(self, module: Module) -> bool:
        lines = (scope.line for scope in self.stack if scope.module is module)
        return not module.is_loading or any(line >= module.script.pip_line for line in lines)

    def may_follow_pip(self, failure: Failure) -> bool:
        """Whether the repo's own code may have installed something by then."""
        return bool(self.pip_users) and failure not in self.before_pip

    def is_caught(self, failure: Failure) -> bool:
        """Whether something on the way here would catch it."""
        return any(catches(failure) for catches in reversed(self.catchers))

    def trail(self) -> tuple[Step, ...]:
        """The lines being run. A class body or a comprehension is part of the line around it."""
        steps: list[Step] = []
        for scope in self.stack:
            if file := scope.module.file:
                step = Step(file, scope.line, scope.is_call)
                is_part = steps and scope.outer and not scope.is_call and steps[-1].file == file
                steps[len(steps) - bool(is_part) :] = [
                    step._replace(is_call=steps[-1].is_call) if is_part else step
                ]
        return tuple(steps)

    @contextmanager
    def catching(self, catcher: Catcher) -> Iterator[None]:
        """Within it, a failure that the catcher takes unwinds as `Raised`."""
        self.catchers.append(catcher)
        try:
            yield
        finally:
            self.catchers.pop()

    def quietly(self, work: Callable[..., Value], *arguments: Value) -> Value:
        """The work's value as if it were sure to run; unknown if it fails. It leaves no doubt behind."""
        before = self.unsure, self.doubts
        self.unsure, self.doubts = 0, Doubts()
        self.catchers.append(catches_all)
        try:
            return work(*arguments)
        except Raised:
            return UNKNOWN
        finally:
            self.catchers.pop()
            self.unsure, self.doubts = before

    def take(self) -> Sequence[Failure]:
        """The failures since this was last asked."""
        taken, self.failures = self.failures, []
        return taken
