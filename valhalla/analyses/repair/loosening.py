"""Gives up as little of the repo's own requirements as it takes for a plan to resolve."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from datetime import date

from packaging.specifiers import SpecifierSet
from packaging.version import Version

from valhalla.analyses.repair.environments import Candidate, Environments
from valhalla.analyses.repair.judge import asked_at
from valhalla.analyses.repair.plan import Act, Edit, Plan, Problem, Trouble
from valhalla.analyses.repair.releases import Releases
from valhalla.analyses.repair.remedies import Remedies
from valhalla.knowledge.installers import FIRST_OF_NUMPY_2, TORCH_FAMILY, companions_of
from valhalla.knowledge.torch_builds import series_of
from valhalla.program.installs.installed import Installed
from valhalla.records.packages import Obstacle, Package, Unsolved
from valhalla.records.text import say

_MOST_PINS = 8
# An earlier torch loads beside numpy 2, and then cannot convert an array.
_KNOWS_NUMPY_2 = (2, 3)
# By its README, torchaudio works with every later torch from this release on.
_AUDIO_SUITS_LATER = (2, 11)
# What was compiled before the day needs a release under the cap. protobuf 4.21 came out on that day.
_BREAKS = {"numpy": (FIRST_OF_NUMPY_2, "<2"), "protobuf": (date(2022, 5, 25), "<3.21")}


class Loosening:
    """A pin that must go moves to the nearest series that resolves, whose API is the most alike."""

    def __init__(self, environments: Environments, releases: Releases, remedies: Remedies) -> None:
        self._environments, self._releases, self._remedies = environments, releases, remedies

    def of(
        self, plan: Plan, unsolved: Unsolved, problem: Problem, left: int = _MOST_PINS
    ) -> Iterator[Candidate]:
        """The plan, with further edits under which it resolves."""
        further: list[tuple[Plan, Unsolved]] = []
        for edits in self._ways(plan, unsolved):
            loose = plan.but(*(replace(edit, problem=problem) for edit in edits))
            answer = self._environments.of(loose)
            if isinstance(answer, Candidate):
                yield self._nearest(answer, [edit.name for edit in edits if edit.act is Act.FREE], problem)
            elif answer != unsolved and edits[0].act is not Act.PYTHON:
                further.append((loose, answer))
        for loose, answer in further[:1] if left else ():
            freed = [edit.name for edit in loose.edits[len(plan.edits) :] if edit.act is Act.FREE]
            is_own = problem.trouble is Trouble.UNSOLVED
            places = asked_at(self._environments.base(None), *answer.asked)
            next_one = replace(problem, cause=answer, places=places) if is_own else problem
            yield from (
                self._nearest(each, freed, problem) for each in self.of(loose, answer, next_one, left - 1)
            )

    def _ways(self, plan: Plan, unsolved: Unsolved) -> Iterator[tuple[Edit, ...]]:
        wants, python = self._environments.wants(plan), self._python(plan)
        name, obstacle = unsolved.package, unsolved.obstacle
        if obstacle is Obstacle.REFUSED_METADATA and plan.last(Act.OLD_PIP) is None:
            yield (Edit(Act.OLD_PIP),)
        if obstacle is Obstacle.NO_PROJECT and name in wants:
            yield (Edit(Act.DROP, name),)
        versions = plan.limit(name) & (wants[name].versions if name in wants else SpecifierSet())
        if obstacle is not Obstacle.NO_PROJECT and not self._releases.admitted(name, versions, python):
            others = self._remedies.pythons(python)
            yield from [(e,) for e in others if self._releases.admitted(name, versions, e.value)][:2]
        pinned = [
            each for each in dict.fromkeys((name, *unsolved.asked)) if each in wants and wants[each].versions
        ]
        # The more of the rest hangs on a package, the later its pin is given up.
        for each in sorted(pinned, key=lambda each: (each in TORCH_FAMILY, each != name)):
            family = (
                [n for n in TORCH_FAMILY if n in wants and wants[n].versions]
                if each in TORCH_FAMILY
                else [each]
            )
            yield tuple(Edit(Act.FREE, member) for member in family)
        if obstacle in (Obstacle.NO_FILE, Obstacle.NO_VERSION) and name in wants and not wants[name].versions:
            yield from [] if plan.limit(name) else [(Edit(Act.DROP, name),)]

    def _python(self, plan: Plan) -> str:
        return self._environments.base(plan.last(Act.PYTHON)).python

    def _nearest(self, candidate: Candidate, freed: list[str], problem: Problem) -> Candidate:
        """Of torch's family only the first is moved, and the rest follow."""
        if not freed:
            return candidate
        name, plan = freed[0], candidate.plan
        pin = self._environments.wants(Plan(tuple(e for e in plan.edits if e.act is not Act.FREE)))[
            name
        ].versions
        stated = max((Version(each.version.removesuffix(".*")) for each in pin), default=Version("0"))
        got, series = (
            Version(candidate.installed.packages[name].version),
            self._releases.series(name, self._python(plan)),
        )
        between = [
            p for p in series if stated <= Version(p.version) < got and plan.limit(name).contains(p.version)
        ]

        def up_to(release: Package) -> Candidate | Unsolved:
            return self._environments.of(
                plan.but(Edit(Act.FREE, name, f">={stated},<={release.version}", problem))
            )

        nearest = self._releases.nearest(between, lambda release: isinstance(up_to(release), Candidate))
        answer = nearest and up_to(nearest)
        return answer if isinstance(answer, Candidate) else candidate

    def matched(self, candidate: Candidate) -> Candidate:
        """With what was compiled together as a set, which their metadata does not always ask."""
        installed = candidate.installed
        for edit, built, other in (*_mismatches(installed.packages), *_outdated(installed)):
            message = say("{release} is not compiled for {other}.", release=str(built), other=str(other))
            problem = Problem(Trouble.MISMATCH, message, installed.python, asked_at(installed, built.name))
            plan = candidate.plan.but(replace(edit, problem=problem))
            if plan != candidate.plan and isinstance(answer := self._environments.of(plan), Candidate):
                return self.matched(answer)
        return candidate


def _mismatches(packages: Mapping[str, Package]) -> Iterator[tuple[Edit, Package, Package]]:
    """Each with the package that was compiled, and the one that does not fit it."""
    if not (torch := packages.get("torch")):
        return
    series = series_of(torch.version)
    for name, cap in companions_of(torch.version).items():
        if (own := packages.get(name)) and not SpecifierSet(cap).contains(own.version, True):
            yield Edit(Act.LIMIT, name, cap), own, torch
    if (audio := packages.get("torchaudio")) and (2, 0) <= (last := series_of(audio.version)) < min(
        series, _AUDIO_SUITS_LATER
    ):
        yield Edit(Act.LIMIT, "torch", f"<2.{last[1] + 1}"), audio, torch
    if (numpy := packages.get("numpy")) and series < _KNOWS_NUMPY_2 and Version(numpy.version).major >= 2:
        yield Edit(Act.LIMIT, "numpy", "<2"), torch, numpy


def _outdated(installed: Installed) -> Iterator[tuple[Edit, Package, Package]]:
    """The same, by dates: a load may not get to the binary or the generated file that shows it."""
    for name, (day, cap) in _BREAKS.items():
        base = installed.packages.get(name)
        if base and not SpecifierSet(cap).contains(base.version, True):
            users = filter(None, map(installed.packages.get, installed.needed_by.get(name, ())))
            old = [each for each in users if each.wheel_pythons and each.released and each.released < day]
            yield from ((Edit(Act.LIMIT, name, cap), each, base) for each in old[:1])
