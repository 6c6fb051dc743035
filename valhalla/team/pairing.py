"""Tells which findings of two reviews are the same finding."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Container, Hashable, Iterable, Iterator, Sequence
from itertools import repeat
from operator import attrgetter
from typing import NamedTuple

from valhalla.records.places import Location
from valhalla.records.review import Finding, Mark, Review
from valhalla.records.text import Message, listing, say


def _places(finding: Finding) -> Iterable[Hashable]:
    """A finding of many places takes another id when another place leads."""
    if finding.subject == finding.zone:
        return [(finding.rule, finding.subject)]
    return [(finding.rule, finding.subject, site.path) for site in (finding.location, *finding.related)]


# The surest test comes first. Equal lines go before equal ids, since a new twin renumbers the ids.
_KEYS: tuple[Callable[[Finding], Iterable[Hashable]], ...] = (
    lambda f: [(f.id, f.digest)],
    lambda f: [(f.rule, f.subject, f.digest, f.location.path)] if f.digest else [],
    lambda f: [f.id],
    lambda f: [(f.rule, f.subject, f.digest)] if f.digest else [],
    _places,
)


def earlier_forms(old: Sequence[Finding], new: Sequence[Finding]) -> dict[str, Finding]:
    """The old finding that each new one continues, by the new one's id."""
    pairs: dict[str, Finding] = {}
    taken: set[str] = set()
    for keys in _KEYS:
        waiting: dict[Hashable, list[Finding]] = defaultdict(list)
        for finding in old:
            for key in keys(finding) if finding.id not in taken else ():
                waiting[key].append(finding)
        for finding in new:
            if finding.id in pairs:
                continue
            fitting = (other for key in keys(finding) for other in waiting[key] if other.id not in taken)
            if keys is _places:  # two lone faults in one file are two faults
                fitting = (f for f in fitting if f.related or finding.related or f.subject == f.zone)
            if earlier := next(fitting, None):
                pairs[finding.id] = earlier
                taken.add(earlier.id)
    return pairs


def how_worse(old: Finding, new: Finding, files: Container[str] = ()) -> Message | None:
    """How a finding grew, if it did. A place in a file that is not among the new `files` may have moved."""
    if new.severity.rank > old.severity.rank:
        return say("it was {severity}", severity=Message(old.severity.value))
    if places := _added_places(old, new, files):
        return say("also at {places}", places=listing(map(str, places), 2))
    (was, were_more), (now, are_more) = (_names(finding.wording.observation) for finding in (old, new))
    if len(now) + are_more > len(was) + were_more or (not were_more and now - was - {old.subject}):
        return say("it lists a name that it did not")
    return None


def files_of(review: Review) -> set[str]:
    """The files that a review shows the repo to have."""
    cited = (site.path for finding in review.findings for site in (finding.location, *finding.related))
    return {*cited, *(entry.path for entry in review.modules), *(entry.path for entry in review.environments)}


class _Place(NamedTuple):
    location: Location
    name: str
    text: str


def _added_places(old: Finding, new: Finding, files: Container[str]) -> list[Location]:
    """The places of `new` that no place of `old` accounts for."""
    before, after = _own_places(old), _own_places(new)
    is_marked = bool(old.marks and new.marks)
    # A place is as it was, or its function was renamed, or its line edited. With no marks, its file must do.
    for fields in (("name", "text"), ("text",), ("name",)) if is_marked else ((),):
        before, after = _unmatched(before, after, attrgetter("location.path", *fields))
    moved = [place for place in before if place.location.path not in files]
    if is_marked:
        after = _unmatched(moved, after, attrgetter("text"))[1]
    elif old.digest == new.digest:
        after = after[len(moved) :]
    return [place.location for place in after]


def _own_places(finding: Finding) -> list[_Place]:
    sites = (finding.location, *finding.related)
    marks = zip(sites, finding.marks or repeat(Mark("", "")), strict=False)
    return [_Place(site, mark.name, mark.text) for site, mark in marks if mark]


def _unmatched(
    before: list[_Place], after: list[_Place], key: Callable[[_Place], Hashable]
) -> tuple[list[_Place], list[_Place]]:
    """What is left of each side once places with equal keys are paired, one to one."""

    def surplus(ours: list[_Place], theirs: list[_Place]) -> Iterator[_Place]:
        waiting = Counter(map(key, theirs))
        for place in ours:
            waiting[key(place)] -= 1
            if waiting[key(place)] < 0:
                yield place

    return list(surplus(before, after)), list(surplus(after, before))


def _names(message: Message) -> tuple[set[str], int]:
    """The names that a finding lists beside its subject, less any version, and how many more it counts."""
    names: set[str] = set()
    rest = 0
    for key, part in message.args.items():
        if isinstance(part, Message) and key == "names":
            names |= set(re.findall(r"`([^`=]+)[^`]*`", part.text))
            rest += more if isinstance(more := part.args.get("rest"), int) else 0
        elif isinstance(part, Message):
            inner, more = _names(part)
            names, rest = names | inner, rest + more
    return names, rest
