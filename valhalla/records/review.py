"""The finished review: what review.json holds, and all that a report may use."""

from enum import StrEnum

from msgspec import Struct

from valhalla.records.answers import Answers
from valhalla.records.answers.starts import Frame, Starts
from valhalla.records.baseline import Baseline
from valhalla.records.config import ConfigTable
from valhalla.records.deployment import Deployment
from valhalla.records.followed import Family, OnGpu, Unfollowed
from valhalla.records.hardware import Branch, Hardware
from valhalla.records.notes import Sighting, TeamLog
from valhalla.records.places import WHOLE_REPO, Evidence, Location
from valhalla.records.settings import AppliedSettings
from valhalla.records.terms import (
    Confidence,
    Consequence,
    Dimension,
    ModelHome,
    Reach,
    RepoKind,
    Severity,
    Zone,
)
from valhalla.records.text import Message
from valhalla.records.windows import Windows

SCHEMA_VERSION = 1
#: The entry of `Score.rules` for the points that a failing main recipe costs beyond its findings.
RECIPE_FAILS = "main-recipe-fails"


class Wording(Struct, frozen=True):
    """A finding's texts as templates and arguments."""

    observation: Message
    impact: Message
    fix: Message


class Context(Struct, frozen=True):
    """The source around a cited line, starting at line `first`."""

    first: int
    lines: tuple[str, ...]


class Mark(Struct, frozen=True, array_like=True):
    """Digests that tell a place of a finding from others wherever its line moves."""

    name: str  # of the enclosing definition, or of the declared package
    text: str


class Finding(Struct, frozen=True, kw_only=True):
    """One entry of the evidence log. Repeats of its cause are in `related`."""

    id: str
    rule: str
    dimension: Dimension
    subject: str
    severity: Severity
    confidence: Confidence
    consequence: Consequence | None = None  # what goes wrong; an older review does not say
    reach: Reach = Reach.UNKNOWN
    chain: tuple[Location, ...] = ()  # the lines that lead to it, from the docs on
    trace: tuple[
        Frame, ...
    ] = ()  # of a failure in the dry run: on through the packages, the failing line last
    zone: Zone | None
    location: Location
    related: tuple[Location, ...]
    snippet: str
    context: Context | None = None
    observation: str
    impact: str
    fix: str
    wording: Wording
    branch: Branch | None = None  # of a gate, on the first target that the user gave
    digest: str = ""  # of the text of every line that it cites
    marks: tuple[Mark | None, ...] = ()  # of `location`, then `related`; None where it only gives support
    failed_units: float = 0  # its part of its rule's `failed`

    @property
    def is_blocker(self) -> bool:
        """Whether it leads the report at any score."""
        return self.severity.rank >= Severity.HIGH.rank and self.confidence is Confidence.HIGH

    @property
    def is_breakage(self) -> bool:
        """Whether it is a blocker at which an install or a program ends with an error."""
        return self.is_blocker and self.consequence is not None and self.consequence.is_failure


class Strength(Struct, frozen=True):
    """Something that the repo does well."""

    rule: str
    dimension: Dimension
    message: Message
    location: Location


class Ratio(Struct, frozen=True):
    """So many out of so many."""

    count: int
    of: int


class Measure(Struct, frozen=True):
    """One figure by zone: a share, or a count per 1,000 lines of code."""

    rule: str
    dimension: Dimension
    label: Message
    zones: dict[Zone, Ratio]
    is_density: bool = False


class RuleState(StrEnum):
    """How a rule took part in the score."""

    SCORED = "scored"
    NOT_APPLICABLE = "not applicable"
    UNKNOWN = "unknown"


class RuleScore(Struct, frozen=True, kw_only=True):
    """One rule's part in the score. `failed` and `units` are weighted by zone and severity."""

    rule: str
    dimension: Dimension
    title: Message
    state: RuleState
    reason: Message | None = None
    weight: float = 0
    failed: float = 0
    units: float = 0
    points_lost: float = 0
    tolerance: float = 1
    decides: bool = False


class DimensionDetail(Struct, frozen=True):
    """A dimension's score by zone, or why it has no score."""

    zones: dict[Zone, int] = {}
    weakest_zone: Zone | None = None
    reason: Message | None = None


class Score(Struct, frozen=True):
    """Scores from 0 to 100. `gated` counts whatever could not be analysed as failing."""

    total: int | None
    gated: int | None
    dimensions: dict[Dimension, int | None]
    details: dict[Dimension, DimensionDetail]
    rules: tuple[RuleScore, ...]
    policy_version: int
    weights: dict[Dimension, float] = {}
    dependencies_at_most: int | None = None  # where the main recipe fails
    gated_if_it_starts: int | None = None  # where that is unknown, and `gated` supposes that it does not

    @property
    def cautious(self) -> int | None:
        """`gated`, but for an unknown start. That is an answer of its own, and moves no verdict."""
        return self.gated if self.gated_if_it_starts is None else self.gated_if_it_starts


class Target(Struct, frozen=True, kw_only=True):
    """What was reviewed, and what it is."""

    name: str
    url: str | None
    commit: str | None
    ref: str | None
    subfolder: str | None
    kind: RepoKind
    kind_evidence: Evidence
    licence: str | None
    licence_evidence: Evidence
    model_home: ModelHome
    model_evidence: Evidence
    checkout_path: str | None = None  # where a local folder lies in its work tree
    uncommitted: tuple[str, ...] = ()  # the files and folders that differ from `commit`


class RecipeSummary(Struct, frozen=True, kw_only=True):
    """A route that an adopter may take: some install steps, and then an entry."""

    entry: str  # the Python file that is run; for a snippet or a notebook, the file that holds it
    location: Location
    reach: Reach  # always for the README's routes, and conditional for those beside it
    is_assumed: bool  # no page gives it
    python: str | None
    steps: tuple[Location, ...]  # one with no line is a file that a reader is assumed to install


class Verdict(StrEnum):
    """The review in a word."""

    SOUND = "sound"
    CARE = "adopt with care"
    RISKY = "risky"
    UNKNOWN = "unknown"


class Summary(Struct, frozen=True):
    """The first screen's judgement."""

    verdict: Verdict
    reason: Message
    first: tuple[str, ...]  # ids of the findings to know first


class Answer(StrEnum):
    """The answer to a scouting question."""

    YES = "yes"
    PARTLY = "partly"
    NO = "no"
    UNKNOWN = "unknown"


class ScoutingPoint(Struct, frozen=True):
    """One of the five triage questions."""

    key: str
    question: Message
    answer: Answer
    evidence: tuple[Evidence, ...]


class Advice(StrEnum):
    """What to do after the triage."""

    GO_DEEPER = "go deeper"
    CAUTION = "caution"
    STOP = "stop"


class Triage(Struct, frozen=True):
    """The five-minute triage."""

    points: tuple[ScoutingPoint, ...]
    advice: Advice
    reason: Message


class Size(Struct, frozen=True):
    """An amount of code. Lines leave out blanks, comments and docstrings."""

    files: int
    lines: int


class Folder(Struct, frozen=True):
    """A folder with one role in the layout."""

    path: str
    files: int
    example: Location


class Layout(Struct, frozen=True):
    """Where a newcomer finds things."""

    core: tuple[Folder, ...]
    entry: tuple[Folder, ...]
    config: tuple[Folder, ...]
    tools: tuple[Folder, ...]
    tests: tuple[Folder, ...]


class Module(Struct, frozen=True):
    """A first-party file and the files that it imports."""

    path: str
    zone: Zone
    lines: int
    imports: tuple[str, ...]
    cycle: int | None = None  # shared by the modules of one load-time cycle


class EnvironmentSummary(Struct, frozen=True):
    """A set of declarations, and the code that it covers."""

    path: str
    role: str
    covers: str
    packages: int
    exact: int
    bounded: int
    python: str | None
    device: str | None


class SetAside(Struct, frozen=True):
    """Vendored or generated code, or a path that was not read on purpose."""

    path: str
    reason: str
    wording: Message
    size: Size | None = None


class Skipped(Struct, frozen=True):
    """A file or folder that should have been analysed and was not, or only in part."""

    path: str
    reason: str
    wording: Message
    digest: str | None = None  # of what stands in its place; "" where that cannot be had
    is_counted: bool = True  # whether `gated` counts what it may hold as failing


class Coverage(Struct, frozen=True):
    """What was analysed and what was not."""

    dimensions: tuple[Dimension, ...]  # those that were asked for
    zones: dict[Zone, Size]
    set_aside: tuple[SetAside, ...]
    other_languages: dict[str, int]  # files by language; only Python is analysed
    excluded: dict[str, int]  # files by pattern
    unknowns: tuple[Evidence, ...]
    is_cut_short: bool = False  # a rule or a section crashed, or was stopped at its budget


class Followed(Struct, frozen=True, kw_only=True):
    """The model's code in one package, reviewed apart from the repo. Its places are in that package."""

    package: str
    version: str
    paths: tuple[str, ...]
    unread: tuple[str, ...] = ()
    families: tuple[Family, ...] = ()  # the main release's first
    loaded_at: Location = WHOLE_REPO  # in the repo, as are the places of the assumptions
    assumptions: tuple[Evidence, ...] = ()
    on_gpus: tuple[OnGpu, ...] = ()
    size: Size
    score: Score
    findings: tuple[Finding, ...]
    measures: tuple[Measure, ...]
    hardware: Hardware


class Review(Struct, frozen=True, kw_only=True):
    """A whole review. The same input gives the same value."""

    schema_version: int = SCHEMA_VERSION
    tool: dict[str, str]
    language: str = "en"
    target: Target
    recipes: tuple[RecipeSummary, ...] = ()  # the main one first
    answers: Answers | None = None
    followed: tuple[Followed, ...] = ()  # the library that the main recipe loads with, then the servers
    unfollowed: tuple[Unfollowed, ...] = ()
    summary: Summary
    score: Score
    triage: Triage
    findings: tuple[Finding, ...]
    strengths: tuple[Strength, ...]
    measures: tuple[Measure, ...]
    layout: Layout
    modules: tuple[Module, ...]
    environments: tuple[EnvironmentSummary, ...]
    config: ConfigTable = ConfigTable()
    windows: Windows | None = None
    coverage: Coverage
    skipped: tuple[Skipped, ...]
    deployment: Deployment = Deployment()
    hardware: Hardware | None = None
    settings: AppliedSettings | None = None
    baseline: Baseline | None = None
    team: TeamLog | None = None
    team_summary: Summary | None = None  # `summary`, once the team's entries and verdicts count
    team_triage: Triage | None = None
    sightings: dict[str, Sighting] = {}  # of the lines that notes cite, by note

    @property
    def starts(self) -> Starts | None:
        """Whether the main recipe installs and starts. An older review did not ask."""
        return self.answers.starts if self.answers else None

    @property
    def first_findings(self) -> list[Finding]:
        """The findings to know first, in order."""
        return [finding for wanted in self.summary.first for finding in self.findings if finding.id == wanted]
