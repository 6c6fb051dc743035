"""What a page of docs says of GPUs and their memory."""

import re
from enum import IntEnum

from msgspec import Struct

#: A model's size in its name: "7B", "A14B" or "-small".
SIZE = re.compile(
    r"(?i)(?<![\d.])\d{1,4}(?:\.\d\d?)?[bm](?![a-z\d])|(?<=\w-)(?:nano|tiny|mini|small|medium|large)\b",
    re.ASCII,
)
OPTIONAL = "<optional>"  # the option of a figure in a section that the reader may skip
SUPPOSED = "<supposed>"  # the option of a figure that only opens some advice: "If you have 6 GB, ..."


class Force(IntEnum):
    """What a figure says of other cards, from the most telling to the least."""

    MINIMUM = 0  # a card of this size does, and a smaller one does not
    USED = 1  # the run takes this much, which a card sold as that size may not have free
    RECOMMENDED = 2
    ENOUGH = 3  # it says nothing of smaller cards
    OWN_CARD = 4  # what the authors tested or timed it on


class Statement(Struct, frozen=True, array_like=True):
    """One amount of GPU memory, or a card named without one."""

    line: int
    quote: str
    gb: float | None
    force: Force
    is_training: bool
    option: str  # the word for a setting that it rests on, such as "int4" or "offload"
    about: str  # the words that may name a variant of the model
    cards: int = 1  # how many GPUs have that much each
    card: str = ""  # the model that it names
    is_in_table: bool = False
