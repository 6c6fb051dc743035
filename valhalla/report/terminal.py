"""The one-screen summary, the triage and a rule's text, for a terminal."""

import io
from collections.abc import Iterator

from rich.cells import cell_len
from rich.console import Console, Group, RenderableType
from rich.table import Table

from valhalla.records.places import Evidence
from valhalla.records.review import Finding, Review
from valhalla.records.rules import RuleText
from valhalla.records.team_view import as_judged
from valhalla.records.text import Message, say
from valhalla.report import phrases, team_phrases
from valhalla.report.answers import screen, starts
from valhalla.report.escaping import plain
from valhalla.report.languages import speaking
from valhalla.report.wrapping import Text

_STYLES = {
    **dict.fromkeys(("sound", "yes", "go deeper", "good"), "green"),
    **dict.fromkeys(("adopt with care", "partly", "caution", "medium", "care", "fair"), "yellow"),
    **dict.fromkeys(("risky", "no", "stop", "high", "critical", "poor", "fails"), "red"),
}
_BAR = 10

_SCREEN_COLUMNS, _SCREEN_LINES = 100, 40  # what a laptop's terminal shows at once
_FEWEST_FIRST = 2  # however long the answers are


def summary(review: Review) -> RenderableType:
    """The answers, the verdict, what to know first, the scores, what it is, and what was not analysed."""
    with speaking(review.language):
        review = as_judged(review)
        head, known = _answers(review), review.first_findings
        judged = (str(phrases.judged(review)), _style(review.summary.verdict))
        head.add_row(Text(str(say("Verdict"))), _sentences(judged, Text(plain(review.summary.reason))))
        for heading, message in team_phrases.headlines(review):
            head.add_row(Text(str(heading)), Text(plain(message)))
        gaps = Text(plain(say("Not analysed: {what}.", what=phrases.not_analysed(review))))
        above = Group(_title(review), *_starts(review), head, "")
        below = Group("", _grid(*_scores(review)), _identity(review), gaps)
        room, count = _SCREEN_LINES - 1 - _height(above), len(known)  # the last line names the report
        if _height(_first(review, count)) + _height(below) > room:
            below = Group("", _in_brief(review), gaps)
        while count > _FEWEST_FIRST and _height(_first(review, count)) + _height(below) > room:
            count -= 1
        return Group(above, _first(review, count), below)


def triage(review: Review) -> RenderableType:
    """The answers, the five scouting points with their evidence, then the advice."""
    with speaking(review.language):
        review = as_judged(review)
        parts: list[RenderableType] = [_title(review), *_starts(review), _answers(review)]
        for number, point in enumerate(review.triage.points, 1):
            answer = Text(str(Message(point.answer)), _style(point.answer))
            parts += ["", _sentences((f"{number}. {point.question}", "bold"), answer)]
            parts.append(_grid(*(("  -", _cited(evidence)) for evidence in point.evidence)))
        advice = (
            f"{str(Message(review.triage.advice)).capitalize()}{say(': ')}",
            _style(review.triage.advice),
        )
        return Group(*parts, "", _identity(review), "", Text.assemble(advice, plain(review.triage.reason)))


def _starts(review: Review) -> Iterator[Text]:
    if not (opening := starts.opening(review)):
        return
    evidence = opening.evidence if opening.tone in ("poor", "fair") else Evidence(opening.evidence.message)
    yield _sentences((str(opening.headline), _style(opening.tone)), _cited(evidence))
    if opening.basis:
        yield Text(plain(opening.basis))


def _first(review: Review, count: int) -> RenderableType:
    """The first `count` of what to know first."""
    known, total = review.first_findings, len(phrases.log(review)[0])
    if not known:
        return Text(str(say("Nothing to act on first, among {total:finding/findings}.", total=total)), "bold")
    title = say("Know first ({count} of {total:finding/findings})", count=count, total=total)
    if count < len(known):
        title = say("Know first ({count} of {total}; the report has the rest)", count=count, total=len(known))
    opening = starts.opening(review)
    told = opening.evidence if opening else None
    entries = ((f"{number}.", _finding(finding, told)) for number, finding in enumerate(known[:count], 1))
    return Group(Text(str(title), "bold"), _grid(*entries))


def _height(part: RenderableType) -> int:
    return len(Console(width=_SCREEN_COLUMNS, file=io.StringIO()).render_lines(part, pad=False))


def _sentences(first: tuple[str, str], second: Text) -> Text:
    """A full-width mark brings its own space."""
    return Text.assemble(first, " " if cell_len(first[0][-1]) == 1 else "", second)


def _answers(review: Review) -> Table:
    table = _grid()
    for row in screen.rows(review):
        cited = _cited(row.evidence)
        said = Text.assemble(
            (plain(row.word), _style(row.tone)), " · " if str(row.evidence.message) else "", cited
        )
        table.add_row(Text(plain(row.label)), said)
    return table


def _identity(review: Review) -> Table:
    return _grid(*((label, _cited(evidence)) for label, evidence in phrases.identity(review)))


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
    commit = f" @ {target.commit[:10]}" if target.commit else ""
    return Text.assemble((plain(target.name), "bold"), f"{commit}{say(': ')}{phrases.analysed(review)}")


def _scores(review: Review) -> Iterator[tuple[object, Text]]:
    for dimension, score in review.score.dimensions.items():
        filled = round((score or 0) * _BAR / 100)
        bar = "" if score is None else f"{'#' * filled:.<{_BAR}}  "
        note = phrases.dimension_note(review, dimension) or ""
        yield (
            Message(dimension),
            Text.assemble((f"{say('n/a') if score is None else score!s:>3}  ", "bold"), bar, plain(note)),
        )


def _in_brief(review: Review) -> Table:
    """The scores, and the identity without its places, where the screen is short of room."""
    score = review.score
    each = (
        f"{Message(name)} {say('n/a') if value is None else value}"
        for name, value in score.dimensions.items()
    )
    rows = [(say("Scores"), Text(" · ".join(each)))]
    if weakest := phrases.weakest(review):
        rows.append((say("Weakest"), Text(str(weakest))))
    return _grid(
        *rows,
        *((label, Text(plain(said.message))) for label, said in phrases.identity(review, is_brief=True)),
    )


def _finding(finding: Finding, told: Evidence | None) -> Text:
    """`told` opens the screen, and is not said twice."""
    label = Message("blocker" if finding.is_blocker else finding.severity)
    evidence = Evidence(finding.wording.observation, finding.location)
    cited = Text(str(say("The failure at the top."))) if evidence == told else _cited(evidence)
    fix = Text.assemble((str(say("Fix: ")), "bold"), plain(finding.wording.fix))
    return Text.assemble((f"[{label}] ", _style(finding.severity)), cited, " ", fix)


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
