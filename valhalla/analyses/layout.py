"""A map of the core, entry, config, tool and test folders."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable

from valhalla.analyses.repo import Repo
from valhalla.program.files import CodeFile, folder_of, stem_of
from valhalla.program.zones.evidence import is_program, side_folder
from valhalla.records.places import Location
from valhalla.records.review import Folder, Layout
from valhalla.records.terms import RepoKind, Zone

_CONFIG_FOLDER = re.compile(r"(?i)(?:^|/)(?:\w+[_-])?(?:configs?|confs?|cfgs?|hparams)(?:[_-]\w+)?(?=/)")
_CONFIG_FILE = re.compile(
    r"(?i)(?:^|/)(?!\.|ts|js)[\w.-]*(?:config|hparams|settings)[\w.-]*\.(?:json|ya?ml|toml|py)$"
)
_CONFIG_SUFFIXES = (".json", ".yaml", ".yml", ".toml", ".py", ".gin", ".ini", ".cfg")
_NO_CONFIG = re.compile(r"(?:^|/)(?:\.|tests?/|docs?/|docker)|_test\.py$")
_MANY_YAML_FILES = 3  # one or two may lie anywhere; more make a folder of configs


def layout_of(repo: Repo) -> Layout:
    """Each role's folders, the fullest first."""
    code = [file for file in repo.code.values() if file.python.code_lines and not _is_set_up(file)]
    by_size = sorted(code, key=lambda file: -file.python.code_lines)
    return Layout(
        core=_folders((_top(f.path, 2), Location(f.path, None)) for f in by_size if f.zone.is_core),
        entry=_folders((folder_of(place.path), place) for place in _entries(repo, code)),
        config=_folders(_configs(repo)),
        tools=_folders(
            (side_folder(f.path), Location(f.path, None)) for f in by_size if f.zone is Zone.TOOLS
        ),
        tests=_folders((side_folder(case.file.path), case.site.location) for case in repo.suite.real),
    )


def _is_set_up(file: CodeFile) -> bool:
    return file.zone is Zone.TOOLS and stem_of(file.path) in ("setup", "conf")


def _entries(repo: Repo, code: list[CodeFile]) -> list[Location]:
    """The modules behind installed commands, then the programs that run or train the model."""
    programs = [
        f for f in code if f.zone is not Zone.TESTS and not f.is_notebook and is_program(f.path, f.python)
    ]
    main = programs if repo.profile.kind is RepoKind.DOCS else filter(_runs_model, programs)
    commands = [repo.code[path] for path, _ in repo.named.console_scripts.values() if path in repo.code]
    files = [*commands, *main] or [f for f in programs if f.zone is Zone.TOOLS or "/" not in f.path]
    return [file.at(file.python.main_guard or file.python.first_work or 1).location for file in files]


def _runs_model(file: CodeFile) -> bool:
    stem = stem_of(file.path)
    is_named = stem.strip("_") == "main" or (file.zone is Zone.MODEL and stem.startswith("run_"))
    return is_named or file.zone in (Zone.INFERENCE, Zone.TRAINING)


def _configs(repo: Repo) -> Iterable[tuple[str, Location]]:
    paths = [
        path
        for path in sorted(repo.paths)
        if path.endswith(_CONFIG_SUFFIXES) and repo.is_judged(path) and not _NO_CONFIG.search(path)
    ]
    yaml_files = Counter(
        folder_of(path) for path in paths if path.lower().endswith((".yaml", ".yml")) and "/" in path
    )
    for path in paths:
        if folder := _CONFIG_FOLDER.search(path):
            yield path[: folder.end()], Location(path, None)
        elif _CONFIG_FILE.search(path) or (
            path.lower().endswith((".yaml", ".yml")) and yaml_files[folder_of(path)] >= _MANY_YAML_FILES
        ):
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
