"""Completes the steps that the docs give with those that a reader would take untold."""

import posixpath
from collections.abc import Callable, Collection, Sequence
from functools import cache

from valhalla.knowledge import packages
from valhalla.program.files import folder_of
from valhalla.program.installs.declarations import Environment, Environments, Role
from valhalla.program.installs.install import Install
from valhalla.program.installs.steps import Step, Steps
from valhalla.records.facts.files import Format
from valhalla.records.facts.manifests import IncludeKind


class Planner:
    """Recipes with the same steps for the same folder share one install."""

    def __init__(
        self, environments: Environments, is_own_name: Callable[[str], bool], imports: Collection[str]
    ) -> None:
        self._environments, self._imports = environments, imports
        self.steps = Steps(environments, is_own_name)
        self._install = cache(self._completed)

    def install(self, given: Sequence[Step], path: str) -> Install:
        """The install in which the file at `path` is run."""
        return self._install(tuple(given), tuple(self._environments.covering(path)))

    def alone(self, manifest: Environment, extras: tuple[str, ...] = ()) -> Install:
        """The install of one list or project, and nothing else."""
        project = self._environments.at(folder_of(manifest.path), IncludeKind.PROJECT)
        files = tuple(project if manifest in project else [manifest])
        step = self.steps.of_files(files, extras) if extras else self.steps.of_files(files)
        return self._install((step,), ())

    def _completed(self, given: tuple[Step, ...], covering: tuple[Environment, ...]) -> Install:
        read = {source for step in given for source in step.sources}
        steps = list(given)
        for scope in sorted({environment.scope for environment in covering}, key=len):
            here = [environment for environment in covering if environment.scope == scope]
            if not any(e in read for e in here if e.role is Role.MANIFEST):
                commands = [step for step in given if step.declarations and step.sources[0] in here]
                # Beside commands of the docs' own, a manifest may be nobody's way to install.
                is_beside = not all(packages.is_tool(name) for each in commands for name in each.names)
                if files := _plain_way(here, is_beside):
                    step = self.steps.of_files(tuple(files))
                    steps.append(step.optional if is_beside else step)
        beside = [e for e in covering if e.role is not Role.IMAGE and not e.is_for_other_hardware]
        return Install(steps, beside, self._environments.projects, self._imports)


def _plain_way(here: Sequence[Environment], has_commands: bool) -> list[Environment]:
    """What a reader installs for one folder: its lists for pip, or else the next best thing."""
    usable = [e for e in here if not e.is_for_other_hardware]
    manifests = [
        e
        for e in usable
        if e.role is Role.MANIFEST and (e.declarations or e.facts.project or not e.is_complete)
    ]
    lists = [e for e in manifests if e.file.format is Format.REQUIREMENTS and not e.is_for_development]
    plain = [e for e in lists if posixpath.basename(e.path).lower() == "requirements.txt"][:1]
    projects = [e for e in manifests if e.facts.project or posixpath.basename(e.path) == "setup.cfg"]
    locks = [e for e in usable if e.role is Role.LOCK]
    if any(e.declarations for e in projects) and (locks or not plain):
        return [*projects, *locks[:1]]  # whoever commits a lock file means its tool to be used
    if plain:
        return plain
    own_header = [e for e in usable if e.file.format is Format.PYTHON]
    images = [e for e in usable if e.role is Role.IMAGE and e.declarations]
    if has_commands:  # a subfolder's image is often the only whole list of what that folder needs
        return own_header or [image for image in images if image.scope][:1]
    others = [e for e in manifests if e.file.format is not Format.REQUIREMENTS and e not in projects]
    return [*projects, *(own_header or (others or lists or images or locks)[:1])]
