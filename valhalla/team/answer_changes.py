"""Which answers differ between two reviews of a repo, and which of those got worse. See docs/ci.md."""

from collections.abc import Iterator

from valhalla.records.answers import Answers
from valhalla.records.answers.commercial import Part, Permission, Standing
from valhalla.records.answers.exposure import Exposure
from valhalla.records.answers.fit import FitState
from valhalla.records.answers.starts import StartState
from valhalla.records.baseline import AnswerChange
from valhalla.records.places import WHOLE_REPO
from valhalla.records.review import Review
from valhalla.records.team_view import as_judged
from valhalla.records.text import Message, listing, say
from valhalla.report.answers import starts
from valhalla.report.answers.commercial import word_of
from valhalla.team import gist
from valhalla.team.pairing import earlier_forms

_FITTING = (FitState.FITS, FitState.UNKNOWN, FitState.DOES_NOT_FIT)


def answer_changes(old: Review, new: Review) -> tuple[AnswerChange, ...]:
    """Those that got worse come first. A question that one side did not ask has no change."""
    new = as_judged(new)
    changes = list(_licence(old, new))
    if old.answers and new.answers:
        saw_less, waived = _saw_less(old, new), set(new.team.waived if new.team else ())
        changes += [
            *_starts(old.answers, new.answers, waived),
            *_gpus(old.answers, new.answers, saw_less),
            *_terms(old.answers, new.answers, saw_less),
            *_exposures(old, new, waived),
            *_fetches(old.answers, new.answers),
            *_vulnerabilities(old.answers, new.answers),
        ]
    return tuple(sorted(changes, key=lambda change: not change.is_worse))


def asked_by_one(old: Review, new: Review) -> tuple[Message, ...]:
    """The questions that could not be compared."""
    before, after = gist.gist_of(old), gist.gist_of(new)
    if _saw_less(old, new):
        lost = {key for key in before if before[key] != after.get(key) == gist.UNKNOWN} - {
            gist.CODE,
            gist.LICENCE,
        }
        after = {key: word for key, word in after.items() if key not in lost}
    return tuple(gist.label_of(key) for key in before | after if (key in before) != (key in after))


def _saw_less(old: Review, new: Review) -> bool:
    """Whether the new review was offline, or could not read the same release, and the old one could."""
    if not (old.answers and new.answers):
        return False
    was, now = (
        [each.name for each in side.fetches or () if each.is_main] for side in (old.answers, new.answers)
    )
    is_unread = old.deployment.model and new.deployment.unjoined and was == now
    return bool(is_unread or (old.answers.starts.as_of and not new.answers.starts.as_of))


def _licence(old: Review, new: Review) -> Iterator[AnswerChange]:
    """A review from before the answers holds only the name of the code's licence."""
    was, now = old.target, new.target
    if (old.answers and old.answers.commercial) or _squeezed(was.licence) == _squeezed(now.licence):
        return
    if was.commit and was.commit == now.commit and not (was.uncommitted or now.uncommitted):
        return  # two releases name one text differently
    terms = new.answers.commercial if new.answers else None
    harmless = (Permission.YES,) if was.licence else (Permission.YES, Permission.UNKNOWN)
    message = gist.change(say("Licence"), was.licence or say("unknown"), now.licence or say("unknown"))
    is_worse = bool(terms and terms.code not in harmless)
    yield AnswerChange(message, is_worse, now.licence_evidence.location, say("Licence"))


def _squeezed(name: str | None) -> str:
    return "".join(filter(str.isalnum, name or "")).lower()


def _starts(old: Answers, new: Answers, waived: set[str]) -> Iterator[AnswerChange]:
    """The gate has its own rules for a start that is unknown."""
    was, now = old.starts, new.starts
    if was.state is not now.state and was.as_of and now.as_of:
        is_accepted = bool(now.findings) and waived.issuperset(now.findings)
        is_worse = was.state is StartState.STARTS and now.state.is_failure and not is_accepted
        message = gist.change(say("Starts"), starts.label(was.state), starts.label(now.state))
        yield AnswerChange(message, is_worse, now.location or WHOLE_REPO, say("Starts"))


def _gpus(old: Answers, new: Answers, saw_less: bool) -> Iterator[AnswerChange]:
    if not (old.fit and new.fit):
        return
    before = {each.gpu: each.state for each in old.fit.gpus}
    for now in new.fit.gpus:
        was = before.get(now.gpu, now.state)
        if was is not now.state and not (saw_less and now.state is FitState.UNKNOWN):
            change = gist.change(now.gpu, gist.word_for(was), gist.word_for(now.state))
            message = say("{change} ({reason})", change=change, reason=now.reason.message)
            is_worse = _FITTING.index(now.state) > _FITTING.index(was)
            yield AnswerChange(message, is_worse, now.reason.location, gist.label_of(gist.GPU + now.gpu))
    if old.gpu_memory_gb != new.gpu_memory_gb:
        figures = (
            ", ".join(f"{size:g} GB" for size in each.gpu_memory_gb) or say("none") for each in (old, new)
        )
        yield AnswerChange(gist.change(say("The GPU memory that the docs state"), *figures))


def _terms(old: Answers, new: Answers, saw_less: bool) -> Iterator[AnswerChange]:
    if not (old.commercial and new.commercial):
        return
    before = old.commercial.standings()
    for subject, now in new.commercial.standings().items():
        was, is_unknown = before.get(subject), now.permission is Permission.UNKNOWN
        if was == now or (saw_less and is_unknown and _was_loaded(now, was, old, new)):
            continue
        is_worse = now.is_worse_than(was) if was else now.permission is not Permission.YES
        key = {Part.CODE: gist.CODE, Part.WEIGHTS: gist.WEIGHTS}.get(now.part)
        question = gist.label_of(key) if key else say("Licence of `{model}`", model=now.model or "")
        sources = [
            terms
            for terms in new.commercial.terms
            if terms.counts and terms.part is now.part and now.model in (None, terms.model)
        ]
        message = gist.change(question, word_of(was) if was else say("not loaded"), word_of(now))
        added = now.conditions - (was.conditions if was else frozenset())
        clauses = (c for terms in sources for c in terms.conditions if c.condition in added)
        clause = min(
            clauses, key=lambda each: (-each.condition.permission.strictness, not each.quote), default=None
        )
        if clause and clause.quote:
            message = say("{change} (“{words}”)", change=message, words=clause.quote)
        place = clause.location if clause else sources[0].evidence.location
        yield AnswerChange(message, is_worse, place, question)


def _was_loaded(now: Standing, was: Standing | None, old: Answers, new: Answers) -> bool:
    """Whether the old review judged this model. Seeing less excuses no model that nobody has judged."""
    fetched = {each.name for each in old.fetches or ()}
    if now.part is Part.WEIGHTS:
        return old.fetches is None or all(each.name in fetched for each in new.fetches or () if each.is_main)
    return now.part is Part.OTHER_MODEL and (was is not None or now.model in fetched)


def _exposures(old: Review, new: Review, waived: set[str]) -> Iterator[AnswerChange]:
    """An exposure is the same as long as its finding is, wherever its line moves."""
    before, after = (each.answers.exposures if each.answers else None for each in (old, new))
    if before is None or after is None:
        return
    before, after = (tuple(each for each in found if not each.is_minor) for found in (before, after))
    earlier = {name: finding.id for name, finding in earlier_forms(old.findings, new.findings).items()}
    ignored = new.settings.hidden if new.settings else ()

    def is_same(was: Exposure, now: Exposure) -> bool:
        if was.finding and now.finding:
            return (was.kind, was.finding) == (now.kind, earlier.get(now.finding, now.finding))
        # With --only or an ignored rule, there is no finding to go by.
        return len({(each.kind, each.subject, each.evidence.location.path) for each in (was, now)}) == 1

    for now in after:
        if not any(is_same(was, now) and was.blocks_main >= now.blocks_main for was in before):
            message = say("New exposure: {what}", what=now.evidence.message)
            is_worse = now.finding not in waived and now.rule not in ignored
            yield AnswerChange(message, is_worse, now.evidence.location, gist.label_of(gist.EXPOSES))
    for was in before:
        if was.finding not in waived and not any(is_same(was, now) for now in after):
            yield AnswerChange(say("No longer found: {what}", what=was.evidence.message))


def _fetches(old: Answers, new: Answers) -> Iterator[AnswerChange]:
    """A download is judged by its terms and by what it runs, so only a lost pin is worse in itself."""
    if old.fetches is None or new.fetches is None:
        return
    before, after = ({fetch.name: fetch for fetch in fetches} for fetches in (old.fetches, new.fetches))
    if added := [name for name in after if name not in before]:
        yield AnswerChange(
            say("It now fetches {names}", names=listing(added)), False, after[added[0]].location
        )
    if dropped := [name for name in before if name not in after]:
        yield AnswerChange(say("It no longer fetches {names}", names=listing(dropped)))
    if loose := [name for name in after if name in before and before[name].is_pinned > after[name].is_pinned]:
        yield AnswerChange(
            say("No longer pinned: {names}", names=listing(loose)),
            True,
            after[loose[0]].location,
            say("Fetches"),
        )


def _vulnerabilities(old: Answers, new: Answers) -> Iterator[AnswerChange]:
    """Advisories are published with no change to the repo. One that the recipe meets is a finding."""
    was, now = (each.vulnerabilities.count if each.vulnerabilities else None for each in (old, new))
    if was is not None and now is not None and was != now:
        yield AnswerChange(gist.change(say("Known vulnerabilities"), str(was), str(now)))
