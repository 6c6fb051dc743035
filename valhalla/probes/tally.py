"""What a rule writes its results into. Scoring happens elsewhere."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from valhalla.index.files import Site
from valhalla.model.review import Evidence, Location, Ratio
from valhalla.model.terms import Confidence, Severity, Zone
from valhalla.model.text import Message, say


@dataclass(frozen=True)
class Fault:
    """One cause, at its first site, with its repeats."""

    site: Site
    subject: str
    observation: Message
    related: Sequence[Site] = ()
    severity: Severity | None = None  # the rule's own by default
    confidence: Confidence = Confidence.HIGH
    impact: Message | None = None
    fix: Message | None = None
    reach: int = 0  # orders one rule's findings of equal severity, the highest first
    is_slight: bool = False  # it seldom does harm, so it waits until each rule has had a turn


Grade = tuple[Zone | None, Severity | None, Confidence]


@dataclass
class Tally:
    """Counts the units that pass and fail, by zone, and collects what to tell the reader."""

    passed: Counter[Zone | None] = field(default_factory=Counter)
    failed: Counter[Grade] = field(default_factory=Counter)
    faults: list[Fault] = field(default_factory=list)
    grades: dict[int, list[Grade]] = field(default_factory=dict)  # the units of each counted fault, by index
    strengths: list[Evidence] = field(default_factory=list)
    unknowns: list[Evidence] = field(default_factory=list)
    shares: dict[str, tuple[Message, bool, dict[Zone, Ratio]]] = field(default_factory=dict)
    inapplicable: Message | None = None

    def ok(self, zone: Zone | None = None, count: int = 1) -> None:
        """Count units that pass."""
        self.passed[zone] += count

    def miss(self, zone: Zone | None = None, count: int = 1) -> None:
        """Count units that fail, where `report` tells of them together."""
        self.failed[zone, None, Confidence.HIGH] += count

    def fail(self, fault: Fault, zones: Iterable[Zone | None] | None = None) -> None:
        """Report a fault, and count a failing unit in its zone or in each of `zones`."""
        counted = [fault.site.zone] if zones is None else zones
        grades = self.grades[len(self.faults)] = [(z, fault.severity, fault.confidence) for z in counted]
        self.failed.update(grades)
        self.report(fault)

    def report(self, fault: Fault) -> None:
        """Report a fault without counting it."""
        self.faults.append(fault)

    def praise(self, location: Location, message: Message) -> None:
        """Cite a strength."""
        self.strengths.append(Evidence(message, location))

    def unknown(self, location: Location, message: Message) -> None:
        """Say what the analysis could not tell."""
        self.unknowns.append(Evidence(message, location))

    def not_applicable(self, reason: Message) -> None:
        """Say why the rule has nothing to judge."""
        self.inapplicable = reason

    def measure(self, label: Message, zones: Mapping[Zone, Ratio], is_density: bool = False) -> None:
        """Show a figure by zone."""
        self.shares[label.template] = (
            label,
            is_density,
            {z: zones[z] for z in Zone if z in zones and zones[z].of},
        )

    def ratios(self) -> dict[Zone, Ratio]:
        """The units that pass in each zone."""
        totals: dict[Zone | None, int] = defaultdict(int, self.passed)
        for (zone, _, _), count in self.failed.items():
            totals[zone] += count
        return {zone: Ratio(self.passed[zone], totals[zone]) for zone in Zone if totals[zone]}

    @property
    def is_clean(self) -> bool:
        """Whether there were units and all passed."""
        return self.passed.total() > 0 and not self.failed.total()


def repeated(message: Message, sites: Sequence[Site]) -> Message:
    """The message, followed by how widely its cause repeats if it does."""
    files = len({site.location.path for site in sites})
    if len(sites) == 1:
        return message
    if files == 1:
        return say("{message} It occurs in {count} places.", message=message, count=len(sites))
    return say(
        "{message} It occurs in {count} places in {files} files.",
        message=message,
        count=len(sites),
        files=files,
    )


def core_first(sites: Iterable[Site]) -> list[Site]:
    """Distinct sites, with those that matter most to an adopter leading."""
    order = {
        zone: position for position, zone in enumerate([Zone.MODEL, Zone.INFERENCE, Zone.DATA, Zone.TRAINING])
    }
    distinct = {site.location: site for site in reversed(list(sites))}.values()
    return sorted(
        distinct,
        key=lambda s: (
            order.get(s.zone, 4 + (s.zone is Zone.TESTS)) if s.zone else 4,
            s.location.path.count("/"),
            s.location.path,
            s.location.line or 0,
        ),
    )
