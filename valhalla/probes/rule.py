"""Turns a function and its docstring into a rule, and finds all rules."""

import importlib
import inspect
import pkgutil
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

from valhalla import probes
from valhalla.analyses.repo import Repo
from valhalla.knowledge.policy import policy
from valhalla.probes.tally import Tally
from valhalla.records.facts.files import Unit
from valhalla.records.rules import RuleText
from valhalla.records.terms import Consequence, Dimension, Reach

Check = Callable[[Repo, Tally], None]
_SECTIONS = ("Impact", "Fix", "Counts", "Limits")


@dataclass(frozen=True)
class Rule:
    """A check with its documentation."""

    text: RuleText
    unit: Unit
    check: Check


def probe(
    rule_id: str,
    dimension: Dimension,
    consequence: Consequence,
    unit: Unit = Unit.REPO,
    *,
    weight: float = 0,
    tolerance: float = 1,
    decides: bool = False,
) -> Callable[[Check], Rule]:
    """Declare a rule. Its docstring needs a title, then `Impact:`, `Fix:`, `Counts:` and `Limits:`."""

    def declare(check: Check) -> Rule:
        title, *parts = re.split(
            rf"^({'|'.join(_SECTIONS)}): ", inspect.getdoc(check) or "", flags=re.MULTILINE
        )
        fields = {
            name.lower(): " ".join(text.split()) for name, text in zip(parts[::2], parts[1::2], strict=True)
        }
        if missing := [name for name in _SECTIONS if name.lower() not in fields]:
            raise LookupError(f"The docstring of {rule_id} has no line that starts with `{missing[0]}: `")
        head = (
            rule_id,
            dimension,
            consequence,
            policy().severity_of(consequence, Reach.ALWAYS),
            " ".join(title.split()),
        )
        impact, fix, counts, limits = (fields[name.lower()] for name in _SECTIONS)
        return Rule(RuleText(*head, impact, fix, counts, limits, weight, tolerance, decides), unit, check)

    return declare


@cache
def all_rules() -> dict[str, Rule]:
    """Every rule by id, in the order of the dimensions."""
    folders = (
        f"{probes.__name__}.{each.name}" for each in pkgutil.iter_modules(probes.__path__) if each.ispkg
    )
    paths = {folder: importlib.import_module(folder).__path__ for folder in folders}
    modules = (
        module for folder, path in paths.items() for module in pkgutil.iter_modules(path, f"{folder}.")
    )
    found = [getattr(importlib.import_module(module.name), "check", None) for module in modules]
    rules = [rule for rule in found if isinstance(rule, Rule)]
    rules.sort(key=lambda rule: (list(Dimension).index(rule.text.dimension), rule.text.id))
    return {rule.text.id: rule for rule in rules}
