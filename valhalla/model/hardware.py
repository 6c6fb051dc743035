"""The fingerprint of a machine, and what a review says about hardware."""

from enum import StrEnum

from msgspec import Struct

from valhalla.model.facts.gates import Effect, Form
from valhalla.model.places import Location
from valhalla.model.text import Message

FINGERPRINT_VERSION = 1
Capability = tuple[int, int]


class Device(Struct, frozen=True):
    """One accelerator, as its driver describes it."""

    name: str
    backend: str = "cuda"  # or "rocm", "mps"
    capability: Capability | None = None
    memory_mib: int | None = None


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
    is_firm: bool  # on the main path, with no way around it
    newest: Capability | None = None  # where later GPUs are refused too


class Column(Struct, frozen=True):
    """One target. `meets_needs` is about the firm needs, and None where there is no telling."""

    name: str
    capability: Capability | None
    given: dict[str, str]
    meets_needs: bool | None


class Assumption(Struct, frozen=True):
    """A version taken from an exact pin, because the user gave none."""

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
