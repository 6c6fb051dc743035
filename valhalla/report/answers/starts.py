"""The dry run's answer and its tracebacks, in words that every report shares."""

from collections.abc import Sequence
from typing import NamedTuple

from valhalla.records.answers.starts import Doubt, Frame, Starts, StartState
from valhalla.records.places import WHOLE_REPO, Evidence
from valhalla.records.review import Finding, Review
from valhalla.records.terms import RepoKind
from valhalla.records.text import Message, joined, say

# The first frames show the way out of the repo, and the last ones the failure.
_HEAD, _TAIL = 4, 4


class Opening(NamedTuple):
    """A report's first lines."""

    headline: Message
    tone: str
    evidence: Evidence
    basis: Message | None


def opening(review: Review) -> Opening | None:
    """Whether it starts. A main recipe that starts does not hide a blocker in another documented step."""
    if not (starts := shown(review)):
        return None
    breaks = [finding for finding in review.findings if finding.is_breakage]
    if starts.state is not StartState.STARTS or not breaks:
        evidence = Evidence(reason(starts), starts.location or WHOLE_REPO)
        return Opening(headline(starts), tone(starts.state), evidence, basis(starts))
    if later := next((finding for finding in breaks if finding.id in starts.later), None):
        said = Evidence(say("It stops at `{subject}`.", subject=later.subject), later.location)
        return Opening(say("It installs and loads, but then fails."), "poor", said, basis(starts))
    rest = say("But {count:other documented step fails/other documented steps fail}.", count=len(breaks))
    said = Evidence(rest, breaks[0].location)
    return Opening(say("The main recipe should install and start."), "fair", said, basis(starts))


def shown(review: Review) -> Starts | None:
    """The answer, unless the review is older than the question, or is of weights with nothing to run."""
    starts = review.starts
    is_idle = starts and starts.doubt is Doubt.NO_RECIPE and review.target.kind is RepoKind.RELEASE
    return None if is_idle else starts


def label(state: StartState | None) -> Message:
    """The state in a word or two."""
    labels = {
        StartState.STARTS: say("should start"),
        StartState.INSTALL_FAILS: say("install fails"),
        StartState.START_FAILS: say("start fails"),
    }
    return labels[state] if state in labels else say("unknown")


def tone(state: StartState | None) -> str:
    """A word that the style sheets know."""
    return "good" if state is StartState.STARTS else "poor" if state and state.is_failure else "none"


def headline(starts: Starts) -> Message:
    """The state in a sentence."""
    return {
        StartState.STARTS: say("It should install and start."),
        StartState.INSTALL_FAILS: say("It does not install."),
        StartState.START_FAILS: say("It installs, but does not start."),
        StartState.UNKNOWN: say("Whether it starts is unknown:"),
    }[starts.state]


def reason(starts: Starts) -> Message:
    """What follows the headline."""
    return say("{cause}.", cause=starts.reason) if starts.doubt else starts.reason


def basis(starts: Starts) -> Message | None:
    """What the answer holds for, and how much stands beside it."""
    if not (starts.python and starts.as_of) or (starts.doubt and not starts.packages):
        return None
    counts = (
        (len(starts.findings[1:]), say("{count:more failure/more failures}", count=len(starts.findings[1:]))),
        (starts.packages, say("{count:package/packages}", count=len(starts.packages))),
        (starts.builds, say("{count} to compile", count=len(starts.builds))),
        (starts.assumptions, say("{count:assumption/assumptions}", count=len(starts.assumptions))),
        (starts.unread, say("{count} not read", count=len(starts.unread))),
    )
    setting = say("Python {python} as of {day}", python=starts.python, day=str(starts.as_of))
    return say("{cause}.", cause=joined([setting, *(message for count, message in counts if count)]))


def caveats(starts: Starts) -> list[tuple[Message, tuple[Evidence, ...]]]:
    """What the answer rests on, under headings."""
    late = None if starts.doubt else starts.interruption
    groups = (
        (say("Not finished"), (Evidence(say("{cause}.", cause=late)),) if late else ()),
        (say("Needs a compiler or system files"), starts.builds),
        (say("Assumed"), starts.assumptions),
        (say("Not read"), starts.unread),
    )
    return [group for group in groups if group[1]]


def failures(review: Review) -> list[Finding]:
    """The findings that stop the main recipe, in the order that they are met."""
    ids = review.starts.findings if review.starts else ()
    return [finding for finding in review.findings if finding.id in ids]


def folded(trace: Sequence[Frame]) -> tuple[Sequence[Frame], Sequence[Frame], Sequence[Frame]]:
    """A traceback's start, the middle to fold away, and its end."""
    if len(trace) <= _HEAD + _TAIL + 1:
        return trace, (), ()
    return trace[:_HEAD], trace[_HEAD:-_TAIL], trace[-_TAIL:]


def repeat(starts: Starts) -> Message:
    """How to get the same answer later."""
    flags = f"--as-of {starts.as_of} --python {starts.python}"
    return say("For x86-64 Linux. Nothing was installed or run; `{flags}` repeats this.", flags=flags)
