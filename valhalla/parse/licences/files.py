"""Names a licence file by its whole text, and reads its conditions."""

import re
from collections.abc import Collection

from msgspec.structs import replace

from valhalla.parse.licences.commerce import provisions_of_licence, quote
from valhalla.parse.licences.notices import is_notice, may_bind, statements
from valhalla.parse.licences.pages import stipulations_in_text
from valhalla.parse.licences.standard import Standard, Wording, standards
from valhalla.parse.text import line_at
from valhalla.records.answers.commercial import Condition, Permission
from valhalla.records.facts.licences import Licence, Provision, Stipulation, Subject
from valhalla.records.facts.manifests import Mention
from valhalla.records.licences.names import by_name, commons_in, known_in

_HEAD_LINES = 12
_LONGEST_POINTER = 1000  # characters; the shortest licences are about as long
_TITLE = re.compile(r"licen[sc]e|agreement|\bRAIL\b|terms|许可|协议", re.IGNORECASE)
_NO_TITLE = re.compile(
    r"(?i:^copyright|\b(?:you|your|is|are|shall|may|must|not|hereby|means|when)\b)|"
    r"^\d+\. |[,;，。]|^[a-z]+ [a-z]+ "
)
_STANDARD_TITLE = re.compile(
    r"(?i)\b(?:MIT|BSD|Apache|GNU|[AL]?GPL|Mozilla|ISC)\b|^\W*licen[sc]e\W*(?:\w+\W*)?$"
)
_END_OF_COMMONS = re.compile(r"(?i)Creative\s+Commons\s+may\s+be\s+contacted\s+at\s+\S+")
_OF_COMMONS = re.compile(r"(?i)creative\s*commons|public\s+licen[sc]e")
_THIRD_PARTIES = re.compile(
    r"(?im)^[^\w\n]*(?:(?:licen[sc]es? (?:for|of) )?(?:third|3rd).party|other dependencies|"
    r"open.source (?:software|model)s? licen[sc]ed|"
    r".{0,60}\b(?:includes?|contains?|bundles?|uses|may use) .{0,40}third.party|"
    r"the following .{0,60}(?:third.party|(?:derived|adapted|taken) from)|第三方)"
)
_COVERS = {
    Subject.WEIGHTS: re.compile(
        r"(?i)\bweights\b|checkpoints|model\s+parameters|[\"“]models?(?:\(s\))?[\"”]|\A.{0,60}\bmodel\b|"
        r"\buse\s+(?:of\s+)?(?:the|this)\s+(?:\w+\s+)?model|模型"
    ),
    Subject.CODE: re.compile(r"(?i)\bcode\b|software|代码|软件"),
}
_PARAGRAPH = re.compile(r"(?m)(?:^[^\w\n]*+\w.*\n?)+")
_CLAUSES = {
    Condition.NETWORK_COPYLEFT: r"13\. Remote Network Interaction",
    Condition.SHARE_ALIKE: r"You must (?:license the entire|cause any) work|b\. ShareAlike\.",
}
_GRANTS = re.compile(r"(?i)\bgrant|permi[st]|you may|free to|supports commercial|授予|允许|可以")


def licence_of_text(text: str) -> Licence:
    """SPDX ids for a file with nothing but standard licences and notices; else its own title, or "custom"."""
    wording = Wording(text)
    alike = sorted((s for s in standards() if s.likeness(wording)), key=lambda s: -s.likeness(wording))
    copies = sorted(((span, s) for s in alike for span in s.copies(wording)), key=lambda copy: copy[0])
    if not copies:
        return _without_whole_text(text, alike[0] if alike else None)
    held = list(dict.fromkeys(standard for _, standard in copies))
    names = tuple(dict.fromkeys(standard.name for standard in held))
    spans = [span for span, _ in copies] + [span for s in held for span in s.trimmings(wording)]
    rest = _blanked(text, spans)
    bar = _bar(provisions_of_licence(rest))
    starts = {standard.name: line_at(text, span[0]) for span, standard in reversed(copies)}
    by_standards = tuple(each for name in names for each in _of_name(name, starts[name], text))
    if (departure := _first_added(rest, names) or (bar.line if bar else None)) is None:
        return Licence(
            " and ".join(names), line_at(text, min(spans)[0]), names, names[0], None, None, by_standards
        )
    title = _title(text[: copies[0][0][0]].split("\n")[:_HEAD_LINES][:departure])
    basis = f"{names[0]} and others" if names[1:] else names[0]
    licence = Licence(
        _custom_name(title, basis, bar), departure, names, names[0], departure, bar, by_standards
    )
    return _with_additions(licence, rest, copies[0][0][1])


def _with_additions(licence: Licence, rest: str, end_of_first: int) -> Licence:
    """What stands beside a standard text may be about the weights or third parties, and not bind the code."""
    provisions = list(licence.provisions)
    if theirs := _THIRD_PARTIES.search(rest, end_of_first):
        line = line_at(rest, theirs.start())
        bars = [_bar(provisions_of_licence(_blanked(rest, [(0, theirs.start())])))]
        bars += [Mention(p.text, p.line) for p in provisions if p.line > line and not _is_free(p)]
        provisions = [p for p in provisions if p.line <= line]
        provisions += [Provision(Condition.THIRD_PARTY, bar.text, bar.line) for bar in bars if bar][:1]
        rest = rest[: theirs.start()]
    apart: list[Stipulation] = []
    spans, line, last = [], 1, 0
    for paragraph in _PARAGRAPH.finditer(rest):
        line, last = line + rest.count("\n", last, paragraph.start()), paragraph.start()
        said = stipulations_in_text(paragraph[0], line)
        if said and all(_leaves_the_code_alone(each, licence.standards) for each in said):
            apart += said
            spans.append(paragraph.span())
    rest = _blanked(rest, spans)
    own = provisions_of_licence(rest)
    added = (at for at, each in statements(rest) if may_bind(each) and not is_notice(each, licence.standards))
    if all(map(_is_free, (*provisions, *own))) and (at := next(added, None)) is not None:
        own.append(_own_terms(rest, line_at(rest, at)))
    return replace(licence, provisions=(*provisions, *own), covers=_covered(rest), statements=tuple(apart))


def _leaves_the_code_alone(statement: Stipulation, held: tuple[str, ...]) -> bool:
    is_held = statement.licence in held and not statement.provisions
    return is_held or statement.subjects <= {Subject.WEIGHTS, Subject.OTHER}


def _without_whole_text(text: str, edited: Standard | None) -> Licence:
    head = text.split("\n", _HEAD_LINES)[:_HEAD_LINES]
    title, provisions = _title(head), provisions_of_licence(text)
    bar = _bar(provisions)
    parts = (part for part in "\n".join(head).split("\n\n") if _TITLE.search(part))
    named = (
        known.name for part in parts if (known := known_in(" ".join(part.split()))) and not known.for_models
    )
    basis = edited.name if edited else next((name for name in named if _STANDARD_TITLE.search(name)), None)
    said = stipulations_in_text(text, 1) if len(text) < _LONGEST_POINTER else ()
    if (code := _codes_own(said)) is not None:
        name, own_terms = _custom_name(None, code, bar), tuple(_of_name(code, 1))
        return Licence(name, 1, (), code, 1, bar, own_terms, statements=said)
    commons = commons_in("\n".join(head))
    if commons and (edited is None or edited.name.startswith("CC")):
        basis, line = commons.name, line_at(text, commons.start)
        if "NC" in basis or not (bar or any(standard.name == basis for standard in standards())):
            return _commons(text, basis, line, bar)
    departure = None
    if basis:
        own = ((at, s) for at, s in statements(text) if not is_notice(s, [basis]))
        departure = next((line_at(text, at) for at, s in own if not (edited and edited.says(s))), None)
        if not (departure or bar):
            provisions = []  # any that were found are the standard's own words
        provisions += _of_name(basis, 1, text)
        if not (edited or departure or bar):
            return Licence(f"names {basis} without its text", 1, basis=basis, provisions=tuple(provisions))
    line = title.line if title else departure or 1
    if all(map(_is_free, provisions)) and (departure or not basis):
        # With no grant in it, a file only points to terms that are elsewhere.
        is_whole = basis or _GRANTS.search(text)
        elsewhere = [] if is_whole else _of_name(title.text if title else quote(text), line)
        provisions += elsewhere or [_own_terms(text, departure or line)]
    name = _custom_name(title, basis, bar)
    return Licence(name, line, (), basis, departure, bar, tuple(provisions), _covered(text))


def _codes_own(said: tuple[Stipulation, ...]) -> str | None:
    """The code's licence, in a file that only names one for it and another for the weights or the data."""
    names = [each.licence for each in said if each.subjects == {Subject.CODE} and each.licence]
    is_split = any(each.subjects <= {Subject.WEIGHTS, Subject.OTHER} for each in said)
    return (
        names[0] if names and is_split and all(_leaves_the_code_alone(s, (names[0],)) for s in said) else None
    )


def _commons(text: str, basis: str, line: int, bar: Mention | None) -> Licence:
    """There is no text to compare these with, so only what stands before or after one shows as added."""
    by_marks = [
        replace(each, text=bar.text, line=bar.line)
        if bar and each.condition is Condition.NON_COMMERCIAL
        else each
        for each in _of_name(basis, line, text)
    ]
    bar = bar or (Mention(basis, line) if "NC" in basis else None)
    first, end = _OF_COMMONS.search(text), _END_OF_COMMONS.search(text)
    rest = _blanked(text, [(text.rfind("\n", 0, first.start()) + 1, end.end())]) if first and end else ""
    rest = "\n".join("" if commons_in(each) else each for each in rest.split("\n"))
    if added := _first_added(rest, [basis]):
        provisions = (*by_marks, *(provisions_of_licence(rest) or [_own_terms(rest, added)]))
        return Licence(
            _custom_name(None, basis, bar), added, (), basis, added, bar, provisions, _covered(rest)
        )
    if not end and "NC" not in basis:  # it may be other terms, which only mention these
        by_marks += provisions_of_licence(text)
    name = basis if "NC" in basis else f"{basis} by its title"
    return Licence(name, line, basis=basis, non_commercial=bar, provisions=tuple(by_marks))


def _first_added(text: str, held: Collection[str]) -> int | None:
    return next((line_at(text, at) for at, each in statements(text) if not is_notice(each, held)), None)


def _own_terms(text: str, line: int) -> Provision:
    return Provision(Condition.OWN_TERMS, quote(text.split("\n")[line - 1]), line)


def _of_name(name: str, line: int, text: str = "") -> list[Provision]:
    """What the name tells, cited at the standard's own clause where the text has it."""
    conditions = by_name(name).conditions
    clauses = (re.search(_CLAUSES[each], text) if each in _CLAUSES else None for each in conditions)
    return [
        Provision(each, "", line_at(text, clause.start()) if clause else line)
        for each, clause in zip(conditions, clauses, strict=True)
    ]


def _is_free(provision: Provision) -> bool:
    return provision.condition.permission is Permission.YES


def _bar(provisions: list[Provision]) -> Mention | None:
    return next(
        (Mention(p.text, p.line) for p in provisions if p.condition.permission is Permission.NO), None
    )


def _covered(text: str) -> frozenset[Subject]:
    return frozenset(subject for subject, pattern in _COVERS.items() if pattern.search(text))


def _title(head: list[str]) -> Mention | None:
    """A title of the licence's own, which that of a standard licence is not."""
    for number, line in enumerate(head, 1):
        if _TITLE.search(line) and len(line) < 100 and not _NO_TITLE.search(line.strip()):
            return None if _STANDARD_TITLE.search(line) else Mention(line.strip(" \t\r#*="), number)
    return None


def _custom_name(title: Mention | None, basis: str | None, bar: Mention | None) -> str:
    name = title.text if title else f"custom, based on {basis}" if basis else "custom"
    return f"{name} (non-commercial)" if bar else name


def _blanked(text: str, spans: list[tuple[int, int]]) -> str:
    """The text with spaces in these places, so that the rest keeps its offsets and lines."""
    letters = list(text)
    for start, end in spans:
        letters[start:end] = re.sub(r"[^\n]", " ", text[start:end])
    return "".join(letters)
