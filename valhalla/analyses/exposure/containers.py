"""The ports that a repo's Dockerfiles and compose files open."""

import posixpath
import re
from collections.abc import Iterator
from typing import NamedTuple

from valhalla.analyses.repo import Repo
from valhalla.program.files import folder_of, locate
from valhalla.records.facts.files import Format, ScannedFile
from valhalla.records.places import Location

_COMPOSE = re.compile(r"(?:docker-)?compose[\w.-]*\.ya?ml")
_PUBLISHED = re.compile(r"(?<![\w.:}-])(?:0\.0\.0\.0:)?(?:\$\{\w+:?-(\d+)\}|(\d+)):[\d$]")
_HOST_VARIABLE = re.compile(r"GRADIO_SERVER_NAME|\w*HOST|\w*SERVER_ADDRESS")
_OPENS = re.compile(
    r"0\.0\.0\.0|--(?:listen|local[-_]network)\b(?![ =]+(?:127|localhost))|streamlit run|vllm serve"
)
_PORT = re.compile(r"port[ =]+(\d{2,5})\b|0\.0\.0\.0:(\d{2,5})\b")
_FOR_DEVELOPERS = re.compile(r"(?:^|/)(?:\.devcontainer|\.github|tests?|third[-_]?party)/")


class Image(NamedTuple):
    """A Dockerfile that starts something, or declares a port."""

    location: Location
    started: str  # its command, with those of the shell script that it names
    port: str
    listens_to_all: bool


def images_of(repo: Repo) -> Iterator[Image]:
    """One for each such file."""
    for file in repo.files.values():
        if file.format is not Format.DOCKERFILE or _FOR_DEVELOPERS.search(file.path):
            continue
        starts = [each for each in file.facts.commands if each.words[0] in ("CMD", "ENTRYPOINT")]
        exposed = [each for each in file.facts.commands if each.words[0] == "EXPOSE" and each.words[1:]]
        if not (starts or exposed):
            continue
        started = " ".join(word for each in starts for word in each.words)
        scripts = (_script(repo, file, name) for name in re.findall(r"[\w.-]+\.sh\b", started))
        inner = (each for script in scripts if script for each in script.facts.commands)
        started = " ".join(
            [started, *(word for each in inner if not each.is_commented for word in each.words)]
        )
        variables = file.facts.settings.variables_set if file.facts.settings else ()
        hosts = [each.value or "" for each in variables if _HOST_VARIABLE.fullmatch(each.name)]
        ports = [a or b for a, b in _PORT.findall(started)]
        ports += re.findall(r"\d+", " ".join(each.words[1] for each in exposed))
        is_open = bool(starts) and any(map(_OPENS.search, (started, *hosts)))
        yield Image(locate(file, (starts or exposed)[0].lines[0]), started, next(iter(ports), ""), is_open)


def _script(repo: Repo, dockerfile: ScannedFile, name: str) -> ScannedFile | None:
    """An image has its own paths, so the script is sought by its name, beside the Dockerfile first."""
    found = (file for path, file in repo.files.items() if posixpath.basename(path) == name)
    return min(found, key=lambda file: folder_of(file.path) != folder_of(dockerfile.path), default=None)


def published_ports(repo: Repo) -> Iterator[tuple[Location, str]]:
    """Those that a compose file gives no address, so that Docker publishes them on every interface."""
    for path, file in repo.files.items():
        if _COMPOSE.fullmatch(posixpath.basename(path)) and not _FOR_DEVELOPERS.search(path):
            for entry in file.facts.settings.entries if file.facts.settings else ():
                if entry.name == "ports" and (found := _PUBLISHED.search(entry.value or "")):
                    yield locate(file, entry.line), found[1] or found[2]
