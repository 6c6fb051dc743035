"""When a page means an install command to be typed, by the words that lead to it."""

import re

from valhalla.records.facts.pages import Occasion

_OTHER_SYSTEM = re.compile(
    r"(?i)(?<![a-z])(?:windows|mac(?:os)?|apple|amd|rocm|intel|npu|ascend|xpu|docker|jetson)(?![a-z])|昇腾"
)
_LINUX = re.compile(
    r"(?i)linux|ubuntu|nvidia|cuda|\b(?:pip|conda),? (?:or|and) docker|docker,? or (?:pip|conda)"
)
_OTHER_WAY = re.compile(
    r"(?i)(?:^|[.:!] )\W*(?:or\b|otherwise|option (?:[2-9]|b)\b|method [2-9]|或)|alternativ|\binstead\b|"
    r"(?:can|could|may) also|from (?:the )?source|bleeding|development version|to (?:update|upgrade)|"
    r"也可以|源码安装|方[式法][二三2-9]"
)
_LATER = re.compile(
    r"(?i)(?<!pre)(?<!pre-)\btrain(?!ed)|fine-?tun(?!ed)|\bevaluat|benchmark|\btests\b|develop|contribut|"
    r"notebook|训练|微调|评测|开发"
)
_FIRST_USE = re.compile(r"(?i)infer|\bdemo|\bus(?:e|ing|age)\b|sampl(?:e|ing)\b|generat|推理|使用")
_OPTIONAL = re.compile(
    r"(?i)optional|\bif\b|\bwhen\b|to enable|may (?:also )?need|additional|in case|如果|如需|若|可选|可能需要"
)
_NEVER = re.compile(r"(?i)(?:\bnot|n't|never|avoid)\W+(?:\w+\W+){0,2}$|(?:不要|请勿).{0,6}$")
_MARKUP = re.compile(r"`[^`]*`|\]\([^)]*\)|https?://\S+|<[^>]*>")


def occasions_in(block: str, lead: str) -> list[Occasion]:
    """For each line of a block. A comment speaks for its own line, or for those up to the next blank one."""
    whole = held = occasion_of(lead)
    found, is_in_comment = [], False
    for line in block.split("\n"):
        code, *comment = re.split(r"(?:^|\s)#", line, maxsplit=1)
        own = occasion_of(comment[0]) if comment else Occasion.ALWAYS
        if not code.strip():
            held = own if own is not Occasion.ALWAYS else held if comment and is_in_comment else whole
        is_in_comment = bool(comment) and not code.strip()
        found.append(held if own is Occasion.ALWAYS else own)
    return found


def occasion_of(lead: str) -> Occasion:
    """By the last two sentences, since a paragraph may begin with anything."""
    text = ". ".join(re.split(r"(?<=[a-z)])\. |。(?=.)", _MARKUP.sub(" ", lead[-1000:]).strip())[-2:])
    if _OTHER_SYSTEM.search(text) and not _LINUX.search(text):  # reviews assume Linux with an NVIDIA card
        return Occasion.OTHER_SYSTEM
    if _LATER.search(text) and not _FIRST_USE.search(text):
        return Occasion.LATER
    if _OTHER_WAY.search(text):
        return Occasion.OTHER_WAY
    return Occasion.OPTIONAL if _OPTIONAL.search(text) else Occasion.ALWAYS


def warns_against(lead: str) -> bool:
    """Whether the words before a command in a sentence say not to type it."""
    return bool(_NEVER.search(lead[-80:]))
