"""Install commands, wherever they stand: images, scripts, notebooks and guides."""

import re
from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from valhalla.parse.manifests.builder import ManifestBuilder
from valhalla.parse.manifests.runs import run_of
from valhalla.parse.manifests.specifiers import parse_conda, split_extras
from valhalla.parse.working_folder import WorkingFolder
from valhalla.records.facts.files import Command
from valhalla.records.facts.manifests import Include, IncludeKind, Index, Mention, Voice
from valhalla.records.facts.runs import Run, Tool

#: The options that name an index, with whether pip then asks no other.
INDEX_OPTIONS = {
    "index-url": True,
    "default-index": True,
    "index": True,
    "extra-index-url": False,
    "find-links": False,
}
INCLUDE_OPTIONS = {"requirement": IncludeKind.REQUIREMENTS, "constraint": IncludeKind.CONSTRAINTS}
_DEVICE_PACKAGES = re.compile(r"cudatoolkit(?:-dev)?|pytorch-cuda|cuda(?:-toolkit|-version|-nvcc)?|cudnn")
_DEVICE_INDEX = re.compile(r"/(?:cu\d+|rocm[\d.]+)/?$")
_PROSE = re.compile(r"or|and|to|for|if|then|with|first|the|is|in|from|xxx+|\.\.\.|package(?:[-_]?name)?")


def add_installs(commands: Iterable[Command], manifest: ManifestBuilder) -> tuple[Command, ...]:
    """Add what `commands` install, and give each its run. After `git clone X; cd X`, "." is X."""
    folder, followed = WorkingFolder(), []
    for position, command in enumerate(folder.follow(replace(each, run=run_of(each)) for each in commands)):
        followed.append(command)
        words = command.words
        if words[:2] == ("module", "load"):  # on a cluster
            manifest.devices += [
                Mention(w, command.lines[0]) for w in words if re.match(r"(?i)(?:cuda|rocm)/", w)
            ]
        elif words[1:3] == ("config", "set") and words[-2].partition(".")[2] in INDEX_OPTIONS:
            manifest.indexes.append(Index(words[-1], command.lines[0]))
        elif (run := command.run) and run.verb != "uninstall":
            _Install(manifest, command, position, folder).add(run)
    return tuple(followed)


def add_conda(text: str, line: int, manifest: ManifestBuilder, voice: Voice = Voice.LISTED) -> None:
    """Add one conda match spec, which may name Python or CUDA."""
    requirement = parse_conda(text, line)
    if requirement is None:
        return
    if requirement.name == "python":
        manifest.python += [Mention(requirement.specifier, line)] if requirement.specifier else []
    elif _DEVICE_PACKAGES.fullmatch(requirement.name):
        manifest.devices.append(Mention(text.strip(), line))
    else:
        manifest.requirements.append(replace(requirement, voice=voice))


class _Install:
    def __init__(
        self, manifest: ManifestBuilder, command: Command, position: int, folder: WorkingFolder
    ) -> None:
        self.manifest, self.command, self.folder = manifest, command, folder
        self.voice = Voice.ADVISED if command.is_commented else Voice.COMMAND
        self.position = position

    def add(self, run: Run) -> None:
        manifest = self.manifest
        requirements, includes = len(manifest.requirements), len(manifest.includes)
        indexes = list(self._indexes(run))
        if run.tool is Tool.CONDA:
            self._add_conda(run)
        elif run.tool is Tool.SETUP_PY:
            self._add_package(".", self.command.lines[0])
        elif run.verb == "add" or (run.verb == "install" and run.tool is not Tool.CONDA_LOCK):
            self._add_pip(run)
        for option, value, line, _ in run.arguments if run.tool is Tool.UV else ():
            for name in value.split(",") if option == "with" else ():
                self._add_package(name, line)
        is_device = any(index.is_first and _DEVICE_INDEX.search(index.address) for index in indexes)
        manifest.indexes += indexes
        manifest.requirements[requirements:] = [
            replace(r, command=self.position, from_device_index=is_device)
            for r in manifest.requirements[requirements:]
        ]
        manifest.includes[includes:] = [
            replace(i, command=self.position) for i in manifest.includes[includes:]
        ]

    def _indexes(self, run: Run) -> Iterator[Index]:
        for option, value, line, _ in run.arguments:
            if option in INDEX_OPTIONS or option == "channel":
                is_local = option == "find-links" and ":" not in value
                yield Index(
                    f"./{value}" if is_local else value, line, INDEX_OPTIONS.get(option, False), self.position
                )
        yield from (Index(value, self.command.lines[0]) for _, value in self.command.variables)

    def _add_conda(self, run: Run) -> None:
        for option, value, line, _ in run.arguments:
            if not option:
                add_conda(value, line, self.manifest, self.voice)
            elif option == "file":
                self.manifest.includes.append(Include(value, line, voice=self.voice))

    def _add_pip(self, run: Run) -> None:
        for option, value, line, is_unquoted in run.arguments:
            if option in INCLUDE_OPTIONS:
                self.manifest.includes.append(Include(value, line, INCLUDE_OPTIONS[option], voice=self.voice))
            elif option not in ("", "editable"):
                self.manifest.note_device(value, line)
            elif _PROSE.fullmatch(value):
                return
            else:
                added, start = self.manifest.requirements, len(self.manifest.requirements)
                is_folder = option and not re.match(r"[./$]|.*[:/]", value)
                self._add_package(f"./{value}" if is_folder else value.rstrip(","), line)
                added[start:] = [replace(r, is_unquoted=is_unquoted) for r in added[start:]]

    def _add_package(self, value: str, line: int) -> None:
        if clone := self.folder.clone_at(split_extras(value)[0]):
            address, inner = clone
            added, start = self.manifest.requirements, len(self.manifest.requirements)
            self.manifest.require(address, line, voice=self.voice)
            if inner:
                self.manifest.require(f"{address}#egg={inner}", line, voice=Voice.ADVISED)
            added[start:] = [replace(r, from_clone=True) for r in added[start:]]
        if not self.manifest.require(value, line, voice=self.voice) and "$" in value:
            self.manifest.unread_lines.append(line)
