"""What a piece of text names: a model on a hub, a repository or a file. `*` stands for a computed part."""

import ipaddress
import re
from contextlib import suppress
from typing import NamedTuple

from valhalla.knowledge import downloads
from valhalla.records.answers.fetches import Content, Origin
from valhalla.records.answers.sites import sharing_site

DRIVE_FILE = "https://drive.google.com/uc?id="
_ID = r"[A-Za-z0-9][\w.-]{0,95}/[\w*][\w.*-]{0,95}"
_URL = re.compile(r"(?i)(https?|ftp|gs|s3)://(?:[^/\s]*@)?([a-z\d][\w.-]*\.\w+)(:\d+)?(/[^\s?#]*)?(\S*)")
_HUB_HOST = re.compile(r"(?:www\.)?(?:huggingface\.co|hf\.co|hf-mirror\.com)")
_MODELSCOPE_HOST = re.compile(r"(?:www\.)?modelscope\.(?:cn|ai)")
_ON_HUB = re.compile(
    rf"/(?:api/v1/)?(?:(datasets|spaces|studios)/|models/)?({_ID}?|[\w.-]+?)(?:\.git)?"
    r"(?:/(?:resolve|blob|tree|raw)/([^/]+)(?:/(.*))?|/(?:summary|files|repo))?/?",
    re.ASCII,
)
_HUB_PATH = re.compile(
    rf"(?:hf://|hf[-_]hub:)(?:(datasets|spaces)/)?({_ID})(?:@([^/]+))?(?:/(.*))?", re.ASCII
)
_SITE_PAGE = re.compile(
    r"(?:api|blog|brand|buckets|chat|collections?|course|datasets|docs|front|join|kernels|learn|login|models|"
    r"new|organizations?|papers|posts|profile|settings|spaces|storage|tasks|transformers)/"
)
_PLACEHOLDER = re.compile(
    r"(?i)(?:owner|org|organi[sz]ation|namespace|user(?:[-_]?name)?|path|x{3,}|(?:your|my)(?:[-_][\w-]*)?)/.*"
    r"|.*/(?:to|x+|\d+|[*._-]*|.*_)"  # `ViT-B/32` is a size
)
_FOLDER = re.compile(
    r"(?i)(?:[\w-]+[-_])?(?:path|some|local|save[ds]?|out|outputs?|checkpoints?|ckpts?|pretrain(?:ed)?|models?|weights?|"
    r"tmp|cache|data|assets|configs?|logs?|runs?|exp|results?|dirs?|zoo)(?:[-_][\w-]+)?/.*"
)
_FILE = re.compile(r"(?i).*\.(?:json[l]?|ya?ml|py|txt|model|html|png|jpe?g|wav|mp[34]|csv|npy|npz|pdf|md|sh)")
_ARCHIVE = re.compile(r"(?i)\.(?:zip|tar|tgz|gz|bz2|xz|7z|npz)$")
_OF_WEIGHTS = re.compile(r"(?i)checkpoint|ckpt|weight|model|pretrained")
_CODE = re.compile(r"(?i)\.(?:py|sh|whl|so|exe|deb|run)$")
_COMMIT = re.compile(r"[0-9a-f]{40}")
_NOT_PUBLIC = re.compile(r"(?i)(?:.*\.)?(?:example\.\w+|local|localhost|internal)")
_LONGEST = 1000  # a signed address is about half as long
_DRIVE_FILE = re.compile(r"[?&](id=[\w-]+)")


class Address(NamedTuple):
    """Where a download is, with no credential and no query."""

    name: str
    origin: Origin
    content: Content
    revision: str | None = None
    file: str = ""

    @property
    def is_pinned(self) -> bool:
        """Whether it names a commit, or a file by its digest."""
        return bool(_COMMIT.fullmatch(self.revision or "") or re.search(r"/[0-9a-f]{40,64}/", self.name))


def address_in(text: str) -> Address | None:
    """A URL, or a path on the Hub."""
    if found := _HUB_PATH.fullmatch(text):
        return _on_hub(found, Origin.HUB)
    url = _URL.fullmatch(text) if len(text) <= _LONGEST else None
    if not url or not is_public(host := url[2].lower()):
        return None
    path = url[4] or ""
    for hosts, origin in ((_HUB_HOST, Origin.HUB), (_MODELSCOPE_HOST, Origin.MODELSCOPE)):
        if hosts.fullmatch(host):
            return _on_hub(found, origin) if (found := _ON_HUB.fullmatch(path)) else None
    # A query may hold a signature. Only Google Drive's says which file is meant.
    file = _DRIVE_FILE.search(url[5]) if host == "drive.google.com" else None
    name = f"{url[1].lower()}://{host}{url[3] or ''}{path}{f'?{file[1]}' if file else ''}"
    is_packed = _ARCHIVE.search(path) and _OF_WEIGHTS.search(path.rpartition("/")[2])
    content = Content.MODEL if downloads.format_of(path) or is_packed else Content.UNKNOWN
    return Address(
        name, Origin.URL, Content.CODE if _CODE.search(path) else content, None, path.rpartition("/")[2]
    )


def names_only_data(name: str) -> bool:
    """Whether it speaks of a data set, and not of weights."""
    return "dataset" in name.lower() and not _OF_WEIGHTS.search(name)


def is_public(host: str) -> bool:
    """Whether it is someone else's machine, and neither a near one nor an example."""
    with suppress(ValueError):
        return ipaddress.ip_address(host).is_global
    return not _NOT_PUBLIC.fullmatch(host)


def _on_hub(found: re.Match[str], origin: Origin) -> Address | None:
    kind, name, revision, file = found.groups()
    if _SITE_PAGE.match(name) or _PLACEHOLDER.fullmatch(name) or not ("/" in name or revision):
        return None
    if kind in ("spaces", "studios"):  # an app, whose id is no model's
        where = "/".join(filter(None, (kind, name, revision and f"resolve/{revision}", file)))
        host = "huggingface.co" if origin is Origin.HUB else "modelscope.cn"
        content = Content.MODEL if downloads.format_of(file or "") else Content.UNKNOWN
        return Address(f"https://{host}/{where}", Origin.URL, content, revision, file or "")
    return Address(name, origin, Content.DATASET if kind else Content.MODEL, revision, file or "")


def id_in(text: str, origin: Origin, is_id: bool) -> Address | None:
    """A name where a loader expects one. Unless `is_id`, the loader takes a folder too."""
    name, _, revision = text.partition(":" if origin is Origin.TORCH_HUB else "@")
    if origin is Origin.HUB and downloads.is_ownerless(name):
        return Address(name, origin, Content.MODEL)
    if not re.fullmatch(_ID, name, re.ASCII) or _PLACEHOLDER.fullmatch(name):
        return None
    if _FILE.fullmatch(name) or downloads.format_of(name) or (not is_id and _FOLDER.fullmatch(name)):
        return None
    return Address(name, origin, Content.MODEL, revision or None)


def is_bulk(address: Address) -> bool:
    """Whether a fetch of it is one of weights, code or an archive, and not of a page or a picture."""
    if address.origin is not Origin.URL:
        return bool(downloads.format_of(address.file) or _ARCHIVE.search(address.file))
    is_shared = sharing_site(address.name) is not None
    return address.content is not Content.UNKNOWN or is_shared or bool(_ARCHIVE.search(address.file))
