"""A catalogue is keyed on the templates of `say`, so each must be a literal that its arguments fill."""

import ast
from string import Formatter

from jinja2 import Environment, nodes

from tests.conftest import ROOT


def calls_in_python():
    """Each call as its place, template, argument names, and whether it unpacks more."""
    for path in sorted(ROOT.glob("valhalla/**/*.py")):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Call) and getattr(node.func, "id", None) == "say":
                template = node.args[0].value if isinstance(node.args[0], ast.Constant) else None
                names = {keyword.arg for keyword in node.keywords}
                yield f"{path.relative_to(ROOT)}:{node.lineno}", template, names - {None}, None in names


def calls_in_templates():
    for path in sorted(ROOT.glob("valhalla/templates/**/*.jinja")):
        for node in Environment().parse(path.read_text(encoding="utf-8")).find_all(nodes.Call):
            if getattr(node.node, "name", None) == "say":
                template = node.args[0].value if isinstance(node.args[0], nodes.Const) else None
                names = {keyword.key for keyword in node.kwargs}
                yield f"{path.relative_to(ROOT)}:{node.lineno}", template, names, bool(node.dyn_kwargs)


def is_sound(template, names, unpacks):
    if not isinstance(template, str):
        return False
    fields = [(name, spec) for _, name, spec, _ in Formatter().parse(template) if name is not None]
    wanted = {name for name, _ in fields}
    return (names <= wanted if unpacks else names == wanted) and all(
        spec.count("/") <= 1 for _, spec in fields
    )


def test_every_template_is_a_literal_that_matches_its_arguments():
    for calls in (list(calls_in_python()), list(calls_in_templates())):
        assert calls
        assert [place for place, *call in calls if not is_sound(*call)] == []
