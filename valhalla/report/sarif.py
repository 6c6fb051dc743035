"""The review as SARIF 2.1.0, cut to what GitHub's code scanning accepts and keeps."""

import gzip
import posixpath
from collections.abc import Iterator, Sequence
from typing import Any
from urllib.parse import quote

import msgspec

from valhalla.records.places import WHOLE_REPO, Location
from valhalla.records.review import Finding, Review, RuleState, SetAside, Skipped
from valhalla.records.snapshot import IGNORED
from valhalla.records.terms import Severity
from valhalla.records.text import Message, say
from valhalla.report import phrases, team_phrases
from valhalla.report.answers import screen, starts
from valhalla.report.answers.row import Row
from valhalla.report.escaping import plain
from valhalla.report.languages import speaking

MOST_RESULTS = 5_000
MOST_LOCATIONS = 100
MOST_GZIPPED_BYTES = 9_500_000  # under 10 MB, with room for what an uploader adds
_MOST_NOTICES = 200
_MOST_DESCRIPTION = 1_000
_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
_LEVELS = {Severity.CRITICAL: "error", Severity.HIGH: "error", Severity.MEDIUM: "warning"}
_Object = dict[str, Any]


def sarif(review: Review) -> str:
    """One run, with the most important findings that fit. A notification tells of any that do not."""
    # GitHub reads no `suppressions`: it closes an alert only once the result is gone.
    waived = set(review.team.waived if review.team else ())
    standing = [finding for finding in review.findings if finding.id not in waived]
    kept = standing[:MOST_RESULTS]
    while True:
        with speaking(review.language):
            log = {
                "$schema": _SCHEMA,
                "version": "2.1.0",
                "runs": [_run(review, kept, len(standing) - len(kept))],
            }
        data = msgspec.json.format(msgspec.json.encode(log), indent=1) + b"\n"
        if not kept or len(data) <= MOST_GZIPPED_BYTES or len(gzip.compress(data, 6)) <= MOST_GZIPPED_BYTES:
            return data.decode()
        kept = kept[: len(kept) * 3 // 4]


def _run(review: Review, findings: Sequence[Finding], cut: int) -> _Object:
    leaders = {finding.rule: finding for finding in reversed(findings)}
    order = {rule: index for index, rule in enumerate(sorted(leaders))}
    new = set(review.baseline.new) if review.baseline else None
    results = []
    for finding in findings:
        state = {} if new is None else {"baselineState": "new" if finding.id in new else "unchanged"}
        results.append(_result(review, finding) | {"ruleIndex": order[finding.rule]} | state)
    rules = [_rule(review, leaders[rule]) for rule in order]
    notices = [{"level": "warning", "message": _text(notice)} for notice in _notices(review, cut)]
    is_whole = all(rule.state is not RuleState.UNKNOWN for rule in review.score.rules)
    return {
        "tool": {"driver": {"name": "Valhalla", "version": review.tool["version"], "rules": rules}},
        "invocations": [{"executionSuccessful": True, "toolExecutionNotifications": notices}],
        "results": results,
        "properties": {
            "commit": review.target.commit,
            "uncommitted": review.target.uncommitted,
            "starts": review.starts.state if review.starts else None,
            "answers": {row.key: _answer(row) for row in screen.rows(review)},
            "score": review.score.total,
            "dimensions": review.score.dimensions,
            "everyRuleFinished": is_whole,
        },
    }


def _answer(row: Row) -> _Object:
    place = row.evidence.location
    return {
        "question": plain(row.label),
        "answer": plain(row.word),
        "tone": row.tone,
        "evidence": plain(row.evidence.message),
        "location": None if place == WHOLE_REPO else place,
    }


def _rule(review: Review, example: Finding) -> _Object:
    title = next((rule.title for rule in review.score.rules if rule.rule == example.rule), example.rule)
    more = say(
        "Run `valhalla explain {rule}` for what it counts and where it can be wrong.", rule=example.rule
    )
    return {
        "id": example.rule,
        "shortDescription": {"text": _text(title)["text"][:_MOST_DESCRIPTION]},
        "fullDescription": {"text": _text(example.wording.impact)["text"][:_MOST_DESCRIPTION]},
        "help": _text(say("{first} {second}", first=example.wording.fix, second=more)),
        "defaultConfiguration": {"level": _LEVELS.get(example.severity, "note")},
        "properties": {"tags": [example.dimension], "precision": example.confidence},
    }


def _result(review: Review, finding: Finding) -> _Object:
    related = [site for site in finding.related if site != WHOLE_REPO][: MOST_LOCATIONS - 1]
    wording = finding.wording
    return {
        "ruleId": finding.rule,
        "level": _LEVELS.get(finding.severity, "note"),
        "message": _text(say("{first} {second}", first=wording.observation, second=wording.fix)),
        "locations": [_location(review, finding.location, finding.snippet)],
        "relatedLocations": [{"id": n} | _location(review, site) for n, site in enumerate(related, 1)],
        # GitHub reads this key alone. Its own hash of the line would merge absences, which share line 1.
        "partialFingerprints": {"primaryLocationLineHash": f"{finding.id}:1"},
        "properties": {"id": finding.id, "severity": finding.severity, "confidence": finding.confidence},
    } | ({"codeFlows": [{"threadFlows": [{"locations": _flow(review, finding)}]}]} if finding.trace else {})


def _flow(review: Review, finding: Finding) -> list[_Object]:
    """A location must be in the repo, so a package's frame stands at the repo's last line before it."""
    steps, place = [], finding.location
    for frame in finding.trace:
        place = place if frame.package else frame.location
        text = f"{frame.package} {frame.version} {frame.location}".strip()
        steps.append({"location": _location(review, place) | {"message": _text(text)}})
    del steps[MOST_LOCATIONS // 2 : -MOST_LOCATIONS // 2]
    return steps


def _location(review: Review, place: Location, snippet: str = "") -> _Object:
    """GitHub needs a file and a line, so an absence stands at the top of a file that shows the repo."""
    path = _front_file(review) if place == WHOLE_REPO else place.path
    region: _Object = {"startLine": place.line or 1} | ({"snippet": {"text": snippet}} if snippet else {})
    uri = quote(
        posixpath.join(review.target.subfolder or review.target.checkout_path or "", path), errors="replace"
    )
    return {"physicalLocation": {"artifactLocation": {"uri": uri}, "region": region}}


def _front_file(review: Review) -> str:
    target = review.target
    cited = (evidence.location for evidence in (target.kind_evidence, target.licence_evidence))
    known = [place.path for place in cited if place.line] or [module.path for module in review.modules[:1]]
    return known[0] if known else "README.md"


def _notices(review: Review, cut: int) -> Iterator[Message]:
    if cut:
        yield say(
            "{count:finding is/findings are} left out to fit GitHub's limits; review.json has all.",
            count=cut,
        )
    if (answer := starts.shown(review)) and answer.doubt:
        yield say("{first} {second}", first=starts.headline(answer), second=starts.reason(answer))
    if review.team and review.team.waived:
        yield say(
            "{count:finding is/findings are} waived by the team, and left out.", count=len(review.team.waived)
        )
    if edits := phrases.uncommitted(review.target):
        yield say("{place}: {message}", place=say("Uncommitted"), message=edits)
    yield from team_phrases.disclosures(review)
    for pattern, count in review.coverage.excluded.items():
        yield say("`{glob}` excludes {count:file/files}.", glob=pattern, count=count)
    for rule in review.score.rules:
        if rule.state is RuleState.UNKNOWN:
            yield phrases.unscored(rule)
    ignored = (entry for entry in review.coverage.set_aside if entry.wording == IGNORED)
    left_out: list[Skipped | SetAside] = [*review.skipped, *ignored]
    for entry in left_out[:_MOST_NOTICES]:
        yield say("`{path}` was not analysed: {reason}.", path=entry.path, reason=entry.wording)


def _text(message: object) -> dict[str, str]:
    """In SARIF a brace starts a placeholder, and `[text](target)` is a link."""
    return {"text": plain(message).replace("{", "{{").replace("}", "}}").replace("](", "] (")}
