"""What an adopter takes on with the repo: its requirements, its packaging and its tests."""

from enum import StrEnum

from msgspec import Struct

from valhalla.records.places import Location


class Bound(StrEnum):
    """How far a requirement lets its package move."""

    EXACT = "exact"
    CAPPED = "capped"  # kept from its newest releases
    OPEN = "open"


class Required(Struct, frozen=True, omit_defaults=True):
    """A package that the main recipe's steps ask for."""

    name: str
    versions: str  # PEP 440; "" for any
    bound: Bound
    location: Location
    is_from_address: bool = False  # a git or archive address, and no index
    needs_nvcc: bool = False  # known only where the install was followed


class Packaging(StrEnum):
    """How the code gets into an adopter's own program."""

    PUBLISHED = "published"  # the docs install it by name
    FROM_CLONE = "from a clone"
    PART = "part"  # most of the core code lies outside any package
    NONE = "none"


class Footing(Struct, frozen=True, kw_only=True):
    """The facts behind the lines on dependencies, the package and the tests."""

    required: tuple[Required, ...]  # frameworks first
    is_whole: bool = True  # no manifest computes its requirements or takes them from elsewhere
    lock: Location | None = None  # the lock file for this code
    is_locked: bool = False  # the steps read it
    packaging: Packaging | None = None  # None where there is no core code
    package: str = ""
    package_at: Location | None = None
    python: str = ""  # the range that the package enforces
    tests: int | None = None  # those that check something; None where none are expected
    other_tests: int = 0  # those of other projects inside the repo
    tests_at: Location | None = None
    tested_at: Location | None = None  # the CI step that runs them
    has_ci: bool | None = None  # None where only a subfolder was read
