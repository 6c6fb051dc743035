"""Reads the list of repos for a batch."""

import os
import re
import shlex
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from valhalla.model.digests import digest_of
from valhalla.model.errors import ValhallaError
from valhalla.source.address import without_credentials


class Listed(NamedTuple):
    """One repo. Only `shown` may be stored, since `target` can hold credentials."""

    target: str
    ref: str | None
    shown: str


def read_list(path: Path) -> dict[str, Listed]:
    """The repos by the name of the folder for their reports. A repeated line counts once."""
    try:
        lines = path.read_text(encoding="utf-8-sig").split("\n")
    except OSError as error:
        raise ValhallaError(f"Cannot open {path}: {error.strerror}.") from error
    except UnicodeError as error:
        raise ValhallaError(f"{path} is not UTF-8 text.") from error
    found = (_listed(line, f"{path}:{number}", path.parent) for number, line in enumerate(lines, 1))
    repos = {(repo.shown, repo.ref): repo for repo in found if repo}.values()
    if not repos:
        raise ValhallaError(f"{path} lists no repo; give a folder or a git URL on each line.")
    uses = Counter(_folder_name(repo).lower() for repo in repos)
    return {
        name if uses[name.lower()] == 1 else f"{name}-{digest_of(repo.shown, repo.ref)[:6]}": repo
        for repo in repos
        for name in [_folder_name(repo)]
    }


def _listed(line: str, place: str, home: Path) -> Listed | None:
    try:
        words = shlex.split(re.sub(r"(^|\s)#.*", "", line))
    except ValueError as error:
        raise ValhallaError(f"{place}: {str(error).lower()}.") from error
    if len(words) > 2:
        raise ValhallaError(f"{place}: expected a target and at most a ref; quote a path that has spaces.")
    if not words:
        return None
    target, ref = words[0], words[1] if words[1:] else None
    folder = home.absolute() / os.path.expanduser(target)  # noqa: PTH111  (an unknown user is no error)
    if os.path.lexists(folder):
        return Listed(str(folder), ref, target)
    has_login = re.match(r"https?://.*[@?]|.*:.*@", target)
    return Listed(target, ref, without_credentials(target) if has_login else target)


def _folder_name(repo: Listed) -> str:
    """`owner+name` for a URL, and the last part of a path."""
    is_local = repo.target.startswith(("/", "file://"))
    path = os.path.normpath(repo.target) if is_local else repo.shown
    parts = re.split("[/:]+", path.rstrip("/").removesuffix(".git"))[-1 if is_local else -2 :]
    name = "+".join(parts) + (f"@{repo.ref}" if repo.ref else "")
    return re.sub(r"[^\w+.@-]|^\.|(?<=^batch)\.", "_", name)[:60] or "repo"
