"""The one-screen summary, the triage and a rule's text, for a terminal."""

from collections.abc import Iterator

from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from valhalla.model.review import Evidence, Finding, Review
from valhalla.model.rules import RuleText
from valhalla.render import phrases, team_phrases
from valhalla.render.escaping import plain

_STYLES = {
    **dict.fromkeys(("sound", "yes", "go deeper"), "green"),
    **dict.fromkeys(("adopt with care", "partly", "caution", "medium"), "yellow"),
    **dict.fromkeys(("risky", "no", "stop", "high", "critical"), "red"),
}
_BAR = 10


def summary(review: Review) -> RenderableType:
    """What the repo is, the verdict, five scores, what to know first, and what was not analysed."""
    score, verdict = review.score, review.summary.verdict
    head = _grid(*((label, _cited(evidence)) for label, evidence in phrases.identity(review)))
    total = "" if score.total is None else f", {score.total}/100"
    judged = Text.assemble((f"{verdict}{total}.", _style(verdict)), " ", plain(review.summary.reason))
    head.add_row("Verdict", judged)
    for heading, message in team_phrases.headlines(review):
        head.add_row(str(heading), Text(plain(message)))
    first = _grid(*((f"{n}.", _finding(finding)) for n, finding in enumerate(review.first_findings, 1)))
    gaps = Text.assemble(("Not analysed: ", "bold"), f"{plain(phrases.not_analysed(review))}.")
    known = f"Know first ({len(review.first_findings)} of {len(review.findings):,} findings)"
    middle = [Text(known, "bold"), first] if review.first_findings else [Text("No serious finding.", "bold")]
    return Group(_title(review), head, "", _grid(*_scores(review)), "", *middle, gaps)


def triage(review: Review) -> RenderableType:
    """The five scouting points with their evidence, then the advice."""
    parts: list[RenderableType] = [_title(review)]
    parts.append(_grid(*((label, _cited(evidence)) for label, evidence in phrases.identity(review))))
    for number, point in enumerate(review.triage.points, 1):
        parts += [
            "",
            Text.assemble((f"{number}. {point.question} ", "bold"), (point.answer, _style(point.answer))),
        ]
        parts.append(_grid(*(("  -", _cited(evidence)) for evidence in point.evidence)))
    advice = review.triage.advice
    return Group(
        *parts, "", Text.assemble((f"{advice.capitalize()}. ", _style(advice)), plain(review.triage.reason))
    )


def rule_page(rule: RuleText) -> RenderableType:
    """One rule's documentation."""
    title = Text.assemble((rule.id, "bold"), f"  {rule.dimension}, usually {rule.severity}")
    fields = {"Impact": rule.impact, "Fix": rule.fix, "Counts": rule.counts, "Limits": rule.limits}
    return Group(title, Text(rule.title), "", _grid(*((name, Text(text)) for name, text in fields.items())))


def rule_list(rules: list[RuleText]) -> RenderableType:
    """Every rule in a line."""
    return _grid(*((rule.id, Text(rule.title)) for rule in rules))


def _title(review: Review) -> Text:
    target = review.target
    commit = f" at {target.commit[:10]}" if target.commit else ""
    return Text.assemble((plain(target.name), "bold"), f"{commit}: {phrases.analysed(review)}")


def _scores(review: Review) -> Iterator[tuple[object, Text]]:
    for dimension, score in review.score.dimensions.items():
        filled = round((score or 0) * _BAR / 100)
        bar = "" if score is None else f"{'#' * filled:.<{_BAR}}  "
        note = phrases.dimension_note(review, dimension) or ""
        yield (
            dimension,
            Text.assemble((f"{'n/a' if score is None else score:>3}  ", "bold"), bar, plain(note)),
        )


def _finding(finding: Finding) -> Text:
    label = "blocker" if finding.is_blocker else finding.severity
    cited = _cited(Evidence(finding.wording.observation, finding.location))
    return Text.assemble((f"[{label}] ", _style(finding.severity)), cited)


def _cited(evidence: Evidence) -> Text:
    text, place = plain(evidence.message), plain(phrases.place(evidence.location))
    return Text.assemble(text, (f" ({place})" if place and place not in text else "", "cyan"))


def _style(word: str) -> str:
    return f"bold {_STYLES.get(word, '')}".strip()


def _grid(*rows: tuple[object, Text]) -> Table:
    table = Table.grid(padding=(0, 1))
    table.add_column(no_wrap=True)
    table.add_column(overflow="fold")
    for label, text in rows:
        table.add_row(Text(str(label)), text)
    return table
