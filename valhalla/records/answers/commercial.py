"""Whether the code and the models may be used commercially."""

from collections.abc import Iterable
from enum import StrEnum

from msgspec import Struct
from msgspec.structs import replace

from valhalla.records.places import Evidence, Location
from valhalla.records.text import say


class Permission(StrEnum):
    """What the terms say of commercial use, from the freest to the strictest."""

    YES = "yes"
    UNKNOWN = "unknown"
    CONDITIONAL = "conditional"
    NO = "no"

    @property
    def strictness(self) -> int:
        """Its place in that order."""
        return list(Permission).index(self)


class Part(StrEnum):
    """What some terms cover."""

    CODE = "code"
    WEIGHTS = "weights"
    OTHER_MODEL = "other model"


class Condition(StrEnum):
    """What a clause asks, those that weigh most first."""

    NON_COMMERCIAL = "non-commercial"
    RESEARCH_ONLY = "research-only"
    SEPARATE_LICENCE = "separate-licence"
    BY_MODEL = "by-model"  # the repo's models have different terms
    BASE_MODEL = "base-model"
    REGISTRATION = "registration"
    USER_CAP = "user-cap"
    REVENUE_CAP = "revenue-cap"
    TERRITORY = "territory"
    NETWORK_COPYLEFT = "network-copyleft"
    SHARE_ALIKE = "share-alike"
    NO_DERIVATIVES = "no-derivatives"
    USE_RESTRICTIONS = "use-restrictions"
    ATTRIBUTION = "attribution"  # more than keeping a notice
    THIRD_PARTY = "third-party"
    OWN_TERMS = "own-terms"  # in which no other condition was recognised
    UNREAD = "unread"  # terms that are named and not at hand
    WEAK_COPYLEFT = "weak-copyleft"
    GATED = "gated"

    @property
    def permission(self) -> Permission:
        """The most that terms with this condition allow."""
        if self in (Condition.NON_COMMERCIAL, Condition.RESEARCH_ONLY, Condition.SEPARATE_LICENCE):
            return Permission.NO
        if self in (Condition.WEAK_COPYLEFT, Condition.GATED):
            return Permission.YES
        return Permission.UNKNOWN if self is Condition.UNREAD else Permission.CONDITIONAL


def strictest(permissions: Iterable[Permission]) -> Permission:
    """Yes, where there are none."""
    return max(permissions, key=lambda each: each.strictness, default=Permission.YES)


class ReadIn(StrEnum):
    """Where terms were read. Of two that are as strict, the earlier is cited."""

    FILE = "file"
    CARD = "card"
    HUB = "hub"
    PAGE = "page"
    MANIFEST = "manifest"
    BASE_MODEL = "base-model"
    PACKAGE = "package"  # what the package that downloads it is known to say


class Clause(Struct, frozen=True):
    """A condition and where it is set. There is no quote where only the licence's name is at hand."""

    condition: Condition
    location: Location
    quote: str = ""


class Terms(Struct, frozen=True, kw_only=True):
    """What one source says of one part."""

    part: Part
    permission: Permission
    model: str | None = None
    licence: str | None = None
    evidence: Evidence  # what puts the part under these terms, or what was searched
    read_in: ReadIn | None = None  # None where nothing gives terms
    conditions: tuple[Clause, ...] = ()
    counts: bool = True  # False for another of the repo's models, and for a base model that was not read


def _unquoted(terms: Terms) -> Terms:
    is_quote = "words" in terms.evidence.message.args
    evidence = replace(terms.evidence, message=say("stated in the docs")) if is_quote else terms.evidence
    return replace(terms, evidence=evidence, conditions=tuple(replace(c, quote="") for c in terms.conditions))


class Standing(Struct, frozen=True):
    """A part's answer, with nothing in it that moves with a line or a commit."""

    part: Part
    model: str | None  # only for one of the other models
    permission: Permission
    licence: str | None
    conditions: frozenset[Condition]

    def is_worse_than(self, before: "Standing") -> bool:
        """Whether it is stricter, has lost its terms, or has gained a condition that binds."""
        if Permission.UNKNOWN in (self.permission, before.permission):
            is_lost = self.permission is Permission.UNKNOWN and before.permission is Permission.CONDITIONAL
            return is_lost or self.permission.strictness > before.permission.strictness
        if self.permission is before.permission is Permission.CONDITIONAL:
            return any(new.permission is self.permission for new in self.conditions - before.conditions)
        return self.permission.strictness > before.permission.strictness


class Commercial(Struct, frozen=True):
    """The answer for each part."""

    code: Permission
    weights: Permission
    other_models: Permission | None = None  # the strictest; None where the recipes load no other
    terms: tuple[Terms, ...] = ()  # for each part, the deciding source first

    def without_quotes(self) -> "Commercial":
        """The same answer, with each clause cited and not quoted."""
        return replace(self, terms=tuple(map(_unquoted, self.terms)))

    def standings(self) -> dict[tuple[Part, str | None], Standing]:
        """One for the code, one for the weights and one for each other model."""
        sources: dict[tuple[Part, str | None], list[Terms]] = {}
        for terms in self.terms:
            if terms.counts:
                model = terms.model if terms.part is Part.OTHER_MODEL else None
                sources.setdefault((terms.part, model), []).append(terms)
        return {
            key: Standing(
                *key,
                found[0].permission,
                found[0].licence,
                frozenset(clause.condition for terms in found for clause in terms.conditions),
            )
            for key, found in sources.items()
        }
