"""Recognises what a sentence does, in English and Chinese."""

import re

_REASON = re.compile(
    r"\b(?:because|since (?!v?\d|version|python|torch|pytorch|then|last)|so that|so we|so it|so as|"
    r"in order (?:to|not)|otherwise,? (?:the|it|we|this|there|you)\b[^.]*?\b(?:will|would|may|might|can)|"
    r"due to|owing to|therefore|hence|"
    r"to (?:avoid|prevent|ensure|make sure|save|reduce|speed up|keep|preserve|match|work around|"
    r"stabili[sz]e)|"
    r"work-?around|the reason|that'?s why|this is why|trade-?offs?|rationale|motivat(?:ion|ed)|"
    r"for (?:numerical |backwards? |better |memory )?(?:stability|compatibility|efficiency|speed|safety)|"
    r"(?:this|which) (?:avoids|prevents|ensures|saves|keeps|lets|allows|reduces))\b"
    r"|因为|由于|为了|以便|以免|避免|防止|否则会|因此|所以|原因|之所以|权衡|从而",
    re.IGNORECASE,
)
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Za-z][a-z]*|[\u3040-\u30ff\u4e00-\u9fff]{1,2}")
_FILLER = re.compile(
    r"a|an|the|of|for|to|and|is|this|it|in|s|function|method|class|module|todo|fixme|tbd|docstring|"
    r"summary|description|type|args|returns?|param|none"
)


def find_reason(text: str) -> int | None:
    """The offset of the first phrase that gives a reason."""
    found = _REASON.search(text)
    return found.start() if found and len(words_of(text)) >= 4 else None


def words_of(text: str) -> list[str]:
    """Lower-case words; identifiers are split, and two Chinese characters count as one word."""
    return [word.lower() for word in _WORD.findall(text)]


def says_more_than(text: str, name: str) -> bool:
    """Whether `text` has at least two words that are neither filler nor part of `name`."""
    known = {word.rstrip("s") for word in words_of(name)}
    fresh = {word.rstrip("s") for word in words_of(text[:400]) if not _FILLER.fullmatch(word)}
    return len(fresh - known) >= 2
