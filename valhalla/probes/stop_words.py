"""Words for what the dry run finds, which several rules report."""

import re
from collections import defaultdict
from collections.abc import Callable, Container, Hashable, Iterable, Iterator, Sequence
from dataclasses import replace

from packaging.version import Version

from valhalla.analyses.repo import Repo
from valhalla.analyses.startup.failures import Failure, Kind
from valhalla.analyses.startup.stops import Stop
from valhalla.knowledge import packages
from valhalla.knowledge.clashes import clashes
from valhalla.probes.drift_words import failure_today, past_of
from valhalla.probes.tally import Fault
from valhalla.program.files import Site
from valhalla.records.terms import Confidence, Consequence
from valhalla.records.text import Message, listing, say, verbatim

_LONGEST_QUOTE = 160


def grouped(stops: Iterable[Stop], key: Callable[[Stop], Hashable]) -> Iterable[list[Stop]]:
    """The stops with one cause, each group led by the one that is met most surely."""
    groups = defaultdict(list)
    for stop in stops:
        groups[key(stop)].append(stop)
    return [
        sorted(group, key=lambda stop: (not stop.stops_main, stop.way.reach.rank))
        for group in groups.values()
    ]


def fault_of(
    stops: Sequence[Stop], subject: str, message: Message, fix: Message | None, *more: Site
) -> Fault:
    """One finding for stops with one cause. The message is about the first."""
    first = stops[0]
    if fix and fix == mending(first.failure):
        fix = _mending_all([stop.failure for stop in stops]) or fix
    alike = (stop.failure.name for stop in stops if stop.failure.is_lack == first.failure.is_lack)
    # A skipped import leaves many names unbound, and the first tells all.
    if first.failure.kind is not Kind.UNBOUND and (others := list(dict.fromkeys(alike))[1:]):
        message = say("{message} The same goes for {names}.", message=message, names=listing(others, 3))
    return Fault(
        first.site,
        subject,
        _with_reach(first, message),
        list(dict.fromkeys([*(stop.site for stop in stops[1:] if stop.site != first.site), *more])),
        Consequence.FAILS_WHEN_CALLED,
        impact=say("It stops with {error}.", error=first.failure.errors[0]),
        fix=fix
        or (None if first.failure.is_own else say("`valhalla repair` searches for versions that work.")),
        size=len(stops),
        way=first.way,
        trace=first.trace,
        stops_main=first.stops_main,
    )


def _mending_all(failures: Sequence[Failure]) -> Message | None:
    """Of names that one package has lost, the one that went first sets the cap."""
    owner = failures[0].owner
    lost = (each.name for each in failures if each.is_lack and each.owner == owner)
    pasts = filter(None, (past_of(owner.name, name, owner.version) for name in lost)) if owner else ()
    earliest = min(pasts, key=lambda past: Version(past.last_good), default=None)
    return earliest.fix if earliest else None


def _with_reach(stop: Stop, message: Message) -> Message:
    """The answer on the first screen already says what a failure of the main recipe means."""
    if stop.stops_main:
        return message
    if stop.way.is_on_load and stop.way.recipe:
        return say(
            "What {place} runs does not load: {message}", place=str(stop.way.recipe.location), message=message
        )
    return failure_today(stop.way, message)


def confirmed(repo: Repo, fault: Fault, names: Container[str]) -> Fault:
    """The fault with the dry run's own way to it, where that meets one of the names at one of its places."""
    places = {site.location for site in (fault.site, *fault.related)}
    met = (
        s
        for s in repo.dry_run.stops
        if s.failure.name in names and (s.stops_main or s.site.location in places)
    )
    stop = min(met, key=lambda stop: (not stop.stops_main, stop.way.reach.rank), default=None)
    if stop is None or stop.failure.user:
        return fault
    return replace(
        fault,
        site=stop.site,
        related=[site for site in (fault.site, *fault.related) if site.location != stop.site.location],
        consequence=None,
        confidence=Confidence.HIGH,
        way=stop.way,
        trace=stop.trace,
        stops_main=stop.stops_main,
    )


def lacked_by_library(repo: Repo, is_too_new: bool, told: Container[str]) -> Iterator[Fault]:
    """The names that the repo's own lines take from a package or the standard library, which lacks them."""
    stops = (
        stop
        for stop in repo.dry_run.stops
        if stop.failure.is_lack and not stop.failure.user and not stop.failure.is_own
        if stop.is_too_new == is_too_new and stop.failure.name not in told
    )
    for group in grouped(stops, lambda stop: (stop.failure.owner, is_too_new or stop.site.location.path)):
        failure = group[0].failure
        message = say("{lack}.", lack=lack(failure, group[0].installed.python))
        yield fault_of(group, failure.name, message, mending(failure), *declared(group[0]))


def declared(stop: Stop) -> list[Site]:
    """The declarations that lead to the packages which are involved."""
    involved = (stop.failure.culprit, stop.failure.owner)
    found = (stop.installed.asked_by.get(package.name) for package in involved if package)
    return [declaration.site for declaration in found if declaration]


def lack(failure: Failure, python: str) -> Message:
    """A clause on a missing name or keyword."""
    owner = str(failure.owner) if failure.owner else f"Python {python}"
    if failure.kind is Kind.NO_KEYWORD:
        return say("{owner} does not take `{name}`", owner=owner, name=failure.name)
    return say("{owner} has no `{name}`", owner=owner, name=failure.name)


def cause(failure: Failure, python: str) -> Message:
    """A sentence on any failure, with the package whose line fails as its subject."""
    who = str(failure.culprit) if failure.culprit else failure.steps[-1].file.path
    name, detail = failure.name, failure.detail
    match failure.kind:
        case Kind.NO_MODULE if detail:
            return say("{who} looks for the package `{name}`, which nothing installs.", who=who, name=name)
        case Kind.NO_MODULE:
            return say("{who} imports `{name}`, which nothing installs.", who=who, name=name)
        case Kind.NO_NAME | Kind.NO_KEYWORD:
            return say("{lack}, which {who} needs.", who=who, lack=lack(failure, python))
        case Kind.NOT_TAKEN:
            return say(
                "{owner} calls `{name}`, and the override in {who} does not take that keyword.",
                owner=str(failure.owner),
                name=name,
                who=who,
            )
        case Kind.TOO_EARLY:
            return say(
                "Under {owner}, {who} reads `{name}` before it is set.",
                owner=str(failure.owner),
                name=name,
                who=who,
            )
        case Kind.NO_KEY:
            return say(
                "{who} reads `config.{name}`, which neither config.json nor {owner} gives.",
                owner=str(failure.owner),
                name=name,
                who=who,
            )
        case Kind.UNBOUND if failure.owner:
            return say(
                "{who} does not accept {owner}: it skips that import, and then uses `{name}`.",
                who=who,
                owner=str(failure.owner),
                name=name,
            )
        case Kind.UNBOUND:
            return say("{who} uses `{name}`, and skips its import beside these packages.", who=who, name=name)
        case Kind.MUTABLE_DEFAULT:
            refuser = str(failure.owner) if failure.owner else f"Python {python}"
            return say(
                "{refuser} refuses the mutable default ({kind}) of the dataclass field `{name}`.",
                refuser=refuser,
                name=name,
                kind=detail,
            )
        case Kind.OLD_BINARY:
            return say("{who} was compiled for numpy 1, and gets {numpy}.", who=who, numpy=str(failure.owner))
        case Kind.UNMATCHED_BINARY:
            return say(
                "{who} was compiled for `torch{wanted}`, and gets {torch}.",
                who=who,
                wanted=detail,
                torch=str(failure.owner),
            )
        case Kind.NEWER_PYTHON:
            return say("{who} uses `{name}`, which needs Python {least}.", who=who, name=name, least=detail)
        case Kind.NO_FILE:
            return say("{who} reads `{name}`, which its source archive lacks.", who=who, name=name)
        case Kind.REJECTED:
            return say(
                "{owner} rejects `{name}` in the metadata of {who}.",
                who=who,
                name=name,
                owner=str(failure.owner),
            )
        case Kind.KNOWN_CLASH if clashes()[name].is_build and not list(clashes()[name].beside)[1:]:
            return say("{cause}.", cause=verbatim(clashes()[name].error))
        case Kind.KNOWN_CLASH:
            return say(
                "{who} fails beside {other}: {error}.",
                who=who,
                other=str(failure.owner),
                error=verbatim(clashes()[name].error),
            )
    text = re.sub(r"\s+", " ", detail).replace("`", "'")[:_LONGEST_QUOTE].strip()
    return say("{who} raises {error}: “{text}”", who=who, error=name, text=text)


def mending(failure: Failure) -> Message | None:
    """The fix, where it is known without a search."""
    owner = failure.owner
    if failure.kind is Kind.NO_MODULE:
        if failure.name == "pkg_resources":
            return say("Install `setuptools<82`, the last that has `pkg_resources`.")
        provider = next(iter(packages.providers(failure.name)), failure.name if failure.detail else "")
        return say("Install `{name}` too.", name=provider) if provider else None
    if failure.kind is Kind.UNMATCHED_BINARY and owner:
        return say(
            "After the last step, install `torch=={version}` and `{name}` together, so that they match.",
            version=owner.version,
            name=failure.name,
        )
    if failure.kind is Kind.OLD_BINARY:
        return say("Add `numpy<2`.")
    if failure.kind is Kind.KNOWN_CLASH:
        return say("Add `{cap}`.", cap=clashes()[failure.name].cap)
    if failure.kind is Kind.MUTABLE_DEFAULT:
        older = say("an older {name}", name=owner.name) if owner else say("Python 3.10")
        return say("Give the field a `default_factory`, or use {older}.", older=older)
    past = past_of(owner.name, failure.name, owner.version) if owner and failure.is_lack else None
    return past.fix if past else None
