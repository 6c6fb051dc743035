"""Commercial use, in words."""

import re
from collections.abc import Iterator

from valhalla.records.answers.commercial import Clause, Condition, Part, Permission, ReadIn, Standing, Terms
from valhalla.records.answers.sites import short_name
from valhalla.records.places import Evidence
from valhalla.records.review import Review
from valhalla.records.text import Message, joined, listing, say
from valhalla.report.answers.row import Row, Tone

_ROWS = {
    Part.CODE: ("commercial-code", say("Code licence")),
    Part.WEIGHTS: ("commercial-weights", say("Weights licence")),
    Part.OTHER_MODEL: ("commercial-others", say("Other models")),
}
_ANSWERS = {
    Permission.YES: (say("commercial use allowed"), Tone.GOOD),
    Permission.CONDITIONAL: (say("commercial use on conditions"), Tone.CARE),
    Permission.NO: (say("no commercial use"), Tone.FAILS),
    Permission.UNKNOWN: (say("commercial use unknown"), Tone.UNKNOWN),
}
_CONDITIONS = {
    Condition.NON_COMMERCIAL: say("non-commercial use only"),
    Condition.RESEARCH_ONLY: say("research only"),
    Condition.SEPARATE_LICENCE: say("needs a separate licence"),
    Condition.BY_MODEL: say("depends on which model you take"),
    Condition.REGISTRATION: say("register or apply first"),
    Condition.USER_CAP: say("a cap on users"),
    Condition.REVENUE_CAP: say("a cap on revenue"),
    Condition.TERRITORY: say("some countries are excluded"),
    Condition.BASE_MODEL: say("the base model's licence applies"),
    Condition.NETWORK_COPYLEFT: say("share-alike even as a hosted service"),
    Condition.SHARE_ALIKE: say("share-alike"),
    Condition.NO_DERIVATIVES: say("no changed version may be shared"),
    Condition.USE_RESTRICTIONS: say("use restrictions"),
    Condition.ATTRIBUTION: say("your product must name it"),
    Condition.THIRD_PARTY: say("stricter terms for third-party parts"),
    Condition.OWN_TERMS: say("terms of its own"),
    Condition.UNREAD: say("its text was not read"),
    Condition.WEAK_COPYLEFT: say("share your changes to its own files"),
    Condition.GATED: say("the download is gated"),
}
_MOST_CONDITIONS = 3  # on the row's one line
_MOST_MODELS = 3
_LONGEST_NAME = 44


def rows(review: Review) -> list[Row]:
    """None for a review that did not ask."""
    answer = review.answers.commercial if review.answers else None
    found: list[Row] = []
    for part, (key, label) in _ROWS.items():
        if answer and (terms := [each for each in answer.terms if each.part is part]):
            first = terms[0]
            details = [detail for each in terms for detail in _details(each)]
            if not found:
                details.append(Evidence(say("This is a reading of the text, not legal advice.")))
            tone = _ANSWERS[first.permission][1]
            found.append(Row(key, label, word_of(first), tone, _reason(terms), tuple(details)))
    return found


def word_of(terms: Terms | Standing) -> Message:
    """The answer, with the licence that gives it."""
    answer, name = _ANSWERS[terms.permission][0], terms.licence
    if name is None:
        return answer
    name = re.sub(r"(?i)^the |(?<=licen[sc]e) agreement$", "", name)
    name = name if len(name) <= _LONGEST_NAME else f"{name[: _LONGEST_NAME - 1]}…"
    return say("{answer} ({licence})", answer=answer, licence=name)


def _reason(terms: list[Terms]) -> Evidence:
    """The conditions, at the clause that weighs most, and a source that says otherwise."""
    first = terms[0]
    own = [each for each in terms if each.counts and each.model == first.model]
    alike = [clause for each in own if each.permission is first.permission for clause in each.conditions]
    clauses = sorted(alike, key=lambda clause: (list(Condition).index(clause.condition), not clause.quote))
    if first.permission is Permission.NO:
        clauses = list(first.conditions[:1])
    named = list(dict.fromkeys(clause.condition for clause in clauses))[:_MOST_CONDITIONS]
    named = [each for each in named if each is not Condition.OWN_TERMS] or named
    message, place = first.evidence.message, first.evidence.location
    if first.read_in is ReadIn.PAGE:
        is_linked = clauses and clauses[0].location.path != place.path
        message = say("by the licence file") if is_linked else say("by the docs")
    if named:
        place = clauses[0].location
    if named and named != [Condition.NON_COMMERCIAL]:  # which the answer itself says
        message = joined(_CONDITIONS[each] for each in named)
    if first.permission is not Permission.YES:
        message = _against(message, own, is_by_model=Condition.BY_MODEL in named)
    freer = (each for each in terms if not each.counts and each.permission is Permission.YES)
    if first.part is Part.WEIGHTS and first.permission is Permission.NO and (free := next(freer, None)):
        name, licence = free.model or "", free.licence or word_of(free)
        message = say("{said}; `{name}` is {licence}", said=message, name=name, licence=licence)
    if first.part is Part.OTHER_MODEL:
        message = _with_others(message, terms)
    return Evidence(message, place)


def _with_others(said: Message, terms: list[Terms]) -> Message:
    """The row's answer is the first model's, so each of the rest is given its own."""
    deciding = {each.model: each for each in reversed(terms) if each.counts}
    models = [deciding[name] for name in dict.fromkeys(each.model for each in terms if each.counts)]
    unknown = [short_name(each.model or "") for each in models if each.read_in is None]
    known = [each for each in models[1:] if each.read_in]
    if models[0].read_in is None:
        said = say("the repo gives no terms for {names}", names=_some(unknown))
    else:
        said = say("`{name}`: {said}", name=short_name(models[0].model or ""), said=said)
    for answer in dict.fromkeys(word_of(each).text for each in known):
        alike = [each for each in known if word_of(each).text == answer]
        names = _some([short_name(each.model or "") for each in alike])
        said = say("{said}; {names}: {answer}", said=said, names=names, answer=word_of(alike[0]))
    if unknown and models[0].read_in:
        said = say("{said}; no terms for {names}", said=said, names=_some(unknown))
    return said


def _some(names: list[str]) -> Message:
    names = list(dict.fromkeys(names))
    shown, rest = listing(names[:_MOST_MODELS]), len(names) - _MOST_MODELS
    return say("{names} and {n:other model/other models}", names=shown, n=rest) if rest > 0 else shown


def _against(said: Message, terms: list[Terms], is_by_model: bool) -> Message:
    free = next((each for each in terms if each.permission is Permission.YES and each.licence), None)
    if not (free and free.licence) or (is_by_model and not free.model):
        return said
    if is_by_model:
        return say("{said}; `{name}` is {licence}", said=said, name=free.model or "", licence=free.licence)
    lines = {each.evidence.location for each in terms if each.permission is not Permission.YES}
    if free.licence in (terms[0].licence or "") or (
        free.read_in is ReadIn.PAGE and free.evidence.location in lines
    ):
        return said  # the stricter terms come on top of these
    place = "Hub" if free.read_in is ReadIn.HUB else free.evidence.location.path
    return say("{said}, though {place} says {licence}", said=said, place=place, licence=free.licence)


def _details(terms: Terms) -> Iterator[Evidence]:
    if terms.read_in is None and terms.part is not Part.OTHER_MODEL:
        return  # the row says it all
    said = say("{answer} · {origin}", answer=word_of(terms), origin=terms.evidence.message)
    if (
        terms.model
        and terms.read_in not in (None, ReadIn.HUB)
        and terms.model not in terms.evidence.message.text
    ):
        said = say("`{name}`: {said}", name=terms.model, said=said)
    yield Evidence(said, terms.evidence.location)
    yield from map(_clause, terms.conditions if terms.counts else ())


def _clause(clause: Clause) -> Evidence:
    name = _CONDITIONS[clause.condition]
    message = say("{condition}: “{words}”", condition=name, words=clause.quote) if clause.quote else name
    return Evidence(message, clause.location)
