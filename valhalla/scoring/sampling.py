"""Holds the sampling defaults in code against the generation config and the docs' advice."""

from collections.abc import Callable, Sequence

from valhalla.index.repo import RepoIndex
from valhalla.index.tokens import GENERATION_CONFIG
from valhalla.index.usage import sampling_in_code, sampling_in_docs
from valhalla.model.deployment import Standing
from valhalla.model.facts.release import Sampling, Stance
from valhalla.model.places import Evidence, Location
from valhalla.model.text import Message, say

_NAMES = ("temperature", "top_p", "top_k")
_Placed = tuple[Sampling, Location]
_Cite = Callable[[Location], Location]


def sampling_agreement(repo: RepoIndex, model: RepoIndex, cite: _Cite) -> tuple[Standing, list[Evidence]]:
    """Contradicted where one source differs from another. Docs may advise a value for each mode."""
    code = [placed for placed in sampling_in_code(repo) if placed[0].stance is Stance.DEFAULT]
    config, docs = _configured(model, cite), sampling_in_docs(repo)
    if model is not repo:
        docs += [(value, cite(place)) for value, place in sampling_in_docs(model)]
    clashes: list[Evidence] = []
    agreements: list[Evidence] = []
    for name in _NAMES:
        in_code, in_config, in_docs = (
            [p for p in group if p[0].name == name] for group in (code, config, docs)
        )
        for stated, others, tell in (
            (in_config, in_docs, _by_config),
            (in_code, in_config + in_docs, _by_code),
        ):
            differing = [placed for placed in stated if others and not _match(placed, others)]
            if differing:
                clashes += [*map(tell, differing[:2]), _by_reference(others[0])]
            elif stated and (other := _match(stated[0], others)):
                agreements += [tell(stated[0]), _by_reference(other)]
    if clashes:
        return Standing.CONTRADICTED, _distinct(clashes)
    if agreements:
        return Standing.EVIDENCED, _distinct(agreements)
    return Standing.OPEN, _distinct([*map(_by_reference, config + docs), *map(_by_code, code)])


def _configured(model: RepoIndex, cite: _Cite) -> list[_Placed]:
    found = []
    for name in _NAMES:
        value, place = model.release.setting(GENERATION_CONFIG, name)
        if type(value) in (int, float):
            found.append((Sampling(name, value, value, place.line or 1, Stance.DEFAULT), cite(place)))
    return found


def _match(placed: _Placed, others: Sequence[_Placed]) -> _Placed | None:
    return next((other for other in others if other[0].low <= placed[0].low <= other[0].high), None)


def _value(value: Sampling) -> Message:
    if value.low == value.high:
        return say("`{name}` {value}", name=value.name, value=f"{value.low:g}")
    return say("`{name}` {low} to {high}", name=value.name, low=f"{value.low:g}", high=f"{value.high:g}")


def _by_code(placed: _Placed) -> Evidence:
    return Evidence(say("The code defaults to {value}.", value=_value(placed[0])), placed[1])


def _by_config(placed: _Placed) -> Evidence:
    return Evidence(say("The generation config sets {value}.", value=_value(placed[0])), placed[1])


def _by_reference(placed: _Placed) -> Evidence:
    if placed[0].stance is Stance.ADVISED:
        return Evidence(say("The docs advise {value}.", value=_value(placed[0])), placed[1])
    return _by_config(placed)


def _distinct(evidence: Sequence[Evidence]) -> list[Evidence]:
    """Each statement once, at its first place."""
    first: dict[str, Evidence] = {}
    for entry in evidence:
        first.setdefault(entry.message.text, entry)
    return list(first.values())
