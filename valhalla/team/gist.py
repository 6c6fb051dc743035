"""A review's answers in a word each, the same in every language and release, so that they can be compared."""

from collections import Counter
from collections.abc import Iterator, Mapping

from valhalla.records.answers.commercial import Permission
from valhalla.records.answers.fit import FitState
from valhalla.records.answers.starts import Doubt, StartState
from valhalla.records.review import Review
from valhalla.records.text import Message, say
from valhalla.report.answers import starts

STARTS, LICENCE, EXPOSES = "starts", "licence", "exposes"
CODE, WEIGHTS, OTHER_MODELS = "commercial_code", "commercial_weights", "commercial_other_models"
GPU = "gpu:"
UNKNOWN, NONE = "unknown", "none"


def gist_of(review: Review) -> dict[str, str]:
    """A question that was not asked has no key."""
    gist = {LICENCE: review.target.licence or UNKNOWN}
    if not (answers := review.answers):
        return gist
    if answers.starts.doubt is not Doubt.OFFLINE:
        gist[STARTS] = answers.starts.state.value
    gist |= {GPU + each.gpu: each.state.value for each in (answers.fit.gpus if answers.fit else ())}
    if terms := answers.commercial:
        others = terms.other_models.value if terms.other_models else NONE
        gist |= {CODE: terms.code.value, WEIGHTS: terms.weights.value, OTHER_MODELS: others}
    if answers.exposures is not None:
        major = (each for each in answers.exposures if not each.is_minor)
        counts = sorted(Counter(each.rule or each.kind.value for each in major).items())
        gist[EXPOSES] = ", ".join(f"{rule} ({n})" if n > 1 else rule for rule, n in counts) or NONE
    return gist


def figures_of(review: Review) -> dict[str, str | int]:
    """The answers that move by the day or that nothing hangs on. One that is unknown has no key."""
    if not (answers := review.answers):
        return {}
    fetched = dict.fromkeys(each.name for each in answers.fetches or () if each.by_main)
    figures: dict[str, str | int | None] = {
        # With the unit, a spreadsheet cannot take two figures for a date or a decimal.
        "gpu_memory": ", ".join(f"{size:g} GB" for size in answers.gpu_memory_gb) or None,
        "fetches": None if answers.fetches is None else ", ".join(fetched) or "none seen",
        "vulnerabilities": answers.vulnerabilities.count if answers.vulnerabilities else None,
        "last_commit": str(answers.last_commit) if answers.last_commit else None,
    }
    return {key: value for key, value in figures.items() if value is not None}


def differences(old: Mapping[str, str], new: Mapping[str, str]) -> Iterator[Message]:
    """Each question that both asked and that has another answer now, with the change in words."""
    for key, now in new.items():
        is_told = key == LICENCE and CODE in old and old[CODE] != new.get(CODE, old[CODE])
        if (was := old.get(key, now)) != now and not is_told:
            yield change(label_of(key), word_for(was), word_for(now))


def change(question: Message | str, old: Message | str, new: Message | str) -> Message:
    """An answer before and after."""
    return say("{question}: {old} → {new}", question=question, old=old, new=new)


def label_of(key: str) -> Message:
    """The question."""
    labels = {
        STARTS: say("Starts"),
        LICENCE: say("Licence"),
        CODE: say("Code licence"),
        WEIGHTS: say("Weights licence"),
        OTHER_MODELS: say("Other models"),
        EXPOSES: say("What it runs and exposes"),
    }
    return labels.get(key) or say("{text}", text=key.removeprefix(GPU))


def word_for(value: str) -> Message:
    """The answer."""
    words: dict[str, Message] = {
        **{state: starts.label(state) for state in StartState},
        Permission.YES: say("commercial use allowed"),
        Permission.CONDITIONAL: say("commercial use on conditions"),
        Permission.NO: say("no commercial use"),
        FitState.FITS: say("fits"),
        FitState.DOES_NOT_FIT: say("does not fit"),
        NONE: say("none"),
    }
    return words.get(value) or say("{text}", text=value)
