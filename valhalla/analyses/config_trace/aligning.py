"""Traces a repo's settings, and keeps only the results.

They are plain data and need neither reach nor the index, so that another process can work them out.
"""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from operator import attrgetter
from typing import NamedTuple

from msgspec import Struct

from valhalla.analyses.config_trace.accepted import Accepted, CommandChecker
from valhalla.analyses.config_trace.code_keys import CodeKeys
from valhalla.analyses.config_trace.file_keys import FileKeys
from valhalla.analyses.config_trace.interpreter.values import Mode, Place
from valhalla.analyses.config_trace.keys import Key
from valhalla.analyses.config_trace.pairing import Pairing
from valhalla.analyses.config_trace.script_globals import ScriptGlobals
from valhalla.analyses.config_trace.table import entry_commands, row_of
from valhalla.analyses.config_trace.terms import Terms
from valhalla.analyses.config_trace.trace import Trace
from valhalla.analyses.config_trace.undefined import Undefined
from valhalla.analyses.config_trace.variables import Variables
from valhalla.analyses.repo import Repo
from valhalla.knowledge import outside_tools
from valhalla.program.conditions.lines import Conditions
from valhalla.program.files import Site, locate
from valhalla.program.recipes.commands import Invocation
from valhalla.records.config import ConfigTable, KeySource, KeyStatus
from valhalla.records.facts.files import ScannedFile
from valhalla.records.text import say

_NOT_SETTINGS = re.compile(r"(?i)(?:^|/)(?:tests?|testing|testdata|fixtures|docs?|locales?|i18n)/")
_NOT_DEPLOYED = re.compile(r"^\.\w+/|(?:^|/)tests?/")


class Variable(NamedTuple):
    """An environment variable that first-party Python reads."""

    name: str
    reads: list[Place]
    is_required: bool  # no read has a default
    is_shown: bool  # a page names it, or the repo supplies it


class Aligned(Struct, frozen=True):
    """What the trace found."""

    is_complete: bool
    keys: list[Key]  # of first-party files, in source order; only an undefined one keeps its reads
    table: ConfigTable
    variables: list[Variable]
    passed_flags: dict[str, dict[str, list[Place]]]  # for each file, what commands give its command line
    accepted: list[Accepted]
    accepted_at: list[int | None]  # for each invocation, which of those holds


def aligned(repo: Repo) -> Aligned:
    """Run the trace, and read it."""
    trace, invocations = Trace(repo.scanned, repo.code, repo.graph, repo.resolver), invocations_in(repo)
    configs = {
        path: file
        for path, file in repo.files.items()
        if file.format.is_config and not file.facts.manifest
        if not _NOT_SETTINGS.search(path) and not outside_tools.is_housekeeping(path)
    }
    scripts = ScriptGlobals(trace)
    variables = Variables(trace, {p: file for p, file in repo.files.items() if not _NOT_DEPLOYED.search(p)})
    keys = _keys(repo, trace, configs, scripts, variables)
    checker = CommandChecker(trace, scripts, repo.resolver)
    passed = _passed_flags(checker, invocations)
    terms = Terms(repo, passed)
    table = ConfigTable(
        tuple(row_of(repo, key, terms) for key in keys),
        tuple(entry_commands(repo, checker, invocations)),
        tuple(path for path, file in configs.items() if file.facts.unread),
    )
    for key in (key for key in keys if key.status is not KeyStatus.UNDEFINED):
        key.reads = []
    read = [
        Variable(
            name,
            [access.place for access in accesses],
            all(access.mode is Mode.READ for access in accesses),
            name in terms or name in variables.supplied,
        )
        for name, accesses in variables.code_reads.items()
    ]
    accepted = list(map(checker.accepted, invocations))
    positions = {each: position for position, each in enumerate(dict.fromkeys(filter(None, accepted)))}
    at = [positions[each] if each else None for each in accepted]
    return Aligned(trace.is_complete, keys, table, read, passed, list(positions), at)


def invocations_in(repo: Repo) -> list[Invocation]:
    """The commands of docs and shell scripts that start something."""
    return [invocation for page in repo.book.pages.values() for invocation in page.invocations]


def site_of(repo: Repo, place: Place) -> Site:
    """The stored line and zone of a traced place."""
    code = repo.code.get(place.path)
    return Site(
        locate(repo.scanned[place.path], place.line), place.symbol, code.zone if code else None, place.line
    )


def _keys(
    repo: Repo, trace: Trace, configs: Mapping[str, ScannedFile], scripts: ScriptGlobals, variables: Variables
) -> list[Key]:
    code = CodeKeys(trace)
    passed = [
        (invocation.script, flag, path)
        for invocation in invocations_in(repo)
        for flag, word in invocation.files()
        if (path := repo.named.file(word.text, invocation.folders))
    ]
    pairing = Pairing(trace, configs, passed)
    files = FileKeys(trace, pairing, configs, repo.resolver)
    # How deep a helper is written out can depend on what was asked before, which another process cannot know.
    conditions = Conditions(repo.scanned, repo.resolver)
    found = [
        *code,
        *scripts,
        *files.keys,
        *Undefined(trace, pairing, files.mappings, code.schemas, conditions),
        *variables,
    ]
    for key in () if trace.is_complete else found:
        # Flags stay near their parser, but fields and file keys travel far.
        if key.status is KeyStatus.UNUSED and key.source is not KeySource.FLAG:
            key.mark(KeyStatus.UNKNOWN, say("the program is too large to trace in full"))
    return sorted(
        (key for key in found if key.place.path in repo.files), key=attrgetter("place.path", "place.line")
    )


def _passed_flags(
    checker: CommandChecker, invocations: Sequence[Invocation]
) -> dict[str, dict[str, list[Place]]]:
    found: dict[str, dict[str, list[Place]]] = defaultdict(lambda: defaultdict(list))
    for invocation in invocations:
        script = invocation.script
        interfaces = checker.interfaces_of(script, invocation.function)[0] if script else []
        homes = {script or "", *(each.scope.path for each in interfaces)}
        homes |= {
            command.scope.path
            for each in interfaces
            for _, command in each.commands
            if hasattr(command, "scope")
        }
        for word in invocation.flags():
            for home in homes:
                found[home][word.text[2:].replace("-", "_")].append(Place(invocation.file.path, word.line))
    return found
