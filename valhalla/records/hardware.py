"""The fingerprint of a machine, and what a review says about hardware."""

from enum import StrEnum

from msgspec import Struct

from valhalla.records.facts.gates import Effect, Form
from valhalla.records.places import Evidence, Location
from valhalla.records.text import Message, joined, say, verbatim

FINGERPRINT_VERSION = 1
Capability = tuple[int, int]


class Architectures(Struct, frozen=True, forbid_unknown_fields=True):
    """The NVIDIA GPUs that some code runs on, by compute capability."""

    least: Capability
    newest: Capability | None = None  # where later GPUs are refused too; minor 9 ends a whole family
    gaps: tuple[Capability, ...] = ()  # refused, though between the two

    def __contains__(self, capability: Capability) -> bool:
        """Whether the code runs on such a GPU."""
        return self.least <= capability <= (self.newest or capability) and capability not in self.gaps

    def in_words(self, generation: str | None) -> Message:
        """The set, to follow "needs". `generation` is that of the least capability."""
        number = _written(self.least)
        if self.newest == self.least:
            return say("compute capability {number} exactly", number=number)
        if self.newest:
            span = say(
                "a compute capability from {number} to {newest}", number=number, newest=_written(self.newest)
            )
        else:
            span = say(
                "{generation} or later (compute capability {number})",
                generation=generation or "",
                number=number,
            )
        if not self.gaps:
            return span
        return say("{span}, but not {gaps}", span=span, gaps=joined(map(verbatim, map(_written, self.gaps))))


def _written(capability: Capability) -> str:
    major, minor = capability
    return f"{major}.x" if minor == 9 and major != 8 else f"{major}.{minor}"  # 8.9 alone is a real GPU's


class Device(Struct, frozen=True):
    """One accelerator, as its driver describes it."""

    name: str
    backend: str = "cuda"  # or "rocm", "mps"
    capability: Capability | None = None
    memory_mib: int | None = None
    mig: str | None = None  # the profile, such as "1g.10gb", where this is one instance of a partitioned GPU


class Fingerprint(Struct, frozen=True, kw_only=True):
    """What `valhalla env` writes. None means "not found"; `gpus` is None where they could not be listed."""

    fingerprint_version: int
    platform: str = ""
    python: str | None = None
    gpus: tuple[Device, ...] | None = None
    driver: str | None = None
    driver_cuda: str | None = None  # the newest CUDA that the driver can run
    torch_cuda: str | None = None  # the CUDA that torch was built with
    torch_rocm: str | None = None
    nvcc: str | None = None
    cudnn: str | None = None
    nccl: str | None = None
    mkl: str | None = None
    packages: dict[str, str] = {}
    modules: tuple[str, ...] | None = None  # every top-level name that can be imported
    notes: tuple[str, ...] = ()


class Branch(StrEnum):
    """Whether a gate's condition holds."""

    TAKEN = "taken"
    NOT_TAKEN = "not-taken"
    UNKNOWN = "unknown"


class Cell(Struct, frozen=True):
    """One gate on one target."""

    branch: Branch
    is_reached: bool = True  # false where an enclosing condition certainly fails
    missing: tuple[Message, ...] = ()  # what an unknown branch depends on


class GateRow(Struct, frozen=True, kw_only=True):
    """One gate, with a cell for each target."""

    location: Location
    subject: str
    form: Form
    condition: str
    within: tuple[str, ...]
    origins: tuple[Location, ...]
    if_true: Effect
    if_false: Effect
    documented: Location | None
    is_routine: bool  # a plain device pick, or a gate in the tests
    cells: tuple[Cell, ...]
    wording: Message | None = None  # the condition as a clause
    within_wording: tuple[Message, ...] = ()

    def effect_in(self, cell: Cell) -> Effect | None:
        """What happens on a target, where that is known."""
        return (
            {Branch.TAKEN: self.if_true, Branch.NOT_TAKEN: self.if_false}.get(cell.branch)
            if cell.is_reached
            else None
        )

    @property
    def differs(self) -> bool:
        """Whether the targets fare differently."""
        return len({cell.branch if cell.is_reached else None for cell in self.cells}) > 1

    @property
    def is_decided(self) -> bool:
        """Whether the outcome is known for any target."""
        return any(cell.branch is not Branch.UNKNOWN or not cell.is_reached for cell in self.cells)


class Need(Struct, frozen=True):
    """Hardware that some code needs. With no capability, any CUDA device will do."""

    cause: Message
    location: Location
    capability: Capability | None
    generation: str | None
    is_firm: bool  # on the main recipe, with no way around it
    newest: Capability | None = None
    gaps: tuple[Capability, ...] = ()
    degrades: bool = False  # other GPUs emulate the feature, which `cause` then only names

    @property
    def in_words(self) -> Message:
        """The hardware, to follow "needs"."""
        return self.architectures.in_words(self.generation) if self.capability else say("a CUDA GPU")

    @property
    def in_brief(self) -> Message:
        """The hardware, for a table's cell."""
        if self.capability and not (self.newest or self.gaps):
            return say("{generation} or later", generation=self.generation or "")
        return self.in_words if self.capability else say("CUDA only")

    @property
    def in_sentence(self) -> Message:
        """The hardware and its cause, as a clause about the main recipe."""
        if self.degrades:
            return say(
                "{feature} is used, which is native on {least}", feature=self.cause, least=self.in_brief
            )
        least = self.in_brief if self.capability else self.in_words
        if self.is_firm:
            return say("needs {least}: {cause}", least=least, cause=self.cause)
        return say("may need {least}: {cause}", least=least, cause=self.cause)

    @property
    def architectures(self) -> Architectures:
        """The GPUs that meet the need."""
        return Architectures(self.capability or (0, 0), self.newest, self.gaps)


class Column(Struct, frozen=True):
    """One target. `meets_needs` is about the firm needs, and None where there is no telling."""

    name: str
    capability: Capability | None
    given: dict[str, str]
    meets_needs: bool | None
    torch: Evidence | None = (
        None  # the build that the main recipe runs with there, and the line that leads to it
    )
    has_kernels: bool | None = None  # whether that build has kernels for the GPU


class Assumption(Struct, frozen=True):
    """A version taken from the install, because the user gave none."""

    package: str
    version: str
    location: Location


class Hardware(Struct, frozen=True, kw_only=True):
    """The gates of a repo, decided for some targets."""

    is_chosen: bool  # false for the default matrix of common GPUs
    targets: tuple[Column, ...]
    assumed: tuple[Assumption, ...]
    needs: tuple[Need, ...]  # the one that sets the least hardware first
    gates: tuple[GateRow, ...]  # those that differ between targets first
    documented: Location | None = None  # where the docs give GPU memory, or else a CUDA version
