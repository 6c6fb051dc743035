"""What the files alone show to be wrong with the steps of an install."""

import re
from collections.abc import Iterator
from dataclasses import replace

from valhalla.analyses.repo import Repo
from valhalla.knowledge.installers import is_public_index, marker_holds, torch_build_at
from valhalla.probes.tally import Fault
from valhalla.program.files import Site, folder_of
from valhalla.program.installs.declarations import Declaration, Role
from valhalla.program.installs.install import Install
from valhalla.program.installs.steps import Step
from valhalla.program.recipes.paths import is_placeholder
from valhalla.program.setups import Setup
from valhalla.records.facts.manifests import IncludeKind, Index
from valhalla.records.facts.runs import Tool
from valhalla.records.terms import Confidence, Consequence
from valhalla.records.text import say

_BUILD_FOLDER = re.compile(
    r"file:/+(?:tmp|croot|opt|home|Users|private|var|root|work\w*|mnt|data|[A-Za-z](?::|%3A))"
)


def refused_lines(repo: Repo, setup: Setup) -> Iterator[Fault]:
    """Each fault, with the way to its step."""
    for step in setup.install.steps:
        asked = list(_given_to_pip(step, setup.install))
        faults = (
            *_options(step),
            *_lost_lists(repo, step),
            *_redirections(asked),
            *_no_packages(asked),
            *_closed_protocol(asked),
            *_lost_builds(repo, setup.install, step, asked),
        )
        yield from (replace(fault, way=setup.way_to(step)) for fault in faults)


def _given_to_pip(step: Step, install: Install) -> Iterator[Declaration]:
    for d in step.declarations:
        is_aside = d.home.role is Role.LOCK or d.home in step.stand_ins or "@" in d.requirement.group
        holds = marker_holds(d.requirement.marker, install.python or "3.11")
        if holds and not (is_aside or step.is_by_conda(d)):
            yield d
    yield from step.published


def _options(step: Step) -> Iterator[Fault]:
    for option in step.run.unknown_options[:1]:
        flag = "-" * min(len(option.option), 2) + option.option
        message = say("`pip install` has no option `{option}`.", option=flag)
        yield Fault(Site(step.location), flag, message, fix=say("Remove the option."))


def _lost_lists(repo: Repo, step: Step) -> Iterator[Fault]:
    """A list of a clone, or one that an earlier command fetches or writes, is not expected in the repo."""
    page = repo.book.pages.get(step.location.path)
    if not page or page.leaves_repo:
        return
    for include in (i for i in step.unseen if i.kind is IncludeKind.REQUIREMENTS and ":" not in i.path):
        others = (c for c in page.file.facts.commands if not (c.run and c.run.verb in ("install", "create")))
        is_made = any(word.endswith(include.path) for command in others for word in command.words)
        is_made |= any(
            c.words[0] in ("wget", "curl") or "export" in c.words or "freeze" in c.words
            for c in page.file.facts.commands
            if c.lines[0] < include.line
        )
        if not (is_made or is_placeholder(include.path)) and repo.named.is_missing(
            include.path, (folder_of(page.file.path), "")
        ):
            message = say("The command installs from {path}, which is not in the repo.", path=include.path)
            yield Fault(Site(step.location), include.path, message)


def _redirections(asked: list[Declaration]) -> Iterator[Fault]:
    """A shell reads `<2` from a file that is not there, and writes the output to one named `=2`."""
    fix = say("Put each requirement that has `<` or `>` in quotes.")
    unquoted = [d for d in asked if d.requirement.is_unquoted]
    if capped := [d for d in unquoted if "<" in d.requirement.specifier]:
        message = say(
            "`{declared}` is not in quotes, so the shell takes `<` to name a file, and stops.",
            declared=str(capped[0]),
        )
        yield Fault(capped[0].site, capped[0].name, message, fix=fix)
    elif unquoted:
        first, *rest = unquoted
        message = say(
            "`{declared}` is not in quotes, so the shell takes `>` for a redirection.", declared=str(first)
        )
        impact = say("pip sees no lower bound, and keeps an older release if one is installed.")
        yield Fault(
            first.site,
            first.name,
            message,
            [d.site for d in rest],
            Consequence.HAZARD,
            impact=impact,
            fix=fix,
        )


def _no_packages(asked: list[Declaration]) -> Iterator[Fault]:
    for python in (d for d in asked if d.name == "python" and not d.requirement.url):
        message = say(
            "`{declared}` is given to pip, which cannot install Python itself.", declared=str(python)
        )
        yield Fault(
            python.site,
            "python",
            message,
            fix=say("Remove the entry, and make the environment with that Python."),
        )
    if frozen := [d for d in asked if _BUILD_FOLDER.match(d.requirement.url)]:
        first, *rest = frozen
        message = say(
            "{path} takes {count:package/packages} from folders of its author's machine, such as `{name}`.",
            path=first.home.path,
            count=len(frozen),
            name=first.name,
        )
        fix = say("Write the list with `pip list --format=freeze`, which gives versions.")
        yield Fault(first.site, first.name, message, [d.site for d in rest], fix=fix)


def is_closed(address: str) -> bool:
    """GitHub turned the unencrypted git protocol off on 2022-03-15."""
    return bool(re.match(r"(?i)(?:git\+)?git://(?:www\.)?github\.com/", address))


def _closed_protocol(asked: list[Declaration]) -> Iterator[Fault]:
    if closed := [d for d in asked if is_closed(d.requirement.url)]:
        first, *rest = closed
        message = say("`{name}` is taken over `git://`, which GitHub no longer serves.", name=first.name)
        fix = say("Write `git+https://` in its address.")
        yield Fault(first.site, first.name, message, [d.site for d in rest], fix=fix)


def _lost_builds(repo: Repo, install: Install, step: Step, asked: list[Declaration]) -> Iterator[Fault]:
    """PyPI takes no version with a `+`, such as PyTorch's builds for one CUDA."""
    earlier = install.steps[: install.steps.index(step)]
    builds = [
        d for d in asked if "+" in d.requirement.specifier and not any(d.name in s.names for s in earlier)
    ]
    known = (
        (index for e in repo.environments for index in e.facts.indexes) if step.is_assumed else step.indexes
    )
    if (
        not builds
        or any(map(_may_hold_builds, known))
        or step.run.tool not in (Tool.PIP, Tool.UV_PIP, Tool.CONDA)
        or step.run.has("torch-backend")
    ):
        return
    first, *rest = builds
    message = say(
        "{path} asks for `{declared}`, a build that PyPI cannot hold, and no command names another index.",
        path=first.home.path,
        declared=str(first),
    )
    impact = say("Unless that build is installed already, pip stops before it installs any package.")
    fix = say("Pass the index that has the build, with `--extra-index-url`.")
    is_told = any(d.name == first.name for d in install.told)
    confidence = Confidence.MEDIUM if is_told else Confidence.HIGH
    yield Fault(first.site, first.name, message, [d.site for d in rest], None, confidence, impact, fix)


def _may_hold_builds(index: Index) -> bool:
    return torch_build_at(index.address) is not None or not is_public_index(index.address)
