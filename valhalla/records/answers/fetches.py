"""What the recipes download."""

from enum import StrEnum

from msgspec import Struct

from valhalla.records.places import Location
from valhalla.records.terms import Reach


class Origin(StrEnum):
    """Where a download comes from."""

    HUB = "hub"
    MODELSCOPE = "modelscope"
    TORCH_HUB = "torch.hub"
    GIT = "git"
    URL = "url"
    PACKAGE = "package"  # a dependency knows the address, and the name is only the model's


class Content(StrEnum):
    """What a download is."""

    MODEL = "model"
    CODE = "code"
    DATASET = "dataset"
    UNKNOWN = "unknown"


class Fetch(Struct, frozen=True, kw_only=True):
    """One model, checkpoint or piece of code that a recipe downloads."""

    name: str  # an id, or an address
    origin: Origin
    content: Content
    location: Location
    reach: Reach
    is_main: bool = False  # the release that the main recipe loads
    revision: str | None = None
    is_pinned: bool = False  # to a commit or a checksum
    runs_code: bool = False  # as with `trust_remote_code`
    format: str | None = None
    size: int | None = None  # in bytes
    by_main: bool = False  # the main recipe fetches it, or the set-up before it does
    is_linked: bool = False  # no line loads it by name: the README links to it
    files: tuple[str, ...] = ()  # those asked for by name; none for the whole
    subfolder: str | None = None
    loader: str = ""  # the dotted call, or the command
    library: str = ""  # whose loader that is; "" for the repo's own
    loaded_at: Location | None = None
