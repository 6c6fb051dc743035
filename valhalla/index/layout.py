"""A map of the core, entry, config, tool and test folders."""

import re
from collections import defaultdict
from collections.abc import Iterable

from valhalla.index.files import folder_of, locate
from valhalla.index.repo import RepoIndex
from valhalla.model.review import Folder, Layout, Location
from valhalla.model.terms import Zone

_CONFIG_FOLDER = re.compile(r"(?i)(?:^|/)(?:\w+[_-])?(?:configs?|confs?|cfgs?|hparams)(?:[_-]\w+)?(?=/)")
_CONFIG_FILE = re.compile(
    r"(?i)(?:^|/)(?!\.|ts|js)[\w.-]*(?:config|hparams|settings)[\w.-]*\.(?:json|ya?ml|toml|py)$"
)
_CONFIG_SUFFIXES = (".json", ".yaml", ".yml", ".toml", ".py", ".gin", ".ini", ".cfg")


def layout_of(repo: RepoIndex) -> Layout:
    """Each role's folders, the fullest first."""
    code = [file for file in repo.code.values() if file.python.code_lines]
    scripts = [
        f
        for f in repo.shipped
        if f.python.is_script and not f.is_notebook and not f.path.endswith("setup.py")
    ]
    entries = [file for file in scripts if file.zone in (Zone.INFERENCE, Zone.TRAINING)] or scripts
    commands = [locate(e.file, point.line) for e in repo.environments for point in e.facts.entry_points]
    by_size = sorted(code, key=lambda file: -file.python.code_lines)
    return Layout(
        core=_folders((_top(f.path, 2), Location(f.path, None)) for f in by_size if f.zone.is_core),
        entry=_folders(
            (folder_of(place.path), place)
            for place in [*commands, *(f.at(f.python.main_guard or 1).location for f in entries)]
        ),
        config=_folders(_configs(repo)),
        tools=_folders((_top(f.path, 1), Location(f.path, None)) for f in by_size if f.zone is Zone.TOOLS),
        tests=_folders((_top(case.file.path, 1), case.site.location) for case in repo.suite.real),
    )


def _configs(repo: RepoIndex) -> Iterable[tuple[str, Location]]:
    for path in sorted(repo.paths):
        if (
            path.endswith(_CONFIG_SUFFIXES)
            and repo.is_judged(path)
            and not re.search(r"^\.|(?:^|/)tests?/", path)
        ):
            if folder := _CONFIG_FOLDER.search(path):
                yield path[: folder.end()], Location(path, None)
            elif _CONFIG_FILE.search(path):
                yield folder_of(path), Location(path, None)


def _top(path: str, depth: int) -> str:
    folders = path.split("/")[:-1]
    return "/".join(folders[: depth + (folders[:1] == ["src"])])


def _folders(members: Iterable[tuple[str, Location]]) -> tuple[Folder, ...]:
    grouped: dict[str, list[Location]] = defaultdict(list)
    for folder, location in members:
        grouped[folder or "."].append(location)
    folders = [
        Folder(path, len({place.path for place in places}), places[0]) for path, places in grouped.items()
    ]
    return tuple(sorted(folders, key=lambda folder: (-folder.files, folder.path)))
