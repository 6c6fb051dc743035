"""The upper bounds that often-pinned packages without a history put on the libraries that have one."""

import lzma
from functools import cache
from importlib.resources import files

import msgspec
from packaging.specifiers import SpecifierSet
from packaging.version import Version

TABLE = "ceilings.json.xz"
#: By package and release, each bounded library's specifier.
Table = dict[str, dict[str, dict[str, str]]]


@cache
def _table() -> Table:
    data = files("valhalla.knowledge").joinpath(f"api_history/{TABLE}").read_bytes()
    return msgspec.json.decode(lzma.decompress(data), type=Table)


def ceilings_of(package: str, versions: SpecifierSet) -> dict[str, str] | None:
    """The bounds of the newest release in the range; None where no such release was read."""
    releases = _table().get(package, {})
    newest = max(versions.filter(releases), key=Version, default=None)
    return None if newest is None else releases[newest]
