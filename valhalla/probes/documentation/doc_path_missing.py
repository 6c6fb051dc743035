"""Docs and scripts that name files which are not there."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from valhalla.analyses.repo import Repo
from valhalla.probes.rule import probe
from valhalla.probes.tally import Fault, Tally
from valhalla.program.files import Site, folder_of, join, locate
from valhalla.program.recipes.commands import Invocation, Page, Word
from valhalla.program.recipes.paths import Paths, is_placeholder
from valhalla.records.facts.files import ScannedFile, Unit
from valhalla.records.terms import Confidence, Consequence, Dimension
from valhalla.records.text import Message, say

_LINKED_CODE = (".py", ".sh", ".yaml", ".yml", ".json", ".ipynb", ".toml")
_CONFIG = re.compile(r"(?i)\.(?:ya?ml|toml|gin)$|(?:conf|cfg|recipe|deepspeed|zero).*\.(?:json|py)$")
# In a guide, these stand for a script of the reader's.
_ANY_SCRIPT = ("train.py", "main.py", "run.py", "test.py")
_LEAD_IN = 3  # lines
_WRITES = re.compile(r"(?i)out|save|dump|export|dest|log|result")


class _Mention(NamedTuple):
    word: Word
    is_missing: bool
    wording: Message
    is_run: bool = False
    confidence: Confidence = Confidence.HIGH


@probe(
    "doc-path-missing", Dimension.DOCUMENTATION, Consequence.MISLEADS, Unit.CLAIM, weight=0.75, tolerance=0.05
)
def check(repo: Repo, tally: Tally) -> None:
    """Docs or a shell script name a file that is not in the repo.

    Impact: The command fails, or the reader searches for a file that was renamed or never released.
    Fix: Look for the file under another path, or ask the authors where it comes from.
    Counts: Scripts, modules and configs in commands, and paths and links in prose. A link or a path in prose
    is only a hazard.
    Limits: Placeholders, files that the page has the reader make, changelogs, and commands that follow a
    `cd`, clone or link elsewhere are left out. A path in prose counts only if its folder or a near miss
    exists.
    """
    missing: dict[str, list[tuple[ScannedFile, _Mention]]] = defaultdict(list)
    for path, page in repo.book.pages.items():
        file = repo.files[path]
        created = file.facts.settings.created if file.facts.settings else ()
        installed = {r.name for r in file.facts.manifest.requirements} if file.facts.manifest else set()
        installed = (installed | {name.lower() for name in repo.clones}) - repo.named.own_names
        is_readme = file is repo.docs.readme
        for mention in (
            *_in_commands(repo.named, file, page, is_readme),
            *_in_prose(repo.named, file, page),
        ):
            name = mention.word.text
            if not mention.is_missing:
                tally.ok()
            elif name.removeprefix("./").partition("/")[0].lower() in installed:
                continue  # a path inside a project that the page installs, or that the repo has cloned
            elif not is_placeholder(name) and posixpath.basename(name) not in created:
                missing[name.removeprefix("./")].append((file, mention))
    for name, uses in missing.items():
        tally.fail(_fault(repo, repo.named, name, uses), [None] * len(uses))


def _in_commands(paths: Paths, file: ScannedFile, page: Page, is_readme: bool) -> Iterator[_Mention]:
    # A page that runs nothing of this repo is probably about another tool.
    is_about_repo = is_readme or not file.format.is_document or any(each.script for each in page.invocations)
    for invocation in page.invocations:
        named, folders = invocation.named, invocation.folders
        if invocation.script:
            yield _Mention(named, False, say("is run here"))
            yield from _in_arguments(paths, invocation)
        elif invocation.is_module:
            if paths.is_missing_module(named.text, file.path):
                yield _Mention(named, True, say("is run here"), True)
        elif paths.is_missing(named.text, folders) and (
            is_about_repo or paths.has_parent(named.text, folders)
        ):
            is_sure = paths.has_parent(named.text, folders) or paths.nearest(named.text) or "/" in named.text
            is_readers_own = named.text in _ANY_SCRIPT and file.format.is_document and not is_readme
            if paths.has_parent(named.text, folders) or not (
                is_readers_own or _follows_link_elsewhere(paths, file, named.line)
            ):
                confidence = Confidence.HIGH if is_sure else Confidence.MEDIUM
                yield _Mention(named, True, say("is run here"), True, confidence)


def _follows_link_elsewhere(paths: Paths, file: ScannedFile, line: int) -> bool:
    """Whether the sentence that leads into a command points to another project, whose script it may be."""
    links = file.facts.settings.projects if file.facts.settings else ()
    return any(0 < line - link.line <= _LEAD_IN and not paths.is_own_name(link.text) for link in links)


def _in_arguments(paths: Paths, invocation: Invocation) -> Iterator[_Mention]:
    for flag, word in invocation.files():
        if _CONFIG.search(word.text) and not _WRITES.search(flag):
            is_missing = paths.is_missing(word.text, invocation.folders)
            top = word.text.removeprefix("./").partition("/")[0]
            is_config_folder = re.search(r"(?i)conf|cfg|recipe", top) and paths.folder(
                top, invocation.folders
            )
            if not is_missing or is_config_folder or paths.has_parent(word.text, invocation.folders):
                yield _Mention(word, is_missing, say("is passed here"), True)


def _in_prose(paths: Paths, file: ScannedFile, page: Page) -> Iterator[_Mention]:
    folder = folder_of(file.path)
    for named in file.facts.settings.paths if file.facts.settings else ():
        word, is_missing = Word(named.path, named.line), paths.is_missing(named.path, (folder, ""))
        if named.is_link:
            # A docs site may generate the pages that it links to.
            is_checked = named.path.endswith(_LINKED_CODE) or (
                named.path.endswith(".md") and "doc" not in folder.lower()
            )
            if is_checked and join(folder, named.path) is not None:
                yield _Mention(word, is_missing, say("is linked here"))
        elif not is_missing or (
            not page.leaves_repo and (paths.has_parent(named.path, page.folders) or paths.nearest(named.path))
        ):
            yield _Mention(word, is_missing, say("is named here"), confidence=Confidence.MEDIUM)


def _fault(repo: Repo, paths: Paths, name: str, uses: list[tuple[ScannedFile, _Mention]]) -> Fault:
    file, mention = min(uses, key=lambda use: (not use[1].is_run, use[0] is not repo.docs.readme))
    message = say("`{name}` {use}, but it is not in the repo.", name=name, use=mention.wording)
    nearest = paths.nearest(
        name if re.search(r"/|\.(?:py|sh|ya?ml|json|md)$", name) else f"{name.replace('.', '/')}.py"
    )
    is_serious = mention.is_run and mention.confidence is Confidence.HIGH
    return Fault(
        Site(locate(file, mention.word.line)),
        name,
        message,
        [Site(locate(other, use.word.line)) for other, use in uses],
        None if is_serious else Consequence.HAZARD,
        mention.confidence,
        fix=say("Check whether `{name}` was meant.", name=nearest) if nearest else None,
        size=mention.is_run,
    )
