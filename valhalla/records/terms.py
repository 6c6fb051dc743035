"""The method's vocabulary."""

from enum import StrEnum
from functools import cached_property

from valhalla.records.text import Message, say


class Dimension(StrEnum):
    """One of the five questions that a review scores."""

    ARCHITECTURE = "architecture"
    DEPENDENCIES = "dependencies"
    ROBUSTNESS = "robustness"
    DOCUMENTATION = "documentation"
    TESTING = "testing"


class Severity(StrEnum):
    """How much a finding matters if it is true."""

    INFO = "info"
    LOW = "low"
    MEDIUM = "medium"
    HIGH = "high"
    CRITICAL = "critical"

    @cached_property
    def rank(self) -> int:
        """0 for info, rising to 4 for critical."""
        return list(Severity).index(self)


class Reach(StrEnum):
    """Whether an adopter who follows the docs gets to a place, the surest first."""

    ALWAYS = "always"
    CONDITIONAL = "conditional"  # behind an option, a branch, or a page beside the README
    UNKNOWN = "unknown"  # a registry, a framework or a computed import may lead there
    IMPORTABLE = "importable"  # it can be imported or called, and no recipe does
    UNREACHED = "unreached"

    @cached_property
    def rank(self) -> int:
        """0 for always, rising to 4 for unreached."""
        return list(Reach).index(self)

    @cached_property
    def is_met(self) -> bool:
        """Whether some recipe is known to lead there."""
        return self in (Reach.ALWAYS, Reach.CONDITIONAL)

    @cached_property
    def may_run(self) -> bool:
        """Whether some recipe may lead there."""
        return self.is_met or self is Reach.UNKNOWN

    @staticmethod
    def weakest(one: "Reach", other: "Reach") -> "Reach":
        """The reach of a way that goes through both."""
        return one if one.rank >= other.rank else other

    @property
    def label(self) -> Message:
        """The reach in a few words."""
        return {
            Reach.ALWAYS: say("always met"),
            Reach.CONDITIONAL: say("met under a condition"),
            Reach.UNKNOWN: say("unknown whether it is met"),
            Reach.IMPORTABLE: say("met only if you import or call it"),
            Reach.UNREACHED: say("no documented route leads here"),
        }[self]


class Consequence(StrEnum):
    """What goes wrong for an adopter who meets a fault, the gravest first."""

    CANNOT_INSTALL = "cannot install"
    CANNOT_START = "cannot start"
    FAILS_WHEN_CALLED = "fails when called"
    RUNS_OUTSIDE_DATA = "runs outside data"  # a request, a model's answer or a download becomes code
    WRONG_OUTPUT = "wrong output"
    RUNS_UNTRUSTED_CODE = "runs untrusted code"
    RESTRICTS_USE = "restricts use"
    SENDS_DATA = "sends data out"
    MISLEADS = "misleads"  # an instruction fails as written, or contradicts another
    SILENTLY_WRONG = "silently wrong"
    FAILS_ELSEWHERE = "fails elsewhere"  # on some GPU, Python or version that the repo admits
    LACKS_BASICS = "lacks basics"
    HAZARD = "hazard"  # it does harm only if something else goes wrong too
    HABIT = "habit"
    NONE = "none"

    @cached_property
    def rank(self) -> int:
        """0 for the gravest."""
        return list(Consequence).index(self)

    @cached_property
    def is_failure(self) -> bool:
        """Whether the install or the program ends with an error."""
        return self.rank <= Consequence.FAILS_WHEN_CALLED.rank


class Confidence(StrEnum):
    """How sure the analysis is that a finding is true."""

    LOW = "low"
    MEDIUM = "medium"
    HIGH = "high"

    @cached_property
    def rank(self) -> int:
        """0 for low, rising to 2 for high."""
        return list(Confidence).index(self)


class Zone(StrEnum):
    """The part of a model repo that a file belongs to."""

    MODEL = "model"
    DATA = "data"
    INFERENCE = "inference"
    TRAINING = "training"
    TOOLS = "tools"
    TESTS = "tests"

    @cached_property
    def is_core(self) -> bool:
        """Whether an adopter runs this code in production."""
        return self not in (Zone.TOOLS, Zone.TESTS)

    @property
    def label(self) -> Message:
        """The zone's name in a sentence."""
        return {
            Zone.MODEL: say("model core"),
            Zone.DATA: say("tokenizer and data"),
            Zone.INFERENCE: say("inference and serving"),
            Zone.TRAINING: say("training and fine-tuning"),
            Zone.TOOLS: say("tools and examples"),
            Zone.TESTS: say("tests"),
        }[self]


class RepoKind(StrEnum):
    """What a repo is for; pins and tests are judged by it."""

    LIBRARY = "library"
    REFERENCE = "reference implementation"
    TRAINING = "training code"
    DOCS = "docs and demos"
    RELEASE = "model release"
    UNKNOWN = "unknown"


class ModelHome(StrEnum):
    """Where the model's own code lives."""

    HERE = "here"
    TRANSFORMERS = "transformers"
    DIFFUSERS = "diffusers"
    PACKAGE = "package"  # a server, or the repo's own published package
    HUB = "hub"
    UNKNOWN = "unknown"
