"""Matches imports with the packages that provide them."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache, cached_property

from valhalla.knowledge import packages
from valhalla.program.installs.declarations import Declaration

_DECORATION = re.compile(
    r"^(?:python|py|lib|open|nvidia|google|openai|torch|pytorch)-|^py|"
    r"-(?:python3?|py3?|gpu|cpu|cu\d+|cuda\w*|headless|binary|bin|nightly|core|sdk|client|lib|api|pytorch|torch)$"
)
# Names are indexed by this many letters, so that a very long one cannot fill the memory.
_KEY_LENGTH = 16


def provides(distribution: str, module: str) -> bool:
    """Whether the distribution has the dotted module: by the tables, or else by a likeness of names."""
    top = module.partition(".")[0]
    if distribution in packages.providers(module) or _squashed(distribution) == _squashed(top):
        return True
    return not packages.is_known(distribution) and _is_alike(distribution, ".".join(module.split(".")[:3]))


@cache
def _squashed(name: str) -> str:
    return re.sub(r"[-_.]", "", name.lower())


def _is_alike(distribution: str, module: str) -> bool:
    top = _squashed(module.partition(".")[0])
    whole, bare = _squashed(distribution), _squashed(_DECORATION.sub("", distribution))
    if top == bare or top in distribution.split("-") or _squashed(module).startswith(whole):
        return True
    return len(min(top, bare, key=len)) >= 4 and (top in whole or bare in top)


class Providers:
    """Finds the distributions that `provides` accepts for a module, without trying each of them."""

    def __init__(self, distributions: Iterable[str]) -> None:
        self._order = {name: position for position, name in enumerate(distributions)}
        self._by_start: dict[str, list[str]] = defaultdict(list)
        self._tails: list[tuple[str, str]] = []
        for name in self._order:
            whole = _squashed(name)
            for form in {whole, _squashed(_DECORATION.sub("", name))}:
                self._by_start[form[:_KEY_LENGTH]].append(name)
            starts = () if packages.is_known(name) else range(len(whole))
            self._tails += [(whole[start : start + _KEY_LENGTH], name) for start in starts]
        self._tails.sort()
        self._lengths = set(map(len, self._by_start)) - {0}
        self.of = cache(self._of)

    def _of(self, module: str) -> Sequence[str]:
        """In the order given. Of two names that are alike, one stands inside the other."""
        text, top = _squashed(module), _squashed(module.partition(".")[0])[:_KEY_LENGTH]
        pieces = {text[i : i + n] for n in self._lengths for i in range(len(text) - n + 1)}
        first, last = (bisect_left(self._tails, (key,)) for key in (top, f"{top}~"))
        candidates = {name for piece in pieces & self._by_start.keys() for name in self._by_start[piece]}
        candidates.update(packages.providers(module), (name for _, name in self._tails[first:last]))
        found = (name for name in candidates if name in self._order and provides(name, module))
        return sorted(found, key=self._order.__getitem__)


class Supply:
    """What a set of declarations makes importable."""

    def __init__(self, declarations: Iterable[Declaration]) -> None:
        self.direct: dict[str, set[str]] = {}
        for declaration in declarations:
            self.direct.setdefault(declaration.name, set()).update(declaration.requirement.extras)
        self.declaring = cache(self._declaring)

    def _declaring(self, module: str) -> str | None:
        """The declared package that provides the module."""
        is_known = bool(packages.providers(module))
        return next(
            (
                name
                for name in self._providers.of(module)
                if not is_known or packages.is_known(name) or _is_build_of(name, module)
            ),
            None,
        )

    @cached_property
    def _providers(self) -> Providers:
        return Providers(self.direct)

    @cached_property
    def brought(self) -> dict[str, str]:
        """Each package that comes along, with the declared package that brings it."""
        found: dict[str, str] = {}
        seen: set[tuple[str, frozenset[str]]] = set()
        # Tools come last, since they are the least likely to be installed.
        for tools in (False, True):
            pending = [
                (n, frozenset(extras), n) for n, extras in self.direct.items() if packages.is_tool(n) == tools
            ]
            for name, extras, root in pending:
                for required in packages.requirements_of(name, extras) or ():
                    found.setdefault(required[0], root)
                    if required not in seen:
                        seen.add(required)
                        pending.append((*required, root))
        return found

    def bringing(self, module: str) -> str | None:
        """The declared package whose own requirements provide the module."""
        return next((self.brought[name] for name in packages.providers(module) if name in self.brought), None)

    @cached_property
    def unfamiliar(self) -> list[str]:
        """Declared packages whose requirements the tables lack, so that they might bring anything."""
        return [
            name
            for name in self.direct
            if packages.requirements_of(name) is None and not packages.is_tool(name)
        ]

    @cached_property
    def unfamiliar_stems(self) -> set[str]:
        """The first word of each of those whose name has several."""
        return {name.partition("-")[0] for name in self.unfamiliar if "-" in name}


def _is_build_of(distribution: str, module: str) -> bool:
    """Whether a package that the tables lack is another build of a known module, as `foo-cu12` is."""
    return _squashed(_DECORATION.sub("", distribution)) == _squashed(module.partition(".")[0])
