"""Reads a file of transformers, diffusers, vLLM or SGLang for its registries and its choices by GPU."""

import ast
import re
from collections.abc import Iterator, Mapping, Sequence

from valhalla.parse.python.nodes import last_name
from valhalla.parse.python.parse import parse
from valhalla.parse.text import decode
from valhalla.records.facts import conditions as terms
from valhalla.records.facts.conditions import Fact, Kind, Op, Term
from valhalla.records.facts.library import Entry, LibraryClass, LibraryFacts, Outcome

_CHOOSES = re.compile(r"capability|dtype|backend|PREFIX_LM")
_ON_ATTENTION = re.compile(r"(?i:attn|attention|sinks)|MLA|kv_lora_rank")
_EXAMPLE = re.compile(
    r"""(?:checkpoint=["']|from_pretrained\(\s{0,40}["']|huggingface\.co/)([\w.-]{1,60}/[\w.-]{1,96})"""
)
_SIGNS = {
    ast.Eq: "==",
    ast.NotEq: "!=",
    ast.Lt: "<",
    ast.LtE: "<=",
    ast.Gt: ">",
    ast.GtE: ">=",
    ast.Is: "is",
    ast.IsNot: "is not",
}
_CAPABILITY = Fact(Kind.CAPABILITY).term()


def read_library(data: bytes) -> LibraryFacts:
    """One file's facts."""
    text = decode(data, is_python=True)
    top = list(_top_level((tree := parse(text)).body))
    values = dict(pair for node in top for pair in _assigned(node))
    classes = [node for node in top if isinstance(node, ast.ClassDef)]
    functions = {
        f"{owner}{node.name}": node
        for owner, body in (("", top), *((f"{each.name}.", each.body) for each in classes))
        for node in body
        if isinstance(node, ast.FunctionDef)
    }
    outcomes: dict[str, tuple[Outcome, ...]] = {}
    for name, function in functions.items():
        found = _Choices(outcomes).of(function.body, terms.TRUE)
        is_choice = _CHOOSES.search(function.name)
        if kept := tuple(o for o in found if is_choice or o.when.is_live or _CHOOSES.search(o.target)):
            outcomes[name] = kept
    used = [
        (node.lineno, last_name(node))
        for node in ast.walk(tree)
        if isinstance(node, ast.Name | ast.Attribute)
    ]
    return LibraryFacts(
        _tables(top),
        {
            name: _entry(value)
            for name, value in values.items()
            if isinstance(value, ast.Call) and _CHOOSES.search(name.lower())
        },
        {node.name: _class(node) for node in classes},
        {
            alias.asname or alias.name: ("." * node.level + (node.module or ""), alias.name)
            for node in top
            if isinstance(node, ast.ImportFrom)
            and "dummy" not in (node.module or "")  # stands in where torch is absent
            for alias in node.names
        },
        outcomes,
        {name: line for line, name in sorted(used, reverse=True) if _ON_ATTENTION.search(name)},
        tuple(dict.fromkeys(_EXAMPLE.findall(text))),
    )


def _top_level(body: Sequence[ast.stmt]) -> Iterator[ast.stmt]:
    for node in body:
        if isinstance(node, ast.If | ast.Try):
            yield from _top_level([*node.body, *node.orelse])
        else:
            yield node


def _assigned(node: ast.stmt) -> list[tuple[str, ast.expr]]:
    if isinstance(node, ast.Assign):
        return [(last_name(target), node.value) for target in node.targets]
    return [(last_name(node.target), node.value)] if isinstance(node, ast.AnnAssign) and node.value else []


def _entry(value: ast.expr | None, line: int = 0) -> Entry:
    return Entry(tuple(_words(value)), line or getattr(value, "lineno", 0))


def _words(node: ast.expr | None) -> Iterator[str]:
    """What a list holds only under a condition is left out."""
    match node:
        case ast.Constant(value=str() | bool()):
            yield str(node.value)[:200].encode(errors="replace").decode()
        case ast.Attribute():
            yield node.attr
        case ast.IfExp():
            yield from (*_words(node.body), *_words(node.orelse))
        case ast.List() | ast.Tuple() | ast.Call():
            for part in node.args if isinstance(node, ast.Call) else node.elts:
                yield from _words(part)


def _tables(top: Sequence[ast.stmt]) -> dict[str, dict[str, Entry]]:
    """Dicts, and `OrderedDict([(key, value), ...])`. A table that is set twice is being added to."""
    tables: dict[str, dict[str, Entry]] = {}
    for name, value in (pair for node in top for pair in _assigned(node)):
        pairs: list[Sequence[ast.expr | None]] = []
        for part in value.args if isinstance(value, ast.Call) else [value]:
            if isinstance(part, ast.Dict):
                pairs += zip(part.keys, part.values, strict=True)
            elif isinstance(part, ast.List):
                pairs += (
                    each.elts for each in part.elts if isinstance(each, ast.Tuple) and len(each.elts) == 2
                )
        for key, entry in pairs:
            if isinstance(key, ast.Constant) and isinstance(key.value, str) and key.value.isascii():
                tables.setdefault(name, {})[key.value] = _entry(entry, key.lineno)
    return tables


def _class(node: ast.ClassDef) -> LibraryClass:
    methods = [each for each in node.body if isinstance(each, ast.FunctionDef)]
    members = {method.name: Entry((), method.lineno) for method in methods}
    members |= {name: _entry(value, each.lineno) for each in node.body for name, value in _assigned(each)}
    hints = [a.annotation for m in methods if m.name == "__init__" for a in m.args.args if a.annotation]
    takes = (part.id for hint in hints for part in ast.walk(hint) if isinstance(part, ast.Name))
    return LibraryClass(
        node.lineno, tuple(map(ast.unparse, node.bases)), members, tuple(dict.fromkeys(takes))
    )


class _Choices:
    """Lowers a function to its outcomes. `earlier` has those of the functions above it, which it may call."""

    def __init__(self, earlier: Mapping[str, Sequence[Outcome]]) -> None:
        self._earlier = earlier

    def of(self, body: Sequence[ast.stmt], when: Term) -> Iterator[Outcome]:
        for node in body:
            if isinstance(node, ast.If):
                test = self._term(node.test)
                yield from self.of(node.body, terms.conjunction([when, test]))
                yield from self.of(node.orelse, terms.conjunction([when, terms.negation(test)]))
            elif isinstance(node, ast.Return):
                is_test = isinstance(node.value, ast.Compare | ast.BoolOp)
                if is_test:
                    yield Outcome(
                        "return",
                        terms.conjunction([when, self._term(node.value)]),
                        Entry(("True",), node.lineno),
                    )
                yield Outcome(
                    "return",
                    when,
                    Entry(("False",), node.lineno) if is_test else _entry(node.value, node.lineno),
                )
            elif isinstance(node, ast.Raise):
                yield Outcome("raise", when, Entry((), node.lineno))
            for target, value in _assigned(node):
                if (entry := _entry(value, node.lineno)).words and not isinstance(value, ast.Call):
                    yield Outcome(target, when, entry)

    def _term(self, node: ast.expr | None) -> Term:
        match node:
            case ast.Constant(value=int() | None):
                return Term(Op.LITERAL, repr(node.value))
            case ast.Name(id="capability" | "device_capability"):
                return _CAPABILITY
            case ast.Name():
                return Term(Op.PARAMETER, node.id)
            case ast.Attribute(attr="major" | "minor"):
                return terms.item(self._term(node.value), int(node.attr == "minor"))
            case ast.Subscript(slice=ast.Constant(value=int(position))):
                return terms.item(self._term(node.value), position)
            case ast.UnaryOp(op=ast.Not()):
                return terms.negation(self._term(node.operand))
            case ast.BoolOp():
                return terms.make(
                    Op.AND if isinstance(node.op, ast.And) else Op.OR, "", *map(self._term, node.values)
                )
            case ast.Compare(
                left=ast.Name() | ast.Attribute(), ops=[ast.Eq()], comparators=[ast.Constant(value="cuda")]
            ):
                return terms.TRUE  # only NVIDIA's GPUs are asked about
            case ast.Compare(ops=[sign], comparators=[right]) if type(sign) in _SIGNS:
                return terms.make(Op.COMPARE, _SIGNS[type(sign)], self._term(node.left), self._term(right))
            case ast.Call():
                return self._call(last_name(node.func), [self._term(each) for each in node.args])
        return terms.OPAQUE

    def _call(self, name: str, given: Sequence[Term]) -> Term:
        if name == "get_device_capability":
            return _CAPABILITY
        if name == "DeviceCapability":
            return terms.make(Op.SEQUENCE, "tuple", *given)
        if name == "has_device_capability" and given:
            return terms.make(Op.COMPARE, ">=", Fact(Kind.CAPABILITY, view="sm").term(), given[0])
        result = terms.OPAQUE
        for outcome in reversed([o for o in self._earlier.get(name, ()) if o.target == "return"]):
            result = terms.choice(
                outcome.when,
                terms.text(outcome.value.words[0]) if outcome.value.words else terms.NONE,
                result,
            )
        return result if result.is_live else terms.OPAQUE
