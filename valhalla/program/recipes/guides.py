"""Reads one page, notebook or shell script as a sequence of install steps and entries."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cache

from valhalla.program.files import ancestors, folder_of, is_within, locate, stem_of
from valhalla.program.installs.steps import Step, Steps
from valhalla.program.installs.ways import Offer, by_environment, one_way, without_repeats
from valhalla.program.recipes.commands import Invocation, Page
from valhalla.records.facts.pages import Occasion, PageOutline, Section, Snippet
from valhalla.records.places import Location

_SET_UP = re.compile(
    r"(?i)install|set(?:ting)? ?up|requirement|prerequisite|dependenc|environment|安装|环境|依赖"
)
# A newcomer runs the model before training, measuring or converting it.
_FOR_LATER = re.compile(
    r"(?i)(?<!pre)(?<!pre-)train|fine-?tun|eval|benchmark|reproduc|\btest|develop|contribut|"
    r"faq|troublesh|export|convert|quantiz|训练|微调|评测|评估|测试|常见问题|量化"
)
_NEWS = re.compile(r"(?i)news|updates?\b|change ?log|release notes|更新|新闻")
_USE = r"(?:inference|usage|demo|sampling|推理|使用)"
# "Training and inference" holds both, and a quick test is a first use.
_ALSO_USE = re.compile(
    rf"(?i)(?:\band|[&/,与和及、])\s*{_USE}\W*$|^\W*{_USE}\s*(?:and\b|[&/,与和及、])|quick test|快速测试|"
    r"\btest\w* (?:on |with )?(?:your|custom|(?:an? )?single)"
)
_ON_USE = re.compile(rf"(?i){_USE}|quick ?start|get(?:ting)? started|install|\bapp\b|快速|安装")
_RUNNING = re.compile(rf"(?i){_USE}|how to (?:use|run)|quick ?start|get(?:ting)? started|快速")
_SHOWCASE = re.compile(r"(?i)\bdemos?\b|showcase|演示")
# Scripts that start scripts go no deeper in practice, and the limit ends a script that starts itself.
_DEEPEST_SCRIPT = 4


@dataclass(frozen=True)
class Entry:
    """Something that a page has the reader run."""

    route: tuple[Location, ...]
    line: int  # in the page, as its facts count
    invocation: Invocation | None = None
    snippet: Snippet | None = None
    is_conditional: bool = False

    @property
    def script(self) -> str:
        """The file that it runs; none for an example."""
        return (self.invocation and self.invocation.script) or ""


class Guide:
    """The steps and entries of one file, with those of the shell scripts that it starts."""

    def __init__(self, page: Page, steps: list[tuple[int, Step]], entries: list[Entry]) -> None:
        self.file, self.entries, self._steps = page.file, entries, steps
        self._sections = cache((page.file.facts.outline or PageOutline()).sections_at)
        offered = by_environment([self._offer(line, step) for line, step in self._set_up_steps()])
        self._first_way = offered[0]
        self._offered = {offer.step for part in offered for offer in part}
        self._script_folders = {folder for entry in entries for folder in ancestors(entry.script)}
        self._sections_with_entries = {each for entry in entries for each in self._titled(entry.line)[-1:]}
        self.set_up = cache(self._set_up)

    def _set_up(self, is_for_later: bool = True) -> list[Step]:
        return one_way(self._first_way, is_for_later)

    def _offer(self, line: int, step: Step) -> Offer:
        """A heading speaks for the steps under it. Set-up that follows a first run is optional."""
        titled = self._titled(line)
        occasions = (step.occasion, *(section.occasion for section in reversed(titled)))
        occasion = next((each for each in occasions if each is not Occasion.ALWAYS), Occasion.ALWAYS)
        first = self._titled(self._steps[0][0])[:1]
        has_run = any(
            self._steps[0][0] < entry.line < line and not self.is_set_up(entry.line) for entry in self.entries
        )
        if occasion is Occasion.ALWAYS and has_run and titled[:1] != first:
            occasion = Occasion.OPTIONAL
        return Offer(step, tuple(titled), occasion)

    def _set_up_steps(self) -> list[tuple[int, Step]]:
        """The steps of the first section on installing, or else those before anything is run."""
        steps = [(line, step) for line, step in self._steps if not self.is_for_other_system(line)]
        for line, _ in steps:
            if heading := next((s for s in self._titled(line) if _SET_UP.search(s.title)), None):
                # "Requirements" may be followed by "Installation", at the same level.
                return [
                    (at, step)
                    for at, step in steps
                    if any(s.level <= heading.level and _SET_UP.search(s.title) for s in self._titled(at))
                    if at < line or heading in self._sections(at) or not self.is_for_later(at)
                ]
        if steps and self._follows_use(steps[0][0]):
            return []
        first = next((entry.line for entry in self.entries if steps and entry.line >= steps[0][0]), None)
        return [(line, step) for line, step in steps if first is None or line <= first]

    def _follows_use(self, line: int) -> bool:
        """Whether a section on installing, and then a run in another section, come before the line."""
        sections = self.file.facts.outline.sections if self.file.facts.outline else ()
        start = next((each.line for each in sections if _SET_UP.search(each.title)), line)
        runs = (entry.line for entry in self.entries if start < entry.line < line)
        return any(self._titled(run) != self._titled(line) and not self.is_set_up(run) for run in runs)

    def steps_for(self, entry: Entry, is_for_later: bool) -> list[Step]:
        """The set-up, and what the entry's own part of the page adds before it."""
        around, added = set(self._titled(entry.line)), []
        for line, step in self._steps:
            own = self._titled(line)
            is_near = line <= entry.line and around.issuperset(own[:-1] or own)
            if (
                is_near
                and not self.is_for_other_system(line)
                and not self._serves_another(step, entry)
                and (step not in self._offered or line == entry.line)
            ):
                # A section beside the entry's may be about another use.
                is_firm = around.issuperset(own) or self.is_set_up(line)
                is_firm &= step.occasion in (Occasion.ALWAYS, Occasion.LATER)
                added.append(
                    Offer(
                        step if is_firm or step.run.makes_environment else step.optional, None, step.occasion
                    )
                )
        has_own = any(offer.step.manifests and not offer.step.is_optional for offer in added)
        others = self._of_other_uses(around) if has_own else set()
        if not is_for_later and any(o.step.projects and not o.step.is_optional for o in added):
            # Whoever has installed the project for a first use does not read on to the set-up for training.
            later = (step for line, step in self._steps if line > entry.line and self.is_for_later(line))
            others |= {each for step in later for each in (step, step.optional)}
        set_up = [
            Offer(step, None, step.occasion) for step in self.set_up(is_for_later) if step not in others
        ]
        return without_repeats([offer.step for offer in by_environment([*set_up, *added])[-1]])

    def _of_other_uses(self, around: set[Section]) -> set[Step]:
        """The steps that only add packages for the example of another section."""
        uses = self._sections_with_entries - around
        return {
            step
            for line, step in self._steps
            if not (step.manifests or step.run.makes_environment or self.is_set_up(line))
            if uses.intersection(self._titled(line)[-1:])
        }

    def _serves_another(self, step: Step, entry: Entry) -> bool:
        """Whether it installs the list that lies beside another of the page's scripts."""
        home = folder_of(step.manifests[0].path) if step.manifests else ""
        return home in self._script_folders and not is_within(entry.script, home)

    def _titled(self, line: int) -> list[Section]:
        """The headings over a line, less the page's title."""
        sections = self._sections(line)
        every = self.file.facts.outline.sections if self.file.facts.outline else ()
        has_title = bool(every) and all(other.level > every[0].level for other in every[1:3])
        return sections[1:] if has_title and len(every) > 1 and sections[:1] == [every[0]] else sections

    def is_for_later(self, line: int) -> bool:
        """Whether the line stands under a heading on something other than first use."""
        titles = [section.title for section in self._titled(line)]
        # A heading on news at too high a level seems to hold the rest of the page.
        if len(titles) > 1 and _NEWS.search(titles[0]) and _ON_USE.search(titles[1]):
            titles = titles if re.search(r"\d", titles[1]) else titles[1:]
        return any(map(is_for_later, titles))

    def is_showcase(self, line: int) -> bool:
        """Whether the line is in a section of demos that comes before anything is installed."""
        is_early = bool(self._steps) and line < self._steps[0][0]
        return is_early and any(_SHOWCASE.search(section.title) for section in self._titled(line))

    def is_on_use(self, line: int, depth: int) -> bool:
        """Whether one of so many headings nearest above the line is about running the model."""
        titles = (section.title for section in self._titled(line)[-depth:])
        return any(map(_RUNNING.search, titles)) and not (self.is_for_later(line) or self.is_set_up(line))

    def is_news(self, line: int) -> bool:
        """Whether the line's own heading is about what has changed."""
        return any(_NEWS.search(section.title) for section in self._titled(line)[-1:])

    def is_set_up(self, line: int) -> bool:
        """Whether the line's own heading is about installing."""
        return any(_SET_UP.search(section.title) for section in self._titled(line)[-1:])

    def is_for_other_system(self, line: int) -> bool:
        """Reviews assume Linux with an NVIDIA card."""
        return any(section.occasion is Occasion.OTHER_SYSTEM for section in self._titled(line)[-1:])


class Guides:
    """Each file is read once."""

    def __init__(self, pages: Mapping[str, Page], steps: Steps) -> None:
        self._pages, self._steps = pages, steps
        self.of = cache(self._read)

    def _read(self, path: str, depth: int = 0) -> Guide:
        page, steps, entries = self._pages[path], list[tuple[int, Step]](), list[Entry]()
        for visit in page.visits:
            line = visit.typed.command.lines[0]
            if step := self._steps.of_command(page.file, visit.typed):
                steps.append((line, step))
            for found in self._started(visit.invocation, depth) if visit.invocation else ():
                if isinstance(found, Step):
                    steps.append((line, found))
                else:
                    route = (locate(page.file, line), *found.route)
                    is_conditional = found.is_conditional or visit.typed.command.is_conditional
                    entries.append(replace(found, route=route, line=line, is_conditional=is_conditional))
        for snippet in page.file.facts.outline.snippets if page.file.facts.outline else ():
            entries.append(Entry((locate(page.file, snippet.line),), snippet.line, snippet=snippet))
        return Guide(page, steps, sorted(entries, key=lambda entry: entry.line))

    def _started(self, invocation: Invocation, depth: int) -> Iterator[Step | Entry]:
        script = invocation.script or ""
        if script in self._pages and depth < _DEEPEST_SCRIPT:
            inner = self.of(script, depth + 1)
            yield from inner.set_up()
            # A script that runs one file many times leads nowhere new.
            first: dict[str, Entry] = {}
            for entry in inner.entries:
                first.setdefault(entry.script, entry)
            yield from first.values()
        elif script.lower().endswith((".py", ".pyw")) and stem_of(script) != "setup":
            yield Entry((), 0, invocation)


def is_for_later(title: str) -> bool:
    """Whether a heading or a page's path is about something other than first use."""
    return bool(_NEWS.search(title) or (_FOR_LATER.search(title) and not _ALSO_USE.search(title)))


def working_folder(invocation: Invocation) -> str:
    """The folder from which the command's words lead to its script."""
    script, named = invocation.script or "", invocation.named.text.removeprefix("./")
    if not invocation.launcher and invocation.named.text.endswith(".py") and "/" not in invocation.named.text:
        return invocation.folders[0]  # found on PATH
    if not invocation.is_module and f"/{script}".endswith(f"/{named}"):
        return script.removesuffix(named).rstrip("/")
    return next((f for f in invocation.folders if f"{folder_of(script)}/".startswith(f"{f}/")), "")
