"""Matches a release's name against the names by which a library knows its families."""

import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import takewhile
from typing import NamedTuple

from valhalla.program.files import squeezed

_SIZE = re.compile(r"(?:[ae]|\d+x)?\d+(?:\.\d+)?[bmkt]|\d+e|\d{4}")
_EXPERTS = re.compile(r"a\d+(?:\.\d+)?[bm]|\d+x\d+b|moe")
_TUNING = frozenset({"moe", "instruct", "chat", "base", "it", "hf", "thinking", "diffusers", "preview"})
# Each candidate costs the reading of a file, and the largest line of models has about this many.
_MOST_CANDIDATES = 30


class Name(NamedTuple):
    """`Qwen2.5-VL-7B-Instruct` and `qwen2_5_vl` are both `qwen`, 2.5, `vl`."""

    stem: str
    generation: float
    words: frozenset[str]
    has_experts: bool

    @staticmethod
    def of(text: str) -> "Name":
        """Of a Hub id, a folder or a `model_type`."""
        owner, _, name = text.lower().rstrip("/").rpartition("/")
        parts = re.split(r"[-_ ]", re.sub(r"(?<=\d)_(?=\d(?:_|$))", ".", name[:100].replace("moe", "_moe_")))
        if len(parts) > 1 and owner.startswith(f"{parts[0]}-") and parts[1].isalpha() and parts[1] in owner:
            parts = parts[1:]  # `meta-llama/Meta-Llama-3`
        plain = " ".join(part for part in parts if not _SIZE.fullmatch(part))
        stem, *rest = re.findall(r"\d+(?:\.\d+)?|[a-z]+", re.sub(r"\bv(?=\d)", "", plain)) or [""]
        is_numbered = (
            bool(rest)
            and rest[0][0].isdigit()
            and not any(map(_SIZE.fullmatch, parts[1:2] if parts[0] == stem else ()))
        )
        generation = float(rest.pop(0)) if is_numbered else 0
        return Name(stem, generation, frozenset(rest) - _TUNING, any(map(_EXPERTS.fullmatch, parts)))

    def is_twin_of(self, other: "Name") -> bool:
        """Whether the two differ at most in having experts."""
        return self[:3] == other[:3]


def candidates(release: str, names: Iterable[str]) -> list[str]:
    """Those of a library's names that start as the release's does, the nearest first."""
    stem, whole = Name.of(release).stem, squeezed(release.rpartition("/")[2])
    found = [name for name in names if len(stem) > 1 and squeezed(name).startswith(stem)]

    def shared(name: str) -> int:
        return len(list(takewhile(bool, map(str.__eq__, squeezed(name), whole))))

    found.sort(key=lambda name: (-shared(name), len(name)))
    return found[:_MOST_CANDIDATES]


def endings(release: str) -> list[str]:
    """The ends of a release's name that may be the whole name of the one that it was tuned from."""
    words = release.rpartition("/")[2].lower()[:100].split("-")
    return ["-".join(words[start:]) for start in range(1, len(words) - 1)]


def likeliest(release: str, examples: Mapping[str, Sequence[str]]) -> tuple[str, bool] | None:
    """The family, from each one's example releases, and whether it is of the very same generation."""
    wanted = Name.of(release)
    known = [(family, text, Name.of(text)) for family, ids in examples.items() for text in (family, *ids)]
    known = [each for each in known if each[2].stem == wanted.stem]
    # A generation that the library passes over needed no new code. One past its last may have any.
    if not any(int(name.generation) >= int(wanted.generation) for _, _, name in known):
        return None
    fitting = [
        (family, text, name)
        for family, text, name in known
        if name.words <= wanted.words and name.generation <= wanted.generation
    ]
    by_own_name = {family for family, text, _ in fitting if text == family}

    def rank(entry: tuple[str, str, Name]) -> tuple[float, ...]:
        family, text, name = entry
        return (
            text.lower() == release.lower() and family in by_own_name,
            len(name.words),
            wanted.has_experts and Name.of(family).has_experts,
            name.generation,
            Name.of(family).has_experts == wanted.has_experts,
            name.has_experts == wanted.has_experts,
            family in by_own_name,
            -len(family),
        )

    best = max(fitting, key=rank, default=None)
    if best is None or (best[2].has_experts and not wanted.has_experts):
        return None
    return best[0], best[2].generation == wanted.generation
