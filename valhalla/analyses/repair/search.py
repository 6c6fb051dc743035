"""Mends all that one dry run shows, runs again, and goes back where that leads nowhere."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice

from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name
from packaging.version import Version

from valhalla.analyses.repair.environments import Candidate, Environments
from valhalla.analyses.repair.judge import Judge, Trial, asked_at
from valhalla.analyses.repair.loosening import Loosening
from valhalla.analyses.repair.plan import Act, Budget, Edit, Plan, Problem, SpentError, Trouble
from valhalla.analyses.repair.releases import Releases
from valhalla.analyses.repair.remedies import Remedies
from valhalla.analyses.repair.wants import unread_in
from valhalla.analyses.repo import Repo
from valhalla.analyses.startup.failures import Failure, Kind
from valhalla.knowledge.packages import providers
from valhalla.program.conditions.machine import Machine
from valhalla.program.installs.pythons import newest_on
from valhalla.records.facts.script import Scripts
from valhalla.records.packages import PackageIndex, Unsolved

# A step back is taken for the first problems of a run alone, and for few of their other remedies.
_PROBLEMS_RETRIED, _OTHER_REMEDIES = 2, 2
# The rest of the budget is kept for the packages of the authors' day.
_SHARE_OF_EDITS = 0.7


@dataclass(frozen=True)
class Stuck:
    """A problem that no edit mends."""

    problem: Problem
    against: Problem | Unsolved | None = None  # what rules its remedy out
    remedy: Edit | None = None


@dataclass(frozen=True)
class Found:
    """The best environment, and what is still wrong in it."""

    trial: Trial | None  # None where nothing resolves
    stuck: Sequence[Stuck]
    unsure: Sequence[Problem] = ()  # modules that something unread may bring


class Search:
    """Use it once. Raises `SpentError` if it reaches a limit with no environment that loads."""

    def __init__(
        self,
        repo: Repo,
        index: PackageIndex,
        scripts: Scripts,
        gpu: Machine | None,
        progress: Callable[[str], None],
    ) -> None:
        self.budget, self._repo, self._progress = Budget(), repo, progress
        self.environments = Environments(repo.installs, index, repo.recipes[0].install, self.budget)
        self._judge = Judge(repo, index, scripts, gpu, self.budget)
        self._releases = Releases(index, scripts, self.budget)
        self._remedies = Remedies(repo, index, self._releases, self._judge)
        self._loosening = Loosening(self.environments, self._releases, self._remedies)
        self._seen: set[Hashable] = set()
        self._ends: list[Found] = []
        self._blocked: dict[Problem, Stuck] = {}
        self._first: dict[Hashable, Problem] = {}

    def run(self) -> Found:
        """The first environment with no problem, or else the one that gets furthest."""
        root = self.environments.of(Plan())
        starts: Iterator[Candidate]
        if isinstance(root, Unsolved):
            base = self.environments.base(None)
            places = tuple(d.site.location for r in base.refusals[:1] for d in r.declarations)
            problem = Problem(Trouble.UNSOLVED, root, base.python, places or asked_at(base, *root.asked))
            self._ends.append(Found(None, [Stuck(problem)]))
            starts = islice(self._loosening.of(Plan(), root, problem), _OTHER_REMEDIES)
        else:
            starts = iter([root])
        spent = None
        first_share = _SHARE_OF_EDITS if self._repo.snapshot.committed else 1.0
        for share, candidates in ((first_share, starts), (1.0, self._of_last_commit())):
            self.budget.share = share
            try:
                if found := next(filter(None, map(self._explore, candidates)), None):
                    return found
            except SpentError as error:
                spent = error
        if spent and not any(end.trial and all(s.problem.is_later for s in end.stuck) for end in self._ends):
            raise spent
        return min(
            self._ends,
            key=lambda end: (not end.trial, sum(not s.problem.is_later for s in end.stuck), len(end.stuck)),
        )

    def _of_last_commit(self) -> Iterator[Candidate]:
        """Where single edits lead nowhere, everything goes back to the authors' day."""
        day, stuck = self._repo.snapshot.committed, [s for end in self._ends for s in end.stuck]
        problem = stuck[0].problem if stuck else next(iter(self._first.values()), None)
        if not (day and problem) or any(isinstance(each.against, Problem) for each in stuck):
            return
        # The Python that is assumed today may be later than any release of that day.
        plan, base = Plan((Edit(Act.DAY, "", str(day), problem),)), self.environments.base(None)
        is_late = (
            not self._repo.installs.python
            and base.is_python_assumed
            and Version(base.python) > Version(newest_on(day))
        )
        plans = [plan.but(Edit(Act.PYTHON, "", newest_on(day), problem)), plan] if is_late else [plan]
        for each in plans:
            answer = self.environments.of(each)
            yield from (
                [answer]
                if isinstance(answer, Candidate)
                else islice(self._loosening.of(each, answer, problem), 1)
            )

    def _explore(self, candidate: Candidate) -> Found | None:
        """None where some other way may do better."""
        if candidate.key in self._seen:
            return None
        self._seen.add(candidate.key)
        self._progress(f"Trying environment {len(self._seen)}")
        trial = self._judge.trial(candidate)
        self._first = self._first or {problem.key: problem for problem in trial.problems}
        if not trial.problems:
            matched = self._loosening.matched(candidate) if candidate.plan.edits else candidate
            return (matched is not candidate and self._explore(matched)) or Found(self._pruned(trial), ())
        mended, stuck = self._mended(candidate, trial.problems)
        if mended is candidate:
            return self._end(trial, stuck)
        found = next(filter(None, map(self._explore, chain([mended], self._others(trial)))), None)
        if not any(end.trial for end in self._ends):  # every way led in a circle
            self._ends.append(Found(trial, list(map(Stuck, trial.problems))))
        return found

    def _end(self, trial: Trial, stuck: list[Stuck]) -> Found | None:
        """No other way avoids what the repo's own lines do wrong, or what was wrong from the start."""
        is_open = unread_in(trial.candidate.base)
        unsure = [s.problem for s in stuck if _is_missing_module(s.problem) and is_open]
        found = Found(trial, [each for each in stuck if each.problem not in unsure], unsure)
        self._ends.append(found)
        is_ours = any(
            s.problem.parties and (s.remedy or s.problem.key not in self._first) for s in found.stuck
        )
        return None if is_ours else found

    def _others(self, trial: Trial) -> Iterator[Candidate]:
        for problem in trial.problems[:_PROBLEMS_RETRIED]:
            for other in islice(self._mendings(trial.candidate, problem), 1, 1 + _OTHER_REMEDIES):
                yield self._mended(other, [each for each in trial.problems if each is not problem])[0]

    def _mended(self, candidate: Candidate, problems: Sequence[Problem]) -> tuple[Candidate, list[Stuck]]:
        """With the first remedy for each problem that the earlier remedies leave."""
        stuck, start = [], candidate
        for problem in problems:
            if current := problem if candidate is start else self._as_now(problem, candidate):
                mended = next(self._mendings(candidate, current), None)
                stuck += [] if mended else [self._blocked.get(current, Stuck(current))]
                candidate = mended or candidate
        return (candidate if candidate is start else self._loosening.matched(candidate)), stuck

    def _as_now(self, problem: Problem, candidate: Candidate) -> Problem | None:
        """None where the packages have changed so that only another run can tell."""
        installed, failure = candidate.installed, problem.cause
        moved = [each for each in problem.parties if installed.packages.get(each.name) != each]
        if installed.python != problem.python:
            return None
        if isinstance(failure, Failure) and failure.kind is Kind.NO_MODULE and not problem.built:
            brought = filter(
                None,
                map(installed.packages.get, providers(failure.name) or [canonicalize_name(failure.name)]),
            )
            if any(self._releases.has_module(each, failure.name) for each in brought):
                return None
        if (
            isinstance(failure, Failure)
            and failure.is_lack
            and moved == [failure.owner]
            and not (failure.culprit or failure.change)
        ):
            owner = installed.packages.get(moved[0].name)
            is_lacking = owner and not self._releases.has(owner, failure.name, installed.python)
            return replace(problem, cause=replace(failure, owner=owner)) if is_lacking else None
        return None if moved else problem

    def _mendings(self, candidate: Candidate, problem: Problem) -> Iterator[Candidate]:
        """First those that keep the repo's own pins."""
        refused: list[tuple[Plan, Unsolved]] = []
        for remedy in self._remedies.of(problem, candidate):
            plan = candidate.plan.but(*(replace(edit, problem=problem) for edit in remedy))
            pythons = [edit for edit in candidate.plan.edits if edit.act is Act.PYTHON]
            if remedy[0].act is Act.PYTHON and (
                remedy[0] in pythons or remedy[0].value == self.environments.base(None).python
            ):
                self._blocked.setdefault(problem, Stuck(problem, pythons[-1].problem, remedy[0]))
            elif plan == candidate.plan:
                continue
            elif rival := _rival(candidate.plan, remedy):
                self._blocked.setdefault(problem, Stuck(problem, rival.problem, remedy[0]))
            elif isinstance(answer := self.environments.of(plan), Candidate):
                yield from [] if answer.key == candidate.key else [answer]
            else:
                self._blocked.setdefault(problem, Stuck(problem, answer, remedy[0]))
                refused.append((plan, answer))
        for plan, unsolved in refused:
            yield from islice(self._loosening.of(plan, unsolved, problem), 1)
        if problem.trouble is Trouble.NO_WHEEL and problem.package:
            answer = self.environments.of(
                candidate.plan.but(Edit(Act.COMPILE, problem.package.name, "", problem))
            )
            yield from [answer] if isinstance(answer, Candidate) else []

    def _pruned(self, trial: Trial) -> Trial:
        """Without the limits whose cause a later edit may have taken away, as far as the budget goes."""
        for edit in trial.candidate.plan.edits:
            packages, plan = trial.candidate.installed.packages, trial.candidate.plan
            others = [p for p in (edit.problem.parties if edit.problem else ()) if p.name != edit.name]
            is_stale = edit.name not in packages or any(packages.get(each.name) != each for each in others)
            if edit.act is not Act.LIMIT or not is_stale:
                continue
            try:
                answer = self.environments.of(Plan(tuple(each for each in plan.edits if each != edit)))
                if isinstance(answer, Candidate) and self._loosening.matched(answer) is answer:
                    is_same = answer.installed.packages == packages
                    simpler = replace(trial, candidate=answer) if is_same else self._judge.trial(answer)
                    trial = trial if simpler.problems else simpler
            except SpentError:
                break
        return trial


def _is_missing_module(problem: Problem) -> bool:
    return isinstance(problem.cause, Failure) and problem.cause.kind is Kind.NO_MODULE


def _rival(plan: Plan, remedy: Sequence[Edit]) -> Edit | None:
    """An earlier limit that leaves no version beside a new one."""
    limits = (
        (old, new) for old in plan.edits for new in remedy if (old.act, old.name) == (new.act, new.name)
    )
    return next(
        (
            old
            for old, new in limits
            if new.act is Act.LIMIT and SpecifierSet(old.value).is_disjoint(SpecifierSet(new.value))
        ),
        None,
    )
