"""What the recipes run that they did not write, and whom they let in or tell."""

from enum import StrEnum

from msgspec import Struct

from valhalla.records.places import Evidence
from valhalla.records.terms import Consequence, Reach


class ExposureKind(StrEnum):
    """The way in or out."""

    RUNS = "runs"  # untrusted data or fetched code
    LISTENS = "listens"  # to everyone, with no login
    SENDS = "sends"  # to a third party


class Exposure(Struct, frozen=True, kw_only=True):
    """One of them, in a phrase."""

    kind: ExposureKind
    subject: str
    evidence: Evidence
    reach: Reach
    finding: str  # the id of the one that tells of it; "" where the review leaves that out
    rule: str = ""
    consequence: Consequence = Consequence.HAZARD
    is_aside: bool = False  # the surest way to it is another recipe than the main one
    blocks_main: bool = False  # a blocker that the main recipe always meets
    entry: str = ""  # the script of the recipe that gets there, where that is not the main one
    is_minor: bool = False  # guarded, local, or in code that no recipe runs
    is_local: bool = False  # a server that listens on this machine alone
