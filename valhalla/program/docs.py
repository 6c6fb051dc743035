"""The repo's prose and licence files."""

import posixpath
import re
from collections.abc import Mapping

from valhalla.program.files import folder_of, is_for_agents, locate, stem_of
from valhalla.records.facts.files import DocumentFacts, ScannedFile, Topic
from valhalla.records.places import Location

_NOT_FOR_USERS = re.compile(
    r"(?i)change[_-]?log|history|contributing|conduct|security|template|citation|notice|^\."
)
# The root, or a folder for the terms of the weights, which are often the stricter ones.
_LICENCE_FOLDER = re.compile(r"(?i)|(?:model|weight)s?[_-]licen[sc]es?")
_HISTORY = re.compile(r"(?i)chang\w*-?log|changes|history|news|release|migrat|deprecated|legacy|archive")


class Docs:
    """The pages that an adopter would read, the README first."""

    def __init__(self, files: Mapping[str, ScannedFile]) -> None:
        pages = [
            (file, file.facts.document)
            for file in files.values()
            if file.facts.document and file.format.is_document
            if not is_for_agents(file.path)
            if not _NOT_FOR_USERS.search(file.path) or file.path.lower() == ".github/readme.md"
        ]
        self.pages: list[tuple[ScannedFile, DocumentFacts]] = sorted(
            pages, key=lambda page: _order(page[0].path)
        )
        first = self.pages[0][0] if self.pages else None
        self.readme = first if first and _is_readme(first.path) else None
        self.licences = sorted(
            (f for f in files.values() if f.facts.licence and _LICENCE_FOLDER.fullmatch(folder_of(f.path))),
            key=lambda f: ("/" in f.path, "code" not in f.path.lower(), len(stem_of(f.path)), f.path),
        )

    def covering(self, topic: Topic) -> Location | None:
        """The first place that gives this guidance."""
        return next((locate(f, page.topics[topic]) for f, page in self.pages if topic in page.topics), None)

    def reasons(self) -> list[tuple[str, Location]]:
        """Each section that says why, with its heading."""
        return [
            (reason.text, locate(file, reason.line)) for file, page in self.pages for reason in page.reasons
        ]


def _is_readme(path: str) -> bool:
    return posixpath.basename(path).lower().startswith("readme") and posixpath.dirname(path) in (
        "",
        "docs",
        ".github",
    )


def _order(path: str) -> tuple[bool, int, int, str]:
    return not _is_readme(path), path.count("/"), len(stem_of(path)), path


def is_history(path: str) -> bool:
    """Whether a page records the past."""
    return bool(_HISTORY.search(path))
