"""Models that a dependency downloads by itself, when it is given a short name or none."""

import re
from collections.abc import Iterator

from valhalla.analyses.fetches.addresses import Address
from valhalla.analyses.fetches.given import Text
from valhalla.analyses.fetches.texts import Frame, Texts
from valhalla.knowledge import downloads
from valhalla.knowledge.downloads import Packaged
from valhalla.records.answers.fetches import Content, Origin
from valhalla.records.facts import flow

_OFF = ("False", "None", "")
_PATH = re.compile(r"[.~/].*|.*/.*/.*|.*\*.*|\w+[-_]?hub:.*")


def packaged_models(
    texts: Texts, frame: Frame, call: flow.Invoke, row: Packaged, dotted: str, way: Text
) -> Iterator[tuple[Address, Text]]:
    """Each model that one call may download, with who gets there."""
    if row.switch:
        given = [expr for name, expr in call.keywords if name in row.switch]
        values = texts.argument(frame, call, row.switch_position, *row.switch)
        on = [each for each in values if each.text not in _OFF and not downloads.format_of(each.text)]
        # A library's constant, such as `ResNet50_Weights.DEFAULT`, has no text.
        is_constant = any(isinstance(expr, flow.Attr) and expr.name.isupper() for expr in given)
        if not (on or is_constant):
            return
        way = way.under(on[0].reach, on[0].by_main) if on else way
    variants = texts.argument(frame, call, row.position, *row.variant) if row.variant else []
    named = [each for each in variants if not _is_path(each.text, row)]
    if not named and (row.is_named or (variants and not any("*" in each.text for each in variants))):
        return
    called = next(word for word in reversed(dotted.split(".")) if word != "get_model")
    for each in named or [way._replace(text=row.default)]:
        name = row.name.format(variant=each.text, called=called).strip()
        yield Address(name, Origin.PACKAGE, Content.MODEL), way.under(each.reach, each.by_main)


def _is_path(text: str, row: Packaged) -> bool:
    if row.known:
        return not re.fullmatch(row.known, text)
    return bool(_PATH.fullmatch(text) or downloads.format_of(text))
