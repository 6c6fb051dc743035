"""The edits that may mend a problem, the smallest first. A dry run says whether one does."""

from collections.abc import Callable, Iterator
from datetime import date, timedelta
from functools import partial

from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name
from packaging.version import Version

from valhalla.analyses.gpu_gates.kernels import builds_with_kernels
from valhalla.analyses.repair.environments import Candidate, name_of
from valhalla.analyses.repair.judge import WEIGHTS_ONLY_FROM, Judge
from valhalla.analyses.repair.plan import Act, Edit, Problem, Trouble
from valhalla.analyses.repair.releases import Releases
from valhalla.analyses.repo import Repo
from valhalla.analyses.startup.borrowed import BEFORE_KERAS_3, IN_KERAS_3
from valhalla.analyses.startup.builds import Built
from valhalla.analyses.startup.failures import Change, Failure, Kind
from valhalla.knowledge import packages
from valhalla.knowledge.clashes import clashes
from valhalla.knowledge.installers import companions_of, marker_holds
from valhalla.knowledge.torch_builds import series_of
from valhalla.program.installs.pythons import admits
from valhalla.program.installs.wheels import matching
from valhalla.records.packages import Package, PackageIndex

Remedy = tuple[Edit, ...]
PYTHONS = tuple(f"3.{minor}" for minor in range(7, 14))
# Authors keep up with the packages around them for about this long.
_GRACE = timedelta(days=180)
# A name that the tables lack is trusted only with a past, which one that was put up as bait has not.
_LEAST_AGE, _LEAST_RELEASES = timedelta(days=730), 3
# By setuptools' changelog, the first releases that refuse 2to3, and old spellings of versions.
_REFUSES_2TO3, _REFUSES_SPELLINGS = "<58", "<66"


class Remedies:
    """For the problems of one repo."""

    def __init__(self, repo: Repo, index: PackageIndex, releases: Releases, judge: Judge) -> None:
        self._repo, self._index, self._releases, self._judge = repo, index, releases, judge

    def of(self, problem: Problem, candidate: Candidate) -> Iterator[Remedy]:
        """Each is worked out only when the one before it has been found wanting."""
        cause, package, python = problem.cause, problem.package, problem.python
        if isinstance(cause, Failure) and problem.built:
            yield from self._of_build(cause, problem.built, candidate)
        elif isinstance(cause, Failure):
            yield from self._of_failure(cause, candidate)
        elif problem.trouble is Trouble.WRONG_PYTHON:
            stated = candidate.installed.wrong_pythons[0][1].versions
            yield from ((edit,) for edit in self.pythons(python) if admits(stated, edit.value))
        elif problem.trouble is Trouble.REFUSES_CHECKPOINT:
            yield (Edit(Act.LIMIT, "torch", "<{}.{}".format(*WEIGHTS_ONLY_FROM)),)
        elif package and problem.trouble is Trouble.NO_KERNELS:
            yield from self._of_kernels(package, candidate)
        elif package and problem.trouble is Trouble.NO_WHEEL:
            yield from self._with_wheel(package, candidate)

    def pythons(self, python: str) -> list[Edit]:
        """The others, the nearest first, unless the reviewer has chosen one."""
        others = [] if self._repo.installs.python else [each for each in PYTHONS if each != python]
        others.sort(key=lambda each: abs(Version(each).minor - Version(python).minor))
        return [Edit(Act.PYTHON, value=each) for each in others]

    def _of_failure(self, failure: Failure, candidate: Candidate) -> Iterator[Remedy]:
        python, owner, culprit = candidate.installed.python, failure.owner, failure.culprit
        if failure.kind is Kind.NO_MODULE:
            yield from self._supplying(failure, candidate)
            yield from self._without_mention(failure, python)
            return
        if failure.change and owner:
            yield from self._of_change(failure.change, owner, python)
        elif failure.kind is Kind.OLD_BINARY:
            yield (Edit(Act.LIMIT, "numpy", "<2"),)
        elif failure.kind is Kind.KNOWN_CLASH:
            cap = Requirement(clashes()[failure.name].cap)
            act = Act.LIMIT if cap.name in candidate.installed.packages else Act.ADD
            yield (Edit(act, canonicalize_name(cap.name), str(cap.specifier)),)
        elif failure.kind is Kind.UNMATCHED_BINARY and owner and culprit:
            yield (Edit(Act.LIMIT, culprit.name, companions_of(owner.version).get(culprit.name, "")),)
        elif failure.kind is Kind.NEWER_PYTHON:
            yield from ((e,) for e in self.pythons(python) if Version(e.value) >= Version(failure.detail))
        elif failure.kind is Kind.MUTABLE_DEFAULT and owner:
            path = next(step.file.path for step in reversed(failure.steps) if step.file.package == owner)
            yield from self._capped(self._last_without(owner, path, "dataclass(", python), python)
        elif failure.kind is Kind.MUTABLE_DEFAULT:
            yield from ((e,) for e in self.pythons(python) if Version(e.value) < Version("3.11"))
        elif failure.is_lack and failure.name.startswith(IN_KERAS_3):
            yield (Edit(Act.LIMIT, "tensorflow", BEFORE_KERAS_3),)
        elif failure.is_lack and owner:
            yield from self._of_lack(failure, owner, python)
        elif failure.is_lack and not failure.is_own:
            yield from (
                (e,) for e in self.pythons(python) if not self._releases.python_lacks(e.value, failure.name)
            )
        if culprit or not failure.is_lack:
            yield from self._by_date(failure, candidate)
        if culprit and (newer := self._releases.newer(culprit, python)):
            yield (Edit(Act.LIMIT, culprit.name, f">={newer[0].version}"),)

    def _of_change(self, change: Change, owner: Package, python: str) -> Iterator[Remedy]:
        """A release's code is mostly older than the library."""
        releases, suits = self._releases, partial(self._releases.suits, change)
        yield from self._capped(releases.nearest(releases.older(owner, python), suits), python)
        if first := releases.nearest(newer := releases.newer(owner, python), suits):
            yield (Edit(Act.LIMIT, owner.name, f">={_series_start(first, newer)}"),)

    def _of_lack(self, failure: Failure, owner: Package, python: str) -> Iterator[Remedy]:
        """Whichever of the two came later has most likely broken with the other."""
        releases, culprit = self._releases, failure.culprit
        newer = releases.newer(owner, python)

        # An object of the same name does not do for a module that is imported.
        is_module = failure.errors[0] == "ModuleNotFoundError" and releases.has(owner, failure.name, python)

        def has(release: Package) -> bool:
            return (
                releases.has_module(release, failure.name)
                if is_module
                else releases.has(release, failure.name, python)
            )

        is_behind = bool(newer) and not releases.is_removed(owner, failure.name) and has(newer[-1])
        if is_behind:
            yield from self._without_mention(failure, python)
            if first := releases.nearest(newer, has):
                yield (Edit(Act.LIMIT, owner.name, f">={_series_start(first, newer)}"),)
            return
        if not has(owner):  # else one release alone does not show it
            last = releases.nearest(releases.older(owner, python), has)
            after = SpecifierSet(f">{last.version},<{owner.version}" if last else "<0")
            patches = releases.admitted(owner.name, after, python)
            if patches and has(patches[0]) and (patch := releases.nearest(patches[::-1], has)):
                yield (Edit(Act.LIMIT, owner.name, f"<={patch.version}"),)  # it went within a series
            yield from self._capped(last, python)
            yield from () if last else self._under_older_python(owner, has, python)
        elif not culprit:
            yield from self._back_to(owner, python, self._repo.snapshot.committed)
        yield from self._without_mention(failure, python)

    def _under_older_python(
        self, owner: Package, has: Callable[[Package], bool], python: str
    ) -> Iterator[Remedy]:
        """The releases that have a name may all be older than this Python."""
        releases, here = self._releases, self._releases.series(owner.name, python)
        for edit in (each for each in self.pythons(python) if Version(each.value) < Version(python)):
            first = Version(here[0].version) if here else Version(owner.version)
            here = releases.series(owner.name, edit.value)
            if last := releases.nearest([p for p in reversed(here) if Version(p.version) < first], has):
                yield from ((edit, *capped) for capped in self._capped(last, edit.value))
                return

    def _without_mention(self, failure: Failure, python: str) -> Iterator[Remedy]:
        """The last release of the failing package whose file does not have the name yet."""
        if culprit := failure.culprit:
            path = next(step.file.path for step in reversed(failure.steps) if step.file.package == culprit)
            word = failure.name.removesuffix("=)").replace("(", ".").rpartition(".")[2]
            if self._releases.mentions(culprit, path, word):
                yield from self._capped(self._last_without(culprit, path, word, python), python)

    def _last_without(self, package: Package, path: str, text: str, python: str) -> Package | None:
        releases = self._releases
        return releases.nearest(
            releases.older(package, python), lambda p: not releases.mentions(p, path, text)
        )

    def _capped(self, last: Package | None, python: str) -> Iterator[Remedy]:
        if last and (newer := self._releases.newer(last, python)):
            yield (Edit(Act.LIMIT, last.name, f"<{_series_start(newer[0], [last])}"),)

    def _by_date(self, failure: Failure, candidate: Candidate) -> Iterator[Remedy]:
        """Where no name shows the way: the latest package on the way goes back to the others' time."""
        on_the_way = [failure.owner, *(step.file.package for step in reversed(failure.steps))]
        involved = [package for package in dict.fromkeys(on_the_way) if package and package.released][:3]
        days = [*(package.released for package in involved), self._repo.snapshot.committed]
        for package in sorted(involved, key=lambda package: package.released or date.min, reverse=True)[:2]:
            yield from self._back_to(package, candidate.installed.python, min(filter(None, days)))

    def _back_to(self, package: Package, python: str, day: date | None) -> Iterator[Remedy]:
        major = Version(package.version).major
        earlier = (p for p in self._releases.older(package, python) if Version(p.version).major < major)
        days = [day + _GRACE, day] if day else []
        found = [
            self._releases.of_day(package, python, each) for each in days if each < (package.released or each)
        ]
        last_major = next(earlier, None)
        if last_major and (not day or day <= (last_major.released or day)):
            found.insert(0, last_major)
        for release in dict.fromkeys(found):
            yield from self._capped(release, python)

    def _supplying(self, failure: Failure, candidate: Candidate) -> Iterator[Remedy]:
        python, module = candidate.installed.python, failure.name
        for name in self._providers(failure, python):
            there = self._releases.series(name, python)
            own = candidate.installed.packages.get(name)
            offered = (d.versions for d in self._repo.recipes[0].install.declarations(name) if d.is_firm)
            added = Edit(Act.ADD, name, str(next(offered, "")))
            if not own and (failure.detail or self._releases.has_module(there[-1], module)):
                yield (added,)
                continue
            older = self._releases.older(own or there[-1], python)
            last = self._releases.nearest(older, lambda release: self._releases.has_module(release, module))
            yield from ((Edit(Act.ADD, name), *capped) for capped in self._capped(last, python))
            if not (own or last):  # it only brings the one that has the module
                yield (added,)

    def _providers(self, failure: Failure, python: str) -> list[str]:
        """By the tables, or else the package of the same name, if the index shows it to have the module."""
        same, private = canonicalize_name(failure.name), self._repo.installs.private
        known = (same,) if failure.detail else packages.providers(failure.name)
        if known or same in private or failure.name in self._repo.resolver.tree.named:
            usable = (n for n in known[:1] if n not in private and not packages.is_installed_from_git(n))
            return [name for name in usable if self._releases.series(name, python)]
        found = [] if packages.is_installed_from_git(same) else self._index.releases(same, python)
        is_old = (
            len(found) >= _LEAST_RELEASES and (found[0].released or date.max) < self._index.day - _LEAST_AGE
        )
        return [same] if is_old and self._releases.has_module(found[-1], failure.name) else []

    def _of_build(self, failure: Failure, built: Built, candidate: Candidate) -> Iterator[Remedy]:
        source, python, tool = built.build.source, candidate.installed.python, built.setuptools
        name, needs = name_of(source), map(Requirement, self._judge.builder.requirements(source))
        lines = [f"{n.name}{n.specifier}" for n in needs if marker_holds(str(n.marker or ""), python)]
        lines = ["setuptools", "wheel", *lines]
        in_place = tuple(Edit(Act.IN_PLACE, name, line) for line in lines)
        if tool and (failure.name == "pkg_resources" or failure.owner == tool):
            if old := self._old_setuptools(failure, tool, python):
                yield (*in_place, Edit(Act.OLD_SETUPTOOLS, name, old.version))
        elif failure.kind is Kind.KNOWN_CLASH and (row := clashes()[failure.name]).cap:
            # The build's own pins are not for the whole environment.
            tools = ("setuptools", "wheel", *(each for each in row.beside if each != name))
            cap = Requirement(row.cap)
            yield (
                *(Edit(Act.IN_PLACE, name, each) for each in tools),
                Edit(Act.LIMIT, cap.name, str(cap.specifier)),
            )
        elif failure.kind is Kind.NO_MODULE:
            for provider in self._providers(failure, python):
                yield (*in_place, Edit(Act.IN_PLACE, name, provider))
        elif failure.is_lack and (owner := failure.owner) and owner != source:
            last = self._releases.nearest(
                self._releases.older(owner, python), lambda p: self._releases.has(p, failure.name, python)
            )
            needed = Edit(Act.IN_PLACE, name, owner.name)
            yield from ((*in_place, needed, *capped) for capped in self._capped(last, python))
        elif failure.is_lack and not failure.owner:
            yield from (
                (e,) for e in self.pythons(python) if not self._releases.python_lacks(e.value, failure.name)
            )
        if isinstance(source, Package):
            yield from self._with_wheel(source, candidate)
            yield from self._capped(next(iter(self._releases.older(source, python)), None), python)

    def _old_setuptools(self, failure: Failure, tool: Package, python: str) -> Package | None:
        releases, older = self._releases, self._releases.older(tool, python)
        if failure.kind is Kind.REJECTED:
            cap = SpecifierSet(_REFUSES_2TO3 if failure.name == "use_2to3" else _REFUSES_SPELLINGS)
            return next((each for each in older if cap.contains(each.version)), None)
        if failure.kind is Kind.NO_MODULE:
            return releases.nearest(older, lambda each: releases.has_module(each, failure.name))
        return releases.nearest(older, lambda each: releases.has(each, failure.name, python))

    def _with_wheel(self, package: Package, candidate: Candidate) -> Iterator[Remedy]:
        """An older release, a Python that this one has a wheel for, or a newer release."""
        python, own = candidate.installed.python, Version(package.version)
        wheels = [
            p for p in matching(self._index, package.name, SpecifierSet(), python) if p.archive.is_wheel
        ]
        older = [each for each in wheels if Version(each.version) < own][-1:]
        newer = [each for each in wheels if Version(each.version) > own][:1]
        # A wheel from years before is of another package, in all but name.
        close = [
            p for p in older if p.released and package.released and package.released - p.released < _LEAST_AGE
        ]
        yield from ((Edit(Act.LIMIT, package.name, f"<={each.version}"),) for each in close if not newer)
        yield from [(edit,) for edit in self.pythons(python) if edit.value in package.wheel_pythons][:2]
        yield from ((Edit(Act.LIMIT, package.name, f">={each.version}"),) for each in newer)
        yield from ((Edit(Act.LIMIT, package.name, f"<={each.version}"),) for each in close if newer)

    def _of_kernels(self, torch: Package, candidate: Candidate) -> Iterator[Remedy]:
        """A pinned release stays if it has another build. Else the index's own builds are least trouble."""
        gpu = self._judge.gpu
        rows = builds_with_kernels(gpu.capability) if gpu and gpu.capability else []
        same = [row for row in rows if row.has(torch.version)]
        builds = [(Edit(Act.CUDA, value="cu" + row.cuda[0].replace(".", "")),) for row in same[:1]]
        defaults = [row for row in rows if row.kind == "default"]
        if any(row.kind == "default" for row in same):
            yield (Edit(Act.CUDA),)
        elif "torch" in candidate.wants and candidate.wants["torch"].versions:
            yield from builds
        if defaults:
            major, minor = series_of(defaults[-1].torch[1])
            is_old = series_of(torch.version) < series_of(defaults[0].torch[0])
            versions = f">={defaults[0].torch[0]}" if is_old else f"<{major}.{minor + 1}"
            yield Edit(Act.LIMIT, "torch", versions), Edit(Act.CUDA)
        yield from builds


def _series_start(release: Package, others: list[Package]) -> str:
    """The lowest version of a release's series, unless one of the others is of that series too."""
    series = Version(release.version).release[:2]
    if any(each != release and Version(each.version).release[:2] == series for each in others):
        return release.version
    return ".".join(map(str, series)).removesuffix(".0")
