"""What a source file's header says of licences."""

import re

from valhalla.parse.text import line_at
from valhalla.records.facts.manifests import Mention

_NON_COMMERCIAL = r"CC[- ]BY[- ]NC(?:[- ](?:SA|ND))?(?:[- ]\d\.0)?|non-?commercial"
_IN_HEADER = re.compile(
    rf"{_NON_COMMERCIAL}|NVIDIA Source Code License|strictly prohibited|Llama \d Community License|"
    r"GNU (?:Affero )?General Public License|"
    r"(?<=Identifier: )A?GPL-[\w.-]+$",
    re.IGNORECASE | re.MULTILINE,
)
# A proprietary notice: no licence is granted at all. Its words may be wrapped over comment lines.
_PROPRIETARY = re.compile(
    r"(?i)\bwithout\W+(?:\w+\W+){0,3}?(?:licen[sc]e|permission|consent)\W+(?:\w+\W+){0,6}?"
    r"(?:is|are)\W+(?:\w+\W+)?(?:prohibited|forbidden)|\bproprietary\W+and\W+confidential"
)
_TAKEN_FROM = re.compile(
    r"(?i)(?:(?:adapted|borrowed|copied|modified|taken) from|based on)\W+"
    r"(?:https?\W+)?(?:www\.)?github\.com/([\w-]+)"
)
_HOLDER = re.compile(r"(?i)(?:copyright|@author)(?:\(c\)|\W|\d|\b(?:the|present|by)\b)*+([a-z]{2,})")


def restriction_in_header(header: str) -> Mention | None:
    """The words of a source file's header that put it under non-commercial, copyleft or proprietary terms."""
    found = _IN_HEADER.search(header) or _PROPRIETARY.search(header)
    if found is None or not re.search(r"(?i)licen[sc]e|copyright", header):
        return None
    # The terms may be one of two to choose from, or those of a work that is only cited.
    is_choice = re.search(r"(?i)dual|commercial (?:and|or) non|(?:and|or) commercial", header)
    words = re.sub(r"\s*\n[#\s]*", " ", found[0])
    return None if is_choice else Mention(words, line_at(header, found.start()))


def credit_in_header(header: str) -> str:
    """A word for the source that a file's header names: the first of a holder's name, or of an address."""
    found = _TAKEN_FROM.search(header) or _HOLDER.search(header)
    return found[1].lower() if found else ""
