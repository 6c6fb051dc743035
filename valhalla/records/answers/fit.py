"""Whether the main recipe runs on a GPU."""

from enum import StrEnum

from msgspec import Struct
from msgspec.structs import replace

from valhalla.records.places import Evidence
from valhalla.records.text import Message, say

ANNOUNCED = "<announced>"  # the option of a figure that stands in the news
ANY_GPU, NO_GPU = "GPU", "CPU"  # in place of a card's name


class FitState(StrEnum):
    """How the main recipe fares on one GPU."""

    FITS = "fits"
    DOES_NOT_FIT = "does not fit"
    UNKNOWN = "unknown"


class GpuFit(Struct, frozen=True):
    """The answer for one GPU that the user named."""

    gpu: str
    state: FitState
    reason: Evidence
    has_caveat: bool = False  # it fits narrowly, or something on the path runs badly there
    notes: tuple[Evidence, ...] = ()  # all else that is known of it


class Fit(Struct, frozen=True, kw_only=True):
    """What the docs state and the code needs."""

    stated: tuple[Evidence, ...] = ()  # the docs' own words on memory and cards
    needs: tuple[Evidence, ...] = ()  # the floor and the ceiling on the main recipe's path
    gpus: tuple[GpuFit, ...] = ()
    least: Message | None = None  # the memory and the kind of GPU in a few words, where either is known
    reason: Evidence | None = None  # what that rests on, or else what comes nearest to an answer

    def without_quotes(self) -> "Fit":
        """The same answer, with the docs cited and not quoted."""
        reason = self.reason and replace(self.reason, message=_unquoted(self.reason.message))
        stated = tuple(replace(each, message=_unquoted(each.message)) for each in self.stated)
        return replace(self, stated=stated, reason=reason)


def _unquoted(message: Message) -> Message:
    if "quote" in message.args:
        return say("stated in the docs")
    inner = {name: _unquoted(arg) for name, arg in message.args.items() if isinstance(arg, Message)}
    return replace(message, args=message.args | inner)
