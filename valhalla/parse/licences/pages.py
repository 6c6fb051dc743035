"""What a README or a model card says of licences: its sentences, tables and badges."""

import html
import re
import unicodedata
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from itertools import accumulate
from urllib.parse import unquote

from msgspec.structs import replace

from valhalla.parse.docs.markup import Block, BlockKind
from valhalla.parse.licences.commerce import (
    allows_commerce,
    conditions_in,
    grants_study_alone,
    leaves_commerce_out,
    quote,
    words_of,
)
from valhalla.parse.licences.subjects import Topic, topic_of
from valhalla.records.answers.commercial import Condition, Permission
from valhalla.records.facts.licences import Provision, Stipulation, Subject
from valhalla.records.licences.names import Named, by_name, commons_in, known_in, licence_in

_ON_TERMS = re.compile(r"(?i)licen[sc]|terms\b|copyright|commercial us|许可|协议|版权|授权|商用")
_WORTH_READING = re.compile(
    r"(?i)licen[sc]|commercial|research (?:\w+ ){0,3}only|(?:only|solely) (?:\w+ ){0,3}for|terms of|"
    r"apache|\bMIT\b|GPL|CC.BY|许可|协议|商[用业]|[仅只][供限用能可]"
)
# What these sections say is of the past, or of other people's work.
_ELSEWHERE = re.compile(
    r"(?i)\bnews\b|what.s new|updates?\b|change ?log|to-?do|roadmap|related|community|projects|"
    r"built (?:on|with)|third.party|新闻|更新|动态|友情|生态|第三方"
)
# These are mostly of other people too, unless a sentence says "our" or "this".
_ASIDE = re.compile(r"(?i)acknowledg|credits|thanks|citation|contribut|references|致谢|鸣谢|引用")
_STARTS_ITEM = re.compile(
    r"[\s>]*(?:[-*+•]\s|\d+[.)]\s|\||<(?:tr|li|p|h\d|summary)\b|\*\*[^*]{1,40}(?:\*\*:|:\*\*))"
)
_BADGE = re.compile(r"shields\.io/(?:badge/([^\s\"'?)>]{1,200})|static/v1\?([^\s\"')>]{1,300}))")
_IMAGE = re.compile(r"!\[[^\[\]]{0,200}\]\([^()]{0,1000}\)")
_IMAGE_TAG = re.compile(r"<img\s[^<>]{0,1000}>")
_LINK = re.compile(
    r"\[(?P<text>(?:[^\[\]]|\[[^\[\]]{0,20}\]){0,200})\] ?\((?P<to>[^()]{0,500})\)|"
    r"<a\s[^<>]{0,200}?href=[\"'](?P<href>[^\"']{0,500})[^<>]{0,300}>(?P<label>[^<]{0,200})|"
    r"(?P<bare>https?://[!-;=?-~]+)"
)
# A link's address stays in the text, after its words, between two characters that no page has.
_ADDRESS = re.compile("\x01([^\x02]*)\x02")
_TO_LICENCE = re.compile(r"(?i)licen[sc]e|copying|协议|许可")
_FILE_NAME = re.compile(r"(?<![\w/-])(?:[A-Z]+[_-])?LICEN[SC]E(?:[_-]\w+)*(?:\.(?:txt|md))?(?![\w-]| AGREE)")
_HUB_ID = re.compile(r"(?:huggingface|hf)\.co/(?!datasets|spaces|collections|papers)([\w.-]+/[\w.-]+)")
_SENTENCE_END = re.compile(r"(?<!e\.g)(?<!i\.e)(?<!\bInc)(?<!\bLtd)(?<!\betc)[.!?](?=\s|$)|。")
_JOINT = re.compile(r"(?i)[;；，—]|,(?= )(?! Version)|\s(?=(?:and|but|while|whereas)\s)")
_CONTRAST = re.compile(r"(?i)\s(?:but|while|whereas)\s(?=(?:\S+\s){1,3}(?:is|are|has|have|follows?)\s)")
_VERB = re.compile(r"(?i)licen[sc]|\bunder\b|subject to|governed|follow|released|许可|协议|开源|遵[循守]")
_PRONOUN = re.compile(r"\s*(?:They|These|Both|All)\b")
_OF_WEIGHTS = re.compile(r"(?i)model|.{0,30}模型|.{1,14}[ -]licen[sc]ed weights")
_FOR = re.compile(r"(?i)(?:\b(?:for|covers|applies to)\s|\(|适用于)([^()]{1,60})")
_DERIVED = re.compile(
    r"(?i)\b(?:(?:based|built|builds?|depends?|relies) (?:up)?on|"
    r"(?:adapted|borrowed|derived|taken|copied|modified|"
    r"(?:fine-?)?tuned|distilled|trained|initiali[sz]ed) from|"
    r"(?:we|it|project|repo\w*) (?:also )?(?:uses?|includes?|contains))\b.*\w|"
    r"(?:基于|使用了|参考了?|来自)\s*\w{2}"
)
_BASE = re.compile(
    r"\b(?:base|underlying|upstream|backbone|original) (?:language )?(?:models?|llms?)\b|基座|底座|基础模型|"
    r"原始?模型"
)
_EXCEPT = re.compile(r"(?i)\bexcept\b(?! (?:in|as|where))|\bexcluding\b|除了?[^，。]{1,40}外")
_ADVICE = re.compile(r"(?i)\b(?:intended|meant|recommend\w*|designed)\b(?! and licen)|旨在|建议")
# What no longer holds, or holds for others.
_NOT_SO = re.compile(r"(?i)\b(?:previously|formerly|used to be|unlike)\b[^,;]*")
_DENIED = re.compile(r"(?i)\b(?:not|no longer) (?:\w+ )?(?:by|under|to) (?:the )?$")
# A disclaimer of warranty only mentions the licences that other sentences apply.
_IN_PASSING = re.compile(r"(?i)\bas is\W{1,3}basis")
_CHANGE = re.compile(r"(?i)\bfrom\s.{1,40}?\sto\s")
_NO = re.compile(r"(?i)\W*(?:no\b|否|不)|.{0,3}[❌✗✘🚫]")
_MOST = 200  # statements of a page; a longer list is a catalogue of other people's models
_LONGEST_TITLE = 40  # a longer heading may be a sentence
_LONGEST = 4000  # characters of a paragraph that are read as one


def stipulations_in(blocks: Iterable[Block]) -> tuple[Stipulation, ...]:
    """Each place where a page puts something under terms."""
    page = _Page()
    for paragraph in _paragraphs(blocks):
        if len(page.found) < _MOST:
            page.read(paragraph)
    return tuple(page.found)


def stipulations_in_text(text: str, line: int) -> tuple[Stipulation, ...]:
    """The same for a paragraph of a licence file."""
    lines = (Block(BlockKind.PROSE, each, number) for number, each in enumerate(text.split("\n"), line))
    return stipulations_in([Block(BlockKind.HEADING, "Licence", 0, level=1), *lines])


def _paragraphs(blocks: Iterable[Block]) -> Iterator[list[Block]]:
    """Wrapped lines together; a heading, an item of a list and a row of a table each apart."""
    held: list[Block] = []
    size = 0
    for block in _without_false_headings(blocks):
        goes_on = held and held[-1].kind is block.kind is BlockKind.PROSE and block.line - held[-1].line <= 1
        if held and not (goes_on and size < _LONGEST and not _STARTS_ITEM.match(block.text)):
            yield held
            held, size = [], 0
        if block.kind is not BlockKind.CODE:
            held.append(block)
            size += len(block.text)
    if held:
        yield held


def _without_false_headings(blocks: Iterable[Block]) -> Iterator[Block]:
    """Dashes under a paragraph make all of it a heading. On line 2, that is a card's front matter."""
    for block in blocks:
        if block.kind is not BlockKind.HEADING or "\n" not in block.text:
            yield block
        elif block.line != 2:
            *lines, last = block.text.split("\n")
            yield from (
                Block(BlockKind.PROSE, text[:_LONGEST], at) for at, text in enumerate(lines, block.line)
            )
            yield block._replace(text=last, line=block.line + len(lines))


class _Page:
    """Reads in order, since a heading, a lead-in or a table's header says what the next is about."""

    def __init__(self) -> None:
        self.found: list[Stipulation] = []
        self._title = ""
        self._headings: dict[int, str] = {}
        self._is_formal = self._is_elsewhere = False
        self._is_aside = self._is_notice = False
        self._lead = Topic()  # the heading's
        self._list_lead = Topic()
        self._header: list[str] | None = None

    def read(self, blocks: list[Block]) -> None:
        raw = " ".join(block.text for block in blocks)
        if blocks[0].kind is BlockKind.HEADING or re.match(r"\s*<h\d", raw):
            self._enter(_bare(_plain(raw[:_LONGEST])), blocks[0].level or int(raw.lstrip()[2]))
            if len(raw) < _LONGEST_TITLE and not known_in(raw):
                return
        if len(cells := re.split(r"(?<!\\)\||</t[dh]>", raw.strip().strip("|"))) < 2 or self._is_elsewhere:
            self._header = None
        elif self._read_row(cells, blocks[0].line):
            return
        if self._is_elsewhere or not (self._is_formal or _WORTH_READING.search(raw)):
            return
        for block in blocks:
            for badge in _BADGE.finditer(block.text):
                self._read_badge(unquote(badge[1] or badge[2]), block.line)
        self._read_prose(blocks)

    def _enter(self, heading: str, level: int) -> None:
        self._title = self._title or heading.lower()
        self._headings = {at: text for at, text in self._headings.items() if at < level} | {level: heading}
        # The page's title is no section.
        path = [text for text in self._headings.values() if text.lower() != self._title] or [heading[:30]]
        self._is_formal = any(map(_ON_TERMS.search, path))
        is_own_terms = _ON_TERMS.search(heading) and not re.search(r"(?i)third.party|第三方", heading)
        self._is_elsewhere = any(map(_ELSEWHERE.search, path)) and not is_own_terms
        self._is_aside = any(map(_ASIDE.search, path)) and not is_own_terms
        self._is_notice = bool(re.search(r"(?i)disclaimer|notice|声明", heading))
        self._list_lead = Topic()
        self._lead = Topic(topic_of(heading).subjects) if self._is_formal else Topic()
        if any(re.match(r"(?i)\W*(?:data(?:sets?)?\b(?! and)|数据)", text) for text in path):
            self._lead = Topic(frozenset({Subject.OTHER}))

    def _read_badge(self, address: str, line: int) -> None:
        text = (
            re.sub(r"(?<!-)-(?!-)|&(?:amp;)?message=", ": ", address, count=1)
            .replace("--", "-")
            .replace("_", " ")
        )
        label, _, value = text.removeprefix("label=").partition(": ")
        value = re.sub(r"-[#\w.]+$|&.*", "", value)
        if _ON_TERMS.search(label) and (named := licence_in(value) or licence_in(f"{value} License")):
            topic = Topic(topic_of(label).subjects)
            self._add(Stipulation(frozenset(), line, f"{label}: {value}", licence=named.name), topic)

    def _read_row(self, raw: list[str], line: int) -> bool:
        """Whether it belongs to a table with a column for licences."""
        if self._header is None:
            titles = [_bare(_plain(cell)).strip() for cell in raw]
            is_on_terms = [len(title) < 30 and bool(_ON_TERMS.search(title)) for title in titles]
            self._header = titles if any(is_on_terms[1:]) else []
            return bool(self._header)
        if not self._header:
            return False
        cells = [_plain(cell).strip() for cell in raw]
        first = _bare(cells[0]).strip()
        topic = topic_of(first)
        if topic.names or not topic.subjects:
            ids = _HUB_ID.findall(" ".join(raw))[:1]
            kind = topic.subjects or topic_of(", ".join(self._header[:1])).subjects - {Subject.OTHER}
            if re.search(r"(?i)data|数据", self._header[0]):
                kind = frozenset({Subject.OTHER})
            topic = Topic(kind or frozenset({Subject.WEIGHTS} if ids else ()), (first[:80], *ids))
        # Cells that span rows are missing on the left.
        for title, cell in zip(reversed(self._header[1:]), reversed(cells), strict=False):
            text = f"{first}: {_bare(cell)}"
            if re.search(r"(?i)commercial|商用", title) and _NO.match(cell):
                bar = Provision(Condition.NON_COMMERCIAL, quote(f"{title}: {cell}"), line)
                self._add(Stipulation(frozenset(), line, text, provisions=(bar,)), topic)
            elif _ON_TERMS.search(title) and (said := _terms_in(cell, line, is_formal=True)):
                column = topic_of(title).subjects
                self._add(
                    replace(said[0], text=quote(text)), topic._replace(subjects=column or topic.subjects)
                )
        return True

    def _read_prose(self, blocks: list[Block]) -> None:
        # An image's tag may be wrapped over lines, which keep their numbers.
        whole = _IMAGE_TAG.sub(
            lambda tag: "\n" * tag[0].count("\n"), "\n".join(block.text for block in blocks)
        )
        lines = [_plain(line) for line in whole.split("\n")]
        text, starts = " ".join(lines), list(accumulate((len(line) + 1 for line in lines), initial=0))
        label = re.match(r"[^:.]{0,40}:|[^:.]{0,24}$", text)
        is_formal = self._is_formal or bool(label and _ON_TERMS.search(label[0]))
        topic, sentence = self._list_lead or self._lead, ""
        for start, end in _spans(text, _SENTENCE_END):
            before, sentence = sentence, text[start:end]
            if not (is_formal or _WORTH_READING.search(sentence)) or _is_passing(sentence):
                continue
            line = blocks[bisect_right(starts, end - len(sentence.lstrip())) - 1].line
            clauses = list(_clauses(_in_force(sentence), line, is_formal))
            if self._is_formal and not clauses and grants_study_alone(words_of(sentence), words_of(text)):
                limit = Provision(Condition.RESEARCH_ONLY, quote(_bare(sentence)), line)
                at = max(sentence.lower().find(" for "), 0)
                clauses = [(sentence, Stipulation(frozenset(), line, "", provisions=(limit,)), at)]
            paired = _paired(clauses) if re.search(r"(?i)respectively|分别", sentence) else []
            for place, (clause, statement, at) in enumerate(clauses):
                own = paired[place] if paired else _topic(clause, at, statement)
                if not own and _PRONOUN.match(clause):
                    parts = (topic_of(part).subjects for part in reversed(_bare(before).split(", and ")))
                    own = Topic(next(filter(None, parts), frozenset()), topic.names)
                # A cap or a call to register goes on about the last subject, whatever names it drops.
                is_passing = not (own.subjects or statement.licence or statement.link) and all(
                    p.condition.permission is Permission.CONDITIONAL for p in statement.provisions
                )
                topic = topic if is_passing else own or topic
                if topic or is_formal or re.match(r"(?i)\W*(?:licen[sc]ed|released) under", clause):
                    said = replace(
                        statement, text=quote(_bare(sentence)), is_formal=is_formal or self._is_notice
                    )
                    self._add(said, topic)
        if self._is_formal and (text.rstrip().endswith(":") or len(text.split()) <= 3):
            last = topic_of(_bare(_SENTENCE_END.split(text)[-1]))
            self._list_lead = last if last.subjects else topic
        elif not _STARTS_ITEM.match(blocks[0].text):
            self._list_lead = Topic()

    def _add(self, statement: Stipulation, topic: Topic) -> None:
        stems = (stem[0].lower() for name in topic.names if (stem := re.match(r"[A-Za-z]{3,}", name)))
        is_ours = topic.is_ours or any(
            stem in re.findall("[a-z]+", self._title.partition(":")[0]) for stem in stems
        )
        if self._is_aside and not topic.is_ours:
            return
        subjects = topic.subjects or frozenset({Subject.PROJECT})
        if Subject.WEIGHTS not in subjects:  # an exception for some files does not vary the terms by model
            kept = tuple(p for p in statement.provisions if p.condition is not Condition.BY_MODEL)
            statement = replace(statement, provisions=kept)
        self.found.append(replace(statement, subjects=subjects, names=topic.names, is_ours=is_ours))


def _is_passing(sentence: str) -> bool:
    return bool(_IN_PASSING.search(sentence)) and not any(conditions_in(words_of(sentence)))


def _paired(clauses: list[tuple[str, Stipulation, int]]) -> list[Topic]:
    """In "the code and the weights are under A and B, respectively", one subject for each."""
    head = _bare(clauses[0][0][: clauses[0][2]]) if clauses else ""
    topics = [topic for part in _JOINT.split(head) if (topic := topic_of(part)).subjects]
    return topics if len(topics) == len(clauses) > 1 else []


def _in_force(sentence: str) -> str:
    return _CHANGE.sub(lambda found: "" if licence_in(found[0]) else found[0], _NOT_SO.sub("", sentence))


def _clauses(sentence: str, line: int, is_formal: bool) -> Iterator[tuple[str, Stipulation, int]]:
    """A sentence is cut after a part that sets terms, if what follows has terms and a subject too."""
    spans: list[tuple[int, int]] = []
    start = 0
    for piece, end in _spans(sentence, _JOINT):
        if not (said := _terms_in(sentence[piece:end], line, is_formal)):
            continue
        clause = sentence[start:end]
        is_named = said[0].licence or said[0].link
        if spans and not (is_named or _topic(clause, piece - start + said[1], said[0]).subjects):
            start = spans.pop()[0]
        spans.append((start, end))
        start = end
    last = spans.pop()[0] if spans else 0
    for start, end in (*spans, (last, len(sentence))):
        if said := _terms_in(sentence[start:end], line, is_formal):
            yield sentence[start:end], *said


def _terms_in(clause: str, line: int, is_formal: bool) -> tuple[Stipulation, int] | None:
    """The terms that a clause sets, and where its words for them start."""
    text = _ADDRESS.sub(lambda found: " " * len(found[0]), clause)
    words = words_of(text)
    is_on_terms = is_formal or _VERB.search(text)
    addresses = [found for found in _ADDRESS.finditer(clause) if is_on_terms]
    named: Named | None = licence_in(text) if is_on_terms or "CC" in text else None
    named = named or next((c._replace(start=a.start()) for a in addresses if (c := commons_in(a[1]))), None)
    if named and _DENIED.search(text[max(0, named.start - 40) : named.start]):
        named, addresses = None, []
    link = next(iter(addresses), None) or (_FILE_NAME.search(text) if is_formal else None)
    conditions = [condition for condition, _ in conditions_in(words)]
    if not conditions and leaves_commerce_out(words) and not (named and "NC" in named.name):
        conditions = [Condition.NON_COMMERCIAL]
    if not is_formal:
        # Elsewhere, these are advice, an offer or talk of the market.
        is_advice = _ADVICE.search(text) and not re.search(r"(?i)non.?commercial|prohibit|禁止|不得", text)
        is_offer = re.search(r"(?i)contact|reach out|mail|联系", text) or not re.search(
            r"commercial|商", words
        )
        conditions = [
            c for c in conditions if not (is_advice or (is_offer and c.permission is Permission.CONDITIONAL))
        ]
    if is_on_terms and _BASE.search(words) and _TO_LICENCE.search(text):
        conditions.append(Condition.BASE_MODEL)
    excepted = _EXCEPT.split(text, maxsplit=1)[1:]
    if named and excepted and topic_of(excepted[0].partition(")")[0]).subjects != {Subject.OTHER}:
        conditions.append(Condition.BY_MODEL)
    is_free = allows_commerce(words)
    if not (named or link or conditions or is_free):
        return None
    provisions = tuple(Provision(condition, quote(text), line) for condition in conditions)
    address = link[link.lastindex or 0] if link else None
    statement = Stipulation(
        frozenset(), line, "", (), False, named and named.name, address, provisions, is_free
    )
    verb = re.search(r"(?i)(?:non.?)?commercial|商[用业]|非商", text) or re.search(
        r"(?i)research|academic|[仅只]", text
    )
    marks = [named.start] if named else []
    marks += [found.start() for found in (link, verb if conditions or is_free else None) if found]
    return statement, min(marks, default=len(clause))


def _topic(clause: str, at: int, statement: Stipulation) -> Topic:
    """By the words before the terms, or else by those after them."""
    head, tail = _bare(clause[:at]), _bare(clause[at:])
    # In "A has the same licence but B has another", the terms are B's.
    last = _CONTRAST.split(head)[-1]
    head = last if topic_of(last).names and _VERB.search(last) else head
    label, colon, rest = head.rpartition(":")
    if colon:  # either "Note: the weights are" or "Weights: the"
        after_colon = topic_of(rest)
        head = rest if after_colon.subjects or (after_colon and re.search(r"\b(?:is|are)\b", rest)) else label
    rule = _EXCEPT.split(head)[0]
    topic = topic_of(rule if topic_of(rule).subjects else head)
    named = by_name(statement.licence) if statement.licence else None
    is_derived = _DERIVED.search(head)
    if is_derived and re.search(r"(?i)\b(?:which|whose|originally)\b|\($|其", head):
        # The limits of what it is made from pass on to weights, while a free licence says nothing of them.
        is_limit = statement.provisions or not named or named.conditions
        if not (is_limit and (Subject.WEIGHTS in topic.subjects or (named and named.for_models))):
            return Topic(frozenset({Subject.OTHER}))
    if topic.subjects - {Subject.PROJECT}:
        return topic
    if named and not is_derived and _OF_WEIGHTS.match(tail):
        return topic._replace(subjects=frozenset({Subject.WEIGHTS}))
    after = _FOR.search(tail) if named or statement.link else re.search(r"(?i)\b(?:of|use) (.*)", tail)
    later = topic_of(after[1]) if after and not re.search(r"(?i)details|more|file", after[1]) else Topic()
    return later if later.subjects else topic


def _spans(text: str, end: re.Pattern[str]) -> Iterator[tuple[int, int]]:
    ends = [found.end() for found in end.finditer(text)]
    return ((a, b) for a, b in zip([0, *ends], [*ends, len(text)], strict=True) if text[a:b].strip())


def _plain(line: str) -> str:
    """Without markup. Only a link to a licence keeps its address."""

    def linked(found: re.Match[str]) -> str:
        address = (found["to"] or found["href"] or found["bare"] or "").strip("<> ")
        words = found["text"] or found["label"] or ""
        is_kept = (
            _TO_LICENCE.search(unquote(address))
            and "#" not in address[:1]
            and (words.strip() or found["bare"] or commons_in(address))
        )
        return f"{words}\x01{address.replace(' ', '%20')}\x02" if is_kept else words

    text = _LINK.sub(linked, _IMAGE.sub("", line.replace("\x01", "").replace("\x02", "")))
    text = re.sub(r"<br ?/?>", ". ", text)
    text = re.sub(r"<[^<>]{0,1000}>|[*`]|^[\s>#]*(?:[-+•]|\d+[.)])?\s", "", text).replace("|", ":")
    # Full-width letters and signs, but for the two at which a Chinese sentence is cut.
    return re.sub(
        r"[^，；]+", lambda part: unicodedata.normalize("NFKC", part[0]), html.unescape(text)
    ).replace("‐", "-")


def _bare(text: str) -> str:
    return re.sub("\x01[^\x02]*\x02?", "", text)
