"""The parts of the code that come under stricter terms of their own."""

from collections.abc import Iterator
from typing import NamedTuple

from valhalla.analyses.licences.main_licence import is_strict
from valhalla.program.files import Site, ancestors, folder_of, locate
from valhalla.program.program import Program
from valhalla.records.places import Location


class StrictPart(NamedTuple):
    """A file with such a header, or a folder with such a licence."""

    words: str
    site: Site
    paths: tuple[str, ...]  # the Python files that it covers

    def is_run(self, repo: Program) -> bool:
        """Whether some recipe is known to load any of it."""
        return any(repo.places.of(Site(Location(path, None))).reach.is_met for path in self.paths)


def strict_parts(repo: Program) -> Iterator[StrictPart]:
    """Vendored code too, since it is shipped with the rest."""
    files = repo.files | repo.vendored
    for path, file in files.items():
        python, licence = file.facts.python, file.facts.licence
        if python and (terms := python.restriction):
            zone = repo.code[path].zone if path in repo.code else None
            yield StrictPart(terms.text, Site(locate(file, terms.line), zone=zone), (path,))
        elif licence and "/" in path and is_strict(licence):
            folder = folder_of(path)
            if covered := tuple(p for p, f in files.items() if f.facts.python and folder in ancestors(p)):
                yield StrictPart(licence.name, Site(locate(file, licence.line)), covered)
