"""What the recipes download, in words."""

from collections.abc import Sequence

from valhalla.records.answers.fetches import Content, Fetch, Origin
from valhalla.records.answers.sites import host_of, sharing_site, short_name
from valhalla.records.places import Evidence
from valhalla.records.review import Review
from valhalla.records.terms import Reach, RepoKind
from valhalla.records.text import Message, joined, say, verbatim
from valhalla.report.answers.row import Row, Tone

# As many names as a line of the first screen holds.
_MOST_NAMED, _MOST_BESIDE = 3, 2
_HUBS = {Origin.HUB: "Hugging Face", Origin.MODELSCOPE: "ModelScope", Origin.TORCH_HUB: "torch.hub"}


def rows(review: Review) -> list[Row]:
    """None for a review that did not ask, or of a release that fetches nothing more."""
    fetches = review.answers.fetches if review.answers else None
    if fetches is None or (not fetches and review.target.kind is RepoKind.RELEASE):
        return []
    label, details = say("Fetches"), tuple(Evidence(_described(each), each.location) for each in fetches)
    if not fetches:
        why = Evidence(say("the docs' commands and examples name no model or code to download"))
        return [Row("fetches", label, say("none seen"), Tone.UNKNOWN, why)]
    ranked = sorted(fetches, key=lambda each: (not each.is_main, each.content is not Content.MODEL))
    used = [each for each in ranked if each.by_main and each.content is not Content.DATASET]
    first = (used or ranked)[0]
    message = joined([*_source(first), *_traits(first)] or [say("from {host}", host=_host(first))])
    if not (used or first.is_linked):
        message = say("{known}, for some scripts or options", known=message)
    if used[1:]:
        names = _listed(used[1:], _MOST_NAMED)
        message = (
            say("{known}; also {names}", known=message, names=names)
            if all(each.reach is Reach.ALWAYS for each in used[1:])
            else say("{known}; it may also fetch {names}", known=message, names=names)
        )
    rest = [each for each in ranked if each not in used and each is not first]
    # Other sizes of the main release go without saying, and a longer line is not read.
    if first.is_main:
        rest = [each for each in rest if each.content is Content.MODEL and _owner(each) != _owner(first)]
    if rest and len(used) <= _MOST_BESIDE:
        names = _listed(rest, _MOST_BESIDE)
        message = (
            say("{known}; other scripts or options fetch {names}", known=message, names=names)
            if used or first.is_linked
            else say("{known}; also {names}", known=message, names=names)
        )
    is_open = any(each.format == "pickle" or each.runs_code for each in used if not each.is_pinned)
    tone = Tone.CARE if is_open else Tone.PLAIN
    return [Row("fetches", label, _named(first), tone, Evidence(message, first.location), details)]


def _owner(fetch: Fetch) -> str:
    return host_of(fetch.name) or fetch.name.partition("/")[0].lower()


def _listed(fetches: Sequence[Fetch], most: int) -> Message:
    names = list({name.text: name for name in map(_named, fetches)}.values())
    if len(names) <= most:
        return joined(names)
    return say(
        "{names} and {n:other download/other downloads}", names=joined(names[:most]), n=len(names) - most
    )


def _amount(size: int) -> str:
    """In decimal units, as the Hub shows them."""
    return f"{size / 1e9:.1f} GB" if size >= 1e9 else f"{max(size / 1e6, 1):.0f} MB"


def _host(fetch: Fetch) -> str:
    if fetch.origin in _HUBS:
        return _HUBS[fetch.origin]
    host = host_of(fetch.name)
    return sharing_site(fetch.name) or {"github.com": "GitHub", "huggingface.co": "Hugging Face"}.get(
        host, host
    )


def _is_shared(fetch: Fetch) -> bool:
    return short_name(fetch.name) == sharing_site(fetch.name)


def _named(fetch: Fetch) -> Message:
    if _is_shared(fetch):
        if fetch.content is Content.MODEL:
            return say("weights on {host}", host=_host(fetch))
        return say("files on {host}", host=_host(fetch))
    if fetch.origin is Origin.PACKAGE:
        return say("{name}", name=fetch.name)
    if fetch.origin is Origin.GIT:
        return say("the code of `{name}`", name=fetch.name.split("/", 3)[-1])
    if fetch.content is Content.DATASET:
        return say("the data set `{name}`", name=short_name(fetch.name))
    return say("`{name}`", name=short_name(fetch.name))


def _source(fetch: Fetch) -> list[Message]:
    if fetch.origin is Origin.PACKAGE:
        return [say("downloaded by the `{name}` package", name=fetch.library)]
    return (
        []
        if _is_shared(fetch) or short_name(fetch.name).startswith(_host(fetch))
        else [say("from {host}", host=_host(fetch))]
    )


def _traits(fetch: Fetch) -> list[Message]:
    moving = say("unpinned (at `{revision}`)", revision=fetch.revision) if fetch.revision else say("unpinned")
    is_trusted = fetch.origin in (Origin.HUB, Origin.MODELSCOPE) and fetch.content is not Content.CODE
    parts = (
        (fetch.is_linked, say("linked in the docs")),
        (fetch.size, verbatim(_amount(fetch.size or 0))),
        (fetch.format, say("a pickle file") if fetch.format == "pickle" else verbatim(fetch.format or "")),
        (
            not (fetch.is_linked or fetch.origin is Origin.PACKAGE),
            say("pinned") if fetch.is_pinned else moving,
        ),
        (fetch.runs_code, say("with `trust_remote_code`") if is_trusted else say("its code is run")),
    )
    return [message for holds, message in parts if holds]


def _described(fetch: Fetch) -> Message:
    kinds = {Content.CODE: say("code"), Content.DATASET: say("a data set")}
    who = say("for the main recipe") if fetch.by_main else say("for another recipe or an option")
    parts = [
        say("the main release") if fetch.is_main else who,
        *([kinds[fetch.content]] if fetch.content in kinds else []),
        *(_source(fetch) if "://" not in fetch.name else []),
        *_traits(fetch),
        *([say("through `{loader}`", loader=fetch.loader)] if fetch.loader else []),
    ]
    return say("`{name}`: {traits}", name=fetch.name, traits=joined(parts))
