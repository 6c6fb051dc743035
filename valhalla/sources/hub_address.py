"""Reads `hf:owner/name` and the addresses of Hub pages."""

import os
import re
from dataclasses import dataclass, field
from urllib.parse import unquote

from valhalla.records.errors import TargetError
from valhalla.sources.address import without_credentials
from valhalla.sources.names import printable

_NAME = r"\w(?:[\w.-]{0,94}\w)?"
_MODEL = re.compile(rf"(?:{_NAME}/)?{_NAME}", re.ASCII)
_SHORT = re.compile(r"hf:(?://)?(?:models/(?=[^/@]+/))?([^@]*?)/?(?:@(.+))?", re.IGNORECASE | re.DOTALL)
_SITE = re.compile(
    r"(?:(?:https?|ssh)://)?(?:([^/@]*)@)?(?:www\.)?(?:huggingface\.co|hf\.co)(?:[/:]|$)", re.IGNORECASE
)
_PAGES = ("tree", "blob", "resolve", "raw", "blame", "commit", "commits", "discussions")
_FOLDER = re.compile(
    r"(?:(?:pretrained|finetuned|merged|local|saved|my|your)[_-]?)?"
    r"(?:checkpoint|ckpt|model|weight|output|out|result|run|log|data|config|path|cache|tmp|home|root|mnt"
    r"|save|exp|experiment|export|snapshot|artifact|adapter|lora|work|)s?(?:[_-]?dirs?)?",
    re.IGNORECASE,
)
_FILES = (".pt", ".pth", ".bin", ".ckpt", ".safetensors", ".json", ".yaml", ".yml", ".py", ".txt")
_SITE_PAGES = ("collections", "docs", "blog", "papers", "models", "organizations", "settings")


@dataclass(frozen=True)
class HubAddress:
    """A model on the Hub."""

    model: str
    revision: str | None = None
    subfolder: str | None = None
    token: str | None = field(default=None, repr=False)  # from a login in the URL


def parse_hub_address(target: str) -> HubAddress | None:
    """None for any other target. A Space or a dataset is left to git, which can read both."""
    if short := _SHORT.fullmatch(target):
        return HubAddress(_checked(short[1], target), short[2])
    endpoint = os.environ.get("HF_ENDPOINT", "").rstrip("/")
    if site := _SITE.match(target):
        path, token = target[site.end() :], unquote((site[1] or "").partition(":")[2]) or None
    elif endpoint and target.startswith(f"{endpoint}/"):
        path, token = target[len(endpoint) :], None
    else:
        return None
    parts = [unquote(part) for part in re.split("[?#]", path)[0].split("/") if part]
    if parts[:1] in (["spaces"], ["datasets"]):
        return None
    length = 1 if len(parts) > 2 and parts[1] in _PAGES and parts[2] not in _PAGES else 2
    model = "" if parts[:1] and parts[0] in _SITE_PAGES else "/".join(parts[:length]).removesuffix(".git")
    return HubAddress(_checked(model, target), *_page(parts[length:]), token)


def is_public_hub(endpoint: str) -> bool:
    """Whether this is huggingface.co itself, over https."""
    return endpoint.lower().startswith("https://") and bool(_SITE.match(endpoint))


def is_model_id(text: str) -> bool:
    """Whether the Hub would take this as a model's name."""
    return bool(_MODEL.fullmatch(text)) and ".." not in text and "--" not in text


def is_bare_id(text: str) -> bool:
    """Whether this is `owner/name`, and no mistyped path under a folder that exists."""
    owner, slash, _ = text.partition("/")
    return bool(slash) and is_model_id(text) and "." not in owner and not os.path.lexists(owner)


def looks_like_path(name: str) -> bool:
    """Whether an id starts like a usual folder or ends like a file, and so is likelier a private path."""
    owner, slash, _ = name.partition("/")
    return name.endswith(_FILES) or bool(slash and _FOLDER.fullmatch(owner))


def _checked(model: str, target: str) -> str:
    if not is_model_id(model):
        shown = printable(target if _SHORT.fullmatch(target) else without_credentials(target))
        raise TargetError(f"{shown} names no Hub model; expected hf:owner/name or hf:owner/name@revision.")
    return model


def _page(parts: list[str]) -> tuple[str | None, str | None]:
    """The revision and folder of a page. The Hub quotes any `/` in a revision, except under `refs/`."""
    match parts:
        case ["discussions", number, *_] if number.isdecimal():
            return f"refs/pr/{number}", None
        case [kind, *rest] if rest and kind in _PAGES:
            length = 3 if rest[0] == "refs" else 1
            return "/".join(rest[:length]), "/".join(rest[length:]) or None if kind == "tree" else None
    return None, None
