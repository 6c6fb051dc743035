"""Whether the code and the models may be used commercially."""

from collections.abc import Iterator

from valhalla.analyses.licences.commercial_use import CommercialUse, Reading
from valhalla.analyses.licences.sources import Source
from valhalla.analyses.repo import Repo
from valhalla.records.answers.commercial import Commercial, Condition, Part, Permission, ReadIn, Terms
from valhalla.records.answers.sites import sharing_site, short_name
from valhalla.records.places import Evidence
from valhalla.records.text import Message, say


def commercial_of(repo: Repo, quotes: bool = True) -> Commercial:
    """The answer for each part. A release that holds no code has no terms for code."""
    use = repo.view(CommercialUse)
    has_code = repo.code or not repo.release.evidence
    readings = [*([use.code] if has_code else []), use.weights, *use.others]
    answer = Commercial(
        use.code.permission,
        use.weights.permission,
        use.others[0].permission if use.others else None,
        tuple(terms for reading in readings for terms in _terms(reading, use.code)),
    )
    return answer if quotes else answer.without_quotes()


def _terms(reading: Reading, code: Reading) -> Iterator[Terms]:
    if not reading.sources:
        evidence = Evidence(_why_unknown(reading, code), reading.location)
        yield Terms(part=reading.part, permission=reading.permission, model=reading.model, evidence=evidence)
    for source in (*reading.sources, *reading.beside):
        counts = source in reading.sources
        yield Terms(
            part=reading.part,
            permission=source.permission,
            model=reading.model
            if counts
            else ", ".join(name for name in source.names if "/" not in name) or source.names[0],
            read_in=ReadIn.PAGE if source.quote and not reading.is_shipped else source.kind,
            licence=source.licence,
            evidence=Evidence(_origin(source, reading), source.location),
            conditions=tuple(sorted(source.clauses, key=lambda each: list(Condition).index(each.condition))),
            counts=counts,
        )


def _origin(source: Source, reading: Reading) -> Message:
    if reading.is_shipped:
        return say("`{name}` is a file of the repo, with no terms of its own", name=reading.model or "")
    if source.quote:
        return say("“{words}”", words=source.quote)
    if source.kind is ReadIn.BASE_MODEL:
        return say("base model `{name}`", name=source.names[0])
    if source.kind is ReadIn.HUB:
        return say("by the Hub's tag for `{name}`", name=source.names[0])
    return {
        ReadIn.FILE: say("by the licence file"),
        ReadIn.CARD: say("by the model card"),
        ReadIn.PAGE: say("by the docs"),
        ReadIn.PACKAGE: say("by the package that downloads it"),
        ReadIn.MANIFEST: say("by the manifest alone"),
    }[source.kind]


def _why_unknown(reading: Reading, code: Reading) -> Message:
    if reading.part is Part.CODE:
        return say("no licence is given for the code")
    if reading.model is None:
        message = say("the repo states no terms for any weights")
    else:
        message = say("the repo gives no terms for `{name}`", name=short_name(reading.model))
    if site := sharing_site(reading.model or ""):
        message = say("the repo gives no terms for the weights on {host}", host=site)
    if reading.unasked:
        message = say("{known}, and {why}", known=message, why=reading.unasked)
    if reading.part is not Part.WEIGHTS or not (licence := code.sources and code.sources[0].licence):
        return message
    if code.permission is Permission.NO:
        return say(
            "{known}; assume that the repo's licence, {licence}, bars it", known=message, licence=licence
        )
    if reading.model is None:
        return message
    return say(
        "{known}; {licence} is given for the repo, with no word on weights", known=message, licence=licence
    )
