"""What a step names, found without evaluating it."""

from valhalla.records.facts import flow


def nodes_in(step: flow.Step) -> list[flow.Expr]:
    """Every expression that the step reads."""
    nodes = _roots(step)
    for node in nodes:
        if type(node) is not str:
            nodes += _parts(node)
    return nodes


def mentions(step: flow.Step) -> tuple[list[str], list[str]]:
    """The variables that a step reads, and its attributes and strings."""
    nodes, variables, attributes = _roots(step), [], []
    for node in nodes:
        if type(node) is str:
            variables.append(node)
        elif type(node) is flow.Attr:
            attributes.append(node.name)
            nodes.append(node.base)
        elif type(node) is flow.Const:
            attributes.append(node.text)
        elif type(node) is not flow.Literal:
            nodes += _parts(node)
    return variables, attributes


def _roots(step: flow.Step) -> list[flow.Expr]:
    roots = [step.value]
    for target in step.targets:
        if type(target) is flow.Attr or type(target) is flow.Item:
            roots.append(target.base)
    return roots


def _parts(node: flow.Expr) -> tuple[flow.Expr, ...]:
    """With the keys of a dict."""
    if type(node) is flow.Table:
        return tuple(part for entry in node.entries for part in entry if part is not None)
    return flow.parts_of(node)
