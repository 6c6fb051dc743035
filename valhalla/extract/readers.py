"""Sends a file's bytes to the reader for its format."""

import ast
import re
from collections.abc import Callable, Iterable

from msgspec.structs import replace

from valhalla.extract.configs import targets_in, workflow_commands
from valhalla.extract.documents import DocumentReader
from valhalla.extract.licences import licence_of_text
from valhalla.extract.located import read_yaml
from valhalla.extract.manifests.builder import ManifestBuilder
from valhalla.extract.manifests.images import is_conda_environment, read_cog, read_conda, read_dockerfile
from valhalla.extract.manifests.installs import add_installs
from valhalla.extract.manifests.locks import read_lock
from valhalla.extract.manifests.pyproject import read_pipfile, read_pyproject
from valhalla.extract.manifests.requirements import read_requirements
from valhalla.extract.manifests.setup_cfg import read_setup_cfg
from valhalla.extract.manifests.setup_py import read_setup_py
from valhalla.extract.markup import Block, markdown_blocks, rst_blocks
from valhalla.extract.notebooks import read_notebook
from valhalla.extract.python.module import python_facts
from valhalla.extract.python.parse import parse
from valhalla.extract.python.usage import usage_of
from valhalla.extract.python.walk import Walk
from valhalla.extract.shell import commands_in
from valhalla.extract.text import decode
from valhalla.model.errors import UnreadableFileError
from valhalla.model.facts.files import Census, Command, FileFacts, Format, Unit
from valhalla.model.facts.manifests import Mention
from valhalla.model.text import Message, say

_Reader = Callable[[str, ManifestBuilder], FileFacts]
_UNIT_MARKS = {
    Unit.FUNCTION: re.compile(r"\b(?:def|class) "),
    Unit.IMPORT: re.compile(r"\bimport\b"),
    Unit.HANDLER: re.compile(r"\b(?:except|suppress)\b"),
    Unit.LOAD: re.compile(r"\bloads?\(|read_pickle|Unpickler|trust_remote_code"),
}


def extract(data: bytes, file_format: Format) -> FileFacts:
    """One file's facts; where it cannot be read, the reason."""
    manifest = ManifestBuilder()
    text = ""
    try:
        text = decode(data)
        facts = _READERS[file_format](text, manifest)
    except UnreadableFileError as error:
        return FileFacts(unread=census(text, file_format, error.reason))
    except RecursionError:
        return FileFacts(unread=census(text, file_format, say("nested too deeply to analyse")))
    add_installs(facts.commands, manifest)
    return replace(facts, manifest=manifest.build())


def census(text: str, file_format: Format, reason: Message) -> Census:
    """Count by keyword what an unreadable file may hold, so that it cannot flatter the score."""
    units = {}
    if file_format.is_code:
        units = {Unit.MODULE: 1} | {unit: len(mark.findall(text)) for unit, mark in _UNIT_MARKS.items()}
    if file_format.is_manifest:
        units[Unit.DECLARATION] = text.count("\n") + 1
    return Census(reason, units)


def _code(tree: ast.Module, text: str) -> FileFacts:
    """What every reader of Python takes from one walk over the tree."""
    walk = Walk(tree)
    python = python_facts(walk, text)
    return FileFacts(python=python, usage=usage_of(walk, text, python.imports))


def _python(text: str, _: ManifestBuilder) -> FileFacts:
    return _code(parse(text), text)


def _setup_py(text: str, manifest: ManifestBuilder) -> FileFacts:
    tree = parse(text)
    read_setup_py(tree, manifest)
    return _code(tree, text)


def _notebook(text: str, manifest: ManifestBuilder) -> FileFacts:
    notebook = read_notebook(text)
    code = "\n".join(notebook.python)
    prose = DocumentReader(markdown_blocks("\n".join(notebook.markdown)), manifest)
    commands = sorted([*commands_in("\n".join(notebook.shell)), *prose.commands], key=lambda c: c.lines[0])
    unread = None
    if notebook.broken_cells:
        cells = ", ".join(map(str, notebook.broken_cells))
        reason = say("read in part: syntax error in cell {cells}", cells=cells)
        unread = census("\n".join(notebook.broken_cells.values()), Format.NOTEBOOK, reason)
    return replace(
        _code(parse(code), code),
        document=prose.facts(),
        commands=tuple(commands),
        places=tuple(notebook.places),
        unread=unread,
    )


def _yaml(text: str, manifest: ManifestBuilder) -> FileFacts:
    documents = read_yaml(text)
    for document in filter(is_conda_environment, documents):
        read_conda(document, manifest)
    return FileFacts(targets=targets_in(documents))


def _python_version(text: str, manifest: ManifestBuilder) -> None:
    if version := re.match(r"\s*(\d+\.\d+)", text):
        manifest.python.append(Mention(f"=={version[1]}.*", version[0].count("\n") + 1))


def _declarations(read: Callable[[str, ManifestBuilder], list[Command] | None]) -> _Reader:
    return lambda text, manifest: FileFacts(commands=tuple(read(text, manifest) or ()))


def _document(split: Callable[[str], Iterable[Block]]) -> _Reader:
    def read(text: str, manifest: ManifestBuilder) -> FileFacts:
        reader = DocumentReader(split(text), manifest)
        return FileFacts(document=reader.facts(), commands=tuple(reader.commands))

    return read


_READERS: dict[Format, _Reader] = {
    Format.PYTHON: _python,
    Format.SETUP_PY: _setup_py,
    Format.NOTEBOOK: _notebook,
    Format.REQUIREMENTS: _declarations(read_requirements),
    Format.PYPROJECT: _declarations(read_pyproject),
    Format.SETUP_CFG: _declarations(read_setup_cfg),
    Format.PIPFILE: _declarations(read_pipfile),
    Format.LOCK: _declarations(read_lock),
    Format.COG: _declarations(read_cog),
    Format.DOCKERFILE: _declarations(read_dockerfile),
    Format.PYTHON_VERSION: _declarations(_python_version),
    Format.SHELL: _declarations(lambda text, _: commands_in(text)),
    Format.CI: _declarations(lambda text, _: workflow_commands(read_yaml(text))),
    Format.CONDA: _yaml,
    Format.YAML: _yaml,
    Format.MARKDOWN: _document(markdown_blocks),
    Format.RST: _document(rst_blocks),
    Format.LICENCE: lambda text, _: FileFacts(licence=licence_of_text(text)),
}
