"""What the code spells out, which settles a key whose object the trace lost inside the repo."""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping
from fnmatch import fnmatchcase

from valhalla.analyses.config_trace.interpreter.mentions import nodes_in
from valhalla.analyses.config_trace.interpreter.values import Scope
from valhalla.records.facts import flow
from valhalla.records.facts.files import Format, ScannedFile
from valhalla.records.facts.settings import SettingFacts

_WORD = re.compile(r"\w+")
# `f"{split}_path"`, or the `"loss_"` of a `startswith`. A lone letter would match by chance.
_PART_OF_NAME = re.compile(r"(?=.*[A-Za-z]{2})(?:[\w*]*\*[\w*]*|\w+_)")
# A repo shares many names with a framework that it plugs into, but not this many.
_OWN_SHARE = 0.8
_TAKES_ONE_KEY = ("get", "pop")
_TAKES_EVERY_KEY = ("items", "keys", "values", "copy", "to_dict", "__dict__")


class Names:
    """Code that reads a key must spell it, unless it takes the mapping whole or computes the name."""

    def __init__(self, files: Mapping[str, ScannedFile], scopes: Collection[Scope]) -> None:
        self._is_all_read = all(f.facts.flow for f in files.values() if f.format is Format.PYTHON)
        self._spelt = {s.name for scope in scopes if not scope.body.is_class for s in scope.head.slots}
        self._patterns: set[str] = set()
        self._read: set[str] = set()  # as an attribute or an item
        self._whole = {flow.RESULT}  # returned, passed on, unpacked, looped over or indexed by a variable
        self._aliases: dict[str, set[str]] = defaultdict(set)
        for file in files.values():
            self._note_file(file)
        for step in (step for scope in scopes for step in scope.steps):
            self._note_step(step)

    def rule_out(self, name: str, siblings: Collection[str], sections: Collection[str] = ()) -> bool:
        """Whether nothing can read the key, which stands among `siblings` and under `sections`."""
        if name in self._spelt or any(fnmatchcase(name, pattern) for pattern in self._patterns):
            return False
        # The keys of a table, or of another tool, are mostly unnamed; the repo's own settings are not.
        is_own = 2 * sum(sibling in self._read for sibling in siblings) >= len(siblings)
        is_by_name = all(each in self._read and not self._is_taken_whole(each) for each in sections)
        return self._is_all_read and is_own and is_by_name

    def cover(self, settings: SettingFacts) -> bool:
        """Whether the code spells so much of a file that it must be the repo's own."""
        names = {entry.name for entry in settings.entries}
        return len(names & self._spelt) >= _OWN_SHARE * len(names)

    def _is_taken_whole(self, section: str) -> bool:
        return not self._whole.isdisjoint({section, *self._aliases[section]})

    def _note_file(self, file: ScannedFile) -> None:
        """A script may query a config, and one config's value may select a key of another."""
        python, settings = file.facts.python, file.facts.settings
        texts = [*(python.strings if python else ())]
        texts += settings.terms if settings and file.format is Format.SHELL else ()
        entries = settings.entries if settings else []
        self._spelt.update(_WORD.findall(" ".join([*texts, *(entry.value or "" for entry in entries)])))

    def _note_step(self, step: flow.Step) -> None:
        for value in step.value.parts if isinstance(step.value, flow.Mix) else (step.value,):
            self._aliases[_last_name(value)].update(map(_last_name, step.targets))
        for node in nodes_in(step):
            name = _last_name(node)
            self._spelt.add(name)
            if not isinstance(node, str):
                self._read.add(name)
            if isinstance(node, flow.Const | flow.Pattern):
                self._spelt.update(_WORD.findall(node.text))
                if _PART_OF_NAME.fullmatch(node.text):
                    self._patterns.add(node.text if "*" in node.text else f"{node.text}*")
            self._whole.update(map(_last_name, _taken_whole(node)))


def _last_name(node: flow.Expr) -> str:
    """The variable, attribute or key that an expression stands for."""
    match node:
        case str():
            return node.partition("@")[0]
        case flow.Attr(name=name) | flow.Item(key=flow.Const(text=name)):
            return name
        case flow.Invoke(callee=flow.Attr(name=method), args=[flow.Const(text=name), *_]):
            return name if method in _TAKES_ONE_KEY else ""
        case flow.Invoke(callee="getattr", args=[_, flow.Const(text=name), *_]):
            return name
    return ""


def _taken_whole(node: flow.Expr) -> list[flow.Expr]:
    match node:
        case flow.Invoke(callee=flow.Attr(base=base, name=method), args=[key, *_]) if (
            method in _TAKES_ONE_KEY
        ):
            return [] if isinstance(key, flow.Const) else [base]
        case flow.Invoke():
            return [*node.args, *(value for _, value in node.keywords)]
        case flow.Table():
            return [value for _, value in node.entries]
        case flow.Attr() if node.name in _TAKES_EVERY_KEY:
            return [node.base]
        case flow.Item() | flow.Each() if not isinstance(getattr(node, "key", None), flow.Const):
            return [node.base]
    return []
