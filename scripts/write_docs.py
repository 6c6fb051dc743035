"""Writes the files that are made from the product: the rule reference, the schema and the example review.

Run it with `make docs`.
"""

from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import replace

import valhalla
from valhalla.pipeline import rule_texts
from valhalla.records.rules import RuleText
from valhalla.records.terms import Dimension
from valhalla.report.schema import review_schema

ROOT = Path(__file__).resolve().parent.parent
SAMPLE = "neglected"
_INTRODUCTION = """\
<!-- Made by `make docs` from each rule's docstring and the score policy. -->
# Rules

`valhalla explain RULE` prints the same text. The consequence is the rule's usual one; a finding can have
another. [Scoring](scoring.md) explains how it becomes a severity, and the weight and tolerance.
"""


def pages(sample: valhalla.Review) -> dict[str, str]:
    """The text that each generated file should have, by path."""
    # The pages are committed together with any edit to the sample.
    sample = replace(sample, target=replace(sample.target, uncommitted=()))
    return {
        "docs/rules.md": rule_reference(),
        "docs/review.schema.json": review_schema(),
        f"reports/examples/{SAMPLE}.md": valhalla.render_report(sample, "markdown"),
    }


def rule_reference() -> str:
    """The text of docs/rules.md."""
    return "\n".join(_reference_blocks())


def _reference_blocks() -> Iterator[str]:
    yield _INTRODUCTION
    for dimension in Dimension:
        rules = [rule for rule in rule_texts().values() if rule.dimension is dimension]
        yield f"## {dimension.capitalize()}\n"
        yield "| Rule | Consequence | Weight | Tolerance |\n| --- | --- | ---: | ---: |"
        for rule in rules:
            yield f"| [{rule.id}](#{rule.id}) | {rule.consequence} | {rule.weight:g} | {rule.tolerance:g} |"
        yield ""
        yield from map(_section, rules)


def _section(rule: RuleText) -> str:
    fields = {"Impact": rule.impact, "Fix": rule.fix, "Counts": rule.counts, "Limits": rule.limits}
    items = "".join(f"- **{name}:** {text}\n" for name, text in fields.items())
    return f"### {rule.id}\n\n{rule.title}\n\n{items}"


def main() -> None:
    """Write every generated file."""
    for name, text in pages(valhalla.review(ROOT / "sample_repos" / SAMPLE, offline=True)).items():
        (ROOT / name).parent.mkdir(parents=True, exist_ok=True)
        (ROOT / name).write_text(text, encoding="utf-8")


if __name__ == "__main__":
    main()
