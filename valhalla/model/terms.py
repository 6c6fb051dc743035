"""The method's vocabulary."""

from enum import StrEnum

from valhalla.model.text import Message, say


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

    @property
    def rank(self) -> int:
        """0 for info, rising to 4 for critical."""
        return list(Severity).index(self)


class Confidence(StrEnum):
    """How sure the analysis is that a finding is true."""

    LOW = "low"
    MEDIUM = "medium"
    HIGH = "high"

    @property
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

    @property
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
    HUB = "hub"
    UNKNOWN = "unknown"
