"""Which download is the model that the repo is about."""

import re
from collections.abc import Sequence
from enum import IntEnum

from valhalla.analyses.fetches.addresses import Address
from valhalla.analyses.fetches.mentions import Mention
from valhalla.knowledge import downloads
from valhalla.program.files import squeezed, stem_of, words_in
from valhalla.program.program import Program
from valhalla.records.answers.fetches import Content, Origin
from valhalla.records.terms import Reach

# They say nothing of which project a name belongs to.
_COMMON = frozenset(
    {"the", "models", "model", "pytorch", "torch", "main", "master", "official", "repo", "src", "www"}
)
_CONVERTED = re.compile(r"(?i)onnx|gguf|mlx|coreml|openvino")
# A shorter name may be inside the repo's by chance.
_TELLING = 8


class Kin(IntEnum):
    """How near a download's name is to the repo's."""

    STRANGER = 0
    OWNER = 1
    FAMILY = 2
    NAMESAKE = 3


class Kinship:
    """The names that a repo goes by."""

    def __init__(self, repo: Program) -> None:
        readme = repo.docs.readme.facts.outline if repo.docs.readme else None
        url = (repo.snapshot.url or "").rstrip("/").split("/")
        self._owner = squeezed(url[-2]) if len(url) > 4 and url[0] != "file:" else ""
        names = {name.rpartition("+")[2] for name in repo.named.own_names}
        self._names = {name for name in map(squeezed, names) if len(name) > 2 and name not in _COMMON}
        titles = [section.title for section in readme.sections[:1] if section.level == 1] if readme else []
        firsts = (re.match(r"[a-z]*", name.lower().strip()) for name in (*names, *titles))
        self.entry = repo.recipes[0].entry if repo.recipes else ""
        typed = (*words_in(stem_of(self.entry)), *(repo.recipes[0].arguments if repo.recipes else ()))
        self._typed = {word.lower() for word in typed if word.isalpha()} - _COMMON
        self._stems = {first[0] for first in firsts if first and len(first[0]) > 2} - _COMMON

    def of(self, address: Address) -> Kin:
        """A URL's host says nothing: one company's serves all its projects."""
        name = address.name.split("/", 3)[-1] if address.origin is Origin.URL else address.name
        last = squeezed(name.rpartition("/")[2])
        if any(own in squeezed(name) or (len(last) >= _TELLING and last in own) for own in self._names):
            is_hosted = address.origin is Origin.URL and not any(own in last for own in self._names)
            return Kin.FAMILY if is_hosted else Kin.NAMESAKE
        words = re.findall(r"[a-z]+", name.lower())
        if address.origin is Origin.URL:  # a word inside a folder's name may be another project's
            folders, _, file = name.lower().rpartition("/")
            words = [*re.findall(r"(?:^|/)([a-z]+)", folders), *re.findall(r"[a-z]+", file)]
        if any(word.startswith(stem) for word in words for stem in self._stems):
            return Kin.FAMILY
        return Kin.OWNER if squeezed(name.partition("/")[0]) == self._owner else Kin.STRANGER

    def is_typed(self, address: Address) -> bool:
        """Whether its name has a word of the main command: of the script, or a subcommand."""
        name = address.name.rpartition("/")[2]
        return not self._typed.isdisjoint([*words_in(name), *words_in(name.lower())])

    def is_exact(self, address: Address) -> bool:
        """Whether it has the repo's name and no more."""
        return squeezed(address.name.rpartition("/")[2]) in self._names

    def is_part(self, address: Address) -> bool:
        """Whether it is a vocoder, an encoder or the like, and the repo is not."""
        parts = downloads.borrowed_parts(address.name.rpartition("/")[2], self.of(address) >= Kin.FAMILY)
        return any(not any(squeezed(part) in own for own in (*self._names, *self._stems)) for part in parts)


def main_release(kinship: Kinship, mentions: Sequence[Mention], linked: Sequence[Mention]) -> Mention | None:
    """The repo's own first; then what the main recipe loads, what the README fetches, and its links."""
    shown = {each.address.name.lower() for each in linked}
    others = _of_other_examples(kinship, mentions)
    mentions, linked = ([m for m in some if m.address.name not in others] for some in (mentions, linked))
    if others:  # what takes their place is sure to be fetched, if only by the load of its config
        shown |= {m.address.name.lower() for m in mentions if m.by_main and m.reach is Reach.ALWAYS}
    ranked = []
    for position, each in enumerate((*mentions, *linked)):
        address, is_link = each.address, position >= len(mentions)
        is_vague = address.origin is Origin.PACKAGE or (
            "*" in address.name and address.origin is not Origin.URL
        )
        if address.content is not Content.MODEL or is_vague:
            continue
        kin, is_used = kinship.of(address), each.by_main or each.is_set_up
        is_weights = not each.load or each.load.builds or not each.load.loader.endswith("from_pretrained")
        is_shown = each.reach is Reach.ALWAYS or address.name.lower() in shown
        # A stranger deep in an optional branch is one of many parts.
        is_near = (
            is_shown
            or kinship.is_typed(address)
            or not each.location.path.endswith(".py")
            or each.location.path == kinship.entry
        )
        if is_weights and (kin or (is_used and is_near)) and not kinship.is_part(address):
            rank = (
                not (is_used or is_shown),
                not kin,
                not each.by_main,
                not each.is_set_up,
                is_link,
                -kin,
                address.origin is Origin.MODELSCOPE,
                each.reach.rank,
                bool(_CONVERTED.search(address.name)),
                not kinship.is_typed(address),
                "*" in address.name,
                not (is_used or kinship.is_exact(address)),
            )
            ranked.append((rank, position, each))
    return min(ranked)[2] if ranked else None


def _of_other_examples(kinship: Kinship, mentions: Sequence[Mention]) -> set[str]:
    """The models that only the README's other recipes build, where the main one always has its own."""
    built = {each.address.name for each in mentions if each.load and each.load.builds}
    sure = [each for each in mentions if each.address.name in built and each.reach is Reach.ALWAYS]
    if not any(each.by_main and not kinship.is_part(each.address) for each in sure):
        return set()
    used = {each.address.name for each in mentions if each.by_main or each.is_set_up}
    pages = {each.location.path for each in sure if not each.location.path.endswith(".py")}
    variants = (each for each in mentions if each.address.name in built and each.location.path in pages)
    return {each.address.name for each in (*sure, *variants)} - used
