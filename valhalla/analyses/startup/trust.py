"""Which failures the unread parts of an install can account for."""

import re
from functools import cache

from valhalla.analyses.startup.failures import Failure, Kind
from valhalla.analyses.startup.world import World
from valhalla.knowledge import packages
from valhalla.program.installs.installed import Installed
from valhalla.records.packages import IndexUnavailableError, PackageIndex

_NAMES_NEEDS = re.compile(r"setup\.(?:py|cfg)|pyproject\.toml|(?:[^/]+/)?[^/]*req[^/]*(?:/[^/]+)?\.txt")
_MOST_LISTS = 20


class Trust:
    """A package whose needs are unknown may bring another. It is not taken to replace one."""

    def __init__(self, world: World, installed: Installed, index: PackageIndex) -> None:
        self._world, self._installed, self._index = world, installed, index
        self._open = [*(n for n in installed.unread if n not in installed.needs_known), *world.shelf.unlisted]
        self._computing = world.shelf.with_computed_needs
        self._words = cache(self._words_of_build)

    @property
    def may_have_more(self) -> bool:
        """Whether any package may be there that is not on the shelf."""
        return bool(self._installed.unread or self._open or self._computing or self._world.state.pip_users)

    def bringers(self, failure: Failure) -> list[str]:
        """The packages that may bring one which averts the failure."""
        if failure.kind is Kind.NO_MODULE:
            providers, there = packages.providers(failure.name), self._installed.packages
            if len(providers) == 1 and providers[0] in there and "." not in failure.name:
                return []  # its package is there, in a release that has dropped it
            spellings = [_squashed(name) for name in (failure.name, *providers)]
            naming = (n for n in self._computing if self._names(n, spellings))
            # A project from an address may hold more modules than the tables know of.
            return [
                *(self._open if providers else dict.fromkeys((*self._open, *self._installed.unread))),
                *naming,
            ]
        is_for_want = (failure.kind is Kind.UNBOUND and not failure.owner) or (
            failure.kind is Kind.RAISES and not self._is_about_a_version(failure)
        )
        return [*self._open, *self._computing] if is_for_want else []

    def stand_ins(self, failure: Failure) -> list[str]:
        """The packages in it whose real files may differ. A main branch brings no removed name back."""
        owner, installed = failure.owner, self._installed
        is_gone = bool(owner and owner.name in installed.ahead and failure.is_lack)
        is_gone = is_gone and self._world.is_removed(failure.name)
        involved = (failure.user,) if is_gone else (owner, failure.user)
        passed = dict.fromkeys(step.file.package.name for step in failure.steps if step.file.package)
        return [
            *(each.name for each in involved if each and each.name in installed.stand_ins),
            *(name for name in passed if name in installed.guessed),
        ]

    def _is_about_a_version(self, failure: Failure) -> bool:
        """Whether the message gives a bound and the very version that some other package has here."""
        words = set(re.findall(r"[a-z][\w-]*|\d+(?:\.\d+)+", failure.detail.lower().replace("_", "-")))
        others = (each for each in self._installed.packages.values() if each != failure.owner)
        has_bound = any(sign in failure.detail for sign in ("<", ">", "=="))
        return has_bound and any({each.name, each.version} <= words for each in others)

    def _names(self, name: str, spellings: list[str]) -> bool:
        try:
            return any(each in self._words(name) for each in spellings)
        except IndexUnavailableError:
            return True

    def _words_of_build(self, name: str) -> str:
        """A build script that works out its needs still takes their names from its own files."""
        package = self._installed.packages[name]
        paths = [path for path in self._index.paths(package) if _NAMES_NEEDS.fullmatch(path)]
        texts = self._index.read(package, sorted(paths, key=len)[:_MOST_LISTS]).values()
        return _squashed(b"\n".join(texts).decode(errors="replace"))


def _squashed(text: str) -> str:
    return re.sub(r"[-_.]", "", text.lower())
