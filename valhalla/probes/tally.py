"""What a rule writes its results into. Scoring happens elsewhere."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from valhalla.knowledge.policy import policy
from valhalla.program.conditions.machine import Machine
from valhalla.program.files import Site
from valhalla.program.reach.places import Way
from valhalla.records.answers.starts import Frame
from valhalla.records.places import Evidence, Location
from valhalla.records.review import Ratio
from valhalla.records.terms import Confidence, Consequence, Reach, Severity, Zone
from valhalla.records.text import Message, say


@dataclass(frozen=True)
class Fault:
    """One cause, at its first site, with its repeats."""

    site: Site
    subject: str
    observation: Message
    related: Sequence[Site] = ()
    consequence: Consequence | None = None  # the rule's own by default
    confidence: Confidence = Confidence.HIGH
    impact: Message | None = None
    fix: Message | None = None
    size: int = 0  # orders one rule's findings that are otherwise alike, the largest first
    met_at: Site | None = None  # where an adopter meets it, if that is not the place to cite
    way: Way | None = None  # where the dry run has shown it
    trace: tuple[Frame, ...] = ()  # from the docs to the failing line
    stops_main: bool = False  # the main recipe's entry fails here before it has finished loading
    gist: Message | None = None  # in a few words, where an answer of the first screen tells of it


class Graded(NamedTuple):
    """A fault with how an adopter gets to it, and what then goes wrong."""

    fault: Fault
    way: Way
    consequence: Consequence

    @property
    def severity(self) -> Severity:
        """No rule picks one."""
        return policy().severity_of(self.consequence, self.way.reach)


Grade = tuple[Zone | None, Severity | None, Confidence]


@dataclass
class Tally:
    """Counts the units that pass and fail, by zone, and collects what to tell the reader."""

    way_to: Callable[[Site], Way] = lambda _site: Way(Reach.UNKNOWN)
    consequence: Consequence = Consequence.NONE
    targets: Sequence[Machine] = ()  # the reviewer's machines, which only a rule with no weight is shown
    passed: Counter[Zone | None] = field(default_factory=Counter)
    failed: Counter[Grade] = field(default_factory=Counter)
    graded: list[Graded] = field(default_factory=list)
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
        self.report(fault)
        grades: list[Grade] = [(zone, self.graded[-1].severity, fault.confidence) for zone in counted]
        self.grades[len(self.graded) - 1] = grades
        self.failed.update(grades)

    def report(self, fault: Fault) -> None:
        """Report a fault without counting it."""
        way = fault.way or self.way_to(fault.met_at or fault.site)
        consequence = fault.consequence or self.consequence
        if consequence is Consequence.FAILS_WHEN_CALLED and way.is_on_load:
            consequence = Consequence.CANNOT_START
        self.graded.append(Graded(fault, way, consequence))

    @property
    def faults(self) -> list[Fault]:
        """What was reported, in order."""
        return [graded.fault for graded in self.graded]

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
