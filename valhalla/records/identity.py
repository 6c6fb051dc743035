"""Tells whether two reviews are of one repo."""

import re

from msgspec import Struct

from valhalla.records.review import Module, Review, Score, Target


class Recognised(Struct, frozen=True):
    """As much of a saved review as tells which repo it is of, and in what state."""

    target: Target
    modules: tuple[Module, ...]
    score: Score


def origin_of(url: str | None) -> str | None:
    """`host/owner/name`, which every protocol and login shares. None for a repo known only by its path."""
    if not url or url.startswith("file:"):
        return None
    address = re.sub(r"^(\w+://)?([^/@]*@)?(www\.)?", "", url.lower())
    address = (
        re.sub(r":\d+/", "/", address, count=1) if "://" in url else re.sub(":/?", "/", address, count=1)
    )
    return re.sub(r"^hf\.co/", "huggingface.co/", address.rstrip("/").removesuffix(".git"))


def is_same_repo(one: Recognised, other: Review, places: tuple[str | None, str | None]) -> bool:
    """The origins decide, else the `places` on disk. With neither, only the content is left to go by."""
    ours, theirs = one.target, other.target
    origins = origin_of(ours.url), origin_of(theirs.url)
    if ours.subfolder != theirs.subfolder:
        return False
    for mine, yours in (origins, places):
        if mine and yours:
            return mine == yours
    if ours.commit and ours.commit == theirs.commit:
        return True
    before, after = ({module.path for module in each} for each in (one.modules, other.modules))
    return not any(origins) and ours.name == theirs.name and bool(before & after or not (before and after))
