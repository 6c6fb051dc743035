"""The conditions that a sentence sets, in English or Chinese. A bar is also read in German and French."""

import re
from collections.abc import Iterator

from valhalla.parse.text import line_at
from valhalla.records.answers.commercial import Condition, Permission
from valhalla.records.facts.licences import Provision

_SENTENCE_END = re.compile(r"(?<=[\w)\"”*]{2})(?<!etc)[.!?](?=[\s*])|[。！]|(?<![:：\s])[ \t]*+\n[ \t]*\n")
_NON = r"(?:non ?commercial(?:ly)?|not for profit|non ?profit)"
_STUDY = r"(?:research|academic|educational|evaluation|personal)"
_COMMERCE = (
    r"(?<!non )\b(?:commercially(?! reasonable)|commerciali[sz]\w+|commercial (?:\w+ ){0,3}?"
    r"(?:us(?:e|es|age)|purposes?|advantage|gain|exploitation|applications?|products?|rights|activit\w+))\b"
)
_COMMERCE_ZH = r"(?<!非)(?:商用|商业(?!秘密|机密|信誉)|[营盈]利)"
_LEAVE = r"(?:licen[sc]e|permission|consent|authori[sz]ation)"
_ONLY = r"(?<!not )\b(?:only|solely|exclusively|(?:limited|restricted) to|sole purpose of)"
_DOES = r"(?:use[ds]?|exercise|exploit\w*|utili[sz]e\w*|using|permit|allow|grant|authori[sz]e)"
_BARS = re.compile(
    "|".join(
        (
            # For non-commercial use only, or for research only.
            rf"{_ONLY} (?:(?:\w+ ){{0,7}}?(?:for|in|to) )?(?:\w+ ){{0,4}}?{_NON}",
            rf"{_NON} (?:\w+ ){{0,8}}?only\b",
            rf"{_ONLY} (?:\w+ ){{0,5}}?{_STUDY} (?:\w+ ){{0,3}}?(?:purposes?|use)\b",
            rf"{_STUDY} (?:\w+ ){{0,3}}?(?:purposes?|use) only\b|\bresearch only$",
            r"(?<!not )\b(?:limited|restricted) to (?:academic |scientific )?research\b",
            r"(?<!不)[仅只][^，；]{0,16}(?:非商[业用]|非[营盈]利|学术|研究(?!员)|科研)",
            # Commercial use is forbidden.
            rf"\b(?:not|never|cannot|prohibited from) (?:\w+ ){{0,3}}?{_DOES}\b.{{0,200}}?{_COMMERCE}",
            rf"\b(?:no|not for|(?<!not )(?:prohibits|forbids)|prohibited from(?: \w)?) (?:any )?{_COMMERCE}",
            rf"{_COMMERCE}.{{0,120}}?\b(?<!not )(?:prohibited|forbidden|disallowed)",
            rf"{_COMMERCE}.{{0,120}}?\bnot (?:permitted|allowed|authori[sz]ed|granted)",
            rf"{_COMMERCE} (?:\w+ ){{0,6}}?is not supported|\bnot be used for (?:profit|financial gain)",
            rf"(?<![不未])(?:禁止|严禁|不得|不可(?!转|再|撤|分)|不能|不允许|不支持|"
            rf"勿)[^，；]{{0,40}}{_COMMERCE_ZH}",
            rf"\bnot (?:be )?(?:used|available|licensed|permitted|allowed) (?:for|in) (?:any )?{_COMMERCE}",
            r"\bnot be used (?:outside|beyond|other than) (?:\w+ ){0,2}?research",
            r"\bany use (?:\w+ ){0,14}?without an express licen[sc]e (?:\w+ ){0,10}?prohibited",
            r"\b(?:nur|ausschließlich|lediglich) (?:\w+ ){0,6}?(?:nicht ?kommerziell|forschungszweck)",
            r"\b(?:nicht (?:\w+ ){0,3}?(?:für|zu)|keine) (?:kommerziell|gewerblich)",
            r"(?<!nicht )\b(?:kommerziell|gewerblich)\w* (?:\w+ ){0,8}?(?:untersagt|verboten|"
            r"nicht (?:gestattet|erlaubt))",
            r"\b(?:uniquement|exclusivement|seulement|réservée?) (?:\w+ ){0,6}?(?:non commercia|"
            r"fins de recherche)",
            r"\b(?:fins|usage|utilisation) non commerciale?s? (?:uniquement|exclusivement|seulement)",
            r"\b(?:pas|aucune?|interdite?) (?:\w+ ){0,8}?(?:fins|usage|utilisation|exploitation) commercia",
            r"\b(?:usage|utilisation|exploitation) commerciale? (?:\w+ ){0,8}?(?:interdit|pas autoris)",
        )
    )
)
_NEEDS_LICENCE = re.compile(
    rf"{_COMMERCE}.{{0,120}}?\b(?<!not )(?:requires?|"
    rf"(?:must|shall|should|needs? to) (?:\w+ )?(?:obtain|get|request|purchase|seek)) "
    rf"(?:\w+ ){{0,4}}?{_LEAVE}|commercial licen[sc]e is required|"
    rf"{_COMMERCE_ZH}[^；]{{0,20}}(?<![无不])[需须][^；]{{0,16}}(?:授权|书面)"
)
_REGISTERS = re.compile(
    r"\bregist(?:er|ration)|\bfill\w* (?:\w+ ){0,4}?form|questionnaire|\b(?:to apply|apply for)\b|"
    r"application (?:form|materials)|登记|问卷|注册|申请"
)
_ASKS = re.compile(
    r"\bfor (?:any )?commercial (?:use|usage|purposes?|licen[sc]\w+) (?:\w+ ){0,6}?(?:contact|reach out|"
    r"e ?mail)|"
    r"(?:商用|商业(?:使用|用途|授权))[^；]{0,12}联系"
)
_OF_COMMERCE = re.compile(rf"(?<!non )\bcommercial|{_COMMERCE_ZH}|application materials|申请材料")
_NO_NEED = re.compile(r"\b(?:no|not|t|without) (?:\w+ ){0,3}?(?:need|requir|regist|appl)|[无不][需须]|免申请")
# These bar it only in a licence that nowhere grants commercial use.
_GRANTS_LESS = re.compile(
    rf"(?<!including )\bfor (?:\w+ ){{0,5}}?{_NON} (?:\w+ ){{0,4}}?(?:purposes?|use|research)\b|"
    rf"{_NON} (?:\w+ ){{0,2}}?licen[sc]e|attribution {_NON}|\bby nc\b|非商业性?(?:使用|用途|目的|研究)|"
    rf"^{_NON}(?: use)?$|\b(?:is|are|remains?) (?:\w+ )?{_NON}$|"
    r"nicht ?kommerzielle\w? (?:zweck|nutzung)|fins non commerciales"
)
_GRANTS_STUDY = re.compile(
    r"\b(?:free|released|available|licensed|provided) (?:to use )?for (?:\w+ ){0,2}?(?:research|academic) "
    r"(?:\w+ ){0,2}?(?:purposes?|use|usage)\b"
)
_GRANTS_COMMERCE = re.compile(
    rf"(?<!non )\bcommercial (?:\w+ )?(?:and|or|and or|as well as) (?:for )?{_NON}|"
    rf"{_NON} (?:\w+ )?(?:and|or|and or|as well as) (?:limited |for )?commercial|"
    r"any purpose (?:even|including) (?:for )?commercial|"
    r"\bfor (?:both )?(?:academic|research)\w* and commercial|"
    r"\b(?:can|may) be (?:freely )?used (?:commercially|for commercial)|"
    rf"(?<!no ){_COMMERCE} (?:is|are) (?:also )?(?:permitted|allowed)|"
    rf"(?<!not )(?<!t )\b(?:permits?|allows?|supports?|(?:free|available|licensed|open) for) (?:free |both )?"
    rf"(?:(?:academic )?research (?:use )?and (?:free )?)?{_COMMERCE}|"
    r"(?<![不非许])(?:免费|允许|支持|可以?)(?:用于|进行)?商[用业]|(?<!非)商业[或和及与]非商业"
)
_BESIDE_THE_POINT = re.compile(
    "|".join(
        (
            # A cap leaves commercial use open below it.
            r"(?:more than|exceed\w*|greater than) (?:\w+ ){0,3}?\d|active users|annual revenue|月活|年收入",
            # Rules on names, and on training other models.
            r"\b(?:names?|trademarks?|logos?)\b.{0,80}(?:endorse|promot|advertis|publicity)",
            r"\bthese trademarks|商标|improve any|改进任何",
            # Definitions, and what the work was made for.
            r"\bmeans\b(?<!any means)|shall mean|(?:designed|developed) for",
            # How an edited GPL lets a binary be passed on without its source.
            r"only occasionally|only for non ?commercial distribution",
        )
    )
)
_AMOUNT = re.compile(r"\d|million|billion|[万亿]")
_CAPS = {
    Condition.USER_CAP: re.compile(
        r"active users|\b[md]au\b|[月日]活|活跃用户|monthly visits|"
        r"(?:more than|exceed\w*|fewer than) (?:\w+ ){1,4}?(?:users|staff|employees|devices|units)"
    ),
    Condition.REVENUE_CAP: re.compile(r"\brevenues?\b|年收入|营收|营业额"),
}
# A page of docs says such things as advice, so they count only in a licence's own text.
_IN_A_LICENCE = {
    Condition.TERRITORY: re.compile(
        r"(?:does not apply|void|not (?:being )?granted|not (?:be )?used?) (?:\w+ ){0,14}?european union|"
        r"excluding the territory|outside (?:of )?the territory|不适用于欧盟|仅[^，；]{0,8}境内"
    ),
    Condition.SHARE_ALIKE: re.compile(r"\b(?:must|shall) (?:\w+ ){0,8}?under the same (?:licen[sc]e|terms)"),
    Condition.USE_RESTRICTIONS: re.compile(
        r"(?:acceptable|prohibited) use|\brestrictions set forth in attachment|\bnot (?:to )?sell\b|"
        r"right to sell|"
        r"\b(?:not|cannot) (?:to |be )?used?\b.{0,200}?(?:military|unlawful|illegal|violat|improve any|"
        r"harm|compet)|"
        r"(?:不得|禁止|不要)[^；]{0,40}(?:军事|非法|违法|危害)"
    ),
    Condition.ATTRIBUTION: re.compile(
        r"prominently display|\b(?:must|shall) (?:\w+ )?(?:display|show)\b|"
        r"beginning of (?:\w+ ){0,5}?name|显著[^，；]{0,6}[标展注]"
    ),
}
_LONGEST_QUOTE = 200


def provisions_of_licence(text: str) -> list[Provision]:
    """The first clause of each condition. A grant that leaves commerce out bars it, unless another has it."""
    found: dict[Condition, tuple[int, str, float]] = {}
    implied, is_open = None, False
    for at, sentence in _sentences(text):
        words = words_of(sentence)
        hits = [*conditions_in(words)]
        hits += [(kind, m.start()) for kind, pattern in _IN_A_LICENCE.items() if (m := pattern.search(words))]
        if any(condition is Condition.ATTRIBUTION for condition, _ in hits):
            hits = [hit for hit in hits if hit[0] not in _CAPS]  # a size from which to give credit is no cap
        for condition, start in hits:
            found.setdefault(condition, (at, sentence, start / len(words)))
        is_open = is_open or allows_commerce(words) or any(condition in _CAPS for condition, _ in hits)
        # A title or a heading gives way to the clause itself.
        if (implied is None or not implied[1].rstrip().endswith((".", "。"))) and leaves_commerce_out(words):
            implied = at, sentence, 0.0
    if is_open and Condition.SEPARATE_LICENCE in found:
        found.setdefault(Condition.REGISTRATION, found.pop(Condition.SEPARATE_LICENCE))
    if implied and not is_open and all(condition.permission is not Permission.NO for condition in found):
        found[Condition.NON_COMMERCIAL] = implied
    return [_quoted(text, condition, *place) for condition, place in found.items()]


def conditions_in(words: str) -> Iterator[tuple[Condition, int]]:
    """The bars, caps and calls to register in one sentence, each with its offset."""
    if _AMOUNT.search(words):
        yield from (
            (cap, found.start()) for cap, pattern in _CAPS.items() if (found := pattern.search(words))
        )
    if _BESIDE_THE_POINT.search(words):
        return
    is_granted = allows_commerce(words)
    if not is_granted and (bar := _BARS.search(words)):
        is_study = not re.search(r"ommer[cz]|profit|gewerb|商|利|express", words)
        yield Condition.RESEARCH_ONLY if is_study else Condition.NON_COMMERCIAL, bar.start()
    elif _OF_COMMERCE.search(words) and not _NO_NEED.search(words):
        if found := _REGISTERS.search(words):
            yield Condition.REGISTRATION, found.start()
        elif found := _NEEDS_LICENCE.search(words):
            yield Condition.REGISTRATION if is_granted else Condition.SEPARATE_LICENCE, found.start()
        elif found := _ASKS.search(words):
            yield Condition.REGISTRATION, found.start()


def allows_commerce(words: str) -> bool:
    """Whether a sentence says that commercial use is allowed."""
    return bool(_GRANTS_COMMERCE.search(words)) and not _BESIDE_THE_POINT.search(words)


def leaves_commerce_out(words: str) -> bool:
    """Whether a sentence grants non-commercial use and no other."""
    return bool(_GRANTS_LESS.search(words)) and not (
        _BESIDE_THE_POINT.search(words) or allows_commerce(words)
    )


def grants_study_alone(words: str, paragraph: str) -> bool:
    """Whether a sentence grants use for research, and its paragraph offers no way to more."""
    is_open = (
        allows_commerce(paragraph) or _REGISTERS.search(paragraph) or _BESIDE_THE_POINT.search(paragraph)
    )
    return bool(_GRANTS_STUDY.search(words)) and not (is_open or re.search(r"\b(?:and|or) commercial", words))


def words_of(sentence: str) -> str:
    """Its words alone, in lower case, as the patterns here read them."""
    words = " ".join(re.findall(r"(?:[^\W_]|[，；])+", sentence.lower())).replace("no longer", "not")
    return re.sub(r"(?<=[\u3000-\uffff]) (?=[\u3000-\uffff])", "", words)


def quote(sentence: str) -> str:
    """On one line, and cut to a length that a report can show."""
    text = " ".join(sentence.split())
    return text if len(text) <= _LONGEST_QUOTE else f"{text[: _LONGEST_QUOTE - 1]}…"


def _quoted(text: str, condition: Condition, at: int, sentence: str, share: float) -> Provision:
    """A long sentence is quoted from just before the words that matter, at this share of its length."""
    start = int(share * len(sentence)) - _LONGEST_QUOTE // 3
    if len(sentence) <= _LONGEST_QUOTE or start <= 0:
        return Provision(condition, quote(sentence), line_at(text, at))
    start = max(sentence.rfind(" ", 0, start) + 1, start - 20)
    return Provision(condition, quote(f"…{sentence[start:]}"), line_at(text, at + start))


def _sentences(text: str) -> Iterator[tuple[int, str]]:
    start = 0
    for end in (*(found.end() for found in _SENTENCE_END.finditer(text)), len(text)):
        sentence = text[start:end].lstrip()
        yield end - len(sentence), sentence
        start = end
