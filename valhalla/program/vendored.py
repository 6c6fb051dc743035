"""Finds vendored and generated code, which is resolved against but never judged."""

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from itertools import pairwise

from valhalla.knowledge import packages
from valhalla.program.files import ancestors, folder_of, stem_of
from valhalla.records.facts.files import ScannedFile
from valhalla.records.text import Message, say

# The first names say that others wrote what is inside. The second also hold a repo's own bridges to others.
_SAYS_FOREIGN = re.compile(r"(?i)_?(?:third[_-]?part(?:y|ies)|3rd[_-]?party|vendor(?:ed)?)")
_MAY_BE_FOREIGN = re.compile(r"(?i)_?(?:externals?|extern|submodules|dependencies|deps)")
_GENERATED_FILE = re.compile(r"_pb2(?:_grpc)?\.py$|(?:^|/)(?:versioneer|_version)\.py$")
_PROJECT_FILES = ("setup.py", "pyproject.toml")
# Fewer files under a package's name are more likely a wrapper for it.
_FEWEST_COPIED_FILES = 20
_FEWEST_COPIED_AT_TOP = 100  # where a repo's own package lies too
_FEWEST_OWN_FILES = 5  # with fewer files around it, the folder is the project itself
_DEEP = 2  # a package above this depth is the repo's own, even with a licence and a build file
_SOURCE_FOLDERS = ("src", "lib", "libs", "python", "packages")


def set_aside(files: Mapping[str, ScannedFile]) -> dict[str, Message]:
    """The folders and files to leave out, each with its reason."""
    found = dict.fromkeys(_foreign_projects(files), say("vendored: a project with a licence of its own"))
    for folder in _copied_packages(files):
        found[folder] = say("vendored: a copy of the package {name}", name=posixpath.basename(folder))
    found |= dict.fromkeys(_in_vendor_folders(files), say("vendored"))
    # What the docs have the reader run is judged, whoever wrote it.
    pages = (file for file in files.values() if file.format.is_document)
    run = {posixpath.normpath(word) for page in pages for each in page.facts.commands for word in each.words}
    generated = (path for path, file in files.items() if _is_generated(path, file) and path not in run)
    found |= dict.fromkeys(generated, say("generated"))
    return {path: why for path, why in sorted(found.items()) if not any(f in found for f in ancestors(path))}


def _in_vendor_folders(files: Mapping[str, ScannedFile]) -> Iterator[str]:
    """A folder's name only says where to look: each thing in it must show that it comes from elsewhere."""
    held: dict[str, dict[str, list[ScannedFile]]] = defaultdict(lambda: defaultdict(list))
    credits: Counter[str] = Counter()
    for path, file in files.items():
        steps = [path, *ancestors(path)]
        homes = [(folder, child) for child, folder in pairwise(steps) if _is_for_others(folder)]
        for folder, child in homes:
            held[folder][child].append(file)
        if not homes and file.facts.python:
            credits[file.facts.python.credit] += 1
    own = {"", *(credit for credit, _ in credits.most_common(1))}
    for folder, children in held.items():
        foreign = {child for child, inside in children.items() if _is_foreign(child, inside, own, files)}
        # A licence beside them covers them all, and a loose file with no code is nobody's.
        loose = [files[child] for child in children if child in files]
        idle = {f.path for f in loose if not (f.facts.python and f.facts.python.code_lines)}
        is_whole = any(file.facts.licence for file in loose) or (
            foreign and not children.keys() - foreign - idle
        )
        yield from [folder] if is_whole else foreign


def _is_for_others(folder: str) -> bool:
    return any(names.fullmatch(posixpath.basename(folder)) for names in (_SAYS_FOREIGN, _MAY_BE_FOREIGN))


def _is_foreign(
    path: str, inside: list[ScannedFile], own_credits: set[str], files: Mapping[str, ScannedFile]
) -> bool:
    """By its licence, build file, name or headers; where the folder says so, by not using the repo's code."""
    if path not in files and any(f.facts.licence or f.facts.manifest for f in inside):
        return True
    code = {f.path: f.facts.python for f in inside if f.facts.python and f.facts.python.code_lines}
    credited = sum(python.credit not in own_credits for python in code.values())
    # A fork keeps the package's name in front, as in `ldm_edited`. A bridge to it imports it, and is small.
    tops = {item.module.partition(".")[0] for python in code.values() for item in python.imports}
    names = filter(packages.providers, (stem_of(path), stem_of(path).partition("_")[0]))
    if credited > len(code) / 2 or any(n not in tops or len(code) >= _FEWEST_COPIED_FILES for n in names):
        return True
    home = folder_of(path)
    bound = sum(any(_leaves(i.module, each, home, files) for i in py.imports) for each, py in code.items())
    return bool(_SAYS_FOREIGN.fullmatch(posixpath.basename(home))) and bound <= len(code) / 2


def _leaves(module: str, importer: str, home: str, files: Mapping[str, ScannedFile]) -> bool:
    """Whether an import leads out of the folder `home`, into a package of the repo."""
    if dots := len(module) - len(module.lstrip(".")):
        return importer.count("/") - dots < home.count("/")
    parts = module.split(".")
    is_own = any(posixpath.join(above, parts[0], "__init__.py") in files for above in ancestors(home))
    return is_own and posixpath.basename(home) not in parts


def _is_generated(path: str, file: ScannedFile) -> bool:
    by_header = file.facts.python.is_generated if file.facts.python else file.facts.is_generated
    return bool(_GENERATED_FILE.search(path)) or (by_header and not _is_model(path))


def _is_model(path: str) -> bool:
    """A `modeling_*.py` is what the adopter runs, even where a script wrote it."""
    return posixpath.basename(path).startswith(("modeling_", "model.py"))


def _copied_packages(files: Mapping[str, ScannedFile]) -> list[str]:
    """Published packages pasted into the repo, with their own version or licence."""
    sizes = Counter(folder for path in files if path.lower().endswith(".py") for folder in ancestors(path))
    licensed = {folder_of(path) for path, file in files.items() if file.facts.licence} - {""}
    return [
        folder
        for folder, size in sorted(sizes.items())
        if folder and packages.providers(posixpath.basename(folder))
        if "/" in folder or size >= _FEWEST_COPIED_AT_TOP
        if _is_copy(folder, size, files, licensed) and sizes[""] - size >= _FEWEST_OWN_FILES
    ]


def _is_copy(folder: str, size: int, files: Mapping[str, ScannedFile], licensed: set[str]) -> bool:
    parent = folder_of(folder)
    # A package with a command line of its own, two folders down, is no wrapper of the repo's.
    if f"{folder}/__main__.py" in files and folder.count("/") > 1 and _is_nameless(parent, files):
        return True
    if f"{parent}/__init__.py" in files:
        is_marked = f"{folder}/version.py" in files or bool({folder, parent} & licensed)
        return is_marked and size >= _FEWEST_COPIED_FILES
    # Beside the scripts that use it, where no build file makes it the repo's own.
    init = files.get(f"{folder}/__init__.py")
    has_version = bool(init and init.facts.python and "__version__" in init.facts.python.bindings)
    is_own = posixpath.basename(parent) in _SOURCE_FOLDERS or any(
        posixpath.join(parent, n) in files for n in _PROJECT_FILES
    )
    return has_version and not is_own


def _is_nameless(folder: str, files: Mapping[str, ScannedFile]) -> bool:
    """Whether no build file at or just above the folder makes what lies in it a project of the repo's."""
    homes = (folder, folder_of(folder)) if posixpath.basename(folder) in _SOURCE_FOLDERS else (folder,)
    return not any(posixpath.join(home, name) in files for home in homes for name in _PROJECT_FILES)


def _foreign_projects(files: Mapping[str, ScannedFile]) -> list[str]:
    """Whole checkouts copied into the repo: they bring another licence and their own build file."""
    root_licences = {file.facts.licence for path, file in files.items() if "/" not in path}
    licensed = {
        folder_of(path) for path, file in files.items() if file.facts.licence not in root_licences | {None}
    }
    code = [path for path, file in files.items() if file.facts.python]

    def is_subpackage(folder: str) -> bool:
        is_near_top = folder.count("/") < _DEEP
        return f"{folder_of(folder)}/__init__.py" in files or (
            is_near_top and f"{folder}/__init__.py" in files
        )

    return [
        folder
        for folder in sorted(licensed - {""})
        if any(f"{folder}/{name}" in files for name in _PROJECT_FILES)
        and not is_subpackage(folder)
        and posixpath.basename(folder_of(folder)) not in ("packages", "libs", "src")
        and posixpath.basename(folder) not in ("python", "src")
        and sum(not path.startswith(f"{folder}/") for path in code) >= _FEWEST_OWN_FILES
    ]
