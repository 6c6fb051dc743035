"""What the main recipe compiles, as it installs or as it runs, and with which tools."""

import re
from collections.abc import Iterable, Iterator

from valhalla.analyses.startup.builds import Built, Tool
from valhalla.program.program import Program
from valhalla.records.facts.python import Guard
from valhalla.records.packages import Package
from valhalla.records.places import Evidence
from valhalla.records.text import Message, joined, say

_COMPILES_ON_USE = re.compile(r"torch\.utils\.cpp_extension\.load(?:_inline)?")


def needs_of(program: Program, builds: Iterable[Built]) -> Iterator[Evidence]:
    """`builds` are those of the main recipe's install."""
    yield from (_of_build(built) for built in builds if built.tools)
    yield from _on_use(program)


def _of_build(built: Built) -> Evidence:
    build, source = built.build, built.build.source
    name = str(source) if isinstance(source, Package) else source.path
    message = say(
        "{name} is built from source, with {tools}", name=name, tools=joined(map(_named, built.tools))
    )
    return Evidence(message, build.asked_by.site.location if build.asked_by else build.step.location)


def _on_use(program: Program) -> Iterator[Evidence]:
    """Code that catches the failure has a fallback."""
    for file in program.loaded.values():
        for call in (each for each in file.python.calls if _COMPILES_ON_USE.fullmatch(each.callee)):
            site = file.at(call.line, call.symbol)
            if not call.guard & Guard.TRY_IMPORT and program.places.of(site).is_main:
                names_kernel = any(text.endswith(".cu") for text in file.python.strings)
                is_cuda = names_kernel or "cuda_sources" in call.options
                message = say(
                    "{name} has torch and ninja compile an extension when it first runs, with {tools}",
                    name=file.path,
                    tools=_named(Tool.NVCC if is_cuda else Tool.COMPILER),
                )
                yield Evidence(message, site.location)


def _named(tool: Tool) -> Message:
    return {
        Tool.COMPILER: say("a C or C++ compiler"),
        Tool.NVCC: say("nvcc and a C++ compiler"),
        Tool.RUST: say("a Rust compiler"),
        Tool.HEADERS: say("the headers of system libraries"),
    }[tool]
