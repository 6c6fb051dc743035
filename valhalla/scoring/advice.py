"""What to do after the triage."""

from collections import Counter
from collections.abc import Sequence

from valhalla.records.answers import Answers
from valhalla.records.review import Advice, Answer, Finding, ScoutingPoint, Triage
from valhalla.records.text import Message, say, sentences
from valhalla.scoring.summary import objections


def advised(
    points: tuple[ScoutingPoint, ...], findings: Sequence[Finding], answers: Answers | None
) -> Triage:
    """The scouting points, with the advice that they, the adopter's answers and the blockers give."""
    advice, reason = _advice(points, sum(finding.is_blocker for finding in findings))
    against = objections(answers, findings)
    if against and advice is Advice.GO_DEEPER:
        advice = Advice.CAUTION
    return Triage(points, advice, sentences(*against, reason))


def _advice(points: Sequence[ScoutingPoint], blockers: int) -> tuple[Advice, Message]:
    answers = Counter(point.answer for point in points)
    reason = say(
        "Of five points, {yes} yes, {partly} partly, {no} no and {unknown} unknown.",
        **{answer.value: answers[answer] for answer in Answer},
    )
    if blockers:
        reason = say("{reason} A full review shows {count:blocker/blockers}.", reason=reason, count=blockers)
    if answers[Answer.NO] >= 3 or (answers[Answer.NO] == 2 and not answers[Answer.YES]):
        return Advice.STOP, reason
    is_promising = answers[Answer.YES] >= 3 and not answers[Answer.NO] and not blockers
    return Advice.GO_DEEPER if is_promising else Advice.CAUTION, reason
