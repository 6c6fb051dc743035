"""Reads what a page says of GPUs: each amount, what it is an amount of, and what it is said to be for."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain, islice, pairwise

from msgspec.structs import replace

from valhalla.parse.docs.markup import Block
from valhalla.parse.docs.passages import Cell, Paragraph, Setting, passages
from valhalla.records.answers.fit import ANNOUNCED, ANY_GPU, NO_GPU
from valhalla.records.facts.hardware import OPTIONAL, SIZE, SUPPOSED, Force, Statement


def _words(pattern: str) -> re.Pattern[str]:
    """With ASCII's word boundaries, since Chinese runs straight into Latin words."""
    return re.compile(pattern, re.IGNORECASE | re.ASCII)


# One character for one, so that positions hold for the text as it was written.
_NARROW = {wide: wide - 0xFEE0 for wide in range(0xFF01, 0xFF5F)} | {ord("×"): ord("x"), ord("–"): ord("-")}
_CARD = (
    r"(?<![a-wyz\d-])(?:[AHV]100|[AH]800|G?[HB]200|H20|A10G?|A40|A[456]000|L40S?|L20|(?-i:[TL]4)|P100|"
    r"K80|P40|Titan (?:Xp?|V|RTX)|TPU[ -]?v\d[ep]?|"
    r"[RG]TX[ -]?(?:PRO )?A?\d{4}(?: ?Ti)?|[2-5]0[6-9]0(?: ?Ti)?|MI\d{3}X?)s?(?![a-wyz\d]|\.\d)"
)
_NAMES_CARD = _words(
    rf"{_CARD}|\b(?-i:Turing|Ampere|Hopper|Blackwell)\b|compute capability\D{{,12}}\d\d?\.\d|"
    r"\b[2-5]0(?:XX|00.series)"
)
_OR_LATER = _words(r"or (?:newer|later|higher|above)|\bonly\b|及?以上")
_ON_NEEDS = _words(r"requirement|prerequisite|\brequires:|要求")
_SKIPPABLE = _words(r"\boptional\b|可选")
_ON_IMAGES = _words(r"docker|container|容器|镜像")
_OF_EXTRA = _words(r"\bif\b|option|flash|\bFA\d|fp8|如果|可选")
_MAY_SAY = _words(rf"[CG]PU|VRAM|显存|显卡|memory|{_CARD}")
_NUMBER = r"\d{1,3},\d{3}|\d{1,6}(?:\.\d{1,3})?"
_AMOUNT = _words(
    rf"(?<![a-wyz\d.])(?:({_NUMBER}) ?(?:GB?)? ?[-~] ?)?({_NUMBER})\+?[ -]?"
    r"(Gi?Bs?|gig(?:abyte)?s?|G|Mi?B)(?![a-wyz]|\d|/s)"
)
_BARE_AMOUNT = _words(rf"[~<>≈≥ ]*()({_NUMBER})\+?()")
_UNIT = _words(r"\b(?:Gi?B|Mi?B)\b|(?<=\()G(?=\))")
_COUNT = _words(
    rf"(?<![\w.])(\d{{1,3}}) ?(?:[x*张块卡] ?| )(?:NVIDIA )?(?:{_CARD}|GPUs|\d+ ?G)|"
    rf"(?:GB?\)?|{_CARD}) ?[x*] ?(\d{{1,2}})\b"
)
# What an amount is an amount of. The groups are tried in this order at each position.
_NOUN = _words(
    r"(?P<gpu>\bV-?RAM|\b(?:GPU|video|graphics?|CUDA|device)[ -]?(?:mem\w*|RAM|内存)|显存|"
    r"\b(?:RAM|memory) (?:on|of|per|in) (?:\w+ )?GPU|GPU usage)|"
    r"(?P<host>\b(?:system|host|CPU|main|unified|shared)[ -](?:RAM|mem\w*)|\bCPUs?\b|内存|\bswap|\bshm|"
    r"\bRSS\b|\b(?:non?|without)[ -]GPU|非GPU)|"
    r"(?P<ram>\bD?RAM\b)|"
    r"(?P<disk>\b(?:disk|storage|space|SSD|download\w*|files?|(?<!batch )(?<!batch_)size|datasets?|data)\b|"
    r"硬盘|磁盘|空间|存储|大小|文件|下载|数据|体积)|"
    rf"(?P<card>\bGPUs?\b|\bcards?\b|显卡|[单张]卡|{_CARD})|(?P<memory>\bmem(?:ory)?\b)"
)
_SENTENCE_END = re.compile(r"(?<!e\.g)(?<!i\.e)(?<!pprox)(?<!\b[Mm]in)[.!?][*_)\"]{,2}(?: |$)|[。！？]")
_CLAUSE_END = _words(
    r",(?!\d{3})|[;、]|(?= (?:and|while|whereas|but|or) (?!more|above|higher|larger|less|lower))|(?=而)"
)
_QUALIFIES = _words(r" ?(?:for|with|when|using|via|by|if|depending)\b")
_NEAR = 28  # characters after an amount in which its noun stands, as in "of free dedicated GPU memory"
_DIFFERENCE = _words(
    r"(?:\bsav\w+|\bextra|\badditional|\banother|\bby|节省|节约|减少|额外\w{,2}|降低了?)\W{,2}"
    r"(?:about |around |up to |约)?\W{,2}$"
)
_BEFORE_CHANGE = _words(r"(?:\bfrom|从|由|instead of)\W{,2}(?:about |over )?$")
_BELOW = _words(
    r"(?:less|lower|fewer|smaller) than|\b(?:under|below|within)\b|or (?:less|lower)|<|≤|"
    r"小于|低于|不足|不到|以下|以内"
)
_SUPPOSES = _words(
    r"(?:\bif\b|\bfor (?:GPUs|cards|users|devices)\b|\bfor an?\b(?= $)|如果|若|对于)"
    r"(?:(?!then|则|需要|need)[^,;:])*$"
)
_AT_MOST = _words(r"as (?:few|little|low) as|(?:less|no more) than|\bunder\b|\bwithin\b|<|≤|不到|以内")
_AT_LEAST = _words(
    r"at least|\bmin(?:imum|imal)?\b|or (?:more|above|higher)|>=? ?\d|≥|B\+|\d\+ ?G|至少|最[低少小]|以上"
)
_TAKES = _words(
    r"\bpeak|consum|\busage|\buses\b|occup|footprint|\b(?:takes?|costs?) [^,]{,16}\d ?G|占用|消耗|峰值"
)
_TIMED = _words(
    r"\btest(?:ed|s)?\b|measur|profil|benchmark|\bspeed|throughput|latency|\bRTF\b|\bfps\b|tokens?/s|"
    r"experiment|\b(?:seconds?|minutes|hours?|days?|trained)\b|\bwe (?:use|ran|run|train)|"
    r"测试|实测|速度|耗时|配置"
)
_WILL_DO = _words(r"\b(?:runs?|running|works?|fits?|enough|sufficient|support\w*)\b|可|支持|足够|能")
# The first that matches decides: "we recommend at least" recommends.
_FORCES = (
    (Force.RECOMMENDED, _words(r"recommend|suggest|ideal|prefer|\bbest\b|optimal|推荐|建议")),
    (Force.ENOUGH, _AT_MOST),
    (Force.MINIMUM, _AT_LEAST),
    (Force.USED, _TAKES),
    (Force.MINIMUM, _words(r"requir|\bneed|demand|\bmust\b|\bassum|prerequisite|需|要求")),
    (Force.OWN_CARD, _TIMED),
    (Force.ENOUGH, _WILL_DO),
)
_ABOUT = _words(r"\b(?:about|around|approx\w*\.?|roughly) ?$|[~≈约]$|大概 ?$|约 ?$")
_TRAINING = _words(
    r"(?<!pre)(?<!pre-)train(?!ed (?:model|weight|checkpoint)|ing-free)|pre-?train(?!ed)|fine-? ?tun(?!ed)|"
    r"\bQ-?LoRA|\bSFT\b|reproduc|(?<!预)训练|微调"
)
_INFERENCE = _words(r"inferenc|\binfer\b|generat(?:e|ing)\b|\bdemo\b|deploy|推理|部署")
_OPTION = _words(
    r"\b(?:int|fp|nf|q)[48]|\b[48][ -]?bits?|quanti[sz]|\bgguf|\bawq|\bgptq|offload|\btiling|"
    r"low[ _-]?(?:vram|mem|res)|smaller (?:version|model|card)|(?<![\w-])--[a-z][\w-]+|"
    r"\bAMD\b|ROCm|\bMac(?:OS|Book|s)?\b|\bApple|\bMPS\b|comfyui|ollama|量化|卸载|(?<!最)低显存"
)
_NO_OPTION = _words(
    r"default|\bwithout\b|\bw/o\b|\bdisabl|\boff\b|关闭|\bnot? (?:support|us|quant)|默认|[不未][开使启支]"
)
_WILL_NOT_DO = _words(
    r"(?:\bnot|n't|cannot) (?:be )?(?:possible|enough|sufficient|run|fit|work|supported|tested)|insufficient|"
    r"不够|无法|不能|不支持"
)
_FULL_PRECISION = _words(r"\b(?:bf|fp|float)(?:16|32)")
_OF_GPUS = _words(r"peak|offload")
_IS_NAME = _words(r"[a-z]{2}|\d[BM]|[一-鿿]")
_POINTS_BACK = _words(r"\b(?:this|above) (?:command|script|example)|上述|以上命令")
_NEWS = _words(r"\bnews\b|\bupdates?\b|what's new|change ?log|release notes|新闻|更新|动态|日志")
# Under these, figures are of other projects or of days to come.
_ELSEWHERE = _words(
    r"to-?do|roadmap|\bplan\b|communit|"
    r"third[- ]party|related|acknowledg|projects|ecosystem|"
    r"计划|社区|友情|致谢|第三方|生态"
)
_DATED = _words(r"\W{,12}(?:20\d\d[-/.年]|\d\d?/\d\d?\b|[A-Z][a-z]{2,8}\.? \d\d?,? 20\d\d)")
_LISTS_PROJECT = re.compile(r"\s*(?:[-*+]|\d+\.) \W{,4}\[[^\]]{1,80}\]\(https?://github\.com")
_ANY_GPU = r"(?:(?:NVIDIA|CUDA)[\w -]{,24} )?GPUs?\b"
_ASKS_GPU = _words(
    rf"\b(?:requires?|needs?|must have) (?:[\w-]+ ){{,6}}{_ANY_GPU}|"
    rf"{_ANY_GPU}[^.,]{{,24}} (?:is|are) (?:required|needed)|需要[^，。]{{,12}}(?:GPU|显卡)"
)
_ADVISES_GPU = _words(rf"recommend (?:\w+ ){{,3}}an? {_ANY_GPU}|{_ANY_GPU} is (?:\w+ )?recommended")
_LISTS_GPU = _words(rf"{_ANY_GPU}|NVIDIA 显卡")
_ADVISES = _words(
    r"\b(?:no|not|without|or|recommend\w*|may|can|multi\w*|more|\w*docker\d?)\b|n't|[不无]需|推荐|建议"
)
_OFFERS_CPU = _words(
    r"\b(?:runs?|running|works?|supports?|compatible|inference)\b[^.]{,40}\bCPUs?\b|"
    r"\bCPU[- ](?:only|inference|support)|"
    r"\bswitch to CPU|\bCPU or (?:an? )?(?:NVIDIA )?GPU|\bGPU or CPU|"
    r"支持[^，。]{,8}CPU"
)
_DENIES = _words(
    r"\b(?:no|not|cannot|never)\b|n't|offload|CPUs?[ -](?:thread|core)|\d[ -](?:thread|core)|memory|\bRAM|"
    r"tested|\bif\b|不"
)
_LARGEST_GB = 2000  # several nodes; a larger number is of something else
_CONTEXT = 150  # characters, about one long clause
_LONGEST_QUOTE = 100
_MOST = 400  # a page with more is a table of benchmarks, whose start is telling enough


def statements_in(blocks: Sequence[Block]) -> tuple[Statement, ...]:
    """What the page says of the GPUs for its own project."""
    if not any(_MAY_SAY.search(block.text) for block in blocks):
        return ()
    found = (
        statement
        for passage in passages(blocks)
        if _AMOUNT.search(text := passage.text.translate(_NARROW))
        or (
            _UNIT.search(" ".join((passage.column, passage.row[0], passage.setting.lead)))
            if isinstance(passage, Cell)
            else _NAMES_CARD.search(text)
        )
        if not any(map(_ELSEWHERE.search, passage.setting.headings))
        for statement in _in_passage(passage, text)
    )
    return tuple(dict.fromkeys(islice(chain(found, _on_devices(blocks)), _MOST)))


def _in_passage(passage: Cell | Paragraph, text: str) -> Iterator[Statement]:
    found = _in_cell(passage, text) if isinstance(passage, Cell) else _in_prose(passage, text)
    if not (_DATED.match(text) or any(map(_NEWS.search, passage.setting.headings))):
        return found
    # News tells of a later variant or of someone's port as often as of the main recipe.
    needs = (each for each in found if each.gb and each.force is not Force.OWN_CARD)
    return (replace(each, option=ANNOUNCED) for each in needs)


def _on_devices(blocks: Sequence[Block]) -> Iterator[Statement]:
    """Sentences that ask for a GPU of any kind, or offer the CPU."""
    for paragraph in (each for each in passages(blocks) if isinstance(each, Paragraph)):
        text, above = paragraph.text.translate(_NARROW), (paragraph.setting.lead, *paragraph.setting.headings)
        if "PU" not in text.upper() and "显卡" not in text:
            continue
        if any(_ELSEWHERE.search(each) or _NEWS.search(each) for each in above[1:]) or _LISTS_PROJECT.match(
            paragraph.raw
        ):
            continue
        # What an image or an optional step needs, the code itself may not.
        is_aside = any(_ON_IMAGES.search(each) or _SKIPPABLE.search(each) for each in above[1:2])
        for start, end in _pieces(_SENTENCE_END, text):
            sentence = text[start:end]
            is_listed = len(sentence) < _LONGEST_QUOTE and any(map(_ON_NEEDS.search, above[:2]))
            is_extra = is_aside or (_OF_EXTRA.search(sentence) and "must have" not in sentence)
            asked = _ASKS_GPU.search(sentence) or (_LISTS_GPU.search(sentence) if is_listed else None)
            if asked and not (_ADVISES.search(sentence) or is_extra or _TIMED.search(sentence)):
                found, force, card = asked, Force.MINIMUM, ANY_GPU
            elif (offered := _OFFERS_CPU.search(sentence)) and not _DENIES.search(sentence):
                found, force, card = offered, Force.ENOUGH, NO_GPU
            elif (advised := _ADVISES_GPU.search(sentence)) and not _DENIES.search(sentence):
                found, force, card = advised, Force.RECOMMENDED, ANY_GPU
            else:
                continue
            if not (_AMOUNT.search(sentence) or _NAMES_CARD.search(sentence)):
                line, quote = (
                    paragraph.line_at(start + found.start()),
                    _quote(paragraph.text[start:end], found.start()),
                )
                yield Statement(line, quote, None, force, _is_training(sentence, *above), "", "", card=card)


def _in_prose(paragraph: Paragraph, text: str) -> Iterator[Statement]:
    setting = paragraph.setting
    if _LISTS_PROJECT.match(paragraph.raw):
        return
    above = (setting.lead, *setting.headings)
    says_ram = any(noun["gpu"] and noun[0].startswith("RAM") for noun in _NOUN.finditer(text))
    for start, end in _pieces(_SENTENCE_END, text):
        sentence, written = text[start:end], paragraph.text[start:end]
        around = (sentence, text[:start][-_CONTEXT:], *above)
        is_said = False
        for amount, scope in _scopes(sentence):
            noun = _noun_beside(amount) or _noun_in(*above[:2])
            if (noun == "memory" and _is_on_gpu(scope, sentence, *above[:2])) or (noun == "ram" and says_ram):
                noun = "gpu"
            if noun in ("gpu", "card") and (gb := _gb(amount, amount[3])):
                is_said = True
                before = sentence[max(0, amount.start() - _CONTEXT) : amount.start()]
                # A caption may tell what was timed in one sentence, and on which card in the next.
                is_rig = _NAMES_CARD.search(scope) and noun == "card" and _TIMED.search(around[1])
                told = _force(scope, sentence)
                if told is None:
                    told = Force.OWN_CARD if is_rig else _force(*above[:2])
                force, option = _qualified(told, noun, scope, before, setting)
                yield Statement(
                    paragraph.line_at(start + amount.start()),
                    _quote(written, amount.start()),
                    gb,
                    force,
                    _is_training(scope, *around),
                    option,
                    _about(scope, sentence, setting),
                    _cards(scope),
                    card=named[0] if (named := _NAMES_CARD.search(scope)) else "",
                )
        if not is_said and (card := _NAMES_CARD.search(sentence)):
            line, quote = paragraph.line_at(start + card.start()), _quote(written, card.start())
            is_asked = _OR_LATER.search(sentence) or any(map(_ON_NEEDS.search, above[:2]))
            is_timed = _TIMED.search(sentence)
            if _OF_EXTRA.search(sentence) and not is_timed:
                continue  # advice for the owners of some card is neither a need nor what the authors used
            force = Force.MINIMUM if is_asked and not is_timed else Force.OWN_CARD
            yield Statement(line, quote, None, force, _is_training(*around), "", "", card=card[0])


def _in_cell(cell: Cell, text: str) -> Iterator[Statement]:
    """The amount's noun heads its column, or its row where the models are the columns."""
    setting, column = cell.setting, cell.column.translate(_NARROW)
    row = [each.translate(_NARROW) for each in cell.row if each != cell.text]
    labels = [each for each in row if not (_AMOUNT.search(each) or _BARE_AMOUNT.fullmatch(each))]
    first = labels[0] if labels and cell.row[0] != cell.text else ""
    title = column if _noun_in(column) or not _noun_in(first) else first
    above = (setting.lead, *setting.headings)
    # A caption may give the unit of a whole table, whose columns are then models or settings.
    is_captioned = _noun_in(setting.lead) == "gpu" and bool(first) and not _TIMED.search(column + first)
    unit = _UNIT.search(title) or (_UNIT.search(setting.lead) if is_captioned else None)
    bare = _BARE_AMOUNT.fullmatch(text)
    for amount, scope in [(bare, text)] if bare and unit else _scopes(text):
        noun = _noun_in(title) or _noun_beside(amount) or _noun_in(*above[:2])
        if noun == "card" and _noun_beside(amount) == "gpu":
            noun = "gpu"
        if noun == "memory":
            is_implied = _OF_GPUS.search(" ".join((title, column, *labels)))
            noun = "gpu" if _is_on_gpu(column, *labels, *above[:2], otherwise=bool(is_implied)) else noun
        if noun not in ("gpu", "card") or not (gb := _gb(amount, amount[3] or (unit[0] if unit else ""))):
            continue
        own = " ".join((scope, column, *labels))
        force = _force(scope, column, first)
        if force is None and (noun == "card" or _NAMES_CARD.search(own)) and gb.is_integer():
            force = Force.MINIMUM if _force(*above[:2]) is Force.MINIMUM else Force.OWN_CARD
        elif force in (None, Force.OWN_CARD) and noun == "gpu":
            force = Force.USED
        shown = " | ".join(
            filter(
                None, (*filter(_IS_NAME.search, labels[:2]), f"{cell.column}: {cell.text}".removeprefix(": "))
            )
        )
        yield Statement(
            cell.line,
            _quote(shown, len(shown) - len(text) + amount.start()),
            gb,
            Force.OWN_CARD if force is None else force,
            _is_training(f"{scope} {column}", " ".join(labels), *above),
            _option(own, setting),
            _about(own, setting.lead, setting),
            _cards(scope),
            is_in_table=True,
        )


def _pieces(ends: re.Pattern[str], text: str) -> list[tuple[int, int]]:
    cuts = sorted({0, *(end.end() for end in ends.finditer(text)), len(text)})
    return list(pairwise(cuts))


def _scopes(sentence: str) -> Iterator[tuple[re.Match[str], str]]:
    """Each amount with the words about it: its clause, and those that lead up to it or qualify it."""
    clauses, since = _pieces(_CLAUSE_END, sentence), 0
    for (start, end), following in zip(clauses, [*clauses[1:], None], strict=False):
        amounts = list(_AMOUNT.finditer(sentence, start, end))
        is_last = following and not _AMOUNT.search(sentence, end, end + _CONTEXT)
        until = following[1] if following and is_last and _QUALIFIES.match(sentence, end) else end
        for amount in amounts:
            before = sentence[max(0, amount.start() - _NEAR) : amount.start()]
            if not (_DIFFERENCE.search(before) or _WILL_NOT_DO.search(sentence, amount.end(), end)):
                yield (
                    amount,
                    sentence[max(since, amount.start() - 2 * _CONTEXT) : until][: 4 * _CONTEXT],
                )
        since = end if amounts else since


def _gb(amount: re.Match[str], unit: str) -> float | None:
    """Of a range, the upper end."""
    number = float(amount[2].replace(",", ""))
    gb = round(number / 1024, 1) if unit[0] in "Mm" else number
    return gb if 0.5 <= gb <= _LARGEST_GB else None


def _noun_beside(amount: re.Match[str]) -> str:
    """The noun right after an amount, or else the last before it."""
    text, end = amount.string, amount.end()
    stop = _CLAUSE_END.search(text, end, end + _NEAR)
    after = _NOUN.search(text, end, stop.start() if stop else end + 2 * _NEAR)
    before = list(_NOUN.finditer(text, max(0, amount.start() - _CONTEXT), amount.start()))[-2:]
    # In "VRAM: 12 GB for a large file", what follows says what it is for.
    is_own = (
        after
        and after.start() < end + _NEAR
        and not re.search(r"\b(?:for|to|when|with)\b|[(:]", text[end : after.start()])
    )
    nouns = [each.lastgroup or "" for each in (*([after] if after and is_own else []), *reversed(before))]
    if nouns[:1] == ["memory"] and "card" in nouns:
        return "card"
    return (
        "gpu"
        if nouns[:2] == ["card", "gpu"]
        else nouns[0]
        if nouns
        else (after.lastgroup or "")
        if after
        else ""
    )


def _noun_in(*labels: str) -> str:
    """What the first label that names anything is about."""
    for label in labels:
        if nouns := {noun.lastgroup for noun in _NOUN.finditer(label)}:
            nouns |= {"gpu"} if {"card", "memory"} <= nouns else set()
            return next(noun for noun in ("gpu", "host", "ram", "memory", "disk", "card") if noun in nouns)
    return ""


def _is_on_gpu(*texts: str, otherwise: bool = False) -> bool:
    """Whether plain "memory" is the GPU's, by the nearest text that names a device."""
    for text in texts:
        if nouns := {noun.lastgroup for noun in _NOUN.finditer(text)} & {"gpu", "card", "host", "ram"}:
            return nouns <= {"gpu", "card"}
    return otherwise


def _force(*texts: str) -> Force | None:
    return next((force for text in texts for force, words in _FORCES if words.search(text)), None)


def _qualified(
    force: Force | None, noun: str, scope: str, before: str, setting: Setting
) -> tuple[Force, str]:
    """The force and the option of an amount in a sentence."""
    if _SUPPOSES.search(before):
        # "If you have less than 24 GB, ..." tells what is enough; "If you have 6 GB, ..." leads to a setting.
        return Force.ENOUGH, "" if _BELOW.search(scope) else _option(scope, setting) or SUPPOSED
    if _BEFORE_CHANGE.search(before) and re.search(r"reduc|\bdown\b|lower|drop|降|减", scope):
        return Force.USED, ""
    if force in (None, Force.USED):  # in "an A6000 (48 GB VRAM)", the amount is only that card's size
        is_size = (noun == "card" and not _TAKES.search(scope)) or _NAMES_CARD.search(before[-_NEAR // 2 :])
        force = Force.OWN_CARD if is_size else Force.USED
    elif force is Force.MINIMUM and _ABOUT.search(before):
        force = Force.USED
    return force, _option(scope, setting)


def _is_training(*texts: str) -> bool:
    """The nearest text that speaks of either decides. What is said of both holds for inference."""
    for text in texts:
        if _INFERENCE.search(text):
            return False
        if _TRAINING.search(text):
            return True
    return False


def _option(text: str, setting: Setting) -> str:
    if _NO_OPTION.search(text):
        return ""
    texts = (text,) if _FULL_PRECISION.search(text) else (text, *setting.headings[:1])
    otherwise = OPTIONAL if any(map(_SKIPPABLE.search, setting.headings[:1])) else ""
    return next((found[0].lower() for found in map(_OPTION.search, texts) if found), otherwise)


def _about(own: str, around: str, setting: Setting) -> str:
    """An amount's own words, and the nearest that give a model's size if those give none."""
    code = setting.code if _POINTS_BACK.search(around) else ""
    sized = next((text for text in (own, code, around, *setting.headings) if SIZE.search(text)), own)
    sizes = [] if sized is own else [word for word in sized.split() if SIZE.search(word)][:8]
    return " ".join((own, *sizes))


def _cards(scope: str) -> int:
    found = None if re.search(r"\bnodes\b|节点", scope) else _COUNT.search(scope)  # a node has many cards
    return max(1, int(found[1] or found[2])) if found else 1


def _quote(text: str, position: int) -> str:
    """As much around a position as fits a line of the first screen, cut between words."""
    start = max(0, min(position - _LONGEST_QUOTE * 2 // 3, len(text) - _LONGEST_QUOTE))
    end = start + _LONGEST_QUOTE
    if start:
        start = max(start, text.find(" ", start, min(start + _NEAR, position)))
    if end < len(text) and (space := text.rfind(" ", end - _NEAR // 2, end)) > 0:
        end = space
    return "…" * bool(start) + text[start:end].strip().lstrip("-*+•> ") + "…" * (end < len(text))
