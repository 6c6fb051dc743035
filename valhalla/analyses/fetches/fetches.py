"""Puts together what code, commands and links say of each download."""

import posixpath
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import TypeVar

from msgspec.structs import replace

from valhalla.analyses.bodies.linked import Bodies
from valhalla.analyses.fetches.addresses import Address, names_only_data
from valhalla.analyses.fetches.calls import Calls
from valhalla.analyses.fetches.commands import from_addresses, typed_downloads, typed_ids
from valhalla.analyses.fetches.given import Given, Text
from valhalla.analyses.fetches.links import Link, links_of
from valhalla.analyses.fetches.main_release import Kinship, main_release
from valhalla.analyses.fetches.mentions import Load, Mention
from valhalla.analyses.fetches.running import Running
from valhalla.knowledge import downloads
from valhalla.program.program import Program
from valhalla.program.recipes.recipe import Recipe
from valhalla.records.answers.fetches import Content, Fetch, Origin
from valhalla.records.places import Location
from valhalla.records.terms import Reach

_Item = TypeVar("_Item")
# More links than these to other people's models are a catalogue, and no list of what to download.
_MOST_PARTS = 8
_UNNAMED = Address("*", Origin.HUB, Content.MODEL)


class Fetches:
    """What the recipes download. Nothing is asked of any host."""

    def __init__(self, repo: Program, bodies: Bodies) -> None:
        code = self.code = Running(bodies)
        given = Given(code)
        calls, links = Calls(code, given), list(links_of(repo))
        linked = [link.mention for link in links if not link.is_page]
        owners = {each.address.name.partition("/")[0].lower() for each in linked}
        typed = [*typed_downloads(repo), *typed_ids(repo, given, owners), *from_addresses(repo)]
        weights = {k.mention.address.name for k in links if k.mention.address.content is Content.MODEL}
        typed = [_with_content(each, weights) for each in typed]
        read = list(calls.paths_read())
        opened = {posixpath.basename(path) for path in read} - {""}
        by_hand = [
            m._replace(by_main=True, reach=Reach.ALWAYS)
            for m in linked
            if posixpath.basename(m.address.file) in opened
        ]
        mentions, kinship = (
            _with_folders([*calls.mentions, *typed, *by_hand], calls.local, read),
            Kinship(repo),
        )
        # A release is its own main one.
        chosen = None if repo.snapshot.hub else main_release(kinship, mentions, linked)
        offered = [] if repo.snapshot.hub else _offered(links, kinship, mentions, chosen)
        models = (each for each in offered if each.address.content is Content.MODEL)
        chosen = chosen or next((each for each in models if not kinship.is_part(each.address)), None)
        groups = defaultdict(list)
        for each in _for_main(mentions, kinship, code.main, chosen):
            groups[_key(each)].append(each)
        group = groups.pop(_key(chosen), []) if chosen else []
        # Where the reader saves it by hand, the main recipe's own loader is the one that takes it.
        is_by_hand = not any(each.load and each.load.is_call for each in group)
        unnamed = [
            Mention(chosen.address if chosen else _UNNAMED, text.location, text.reach, True, load)
            for text, load in calls.local
            if text.by_main and is_by_hand
        ]
        #: Each call or command that takes the main release, for a model or for a tokenizer.
        self.main_loads = [each for each in (*group, *unnamed) if each.load]
        #: The release that the main recipe loads, or that the docs have the reader fetch for it.
        self.main: Fetch | None = None
        if chosen:
            builders = [each.load for each in unnamed if each.load and each.load.builds]
            built = repo.main_route[1].name if repo.main_route[1] else ""
            self.main = _fetch(group or [chosen], builders, built, is_main=True, is_linked=not group)
        others = [
            *map(_fetch, groups.values()),
            *(_fetch([each], is_linked=True) for each in offered if each is not chosen),
        ]
        # So many addresses with no call that takes them are a table, of which a run picks one or none.
        tabled = {f for f in others if f.by_main and f.origin is Origin.URL and not (f.loader or f.is_linked)}
        if len(tabled) > _MOST_PARTS:
            others = [replace(each, by_main=False) if each in tabled else each for each in others]
        if not (chosen or others):  # the docs may show no use at all
            others = [_fetch([each]) for each in {_key(each): each for each in calls.idle()}.values()]
        others.sort(key=lambda fetch: (not fetch.by_main, fetch.reach.rank))
        #: One for each name: the main release, the main recipe's others, and the rest.
        self.all: tuple[Fetch, ...] = (*filter(None, [self.main]), *others)


def _with_content(typed: Mention, weights: Collection[str]) -> Mention:
    """The heading above a link to an archive tells what it holds, or else its name and its script's do."""
    address = typed.address
    if address.content is not Content.UNKNOWN:
        return typed
    if address.name in weights:
        return typed._replace(address=address._replace(content=Content.MODEL))
    is_data = names_only_data(f"{address.file} {posixpath.basename(typed.location.path)}")
    return typed._replace(address=address._replace(content=Content.DATASET)) if is_data else typed


def _key(mention: Mention) -> tuple[Origin, str, bool]:
    address = mention.address
    return address.origin, address.name.lower(), address.content is Content.DATASET


def _offered(
    links: Sequence[Link], kinship: Kinship, mentions: Sequence[Mention], chosen: Mention | None
) -> list[Mention]:
    """What the reader must download by hand, beside all that is fetched by name."""
    is_own = chosen is not None and bool(kinship.of(chosen.address))
    called = {_key(m) for m in mentions if m.by_main and m.load and m.load.is_call and not m.is_set_up}
    if is_own and chosen and _key(chosen) in called:
        return []  # the code gets its own weights, so links are to other sizes or to mirrors
    named = {_key(each) for each in (*mentions, *filter(None, [chosen]))}
    fresh = {_key(link.mention): link for link in reversed(links) if _key(link.mention) not in named}
    new = sorted(fresh.values(), key=links.index)
    parts = [k.mention for k in new if k.is_asked and not (k.is_page or kinship.of(k.mention.address))]
    # One of the shared folders stands for its mirrors, and for the other sizes.
    pages = [link for link in new if link.is_page and not is_own]
    pages.sort(key=lambda link: (not link.is_asked, link.mention.address.content is not Content.MODEL))
    if chosen:
        pages = [link for link in pages if link.is_asked]
    found = [*(link.mention for link in pages[:1]), *(parts if len(parts) <= _MOST_PARTS else ())]
    return [each._replace(by_main=each.address.content is Content.MODEL) for each in found]


def _for_main(
    mentions: Sequence[Mention], kinship: Kinship, main: Recipe | None, chosen: Mention | None
) -> Iterator[Mention]:
    """The README's earlier steps are for its first recipe, but the main release's siblings are not."""
    on_hub = {m.address.name.lower().rpartition("/")[2] for m in mentions if m.address.origin is Origin.HUB}
    own = _key(chosen) if chosen else None
    calls = {m.load.location for m in mentions if m.load and m.by_main and _key(m) == own}
    tools: dict[Location, str] = {}
    for each in mentions:
        address, load = each.address, each.load
        # One line builds the address of a tool for each platform.
        if (
            address.content is Content.UNKNOWN
            and tools.setdefault(each.location, address.name) != address.name
        ):
            continue
        is_sibling = address.content is Content.MODEL and kinship.of(address) and not kinship.is_part(address)
        is_copy = address.origin is Origin.MODELSCOPE and address.name.lower().rpartition("/")[2] in on_hub
        is_needed = load and (
            load.builds
            if each.step
            else load.location not in calls or each.reach is Reach.ALWAYS or each.is_sole
        )
        is_alternative = own not in (None, _key(each)) and (is_copy or (is_sibling and not is_needed))
        is_step = not is_sibling and _comes_before(each.step, main)
        yield each._replace(by_main=(each.by_main or is_step) and not is_alternative)


def _comes_before(step: Location | None, main: Recipe | None) -> bool:
    is_after = (
        step and main and step.path == main.location.path and (step.line or 0) > (main.location.line or 0)
    )
    return bool(step) and not is_after


def _with_folders(
    mentions: list[Mention], local: Sequence[tuple[Text, Load]], words: Sequence[str]
) -> list[Mention]:
    """A download into a folder is loaded by whatever reads that folder, and the folder's name is no id."""
    folders = {posixpath.normpath(each.folder) for each in mentions if each.folder}
    fetched = {each.address.name for each in mentions if each.folder}
    folders -= {name.partition("/")[0] for name in fetched}  # such a folder is named after the owner
    paths = {
        m.address.name for m in mentions if folders & {m.address.name, m.address.name.partition("/")[0]}
    } - fetched
    misread = (m for m in mentions if m.address.name in paths)
    local = [
        *local,
        *((Text(m.address.name, m.location, m.reach, m.by_main), m.load) for m in misread if m.load),
    ]
    found, read = [], _by_part((word, word) for word in words)
    loaded = _by_part((text.text, (text, load)) for text, load in local)
    for each in (each for each in mentions if each.address.name not in paths):
        file = posixpath.basename(each.address.file)
        place = file if file.strip("*") else posixpath.normpath(each.folder).lstrip("./")
        last = posixpath.basename(place)
        is_read = any(_below(word, place) is not None for word in read.get(last, ()))
        found.append(each._replace(by_main=each.by_main or (is_read and each.is_set_up)))
        for text, load in loaded.get(last, ()):
            if (rest := _below(text.text, place)) is not None:
                # Of a folder with several models, it is not known which one a computed path leads to.
                inner = load._replace(subfolder=load.subfolder or rest or None)
                inner = load._replace(builds=False) if "*" in rest else inner
                by_main = text.by_main and (each.is_set_up or each.by_main)
                found.append(
                    each._replace(load=inner, by_main=by_main, reach=Reach.weakest(each.reach, text.reach))
                )
    return found


def _by_part(paths: Iterable[tuple[str, _Item]]) -> dict[str, list[_Item]]:
    """Each item under every folder and file name of its path."""
    found = defaultdict(list)
    for path, item in paths:
        for part in set(path.split("/")) - {""}:
            found[part].append(item)
    return found


def _is_of_part(load: Load) -> bool:
    return bool(downloads.borrowed_parts(load.loader.rpartition(".")[0]))


def _below(path: str, place: str) -> str | None:
    """The rest of a path that leads through a folder or file."""
    _, is_through, rest = f"/{posixpath.normpath(path)}/".partition(f"/{place}/")
    return rest.rstrip("/") if is_through and place else None


def _fetch(
    group: Sequence[Mention],
    unnamed: Sequence[Load] = (),
    built: str = "",
    is_main: bool = False,
    is_linked: bool = False,
) -> Fetch:
    """What the main recipe does with it speaks for all."""
    group = sorted(
        group, key=lambda each: (not each.by_main, not each.is_set_up, not each.load, each.reach.rank)
    )
    first, address = group[0], group[0].address
    group = [each for each in group if each.by_main == first.by_main]
    loads = [each.load for each in group if each.load]
    loads = [each for each in loads if not (each.subfolder and _is_of_part(each))] or loads
    builders = [each for each in loads if each.builds] or [e for e in unnamed if not _is_of_part(e)]
    load = min(
        builders or loads, key=lambda e: (built not in e.loader.split("."), _is_of_part(e)), default=None
    )
    told = [each for each in group if each.load] or group
    is_whole = address.origin is not Origin.URL and any(not each.address.file for each in told)
    files = () if is_whole else tuple(dict.fromkeys(each.address.file for each in told if each.address.file))
    formats = [found for file in files if (found := downloads.format_of(file))]
    return Fetch(
        name=address.name,
        origin=address.origin,
        content=address.content,
        location=first.location,
        reach=first.reach,
        is_main=is_main,
        revision=next((each.address.revision for each in told if each.address.revision), None),
        is_pinned=all(each.address.is_pinned or each.is_checked for each in told),
        runs_code=bool(load and load.runs_code)
        or any(each.load and each.load.runs_code for each in group if each.reach is Reach.ALWAYS),
        format="pickle" if "pickle" in formats else next(iter(formats), None),
        by_main=is_main or first.by_main,
        is_linked=is_linked,
        files=files if address.origin is not Origin.URL else (),
        subfolder=load.subfolder if load else None,
        loader=load.loader if load else "",
        library=load.library if load else "",
        loaded_at=load.location if load else None,
    )
