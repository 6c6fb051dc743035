"""Modules that nothing in the repo leads to. A fault there stops nobody who follows the docs."""

import re
from collections.abc import Iterator, Mapping

from valhalla.index.files import CodeFile, ancestors, folder_of, stem_of
from valhalla.index.graph import ImportGraph
from valhalla.index.zones import is_program
from valhalla.model.facts.files import ScannedFile
from valhalla.model.facts.python import Guard

# In a repo of no more core files than this, each is probably meant to be imported by the user.
_FEW_FILES = 20
_TOP_PACKAGE = re.compile(r"(?:src/)?[^/]+/__init__\.py")


def leftovers(code: Mapping[str, CodeFile], files: Mapping[str, ScannedFile], graph: ImportGraph) -> set[str]:
    """The core modules that no script, test, package, config or page reaches, even through others."""
    if sum(file.zone.is_core for file in code.values()) <= _FEW_FILES:
        return set()
    named = {word for text in _names_in_text(files) for word in re.split(r"[./:]", text)}
    searched = {folder_of(path) for path, file in code.items() if _imports_by_name(file)} - {""}
    reached = {
        path
        for path, file in code.items()
        if not file.zone.is_core
        or is_program(path, file.python)
        or _TOP_PACKAGE.fullmatch(path)
        or stem_of(folder_of(path) if file.is_init else path) in named
        or searched.intersection(ancestors(path))
    }
    pending = list(reached)
    for path in pending:
        packages = (f"{folder}/__init__.py" for folder in ancestors(path))
        fresh = {*graph.whole.successors(path), *filter(code.__contains__, packages)} - reached
        reached |= fresh
        pending += fresh
    return set(code) - reached


def _names_in_text(files: Mapping[str, ScannedFile]) -> Iterator[str]:
    """Text by which a module may be loaded or run with no import statement."""
    for facts in (file.facts for file in files.values()):
        yield from (target.text for target in facts.targets)
        yield from (word for command in facts.commands for word in command.words)
        yield from (point.target for point in (facts.manifest.entry_points if facts.manifest else ()))
        yield from (text for text in (facts.python.strings if facts.python else ()) if "." in text)
        yield from facts.document.imports if facts.document else ()


def _imports_by_name(file: CodeFile) -> bool:
    """Whether the file loads modules whose names it computes, and does not pass over those that fail."""
    calls = [c for c in file.python.calls if c.callee == "importlib.import_module" and not c.first_text]
    return bool(calls) and not any(call.guard & Guard.TRY_IMPORT for call in calls)
