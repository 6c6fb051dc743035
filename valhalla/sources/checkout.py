"""Takes a snapshot of a folder in a git work tree: the repo's own files, and which are uncommitted."""

import os
import posixpath
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from valhalla.records.snapshot import IGNORED, Omission, Snapshot
from valhalla.records.text import say
from valhalla.sources.commit_tree import tree_entries
from valhalla.sources.dates import commit_object, day_of
from valhalla.sources.folder import FolderTree, snapshot_of_folder
from valhalla.sources.local import find_git_dir, head_commit, ignore_settings, origin_url
from valhalla.sources.names import from_disk, on_disk, printable
from valhalla.sources.process import Git, GitError
from valhalla.sources.selection import holds_reports, in_order
from valhalla.sources.tracked import holds_blob, staged_files
from valhalla.sources.walk import Kind, is_clutter

_TIMEOUT = 10.0  # these commands answer at once, unless a pipe stands in for one of git's files
_MOST_NAMED = 10  # in one folder; more are a data set or a run's outputs


def snapshot_of_checkout(root: Path, wanted: Callable[[str], bool], with_ignored: bool) -> Snapshot:
    """A folder in no work tree, or in one that git cannot read, is taken whole."""
    found = next(((top, git_dir) for top in (root, *root.parents) if (git_dir := find_git_dir(top))), None)
    if found is None:
        return snapshot_of_folder(root, wanted)
    top, git_dir = found
    url, git = origin_url(git_dir) if top == root else None, Git(git_dir, _TIMEOUT)
    try:
        tree = _WorkTree(root, top, git)
    except GitError:
        return replace(snapshot_of_folder(root, wanted), url=url)
    is_download = tree.is_download()
    snapshot = snapshot_of_folder(root, wanted, None if with_ignored or is_download else tree)
    snapshot = replace(snapshot, ignored=in_order(tree.ignored))
    if tree.commit and not is_download:
        snapshot = replace(
            snapshot, uncommitted=tuple(sorted(map(printable, set(tree.changes(snapshot, wanted)))))
        )
    if top != root:
        return replace(snapshot, checkout_path=printable(tree.prefix.removesuffix("/")))
    if tree.commit is None:
        return replace(snapshot, url=url)
    return replace(snapshot, url=url, commit=tree.commit, committed=day_of(commit_object(git, tree.commit)))


class _WorkTree(FolderTree):
    """Lists only what git tracks or would add. Its records name paths from the top of the work tree."""

    def __init__(self, root: Path, top: Path, git: Git) -> None:
        from valhalla.sources.ignores import Ignores  # a folder in no work tree needs no pathspec

        super().__init__(root)
        self.prefix = "" if top == root else f"{from_disk(root.relative_to(top).as_posix())}/"
        self.commit = head_commit(git)
        self.ignored: list[Omission] = []
        listing = git.output("ls-tree", "-r", "-z", "--full-tree", self.commit) if self.commit else b""
        self._committed = {path: (kind, blob) for path, kind, blob in tree_entries(listing)}
        self._staged = staged_files(git.git_dir)
        self._ignores = Ignores(top, *ignore_settings(git, top))
        self._tracked = _with_folders(map(self._ignores.spelled, (*self._committed, *self._staged)))

    def is_download(self) -> bool:
        """Whether the folder was only put inside someone's work tree, whose ignore lists are not about it."""
        folder = self.prefix.removesuffix("/")
        if not folder or self._ignores.spelled(folder) in self._tracked:
            return False
        return bool(self._tracked) or self._ignores.covers(folder, is_folder=True)

    def list_folder(self, folder: str) -> dict[str, Kind]:
        own, ignored = {}, []
        for name, kind in super().list_folder(folder).items():
            path = posixpath.join(folder, name)
            from_top, is_folder = self.prefix + path, kind is Kind.FOLDER
            if is_folder and self._committed.get(from_top, (None,))[0] is Kind.SUBMODULE:
                own[name] = Kind.SUBMODULE
            elif is_clutter(name) or self._ignores.spelled(from_top) in self._tracked:
                own[name] = kind
            elif self._ignores.covers(from_top, is_folder):
                ignored.append(path)
            elif is_folder and find_git_dir(on_disk(self.root, path)):
                self.ignored.append(Omission(printable(path), say("a clone of another repository")))
            else:
                own[name] = kind
        if len(ignored) > _MOST_NAMED and folder:
            ignored = [f"{folder}/*"]
        self.ignored += [Omission(printable(p), IGNORED) for p in ignored if not self._holds_own_reports(p)]
        return own

    def _holds_own_reports(self, path: str) -> bool:
        """Writing a review into the default folder must not change the next review."""
        folder = on_disk(self.root, path)
        with suppress(OSError):
            inner = folder.iterdir() if path == "reports" else [folder]
            return all(holds_reports(FolderTree(each)) for each in inner)
        return False

    def changes(self, snapshot: Snapshot, wanted: Callable[[str], bool]) -> Iterator[str]:
        """What was added, edited or deleted. A new folder stands for its files. Weights are not compared."""
        committed = {
            path.removeprefix(self.prefix): entry
            for path, entry in self._committed.items()
            if path.startswith(self.prefix)
        }
        known = _with_folders(committed)
        on_hand = {file.path for file in snapshot.files}
        for path in on_hand - committed.keys():
            yield min(_with_folders([path]) - known or [path], key=len)
        seen = on_hand | {omission.path for omission in snapshot.omitted}
        for path, (kind, blob) in committed.items():
            file = on_disk(self.root, path)
            if path not in seen:
                is_same = kind is Kind.SUBMODULE or os.path.lexists(file)
            else:
                is_read = wanted(path) and (kind is Kind.FILE or path in on_hand)
                is_same = not is_read or holds_blob(file, blob, self._staged.get(self.prefix + path))
            if not is_same:
                yield path


def _with_folders(paths: Iterable[str]) -> set[str]:
    found: set[str] = set()
    for path in paths:
        while path and path not in found:
            found.add(path)
            path = path.rpartition("/")[0]
    return found
