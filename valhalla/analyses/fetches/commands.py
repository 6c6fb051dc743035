"""The downloads that commands make, in docs, notebooks and shell scripts."""

import posixpath
import re
from collections.abc import Iterator, Sequence

from valhalla.analyses.fetches.addresses import DRIVE_FILE, Address, address_in, id_in, is_bulk
from valhalla.analyses.fetches.given import Given
from valhalla.analyses.fetches.mentions import Load, Mention
from valhalla.knowledge import downloads
from valhalla.program.files import locate
from valhalla.program.program import Program
from valhalla.program.recipes.commands import Word
from valhalla.program.recipes.guides import is_for_later
from valhalla.program.recipes.options import options
from valhalla.records.answers.fetches import Content, Origin
from valhalla.records.facts.files import Command, ScannedFile
from valhalla.records.places import Location
from valhalla.records.terms import Reach

_GETTERS = ("wget", "curl", "aria2c", "axel", "gdown", "gsutil")
_SHELLS = ("sh", "bash", "zsh", "python", "python3")
_MODEL_FLAG = re.compile(
    r"(?i)(?:^|[-_])(?:model|pretrained|repo)(?:[-_](?:id|name|path|base|or|repo)){0,4}$"
)
_DRIVE_ID = re.compile(r"[01][\w-]{24,43}")
_FOLDER_FLAGS = ("--local-dir", "--local_dir", "-P", "-O", "-o", "-d", "--output", "--directory-prefix")


def typed_downloads(repo: Program) -> Iterator[Mention]:
    """A page's commands are as sure as the page, and a script's as the page that starts it."""
    pages, front = repo.book.pages, list(repo.book.front_pages)
    started: dict[str, Location] = {}
    for path in front:
        for each in pages[path].invocations:
            script = each.script or ""
            if script in pages and script not in front and not _is_later(each.file, each.named.line):
                started[script] = started.get(path) or locate(each.file, each.named.line)
                front.append(script)
    main = repo.recipes[0] if repo.recipes else None
    notebooks = [
        repo.files[r.entry] for r in repo.recipes if r.entry.endswith(".ipynb") and r.entry in repo.files
    ]
    for file in (*(page.file for page in pages.values()), *notebooks):
        commands = [command for command in file.facts.commands if not command.is_commented]
        is_main = bool(
            main and not file.format.is_document and file.path in (main.entry, *(p.path for p in main.route))
        )
        for position, command in enumerate(commands):
            for found in downloads_of(repo, file, command, commands[position + 1 : position + 4]):
                is_front = is_main or (file.path in front and not _is_later(file, command.lines[0]))
                is_set_up = is_front and not (found.load and found.load.builds)
                reach = Reach.ALWAYS if is_front and not command.is_conditional else Reach.CONDITIONAL
                step = started.get(file.path, found.location) if is_set_up else None
                yield found._replace(reach=reach, by_main=is_main, step=step)


def _is_later(file: ScannedFile, line: int) -> bool:
    sections = file.facts.outline.sections_at(line) if file.facts.outline else []
    title = next((s.line for s in sections[:1] if s.level == 1), 0)
    return any(is_for_later(section.title) for section in sections if section.line > title)


def downloads_of(
    repo: Program, file: ScannedFile, command: Command, after: Sequence[Command]
) -> Iterator[Mention]:
    """What one command fetches. `after` may pin it, or run it."""
    words = [Word(*pair) for pair in zip(command.words, command.lines, strict=True)]
    flags = {name: word for name, word in options(words[1:]) if name}
    folder = next((flags[name].text for name in _FOLDER_FLAGS if name in flags), "")
    program, where = posixpath.basename(words[0].text).partition(" ")[0], locate(file, words[0].line)

    def mention(address: Address, word: Word, load: Load, into: str = folder) -> Mention:
        return Mention(address, locate(file, word.line), Reach.CONDITIONAL, False, load, into)

    if clone := command.clone:
        address = address_in(re.sub(r"^git@([\w.-]+):", r"https://\1/", clone.address))
        if address and address.origin is Origin.URL:
            checkout = (
                each.words[2] for each in after if each.words[:2] == ("git", "checkout") and each.words[2:]
            )
            name, revision = (
                address.name.rstrip("/").removesuffix(".git"),
                clone.revision or next(checkout, None),
            )
            is_own = repo.named.is_own_name(clone.name) or not re.fullmatch(r"[\w.-]+", clone.name)
            address = None if is_own else Address(name, Origin.GIT, Content.CODE, revision)
        if address:
            yield mention(address, words[0], Load("git clone", "git", where), clone.folder)
        return
    names = " ".join(posixpath.basename(word.text) for word in words[:8])
    for tool in downloads.tools():
        if said := next((each for each in tool.words if f" {each} " in f" {names} "), None):
            rest = words[f" {names} ".partition(f" {said} ")[0].count(" ") + said.count(" ") + 1 :]
            plain = [
                word for name, word in options(rest) if not name or name in ("--resume-download", "--quiet")
            ]
            named = next((flags[name] for name in tool.flags if name in flags), plain[0] if plain else None)
            if named and (address := id_in(named.text.partition(":")[0], tool.names, tool.is_id)):
                is_data = "--repo-type" in flags and flags["--repo-type"].text == "dataset"
                address = address._replace(
                    content=Content.DATASET if is_data else address.content,
                    revision=flags["--revision"].text if "--revision" in flags else None,
                )
                runs_code = any(word.text.replace("_", "-") == "--trust-remote-code" for word in rest)
                load = Load(said, tool.library, where, not tool.is_id, runs_code)
                plain += [flags["--include"]] if "--include" in flags else []
                files = [word.text for word in plain if word != named and tool.is_id and "." in word.text]
                yield from (mention(address._replace(file=each), named, load) for each in files or [""])
            return
    is_piped = bool(after) and after[0].lines[0] == command.lines[-1] and after[0].words[0] in _SHELLS
    is_piped = is_piped and all(word[:1] == "-" for word in after[0].words[1:2])
    for word in words[1:] if program != "echo" and not command.run else ():
        is_id = program == "gdown" and _DRIVE_ID.fullmatch(word.text)
        if address := address_in(DRIVE_FILE + word.text if is_id else word.text):
            if address.content is Content.UNKNOWN and downloads.format_of(folder):  # the saved name tells
                address = address._replace(content=Content.MODEL, file=posixpath.basename(folder))
            if program in _GETTERS and is_piped:
                yield mention(
                    address._replace(content=Content.CODE), word, Load(program, program, where, False, True)
                )
            elif is_bulk(address) if program in _GETTERS else downloads.format_of(address.file):
                yield mention(address, word, Load(program, program, where))


def from_addresses(repo: Program) -> Iterator[Mention]:
    """The packages that the main recipe installs from a repository or a file, and not from an index."""
    steps = (step for recipe in repo.recipes[:1] for step in recipe.install.steps if not step.is_optional)
    for each in (d for step in steps for d in step.declarations if not d.requirement.from_clone):
        scheme, _, rest = each.requirement.url.partition("://")
        if address := address_in(f"https://{rest}" if scheme.startswith("git+") else each.requirement.url):
            name, _, revision = address.name.rstrip("/").partition("@")
            origin = Origin.GIT if scheme.startswith("git+") else Origin.URL
            if repo.named.is_own_name(name.removesuffix(".git").rpartition("/")[2]):
                continue
            address = Address(name.removesuffix(".git"), origin, Content.CODE, revision or None)
            place, is_pinned = each.site.location, each.requirement.url_is_pinned and origin is Origin.URL
            yield Mention(
                address, place, Reach.ALWAYS, True, Load("pip install", "pip", place), "", is_pinned
            )


def typed_ids(repo: Program, given: Given, owners: set[str]) -> Iterator[Mention]:
    """Ids that a command hands to the repo's code, by a flag for a model or of an owner that is linked to."""
    for invocation in given.invocations:
        for name, word in options(invocation.arguments):
            owner = word.text.partition("/")[0]
            is_meant = _MODEL_FLAG.search(name) or (not name and owner.lower() in owners)
            if is_meant and repo.is_absent(owner) and (address := id_in(word.text, Origin.HUB, False)):
                text = given.typed(invocation, word)
                yield Mention(address, text.location, text.reach, text.by_main)
