"""The Python of an install."""

from collections.abc import Iterator
from datetime import date
from typing import NamedTuple

from packaging.specifiers import InvalidSpecifier, SpecifierSet

from valhalla.program.files import Site, locate
from valhalla.program.installs.declarations import Environment, Role
from valhalla.program.installs.install import Install, PythonRange
from valhalla.program.installs.steps import Step
from valhalla.records.facts.files import Format
from valhalla.records.facts.runs import Tool
from valhalla.records.places import Location

# What an adopter who is told nothing would try, in that order. Model repos lag the newest Python by years.
_USUAL = ("3.11", "3.10", "3.12", "3.9", "3.8", "3.13", "3.14", "3.7")
_SERIES = tuple(f"3.{minor}" for minor in range(5, 21))


class Choice(NamedTuple):
    """The Pythons that an install may have, the likeliest first."""

    pythons: tuple[str, ...]
    location: Location | None = None  # where the first is named
    is_firm: bool = False  # a step or an option makes it so

    def on(self, day: date) -> "Choice":
        """Less those that no page names and that were not yet a year old."""
        newest = int(newest_on(day)[2:])
        named = self.pythons[: bool(self.location)]
        old = [each for each in self.pythons if each in named or int(each[2:]) <= newest]
        return self._replace(pythons=tuple(old or [min(self.pythons, key=lambda each: int(each[2:]))]))


def newest_on(day: date) -> str:
    """The newest that was a year old, or else the oldest that is ever assumed."""
    return f"3.{max(7, day.year - 2013 + (day.month > 10))}"  # 3.8 came out in October 2019, then one a year


def admits(versions: SpecifierSet, python: str) -> bool:
    """Whether some release of the minor version is in the range."""
    return not versions.is_disjoint(SpecifierSet(f"=={python}.*"))


def ranges_in(environment: Environment) -> Iterator[PythonRange]:
    """What a file says of the Python, in order."""
    for mention in environment.facts.python:
        try:
            versions = SpecifierSet(mention.text)
        except InvalidSpecifier:
            continue
        yield PythonRange(
            versions, Site(locate(environment.file, mention.line)), environment.role is Role.MANIFEST
        )


def choice_of(install: Install) -> Choice:
    """The one that a step picks, or else the usual ones that the repo admits, led by one that it names."""
    steps = [step for step in install.steps if not step.is_optional]
    required = [r for step in steps for e in step.manifests if e.facts.project for r in ranges_in(e)]
    is_managed = any(step.run.tool is Tool.UV for step in steps)  # uv fetches the Python that a project needs
    picked = [(step, stated) for step in steps for stated in _picked_by(step)]
    for step, stated in picked:
        if (one := _only(stated.versions)) and (step.run.tool in (Tool.UV, Tool.UV_PIP) or not is_managed):
            return Choice((one,), stated.site.location, is_firm=True)
    asides = {e.path for e in install.beside if e.role is Role.GUIDE and e not in install.pages}
    asides |= {
        e.path for step in install.steps for e in step.manifests if step.is_optional and not step.is_assumed
    }
    asides -= {e.path for step in steps for e in step.sources}
    stated_in = [stated for _, stated in picked]
    stated_in += [stated for stated in install.stated_pythons if stated.site.location.path not in asides]
    floors = [r for r in stated_in if not _only(r.versions)]
    named = [(one, r.site.location) for r in stated_in if (one := _only(r.versions))]
    candidates = list(dict.fromkeys([*(one for one, _ in named[:1]), *_USUAL]))
    for each in (*required, *floors):
        candidates = [one for one in candidates if admits(each.versions, one)] or candidates
    is_named = bool(named) and named[0][0] == candidates[0]
    return Choice(tuple(candidates), named[0][1] if is_named else None)


def _picked_by(step: Step) -> Iterator[PythonRange]:
    if step.run.python:
        yield PythonRange(SpecifierSet(f"=={step.run.python}.*"), Site(step.location), True)
    if step.run.tool is Tool.CONDA:
        lines = step.command.lines if step.command else ()
        for source in step.sources:
            is_file = source.role is Role.MANIFEST and source.file.format is not Format.SETUP_PY
            for stated, mention in zip(ranges_in(source), source.facts.python, strict=False):
                if (is_file and not source.facts.project) or (not is_file and mention.line in lines):
                    yield stated


def _only(versions: SpecifierSet) -> str | None:
    admitted = [python for python in _SERIES if admits(versions, python)]
    return admitted[0] if len(admitted) == 1 else None
