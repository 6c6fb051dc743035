"""What a repo is: its kind, its licence, and where its model code lives."""

import posixpath
import re
from collections.abc import Mapping
from functools import cached_property

from valhalla.analyses.licences import Licensing, licensing
from valhalla.analyses.model_release.files import Release
from valhalla.program.built_model import Model
from valhalla.program.docs import Docs
from valhalla.program.files import CodeFile, folder_of, locate
from valhalla.program.installs.declarations import Declaration, Environment, Environments, Role
from valhalla.program.zones.evidence import is_network, trains
from valhalla.records.facts.files import Format, ScannedFile
from valhalla.records.facts.manifests import Voice
from valhalla.records.places import Evidence
from valhalla.records.terms import ModelHome, RepoKind, Zone
from valhalla.records.text import listing, say

_PUBLISHES = re.compile(r"pypi-publish|twine upload|(?:uv|poetry|hatch|flit|pdm) publish")
# Below this, the code outside examples is a few scripts rather than something to build on.
_SUBSTANTIAL_LINES = 2500
_FEWEST_LAYERS = 5  # fewer are patches to a model from elsewhere
_TRAINING_SHARE = 0.25  # most model repos ship some training code, so it takes this much to define one
# With a training script at the root, so many core files are a toolkit and no mere demos.
_FEWEST_TOOLKIT_FILES = 8
_FILES_PER_PAGE = 5  # and with more code than this for each page, it is no repo of docs


class Profile:
    """Each answer comes with the place that shows it."""

    def __init__(
        self,
        model: Model | None,
        code: Mapping[str, CodeFile],
        files: Mapping[str, ScannedFile],
        environments: Environments,
        docs: Docs,
        release: Release,
    ) -> None:
        self._model, self._release = model, release
        self._code, self._files, self._environments, self._docs = (
            list(code.values()),
            files,
            environments,
            docs,
        )
        self._core = [file for file in self._code if file.zone.is_core]

    @cached_property
    def project(self) -> Environment | None:
        """The outermost manifest by which pip can install the repo's core code."""
        manifests = [e for e in self._environments.with_role(Role.MANIFEST) if e.facts.project]
        lines = sum(file.python.code_lines for file in self._core)
        return next((e for e in manifests if 2 * self._core_lines_under(e.scope) >= lines), None)

    def _core_lines_under(self, folder: str) -> int:
        return sum(f.python.code_lines for f in self._core if not folder or f.path.startswith(f"{folder}/"))

    @property
    def kind(self) -> RepoKind:
        """What the repo is for."""
        return self.kind_with_evidence[0]

    @cached_property
    def kind_with_evidence(self) -> tuple[RepoKind, Evidence]:
        """The kind, and why."""
        if self._release.evidence:
            return RepoKind.RELEASE, self._release.evidence
        if self._core and (published := self._published()):
            return RepoKind.LIBRARY, published
        lines = self._core_lines_under("")
        training = [file for file in self._core if file.zone is Zone.TRAINING]
        trainer = next((file for file in training if trains(file.python)), None)
        share = sum(file.python.code_lines for file in training) / max(lines, 1)
        layers = sum(is_network(each) for file in self._core for each in file.python.classes)
        has_model = self.model_home[0] is ModelHome.HERE or layers >= _FEWEST_LAYERS
        is_built_on = has_model or self.project or lines >= _SUBSTANTIAL_LINES
        least = _TRAINING_SHARE if is_built_on else 2 * _TRAINING_SHARE
        if trainer and share >= least and not self._leads_with_use:
            message = say("{share}% of its core code is for training", share=round(100 * share))
            return RepoKind.TRAINING, Evidence(message, trainer.at(trainer.python.main_guard or 1).location)
        if has_model:
            message = say("it defines a model, and nothing shows that it is published as a package")
            if self.project:
                message = say(
                    "it defines a model and has a build file, but its docs do not install it by name"
                )
            elif self._environments.projects:
                message = say("it defines a model, and only a part of it is a package")
            return RepoKind.REFERENCE, Evidence(message, self.model_home[1].location)
        has_helpers = trainer and len(self._core) >= _FEWEST_TOOLKIT_FILES and "/" not in trainer.path
        is_mostly_code = len(self._code) > _FILES_PER_PAGE * len(self._docs.pages) and len(self._core) > 2
        return self._kind_without_model(bool((is_built_on or has_helpers or is_mostly_code) and self._core))

    @property
    def _leads_with_use(self) -> bool:
        """Whether the docs first have the reader run a trained model, however much code trains it."""
        entry = self._model.used_at if self._model else None
        trainers = (file.path for file in self._code if file.zone is Zone.TRAINING or trains(file.python))
        return entry is not None and entry not in trainers

    def _kind_without_model(self, is_built_on: bool) -> tuple[RepoKind, Evidence]:
        if is_built_on and self.project and self.project.facts.project:
            where = locate(self.project.file, self.project.facts.project.line)
            return RepoKind.LIBRARY, Evidence(say("pip can install it, and it defines no model"), where)
        if is_built_on:
            return RepoKind.REFERENCE, Evidence(say("it holds code to run from a clone, and no package"))
        if not self._docs.pages and not self._code:
            return RepoKind.UNKNOWN, Evidence(say("it has no Python code and no docs"))
        message = say(
            "{pages:page/pages} of docs and {files:Python file/Python files}, with no model or "
            "package among them",
            pages=len(self._docs.pages),
            files=len(self._code),
        )
        return RepoKind.DOCS, Evidence(message)

    def _installed_by_name(self) -> list[Declaration]:
        return [
            declaration
            for guide in self._environments.with_role(Role.GUIDE)
            if not guide.scope  # a copied project's own page installs that project
            for declaration in guide.own
            if declaration.requirement.voice is Voice.COMMAND and not declaration.requirement.url
            if declaration.name in self._environments.projects
        ]

    def _published(self) -> Evidence | None:
        if self.project is None:
            return None
        if by_name := self._installed_by_name():
            main = self.project.facts.project
            declaration = next((d for d in by_name if main and d.name == main.text), by_name[0])
            message = say("its docs install it by name, as `{name}`", name=declaration.name)
            return Evidence(message, declaration.site.location)
        for file in self._files.values():
            for command in file.facts.commands if file.format is Format.CI else ():
                if _PUBLISHES.search(" ".join(command.words)):
                    return Evidence(say("its CI publishes it as a package"), locate(file, command.lines[0]))
        return None

    @cached_property
    def licence(self) -> Licensing:
        """The terms that the repo is under."""
        return licensing(self._docs, self._release, self.project)

    @cached_property
    def model_home(self) -> tuple[ModelHome, Evidence]:
        """Where the code of the model itself is."""
        model = self._model
        if model and model.home is ModelHome.HERE:
            message = say("`{name}`, in this repo", name=model.name)
            if len(model.peers) > 1:
                paths = (model.location.path, *(peer.path for peer in model.peers))
                message = say(
                    "several networks in `{folder}/`, in this repo: {names}",
                    folder=posixpath.commonpath(list(map(folder_of, paths))) or ".",
                    names=listing(dict.fromkeys([model.name, *(peer.symbol for peer in model.peers)]), 3),
                )
            if not model.is_built:
                message = say(
                    "probably `{name}`, in this repo; no recipe is seen to build it", name=model.name
                )
            return model.home, Evidence(message, model.location)
        if self._release.model_home:
            return self._release.model_home
        if model is None:
            return ModelHome.UNKNOWN, Evidence(say("unknown: no recipe is seen to build or load a model"))
        if model.runtime:
            message = say("none is seen: it runs a saved graph, with `{call}`", call=model.runtime)
        elif model.home is ModelHome.HUB:
            message = say("on the Hub, loaded with `trust_remote_code`; not reviewed here")
        else:
            message = say("in {library}; not reviewed here", library=model.home)
        return model.home, Evidence(message, model.location)
