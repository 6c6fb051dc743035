"""Files that the repo took from other projects, and keeps among its own."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable

from valhalla.knowledge import packages
from valhalla.program.files import CodeFile, folder_of, stem_of
from valhalla.program.network_names import NetworkNames

# Where at least this share of a folder is credited to others, the rest of it came along.
_MOST_OF_FOLDER = 0.5


def front_scripts(code: Collection[CodeFile]) -> list[CodeFile]:
    """The scripts nearest the top, which the repo's authors most surely wrote."""
    scripts = [f for f in code if f.python.is_script and not f.is_notebook and stem_of(f.path) != "setup"]
    top = min((file.path.count("/") for file in scripts), default=0)
    return [file for file in scripts if file.path.count("/") == top]


def borrowed(code: Collection[CodeFile]) -> set[str]:
    """The files whose header credits someone other than the front scripts do.

    They are judged like the rest, since the adopter runs them, but say least about the repo's authors.
    """
    files = [file for file in code if file.python.code_lines and not file.is_notebook]
    front = Counter(file.python.credit for file in front_scripts(code))
    everywhere = Counter(file.python.credit for file in files)
    own = {"", *(credit for counts in (front, everywhere) for credit, _ in counts.most_common(1))}
    by_folder: dict[str, list[CodeFile]] = defaultdict(list)
    for file in files:
        by_folder[folder_of(file.path)].append(file)
    found: set[str] = set()
    for folder, members in by_folder.items():
        credited = [file for file in members if file.python.credit not in own]
        is_whole = folder and len(credited) > _MOST_OF_FOLDER * len(members)
        found.update(file.path for file in (members if is_whole else credited))
    return found


def under_others_name(paths: Iterable[str], own_names: Collection[str]) -> set[str]:
    """The files of each package at the top that another project publishes under that name."""
    names, by_top = NetworkNames(own_names), defaultdict[str, set[str]](set)
    for path in (path for path in paths if "/" in path):
        by_top[path.partition("/")[0]].add(path)
    return {
        path
        for top, members in by_top.items()
        if f"{top}/__init__.py" in members and (providers := packages.providers(top))
        if not any(names.is_namesake(name) or names.is_exact(name) for name in (top, *providers))
        for path in members
    }
