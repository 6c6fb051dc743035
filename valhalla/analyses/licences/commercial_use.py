"""Weighs the sources of terms against each other, for the code, the main weights and each other model."""

import re
from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

from msgspec.structs import replace as changed

from valhalla.analyses.licences.parts import strict_parts
from valhalla.analyses.licences.sources import COPYLEFT, Source, Stated, by_its_name, words_in
from valhalla.analyses.repo import Repo
from valhalla.knowledge import downloads
from valhalla.records.answers.commercial import Clause, Condition, Part, Permission, ReadIn
from valhalla.records.answers.fetches import Content, Fetch, Origin
from valhalla.records.deployment import in_model
from valhalla.records.hub import HubModel, NotKnown
from valhalla.records.places import WHOLE_REPO, Location
from valhalla.records.text import Message, say

_GENERATIONS = 3  # a quantised copy of a tuned model of a base; each costs a round trip
_MOST_BASES = 4  # a merge lists many
_MOST_PARTS = 3  # the rule `licence-mixed` lists them all
_LEAST_WEIGHTS = 100_000  # bytes; a smaller file holds statistics or a vocabulary
_NO_WEIGHTS = re.compile(
    r"(?i)test|data|example|asset|sample|demo|third|stat|\.(?:pkl|pickle|bin|h5|joblib)$"
)
_OFFERS = (Condition.REGISTRATION, Condition.USER_CAP, Condition.REVENUE_CAP)


class Reading(NamedTuple):
    """The terms of one part."""

    part: Part
    model: str | None
    sources: list[Source]  # the deciding one first; none where nothing gives terms
    beside: list[Source]  # those of the repo's other models, and of base models that were not read
    location: Location = WHOLE_REPO  # where the model is named
    unasked: Message | None = None  # why the Hub gave nothing
    is_shipped: bool = False  # the weights are a file of the repo, and so under its licence

    @property
    def permission(self) -> Permission:
        """Unknown, where nothing gives terms."""
        return self.sources[0].permission if self.sources else Permission.UNKNOWN


class CommercialUse:
    """Where sources disagree, the stricter wins."""

    def __init__(self, repo: Repo) -> None:
        self._repo = repo
        is_release = repo.release.evidence is not None
        fetches = [] if is_release else [f for f in repo.fetches.all if f.content is Content.MODEL]
        main = next((fetch for fetch in fetches if fetch.is_main), None)
        loaded = [fetch for fetch in fetches if fetch.by_main and not fetch.is_main]
        if repo.hub:  # all at once, which is quicker than one after the other
            repo.hub.models(
                f.name
                for f in (*filter(None, [main]), *loaded)
                if f.origin is Origin.HUB and "*" not in f.name
            )
        stated = Stated(repo, main.name if main else "")
        self._stated = stated.sources
        self.code = Reading(Part.CODE, None, _weighed(self._stated[Part.CODE]), [])
        self.weights = self._weights(repo if is_release else repo.joined, main)
        if not (is_release or main or repo.joined or self.weights.sources) and (path := _shipped(repo)):
            self.weights = Reading(
                Part.WEIGHTS, path, self.code.sources, [], Location(path, None), is_shipped=True
            )
        self.code = _with_parts(repo, self.code)
        self.others = self._others(loaded, stated.pointed_out)

    def _weights(self, release: Repo | None, main: Fetch | None) -> Reading:
        own: list[Source] = []
        beside: list[Source] = []
        name, place = (main.name, main.location) if main else (None, WHOLE_REPO)
        unasked = None
        if release:
            hub = release.snapshot.hub
            name = hub.model if hub else release.snapshot.name
            own, beside = self._of_release(release)
        elif main:
            own, beside, unasked = self._of_hub(main)
        stated = self._stated[Part.WEIGHTS]
        general = [source for source in stated if not source.names]
        variants = [source for source in stated if source.names]
        # A file may be named after the model that it goes with, so a bare link to that one's terms yields.
        theirs = [
            s
            for s in self._stated[Part.OTHER_MODEL]
            if s.licence or not (general and s.has(Condition.UNREAD))
        ]
        named = _naming(variants, name or "") or _naming(theirs, name or "")
        # The reader chose the model, or it is our guess among several.
        is_chosen = release is not None and (main is None or main.name.lower() != (name or "").lower())
        if own or named or (general and (is_chosen or (main and main.origin is Origin.HUB))):
            siblings = [source for source in variants if source not in named]
            if own or named:  # they settle an "except"
                general = [_without(source, Condition.BY_MODEL) for source in general]
            found = _weighed([*own, *named, *general])
            barred = [source for source in _by_model(siblings) if source.permission is Permission.NO]
            if barred and found[0].permission is Permission.YES and not is_chosen:
                found.insert(0, _varying(barred[0]))
            return Reading(Part.WEIGHTS, name, found, [*beside, *siblings], place, unasked)
        found, floor = _weighed(stated), _weighed(general)
        differs = len({source.permission for source in (*floor[:1], *_by_model(variants))}) > 1
        if differs and not any(source.permission is Permission.NO for source in floor):
            found = [_varying(found[0]), *floor]
            return Reading(Part.WEIGHTS, None, found, [*beside, *_weighed(variants)], place, unasked)
        return Reading(Part.WEIGHTS, name, found, beside, place, unasked)

    def _of_release(self, release: Repo) -> tuple[list[Source], list[Source]]:
        """Its card, its files and its base models. The target's own pages are weighed by the caller."""
        is_target, card = release is self._repo, release.release.card_path or "."
        hub, name = release.snapshot.hub, release.snapshot.name
        stated = [] if is_target else Stated(release).sources[Part.WEIGHTS]
        sources = [source for source in stated if not source.names] + _naming(stated, name) or stated
        sources = [_without(source, Condition.BY_MODEL) for source in sources]
        unread: list[Source] = []
        for base in release.release.card("base_model")[:_MOST_BASES]:
            inherited, missing = self._of_bases([base.text], Location(card, base.line), _GENERATIONS)
            sources, unread = sources + inherited, unread + missing
        known = self._repo.hub.model(hub.model) if hub and self._repo.hub else None
        if isinstance(known, HubModel):
            is_told = release.release.licences or release.release.card("license")
            sources += [
                s for s in _tagged(known, Location(card, None)) if not is_told or s.has(Condition.GATED)
            ]
        return (
            (sources, unread) if is_target else (list(map(_in_model, sources)), list(map(_in_model, unread)))
        )

    def _of_hub(self, fetch: Fetch) -> tuple[list[Source], list[Source], Message | None]:
        row = downloads.packaged_by(fetch.loader) if fetch.origin is Origin.PACKAGE else None
        if row and row.licence:
            return [by_its_name(ReadIn.PACKAGE, row.licence, fetch.location)], [], None
        if fetch.origin is not Origin.HUB or "*" in fetch.name:
            return [], [], None
        if self._repo.hub is None:
            return [], [], say("the Hub was not asked")
        known = self._repo.hub.model(fetch.name)
        if isinstance(known, NotKnown):
            return [], [], known.reason
        inherited, unread = self._of_bases(known.base_models, fetch.location, _GENERATIONS)
        return [*_tagged(known, fetch.location), *inherited], unread, None

    def _of_bases(
        self, names: Iterable[str], place: Location, depth: int
    ) -> tuple[list[Source], list[Source]]:
        """The base models' terms that limit use, and the base models whose terms are not known."""
        limiting: list[Source] = []
        unread: list[Source] = []
        for name in list(names)[:_MOST_BASES] if depth else ():
            known = self._repo.hub.model(name) if self._repo.hub else None
            tags = _tagged(known, place) if isinstance(known, HubModel) else []
            tag = next(
                (each for each in tags if each.permission is not Permission.UNKNOWN and each.licence), None
            )
            if tag is None:
                unread.append(
                    Source(ReadIn.BASE_MODEL, place, None, (Clause(Condition.UNREAD, place),), (name,))
                )
            elif tag.permission is not Permission.YES:
                clauses = (Clause(Condition.BASE_MODEL, place), *_without(tag, Condition.GATED).clauses)
                limiting.append(Source(ReadIn.BASE_MODEL, place, tag.licence, clauses, (name,)))
            if isinstance(known, HubModel):
                further, missing = self._of_bases(known.base_models, place, depth - 1)
                limiting, unread = limiting + further, unread + missing
        return limiting, unread

    def _others(self, loaded: list[Fetch], pointed_out: list[Source]) -> list[Reading]:
        """Those that the main recipe loads or whose limits the docs point out, the strictest first."""
        theirs, ours = self._stated[Part.OTHER_MODEL], self._stated[Part.WEIGHTS]
        owner = (self.weights.model or "").rpartition("/")[0]
        family = words_in((self.weights.model or "").rpartition("/")[2])[:2]
        readings, told = [], list(self.weights.sources)
        for fetch in loaded:
            sources, beside, unasked = self._of_hub(fetch)
            named = _naming([*theirs, *ours], fetch.name)
            if not named and fetch.origin is Origin.HUB and owner and fetch.name.startswith(f"{owner}/"):
                # A company's other models are not under the licence file of this one.
                is_family = words_in(fetch.name.partition("/")[2])[:2] == family
                named = [s for s in ours if not s.names and (is_family or s.quote)]
            elif not named and fetch.origin is Origin.URL and fetch.name.rpartition("/")[0] == owner:
                # It may be a copy of someone else's, which the repo can limit and cannot free.
                named = [s for s in ours if not s.names and s.permission is Permission.NO]
            told += named
            sources = _weighed([*sources, *named])
            readings.append(Reading(Part.OTHER_MODEL, fetch.name, sources, beside, fetch.location, unasked))
        unmatched: dict[str, list[Source]] = {}
        for source in pointed_out:
            if source not in told and source.permission in (Permission.NO, Permission.CONDITIONAL):
                unmatched.setdefault(", ".join(source.names), []).append(source)
        readings += [Reading(Part.OTHER_MODEL, name, _weighed(each), []) for name, each in unmatched.items()]
        return sorted(readings, key=lambda reading: -reading.permission.strictness)


def _with_parts(repo: Repo, code: Reading) -> Reading:
    """A free licence for the whole does not free a stricter part that a recipe runs."""
    if code.permission is not Permission.YES:
        return code
    run = {part.site: part.words for part in strict_parts(repo) if part.is_run(repo)}
    sites = repo.places.first(run)[:_MOST_PARTS]
    first, *rest = code.sources
    clauses = (*first.clauses, *(Clause(Condition.THIRD_PARTY, site.location, run[site]) for site in sites))
    return code._replace(sources=[replace(first, clauses=clauses), *rest])


def _shipped(repo: Repo) -> str | None:
    """The largest file of weights that the repo holds, outside its tests and data."""
    sizes = {file.path: file.size for file in repo.snapshot.files}
    found = (
        path
        for path, size in sizes.items()
        if downloads.format_of(path)
        and not _NO_WEIGHTS.search(path)
        and (size is None or size > _LEAST_WEIGHTS)
    )
    return max(found, key=lambda path: sizes[path] or 0, default=None)


def _tagged(model: HubModel, place: Location) -> list[Source]:
    names = [
        name for name in (model.licence, model.licence_name) if name and name not in ("other", "unknown")
    ]
    names = names or (["other"] if model.licence == "other" else [])
    sources = [replace(by_its_name(ReadIn.HUB, name, place), names=(model.id,)) for name in names]
    gate = (Clause(Condition.GATED, place),) if model.is_gated else ()
    return [replace(source, clauses=(*source.clauses, *gate)) for source in sources]


def _varying(strictest: Source) -> Source:
    clause = Clause(Condition.BY_MODEL, strictest.location, strictest.quote)
    return Source(strictest.kind, strictest.location, None, (clause,))


def _naming(sources: list[Source], model: str) -> list[Source]:
    """Those that name a model most exactly."""
    best = max((source.likeness(model) for source in sources), default=0)
    return [source for source in sources if best and source.likeness(model) == best]


def _by_model(sources: list[Source]) -> list[Source]:
    """The deciding source for each model that is named."""
    groups: dict[tuple[str, ...], list[Source]] = {}
    for source in sources:
        groups.setdefault(source.names, []).append(source)
    return [_weighed(group)[0] for group in groups.values()]


def _weighed(sources: list[Source]) -> list[Source]:
    """The deciding one first, without those that another makes needless."""
    if any(source.has(*COPYLEFT) for source in sources):
        sources = [source for source in sources if not source.is_an_offer]
    is_granted = any(source.allows_commerce for source in sources)
    if is_granted or any(source.has(*_OFFERS) for source in sources):
        # A page's "needs a licence" is then the way to a grant that is on offer.
        sources = [
            _swapped(
                s, Condition.SEPARATE_LICENCE, Condition.REGISTRATION, s.location.path if s.quote else ""
            )
            for s in sources
        ]
    if any(
        source.kind is ReadIn.FILE and source.clauses and not source.has(Condition.UNREAD)
        for source in sources
    ):
        # The text of the licence that a page names is at hand.
        pointers = [s for s in sources if s.kind is not ReadIn.FILE and s.has(Condition.UNREAD)]
        rest = (replace(_without(source, Condition.UNREAD), licence=None) for source in pointers)
        sources = [source for source in sources if source not in pointers] + [s for s in rest if s.clauses]
    elif is_granted:
        sources = [_swapped(s, Condition.UNREAD, Condition.OWN_TERMS, s.location.path) for s in sources]
    ranked = sorted(
        sources, key=lambda s: (-s.permission.strictness, s.licence is None, list(ReadIn).index(s.kind))
    )
    seen: dict[object, Source] = {}
    for source in ranked:
        key = (source.licence or "").lower(), frozenset(c.condition for c in source.clauses), source.names
        seen.setdefault(key, source)
    return list(seen.values())


def _swapped(source: Source, old: Condition, new: Condition, path: str) -> Source:
    clauses = (
        changed(c, condition=new) if c.condition is old and c.location.path == path else c
        for c in source.clauses
    )
    return replace(source, clauses=tuple(clauses))


def _without(source: Source, condition: Condition) -> Source:
    return replace(source, clauses=tuple(each for each in source.clauses if each.condition is not condition))


def _in_model(source: Source) -> Source:
    clauses = tuple(changed(clause, location=in_model(clause.location)) for clause in source.clauses)
    return replace(source, location=in_model(source.location), clauses=clauses)
