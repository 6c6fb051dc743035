"""Settings that do nothing."""

import re
from collections import defaultdict

from valhalla.analyses.config_trace.alignment import Alignment
from valhalla.analyses.config_trace.interpreter.values import Place
from valhalla.analyses.config_trace.keys import Key
from valhalla.analyses.repo import Repo
from valhalla.probes.rule import probe
from valhalla.probes.tally import Fault, Tally
from valhalla.program.files import folder_of
from valhalla.records.config import KeySource, KeyStatus
from valhalla.records.facts.files import Unit
from valhalla.records.terms import Confidence, Consequence, Dimension
from valhalla.records.text import Message, say

_ADMITS_IT = re.compile(
    r"(?i)deprecated|unused|not used|ignored|no effect|no-?op\b|compatib|placeholder|dummy"
)


@probe("config-unused", Dimension.ARCHITECTURE, Consequence.HAZARD, Unit.KEY, weight=2, tolerance=0.12)
def check(repo: Repo, tally: Tally) -> None:
    """A key, flag or field is never read.

    Impact: Setting it changes nothing, so you may believe that it applied.
    Fix: Do not rely on the setting; in a fork, use it or remove it.
    Counts: Keys that are known to be used or unused. Silently wrong where the repo's own commands or
    config files set it; only evidence where its help text admits it.
    Limits: A key that a library or a computed name may read is unknown, and not reported. Where the trace
    loses its object, a key is reported only if no code names it. Logging or saving a whole config reads
    none of its keys. Tests do not count as readers.
    """
    config = repo.view(Alignment)
    groups: dict[object, list[Key]] = defaultdict(list)
    scripts = {key.place.path for key in config.found.keys if key.source is KeySource.FLAG}
    for key in config.found.keys:
        if key.status is KeyStatus.USED:
            tally.ok(config.site(key.place).zone)
        elif key.status is KeyStatus.UNUSED:
            groups[_cause(key, scripts)].append(key)
    live = {(key.name, key.place.path) for key in config.found.keys if key.status is not KeyStatus.UNUSED}
    read = {name for name, _ in live}
    for keys in groups.values():
        if keys[0].name in read and _shares_command_line(repo, keys[0]):
            continue
        keys.sort(key=lambda key: key.source is KeySource.FILE and bool(key.targets))
        fault = _fault(config, keys, _passed(config, keys[0], live))
        tally.fail(fault, [config.site(key.place).zone for key in keys])


def _shares_command_line(repo: Repo, key: Key) -> bool:
    """`parse_known_args` is there because a second parser reads the same command line."""
    file = repo.code.get(key.place.path)
    return key.source is KeySource.FLAG and bool(file and "parse_known_args" in file.python.methods_called)


def _spelling(key: Key) -> str:
    return next((flag for flag in key.flags if flag.startswith("--")), max(key.flags, default=key.name))


def _passed(config: Alignment, key: Key, live: set[tuple[str, str]]) -> list[Place]:
    """Where the repo's own commands give the flag."""
    if (key.name, key.place.path) in live:
        return []  # the command may mean this namesake
    passed = config.found.passed_flags.get(key.place.path, {})
    return [place for name in key.spellings for place in passed.get(name, ())]


def _cause(key: Key, scripts: set[str]) -> object:
    """One dead field is one finding, however many files set it. Each script's flag is its own."""
    name = key.name.rpartition(".")[2]
    if key.source is KeySource.FILE and not key.targets:
        return key.name
    home = (key.targets[0] if key.source is KeySource.FILE else key.place).path
    return home if home in scripts else folder_of(home), name


def _fault(config: Alignment, keys: list[Key], passed: list[Place]) -> Fault:
    key, site = keys[0], config.site(keys[0].place)
    in_files = [other.place for other in keys if other.source is KeySource.FILE and other.targets]
    setters = [*(in_files if key.source is not KeySource.FILE else ()), *passed]
    related = [*setters, *(other.place for other in keys[1:]), *key.targets]
    is_serious = setters and key.confidence is Confidence.HIGH
    is_admitted = _ADMITS_IT.search(key.help) or key.name.rpartition(".")[2].strip("_") == "comment"
    consequence = Consequence.NONE if is_admitted else Consequence.SILENTLY_WRONG if is_serious else None
    message = _observation(key, setters)
    return Fault(site, key.name, message, list(map(config.site, related)), consequence, key.confidence)


def _observation(key: Key, setters: list[Place]) -> Message:
    if key.source is KeySource.FLAG:
        message = say("`{flag}` is accepted, but nothing reads it.", flag=_spelling(key))
    elif key.targets and key.source is KeySource.FILE:
        message = say(
            "`{name}` is passed on to {path}, which never reads it.", name=key.name, path=key.targets[0].path
        )
    elif key.source is KeySource.FIELD:
        message = say("The setting `{name}` is defined, but nothing reads it.", name=key.name)
    else:
        message = say("`{name}` is set here, but nothing reads it.", name=key.name)
    return (
        say("{message} Setting it in {path} has no effect.", message=message, path=setters[0].path)
        if setters
        else message
    )
