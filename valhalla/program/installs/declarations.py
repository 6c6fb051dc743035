"""Which declarations belong together, and which code each set covers."""

import posixpath
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cache, cached_property

from packaging.specifiers import InvalidSpecifier, SpecifierSet

from valhalla.knowledge import packages
from valhalla.program.files import Site, ancestors, folder_of, is_for_agents, join, locate, stem_of, words_in
from valhalla.records.facts.files import Format, ScannedFile
from valhalla.records.facts.manifests import (
    BUILD_GROUP,
    Include,
    IncludeKind,
    ManifestFacts,
    Mention,
    Requirement,
    Voice,
)

# A manifest in one of these folders describes the folder above.
_HOLDS_ENVIRONMENTS = re.compile(
    r"(?i)requirements?\w*|reqs|deps|dependencies|docker\w*|containers?|envs?|environments?|conda\w*|"
    r"\..+|install\w*|setup|ci"
)
_HOLDS_GUIDES = re.compile(r"(?i)docs?(?:[_-]\w+)?|documentation|tutorials?|guides?|wiki|scripts?|i18n")
_SETUP_GUIDE = re.compile(r"(?i)readme|install|set_?up|get(?:ting)?[_-]?started|quick[_-]?start")
_OTHER_HARDWARE = re.compile(
    r"(?i)(?<![a-z])(?:npu|ascend|rocm|amd|xpu|hpu|gaudi|musa|mlu|dcu|mac(?:os)?|mps|dml|directml|ipex|win(?:dows)?)(?![a-z])"
)
_DEVELOPMENT = re.compile(
    r"(?i)dev|test|lint|doc|build|format|style|quality|typ|ci\b|release|hatch-|notebook"
)
_HISTORY = re.compile(r"(?i)change[_-]?log|changes|history|news|release|migrat|issue_template|/blog")


class Role(StrEnum):
    """What kind of file declares an environment."""

    MANIFEST = "manifest"
    LOCK = "lock file"
    IMAGE = "image"
    SCRIPT = "script"
    GUIDE = "guide"
    NOTEBOOK = "notebook"
    CI = "CI"


_ROLES = {
    Format.LOCK: Role.LOCK,
    Format.COG: Role.IMAGE,
    Format.DOCKERFILE: Role.IMAGE,
    Format.SHELL: Role.SCRIPT,
    Format.PYTHON: Role.SCRIPT,
    Format.MARKDOWN: Role.GUIDE,
    Format.RST: Role.GUIDE,
    Format.NOTEBOOK: Role.NOTEBOOK,
    Format.CI: Role.CI,
}


@dataclass(frozen=True, eq=False)
class Declaration:
    """A requirement under its distribution's name, with the environment whose file holds it."""

    name: str
    requirement: Requirement
    home: "Environment"

    @property
    def site(self) -> Site:
        """Where it is written."""
        return Site(locate(self.home.file, self.requirement.line))

    @property
    def versions(self) -> SpecifierSet:
        """The versions that it admits."""
        return _specifier_set(self.requirement.specifier)

    @property
    def is_exact(self) -> bool:
        """Whether it names one release, or one series as conda's `=1.2` does."""
        return self.requirement.url_is_pinned or names_one(self.versions)

    @property
    def is_capped(self) -> bool:
        """Whether it keeps the package from its newest release."""
        return self.is_exact or has_cap(self.versions)

    @property
    def is_bounded(self) -> bool:
        """Whether it has any version constraint."""
        return self.requirement.url_is_pinned or bool(self.requirement.specifier)

    @property
    def is_firm(self) -> bool:
        """Whether it is more than a suggestion."""
        return self.requirement.voice is not Voice.ADVISED

    @property
    def is_from_own_index(self) -> bool:
        """Whether it takes whichever torch is newest where builds end earlier than on PyPI."""
        is_elsewhere = self.requirement.from_conda or self.requirement.from_device_index
        return is_elsewhere and self.name in ("torch", "torchvision", "torchaudio") and not self.is_exact

    @property
    def is_for_development(self) -> bool:
        """Whether its extra or its file is named for tests, docs or the like."""
        return self.home.is_for_development or bool(_DEVELOPMENT.search(self.requirement.group))

    @property
    def is_for_other_hardware(self) -> bool:
        """Whether its extra or its file is named for a device that most users do not have."""
        return self.home.is_for_other_hardware or bool(_OTHER_HARDWARE.search(self.requirement.group))

    @property
    def is_prose(self) -> bool:
        """Whether a sentence or a comment gives it, and no command or list."""
        return self.requirement.voice in (Voice.STATED, Voice.ADVISED)

    def __str__(self) -> str:
        return self.name + self.requirement.specifier


def names_one(versions: SpecifierSet) -> bool:
    """Whether they are one release or one series."""
    floors, caps = ({s.version for s in versions if s.operator == sign} for sign in (">=", "<="))
    return any(s.operator in ("==", "===") for s in versions) or not floors.isdisjoint(caps)


def has_cap(versions: SpecifierSet) -> bool:
    """Whether a range has an upper end."""
    return any(s.operator in ("<", "<=", "~=") for s in versions)


def _copied_from(image: "Environment", include: Include) -> list[str]:
    """A Dockerfile reads a list where it has copied it to, such as /tmp/requirements.txt."""
    is_copy = image.file.format is Format.DOCKERFILE and include.kind is IncludeKind.REQUIREMENTS
    name = posixpath.basename(include.path)
    return [posixpath.join(folder, name) for folder in (folder_of(image.path), image.scope) if is_copy]


@cache
def _specifier_set(specifier: str) -> SpecifierSet:
    """Builds of one version (`+cu118`, `+cpu`) count as that version, and `===` as `==` or as nothing."""
    public = re.sub(r"\+[\w.]+", "", specifier)
    try:
        return SpecifierSet(public.replace("===", "=="))
    except InvalidSpecifier:
        return SpecifierSet()


@dataclass(eq=False)
class Environment:
    """One file's declarations, with those of the files that it includes."""

    file: ScannedFile
    facts: ManifestFacts
    included: list[tuple[Include, "Environment"]] = field(default_factory=list)
    lost_includes: list[Include] = field(default_factory=list)
    has_hidden_include: bool = False  # of a file that exists and was not handed over, as in a submodule

    @property
    def path(self) -> str:
        """The declaring file."""
        return self.file.path

    @cached_property
    def role(self) -> Role:
        """What kind of file that is."""
        return _ROLES.get(self.file.format, Role.MANIFEST)

    @cached_property
    def is_side_guide(self) -> bool:
        """Whether it is a page on some topic other than setting the repo up."""
        return self.role is Role.GUIDE and not _SETUP_GUIDE.match(stem_of(self.path))

    @cached_property
    def is_for_development(self) -> bool:
        """Whether the file is named for tests, docs or the like."""
        return bool(_DEVELOPMENT.search(self.path.lower().replace("docker", "")))

    @cached_property
    def is_for_other_hardware(self) -> bool:
        """Whether the file is named for a device that most users do not have."""
        return bool(_OTHER_HARDWARE.search(" ".join(words_in(posixpath.basename(self.path)))))

    @cached_property
    def scope(self) -> str:
        """The folder whose code this environment is for; a notebook's or a Python script's is that file."""
        if self.role is Role.NOTEBOOK or self.file.format is Format.PYTHON:
            return self.path
        folders = self.path.split("/")[:-1]
        for depth, name in enumerate(folders if self.facts.project is None else []):
            is_guide_folder = self.role in (Role.GUIDE, Role.SCRIPT) and _HOLDS_GUIDES.fullmatch(name)
            if is_guide_folder or _HOLDS_ENVIRONMENTS.fullmatch(name):
                # `src/` only holds packages, so what is declared under it is for the project above.
                return "/".join(folders[: depth - (folders[depth - 1 : depth] == ["src"])])
        return "/".join(folders)

    @cached_property
    def own(self) -> list[Declaration]:
        """The declarations written in this file."""
        return [Declaration(name, r, self) for r in self.facts.requirements if (name := _distribution(r))]

    def members(self, *kinds: IncludeKind, always: bool = False) -> list["Environment"]:
        """This file and those that it includes; with `always`, not those behind an extra."""
        found, seen = [self], {self}
        for member in found:
            for include, other in member.included:
                if other not in seen and include.kind in kinds and not (always and include.group):
                    seen.add(other)
                    found.append(other)
        return found

    @cached_property
    def declarations(self) -> list[Declaration]:
        """What installing this environment, with all its extras, asks for."""
        return [
            d for member in self.members(IncludeKind.REQUIREMENTS, IncludeKind.PROJECT) for d in member.own
        ]

    @cached_property
    def is_complete(self) -> bool:
        """Whether every declaration of a manifest could be read."""
        members = self.members(IncludeKind.REQUIREMENTS) if self.role is Role.MANIFEST else []
        return not any(member.facts.unread_lines or member.file.facts.unread for member in members)


def _distribution(requirement: Requirement) -> str | None:
    if requirement.from_conda:
        return packages.from_conda(requirement.name)
    # In prose, `sigmoid > 0.5` is a threshold.
    is_vague = "=" not in requirement.specifier
    if requirement.voice in (Voice.ADVISED, Voice.STATED) and is_vague and not requirement.url:
        return requirement.name if packages.is_known(requirement.name) or "-" in requirement.name else None
    return packages.from_repository(requirement.name) if requirement.named_by_url else requirement.name


class Environments:
    """Every environment of the repo. Those of `vendored` projects count only where they are installed."""

    def __init__(
        self,
        files: Mapping[str, ScannedFile],
        vendored: Mapping[str, ScannedFile],
        is_absent: Callable[[str], bool],
    ) -> None:
        self._by_path = {
            path: Environment(file, file.facts.manifest or ManifestFacts())
            for path, file in (*files.items(), *(p for p in vendored.items() if p[1].format.is_manifest))
            if file.facts.manifest
            or file.format is Format.REQUIREMENTS
            or (file.format.is_manifest and file.facts.unread)
            if not (file.format.is_document and (_HISTORY.search(path) or is_for_agents(path)))
        }
        self._own = [environment for path, environment in self._by_path.items() if path in files]
        self.with_role, self._around = cache(self._with_role), cache(self._find_around)
        for environment in self._by_path.values():
            self._link(environment, is_absent)
        self._lift_to_root()
        #: The environments for each folder or file, those of CI apart, the most authoritative first.
        self.by_scope: dict[str, list[Environment]] = {}
        for environment in (e for role in Role if role is not Role.CI for e in self.with_role(role)):
            self.by_scope.setdefault(environment.scope, []).append(environment)
        self.projects = {e.facts.project.text for e in self if e.facts.project}

    def __iter__(self) -> Iterator[Environment]:
        return iter(self._own)

    @property
    def every(self) -> Iterable[Environment]:
        """Those of vendored projects too."""
        return self._by_path.values()

    def _link(self, environment: Environment, is_absent: Callable[[str], bool]) -> None:
        for include in environment.facts.includes:
            # pip reads a nested `-r` from the including file's folder, and all else from where it is run.
            folders = [folder_of(environment.path), environment.scope, ""]
            paths = [path for folder in folders if (path := join(folder, include.path)) is not None]
            tried = paths or _copied_from(environment, include)
            targets = next(filter(None, (self.at(path, include.kind) for path in tried)), [])
            environment.included += [(include, target) for target in targets]
            if not targets and paths and all(map(is_absent, paths)):
                environment.lost_includes.append(include)
            elif not targets and include.kind is IncludeKind.REQUIREMENTS:
                environment.has_hidden_include |= not all(map(is_absent, paths))

    def _lift_to_root(self) -> None:
        """A root with no manifest takes the one that the README installs, or that lies among its scripts."""
        manifests = self.with_role(Role.MANIFEST)
        if any(not e.scope and (e.own or e.facts.project) for e in manifests):
            return
        readmes = [e for e in self.with_role(Role.GUIDE) if "/" not in e.path and not e.is_side_guide]
        installed = {member for readme in readmes for _, member in readme.included}
        lists = [e for e in manifests if e.own and not e.facts.project]
        if len({e.scope for e in installed}) > 1:  # the README walks through separate projects
            installed.clear()
        for environment in lists:
            if environment.scope in ("scripts", "configs") or environment in installed:
                environment.scope = ""

    def get(self, path: str) -> Environment | None:
        """The declarations of one file."""
        return self._by_path.get(path)

    def at(self, path: str, kind: IncludeKind) -> list[Environment]:
        """The file that an include names, or the manifests of the project in that folder."""
        names = [posixpath.join(path, name) for name in ("pyproject.toml", "setup.py", "setup.cfg")]
        return [
            self._by_path[name]
            for name in (names if kind is IncludeKind.PROJECT else [path])
            if name in self._by_path
        ]

    def _with_role(self, *roles: Role) -> Sequence[Environment]:
        """The environments of these roles, shallowest first."""
        return sorted((e for e in self if e.role in roles), key=lambda e: (e.path.count("/"), e.path))

    def scope_of(self, path: str) -> str:
        """The nearest scope that holds the file. All files of one scope have the same environments."""
        return next((scope for scope in (path, *ancestors(path)) if scope in self.by_scope), "")

    def covering(self, path: str) -> tuple[Environment, ...]:
        """The environments that a user of this file would set up, nearest first."""
        return self._around(self.scope_of(path))

    def _find_around(self, scope: str) -> tuple[Environment, ...]:
        return tuple(e for each in (scope, *ancestors(scope)) for e in self.by_scope.get(each, ()))

    @cached_property
    def runtime(self) -> dict[tuple[str, str], list[Declaration]]:
        """What each folder needs, by folder and package: from its manifests, or else its commands."""
        manifests = self.with_role(Role.MANIFEST)
        listed = {
            e.scope for e in manifests if any(d.requirement.group != BUILD_GROUP for d in e.declarations)
        }
        commands = [
            environment
            for environment in self.with_role(Role.IMAGE, Role.GUIDE)
            if environment.role is Role.IMAGE or stem_of(environment.path).lower() in ("readme", "install")
            if listed.isdisjoint((environment.scope, *ancestors(environment.scope)))
        ]
        found: dict[tuple[str, str], list[Declaration]] = {}
        for environment in [*manifests, *commands]:
            for declaration in filter(self._is_needed_to_run, environment.own):
                found.setdefault((environment.scope, declaration.name), []).append(declaration)
        return found

    def _is_needed_to_run(self, declaration: Declaration) -> bool:
        is_other = declaration.name in self.projects or packages.is_tool(declaration.name)
        is_other |= bool(declaration.requirement.group and _DEVELOPMENT.search(declaration.requirement.group))
        return declaration.is_firm and declaration.requirement.group != BUILD_GROUP and not is_other

    def stating(
        self, field_of: Callable[[ManifestFacts], tuple[Mention, ...]]
    ) -> list[tuple[Environment, Mention]]:
        """Where a Python range or device condition is stated, the most authoritative place first."""
        roles = (Role.MANIFEST, Role.GUIDE, Role.IMAGE, Role.SCRIPT, Role.NOTEBOOK)
        found = [(e, mention) for e in self.with_role(*roles) for mention in field_of(e.facts)[:1]]
        return sorted(
            found,
            key=lambda pair: (
                bool(pair[0].scope) and not pair[0].facts.project,
                roles.index(pair[0].role),
                len(pair[0].path),
            ),
        )

    def is_locked(self, declaration: Declaration) -> bool:
        """Whether a lock file fixes the declared package."""
        scope = declaration.home.scope
        return any((each, declaration.name) in self._locked for each in (scope, *ancestors(scope)))

    @cached_property
    def _locked(self) -> set[tuple[str, str]]:
        return {(e.scope, d.name) for e in self if e.facts.is_lock for d in e.own}

    @cached_property
    def import_names(self) -> set[str]:
        """The top-level modules that the declared packages provide, or probably do."""
        names = {d.name for e in self for d in e.own} - self.projects
        known = {module.partition(".")[0] for name in names for module in packages.import_names(name)}
        return known | {name.replace("-", "_") for name in names}
