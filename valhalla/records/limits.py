"""Every limit on what a review takes on. An environment variable adjusts each."""

import os
from enum import Enum

from valhalla.records.errors import TargetError, ValhallaError

_LARGEST = 10**9
#: A review makes millions of objects that all stay alive, so looking for garbage among them often is wasted.
OBJECTS_PER_COLLECTION = 2_000_000


class Limit(Enum):
    """A variable and its default. docs/limits.md says what happens past each."""

    FILE_MIB = "VALHALLA_MAX_FILE_MIB", 4
    BULKY_FILE_MIB = "VALHALLA_MAX_BULKY_FILE_MIB", 100
    FILE_SECONDS = "VALHALLA_MAX_FILE_SECONDS", 60
    WORKER_MIB = "VALHALLA_MAX_WORKER_MIB", 4096
    RULE_SECONDS = "VALHALLA_MAX_RULE_SECONDS", 60
    RULE_MIB = "VALHALLA_MAX_RULE_MIB", 2048
    DEPTH = "VALHALLA_MAX_DEPTH", 100
    FILES = "VALHALLA_MAX_FILES", 500_000
    DOWNLOAD_MIB = "VALHALLA_MAX_DOWNLOAD_MIB", 4096
    DOWNLOAD_SECONDS = "VALHALLA_MAX_DOWNLOAD_SECONDS", 3600
    SILENCE_SECONDS = "VALHALLA_MAX_SILENCE_SECONDS", 60
    SOURCE_CACHE_MIB = "VALHALLA_MAX_SOURCE_CACHE_MIB", 2048
    FACT_CACHE_MIB = "VALHALLA_MAX_FACT_CACHE_MIB", 256
    INDEX_SECONDS = "VALHALLA_MAX_INDEX_SECONDS", 300
    INDEX_SILENCE_SECONDS = "VALHALLA_MAX_INDEX_SILENCE_SECONDS", 15
    INDEX_CONNECTIONS = "VALHALLA_MAX_INDEX_CONNECTIONS", 16
    BATCH_CONNECTIONS = "VALHALLA_MAX_BATCH_CONNECTIONS", 32
    INSTALLS = "VALHALLA_MAX_INSTALLS", 3
    ARCHIVE_MIB = "VALHALLA_MAX_ARCHIVE_MIB", 48
    PACKAGE_CACHE_MIB = "VALHALLA_MAX_PACKAGE_CACHE_MIB", 1024
    HUB_MODELS = "VALHALLA_MAX_HUB_MODELS", 40
    HUB_SECONDS = "VALHALLA_MAX_HUB_SECONDS", 20
    HUB_SILENCE_SECONDS = "VALHALLA_MAX_HUB_SILENCE_SECONDS", 5
    JOIN_MIB = "VALHALLA_MAX_JOIN_MIB", 64
    JOIN_SECONDS = "VALHALLA_MAX_JOIN_SECONDS", 60
    REPAIR_RUNS = "VALHALLA_MAX_REPAIR_RUNS", 16
    REPAIR_SECONDS = "VALHALLA_MAX_REPAIR_SECONDS", 600

    def __init__(self, variable: str, default: int) -> None:
        self.variable, self.default = variable, default

    @property
    def amount(self) -> int:
        """The limit in force, in the unit that its name gives."""
        text = os.environ.get(self.variable, "").strip()
        try:
            amount = int(text) if text else self.default
        except ValueError:
            amount = 0
        if amount < 1:
            raise ValhallaError(f"{self.variable} must be a whole number of 1 or more, not {text[:40]!r}.")
        return min(amount, _LARGEST)

    @property
    def in_bytes(self) -> int:
        """A limit that is given in MiB."""
        return self.amount * 2**20

    def refusal(self, cause: str) -> TargetError:
        """The error for a target past this limit. `{}` in the cause stands for the amount."""
        return TargetError(f"{cause.format(f'{self.amount:,}')}; {self.variable} sets this limit.")


def check_limits() -> None:
    """Refuse a mistyped limit before the work starts, and not inside a worker."""
    for limit in Limit:
        _ = limit.amount


def largest_file_bytes() -> int:
    """The size past which no reader takes a file."""
    return max(Limit.FILE_MIB.in_bytes, Limit.BULKY_FILE_MIB.in_bytes)
