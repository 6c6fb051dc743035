"""All the recipes of a repo, in the order in which a newcomer would try them."""

import posixpath
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import islice
from urllib.parse import unquote

from valhalla.knowledge import packages
from valhalla.program.docs import Docs, is_history
from valhalla.program.files import CodeFile, ancestors, folder_of, join, locate, stem_of, words_in
from valhalla.program.imports.graph import ImportGraph
from valhalla.program.imports.resolver import Origin
from valhalla.program.installs.declarations import Environment, Environments, Role
from valhalla.program.installs.install import Install
from valhalla.program.installs.planner import Planner
from valhalla.program.installs.steps import Step
from valhalla.program.recipes.commands import Page
from valhalla.program.recipes.guides import Entry, Guide, Guides, is_for_later, working_folder
from valhalla.program.recipes.paths import Paths
from valhalla.program.recipes.recipe import Recipe, Standing
from valhalla.program.zones.evidence import defines_network, is_program
from valhalla.records.facts.files import Format, ScannedFile
from valhalla.records.facts.python import Class, Import
from valhalla.records.places import Location
from valhalla.records.terms import Zone

# These pages speak to someone other than the user.
_NOT_GUIDANCE = re.compile(r"(?i)template|/blog|^\.(?!github/readme)")
_SHELL_SCRIPTS = (".sh", ".bash", ".slurm", ".sbatch")
_FIRST_STEPS = re.compile(
    r"(?i)install\w*|set_?up|get(?:ting)?[_-]?started|quick[_-]?start|usage|inference|安装\w*|快速\w+"
)
_INSTALL_PAGE = re.compile(r"(?i)(?:docs?/)?(?:install\w*|get(?:ting)?[_-]?started)\.(?:md|rst)")
_IN_REPO = re.compile(r"/([^/]+)/(?:blob|tree)/[^/]+/(.*[^/])")
_EXAMPLE = re.compile(r"(?i)(?:example|demo|tutorial)s?/")
_USE_FIRST = (Zone.INFERENCE, Zone.MODEL, Zone.TOOLS, Zone.TRAINING, Zone.DATA)


class RecipeBook:
    """The README's routes come first; where it gives none, the plain one is assumed."""

    def __init__(
        self,
        files: Mapping[str, ScannedFile],
        code: Mapping[str, CodeFile],
        docs: Docs,
        paths: Paths,
        environments: Environments,
        graph: ImportGraph,
    ) -> None:
        self._files, self._code, self._docs, self._paths = files, code, docs, paths
        self._environments, self._graph = environments, graph
        shipped = (path for path, f in code.items() if f.zone is not Zone.TESTS and stem_of(path) != "setup")
        shown = (
            item for each in (docs.readme.facts.snippets if docs.readme else ()) for item in each.imports
        )
        self._planner = Planner(environments, paths.is_own_name, self._outside(shipped, shown))
        scripts = [
            f for f in files.values() if f.format is Format.SHELL and f.path.lower().endswith(_SHELL_SCRIPTS)
        ]
        guidance = [
            f for f in (*(file for file, _ in docs.pages), *scripts) if not _NOT_GUIDANCE.search(f.path)
        ]
        #: The docs and shell scripts that tell a user what to run, the README first.
        self.pages = {file.path: Page(file, paths) for file in guidance if not is_history(file.path)}
        notebooks = {path: Page(file.scanned, paths) for path, file in code.items() if file.is_notebook}
        self._guides = Guides(self.pages | notebooks, self._planner.steps)

    @cached_property
    def front_pages(self) -> list[str]:
        """The README and the linked pages on getting started, or else the first that runs something."""
        readme = self._docs.readme
        if readme is None or readme.path not in self.pages:
            return []
        linked = [
            path for path, _ in self.linked if path in self.pages and self._files[path].format.is_document
        ]
        front = list(dict.fromkeys([readme.path, *(p for p in linked if _FIRST_STEPS.fullmatch(stem_of(p)))]))
        if any(self._guides.of(path).entries for path in front):
            return front
        return front + list(islice((p for p in linked if self._is_on_use(p)), 1))

    def _is_on_use(self, page: str) -> bool:
        guide = self._guides.of(page)
        return not is_for_later(page) and any(not guide.is_for_later(entry.line) for entry in guide.entries)

    @cached_property
    def linked(self) -> list[tuple[str, Location]]:
        """The repo's files that the README links to or names."""
        readme = self._docs.readme
        if not (readme and readme.facts.outline and readme.facts.settings):
            return []
        named = [(m.text, m.line) for m in readme.facts.outline.links]
        named += [(m.path, m.line) for m in readme.facts.settings.paths]
        found = ((self._target(readme.path, unquote(text)), line) for text, line in named)
        # A link to a folder shows its README.
        shown = ((each, line) for path, line in found if path for each in (path, f"{path}/README.md"))
        return [(path, locate(readme, line)) for path, line in shown if path in self._files]

    def _target(self, page: str, link: str) -> str | None:
        if "://" not in link:
            return join("" if link.startswith("/") else folder_of(page), link.lstrip("/"))
        if in_repo := _IN_REPO.search(link):
            return in_repo[2] if self._paths.is_own_name(in_repo[1]) else None
        # The project's own site is built from pages of the same names.
        stem, host = stem_of(link.rstrip("/")), set(words_in(link.split("/")[2]))
        if _FIRST_STEPS.fullmatch(stem) and any(host & set(words_in(n)) for n in self._paths.own_names):
            namesakes = [
                path for path in self.pages if stem_of(path) == stem and path.endswith((".md", ".rst"))
            ]
            return min(namesakes, key=lambda path: ("/en/" not in path, path.count("/")), default=None)
        return None

    @cached_property
    def _set_up_page(self) -> Guide | None:
        """The README, or else the page that it sends the reader to."""
        unlinked = (p for p in self.pages if _INSTALL_PAGE.fullmatch(p))
        guides = [self._guides.of(path) for path in (*self.front_pages, *unlinked)]
        installing = (guide for guide in guides if any(s.declarations or s.manifests for s in guide.set_up()))
        return next(installing, guides[0] if guides else None)

    def plain_install(self, path: str, is_for_later: bool = True) -> Install:
        """What someone installs who wants to run a file that no recipe leads to."""
        readmes = (f"{folder}/README.md" for folder in reversed(list(ancestors(path))))
        pages = [page for page in readmes if page in self.pages]
        pages += [path] if path in self._code and self._code[path].is_notebook else []
        steps = [step for page in pages for step in self._guides.of(page).set_up(is_for_later)]
        return self._install(steps, path, is_for_later)

    def manifest_install(self, manifest: Environment, extras: tuple[str, ...] = ()) -> Install:
        """What one manifest gives in a new environment."""
        return self._planner.alone(manifest, extras)

    def _install(self, own: Sequence[Step], path: str, is_for_later: bool, is_whole: bool = False) -> Install:
        """A page's steps come on top of the README's, unless they make an environment of their own."""
        is_whole |= any(step.run.makes_environment for step in own) and any(step.declarations for step in own)
        first = self._set_up_page.set_up(is_for_later) if self._set_up_page and not is_whole else []
        return self._planner.install(list(dict.fromkeys([*first, *own])), path)

    def _outside(self, paths: Iterable[str], shown: Iterable[Import] = ()) -> set[str]:
        """The outside modules that some files and examples import with no fallback."""
        edges = (edge for path in paths for edge in self._graph.edges[path])
        items = (*shown, *(edge.item for edge in edges if edge.target.origin is not Origin.LOCAL))
        modules = {item.module for item in items if not item.guard and item.module[:1] not in ("", ".")}
        return {module for module in modules if not packages.is_standard_library(module.partition(".")[0])}

    def _narrowed(self, recipe: Recipe) -> Recipe:
        """Of what the docs merely suggest, the README's reader installs what their own route needs."""
        if recipe.standing is not Standing.FRONT or not recipe.install.suggested:
            return recipe
        shown = [item for snippet in recipe.snippets for item in snippet.imports]
        imports = self._outside(self._graph.reached_from(recipe.entry, shown), shown)
        return replace(recipe, install=recipe.install.for_imports(imports))

    @cached_property
    def recipes(self) -> list[Recipe]:
        """One for each entry, where it is first given."""
        front = [self._guides.of(path) for path in self.front_pages]
        entries = [(guide, entry) for guide in front for entry in guide.entries]
        entries.sort(
            key=lambda p: (
                p[0].is_for_later(p[1].line),
                p[0].is_set_up(p[1].line),
                p[0].is_showcase(p[1].line),
            )
        )
        found = [self._documented(guide, entry, Standing.FRONT) for guide, entry in entries]
        if not any(recipe.standing is Standing.FRONT and not recipe.is_for_later for recipe in found):
            found[:0] = islice(self._pointed_to(), 1)
        is_told = any(recipe.standing is Standing.FRONT for recipe in found)
        found += () if is_told else self._assumed_scripts()
        if not any(recipe.standing is Standing.FRONT for recipe in found):
            found[:0] = islice(self._examples(), 1)
        found += self._libraries(has_recipe=bool(found))
        for guide in (self._guides.of(path) for path in self.pages if path not in self.front_pages):
            found += (self._documented(guide, entry, Standing.SIDE) for entry in guide.entries)
        found += self._named()
        distinct: dict[object, Recipe] = {}
        for recipe in sorted(found, key=lambda recipe: recipe.standing):
            distinct.setdefault((recipe.entry, recipe.function, recipe.snippets and recipe.location), recipe)
        return list(map(self._narrowed, distinct.values()))

    def _pointed_to(self) -> Iterator[Recipe]:
        """The notebooks and scripts that the README's section on use names. Colab's need Colab."""
        for path, place in sorted(self.linked, key=lambda pair: pair[1].line or 0):
            file = self._code.get(path)
            if not file or is_for_later(path) or "colab" in path.lower() or place.path not in self.pages:
                continue
            is_run = file.is_notebook or is_program(path, file.python)
            depth = 2 if file.is_notebook else 1  # a script in a subsection may only prepare data
            if is_run and self._guides.of(place.path).is_on_use(place.line or 0, depth):
                yield self._undocumented(path, Standing.FRONT, place)

    def _examples(self) -> Iterator[Recipe]:
        """The example scripts that the README names, whatever they do: a library may show no other use."""
        for path, place in sorted(self.linked, key=lambda pair: pair[1].line or 0):
            file = self._code.get(path)
            if not (file and _EXAMPLE.match(path) and place.path in self.pages) or file.is_notebook:
                continue
            if not file.is_init and not self._guides.of(place.path).is_news(place.line or 0):
                yield self._undocumented(path, Standing.FRONT, place)

    def _documented(self, guide: Guide, entry: Entry, standing: Standing) -> Recipe:
        if entry.is_conditional or guide.is_for_other_system(entry.line):
            standing = Standing.SIDE
        invocation = entry.invocation
        is_later = standing is Standing.SIDE or guide.is_for_later(entry.line)
        is_later |= bool(invocation and is_for_later(invocation.script or ""))
        steps = guide.steps_for(entry, is_later)
        is_no_use = is_later or guide.is_set_up(entry.line)
        is_whole = guide is self._set_up_page
        install = self._install(steps, entry.script or guide.file.path, is_later, is_whole)
        if not invocation:
            snippets = (entry.snippet,) if entry.snippet else ()
            return Recipe(
                guide.file.path, entry.route, install, standing, snippets=snippets, is_for_later=is_no_use
            )
        script, arguments = invocation.script or "", tuple(word.text for word in invocation.arguments)
        folder = working_folder(invocation)
        is_script = not (invocation.is_module or invocation.function)
        return Recipe(
            script,
            entry.route,
            install,
            standing,
            folder,
            invocation.function,
            arguments,
            is_script=is_script,
            is_for_later=is_no_use,
        )

    def _undocumented(
        self, path: str, standing: Standing, place: Location | None = None, is_import: bool = False
    ) -> Recipe:
        route = (place or Location(path, None),)
        return Recipe(
            path,
            route,
            self.plain_install(
                path, standing is Standing.SIDE or is_for_later(path) or path.endswith(".ipynb")
            ),
            standing,
            is_import=is_import,
            is_script=not is_import,
            is_assumed=not place,
        )

    def _assumed_scripts(self) -> Iterator[Recipe]:
        """The programs nearest the top. A repo with none is made of modules to import."""
        shipped = [f for f in self._code.values() if f.zone in _USE_FIRST and stem_of(f.path) != "setup"]
        programs = [f for f in shipped if f.is_notebook or is_program(f.path, f.python)]
        loose = [f for f in shipped if not f.is_init and not self._graph.whole.in_degree(f.path)]
        starts = programs or ([] if self._packages else loose)
        top = min((file.path.count("/") for file in starts), default=0)
        for file in sorted(starts, key=lambda file: _USE_FIRST.index(file.zone)):
            is_front = file.path.count("/") == top and (not top or file.zone not in (Zone.TOOLS, Zone.DATA))
            standing = Standing.FRONT if is_front else Standing.SIDE
            yield self._undocumented(file.path, standing, is_import=not programs)

    @cached_property
    def _packages(self) -> list[str]:
        """The `__init__.py` of each package at the top of the repo or of an installable project in it."""
        projects = (e for e in self._environments.with_role(Role.MANIFEST) if e.facts.project)
        homes = {"", "src"} | {
            posixpath.join(folder_of(project.path), root).rstrip("/")
            for project in projects
            for root in ("", "src", *project.facts.source_roots)
        }
        inits = (path for path, file in self._code.items() if file.is_init and file.zone.is_core)
        return [path for path in inits if folder_of(folder_of(path)) in homes]

    def _libraries(self, has_recipe: bool) -> Iterator[Recipe]:
        """Beside other recipes, a package counts only if pip can install it."""
        for path in self._packages:
            is_installable = any(e.facts.project for e in self._environments.covering(path))
            if is_installable or not has_recipe:
                is_ours = self._paths.is_own_name(posixpath.basename(folder_of(path)).replace("_", "-"))
                is_front = not has_recipe or (is_ours and path.removeprefix("src/").count("/") == 1)
                yield self._undocumented(path, Standing.FRONT if is_front else Standing.SIDE, is_import=True)

    def classes(self) -> Iterator[tuple[CodeFile, Class]]:
        """Those of the model's code, nearest the top first."""
        files = (file for file in self._code.values() if file.zone is Zone.MODEL)
        for file in sorted(files, key=lambda file: file.path.count("/")):
            yield from ((file, each) for each in file.python.classes)

    def network_modules(self) -> Iterator[Recipe]:
        """Imports that nobody suggests, for finding a model that no recipe is seen to build."""
        files = (
            file for file in self._code.values() if file.zone is Zone.MODEL and defines_network(file.python)
        )
        for file in sorted(files, key=lambda file: (file.path.count("/"), -file.python.code_lines)):
            yield self._undocumented(file.path, Standing.SIDE, is_import=True)

    def _named(self) -> Iterator[Recipe]:
        """Programs that the README points to, console commands and notebooks."""
        for path, place in self.linked:
            if (file := self._code.get(path)) and (file.is_notebook or file.python.is_script):
                yield self._undocumented(path, Standing.SIDE, place)
        for path, function in self._paths.console_scripts.values():
            route, install = (Location(path, None),), self.plain_install(path)
            yield Recipe(path, route, install, Standing.SIDE, function=function, is_assumed=True)
        for path, file in self._code.items():
            if file.is_notebook and file.zone is not Zone.TESTS:
                yield self._undocumented(path, Standing.SIDE, Location(path, None))
