"""The main recipe's requirements, the repo's packaging and its tests, as an answer."""

from collections.abc import Collection, Iterable, Iterator, Sequence

from msgspec.structs import replace
from packaging.requirements import InvalidRequirement, Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name

from valhalla.analyses.repo import Repo
from valhalla.analyses.startup.builds import Tool
from valhalla.knowledge.history import has_table
from valhalla.knowledge.installers import marker_holds
from valhalla.program.files import is_within, locate
from valhalla.program.installs.declarations import Declaration, Role, has_cap, names_one
from valhalla.program.installs.install import Install
from valhalla.program.installs.prose import is_on_index
from valhalla.records.answers.footing import Bound, Footing, Packaging, Required
from valhalla.records.facts.manifests import Voice
from valhalla.records.packages import IndexUnavailableError, Package
from valhalla.records.places import Location
from valhalla.records.terms import RepoKind

# An adopter's own program most likely has these too, so a bound on one of them binds it.
_SHARED = ("torch", "tensorflow", "jax", "transformers", "diffusers", "flax", "keras", "numpy", "pydantic")


def footing_of(repo: Repo) -> Footing | None:
    """None for a model release, which has none of these."""
    if repo.profile.kind is RepoKind.RELEASE or not repo.shipped:
        return None
    install = repo.recipes[0].install if repo.recipes else repo.book.plain_install("")
    read = [source for step in install.steps if not step.is_optional for source in step.sources]
    locks = [each for each in (*read, *install.beside) if each.role is Role.LOCK]
    footing = Footing(
        required=tuple(sorted(_as_published(repo, install, _required(repo, install)), key=_weight)),
        is_whole=all(source.is_complete and not source.has_hidden_include for source in read),
        lock=Location(locks[0].path, None) if locks else None,
        is_locked=bool(locks) and locks[0] in read,
    )
    return _with_tests(repo, _with_packaging(repo, footing))


def _required(repo: Repo, install: Install) -> Iterator[Required]:
    """What the repo itself asks for. A lock file also lists what those packages need."""
    asked: dict[str, list[Declaration]] = {}
    for each in _declarations(install):
        asked.setdefault(each.name, []).append(each)
    with_nvcc = {
        built.build.source.name
        for built in repo.dry_run.builds.get(install, ())
        if Tool.NVCC in built.tools and isinstance(built.build.source, Package)
    }
    for name, declarations in asked.items():
        if name not in ("pip", "setuptools", "wheel") or any(each.is_capped for each in declarations):
            in_force = [each for each in install.asked.get(name, ()) if each in declarations]
            yield _tightest(in_force or declarations, with_nvcc)


def _declarations(install: Install) -> Sequence[Declaration]:
    """An image that no page has the reader build binds nobody, so the docs' words go before it."""
    firm = [step for step in install.steps if not step.is_optional]
    taken, of_images = (
        [
            each
            for step in firm
            for each in step.declarations
            if step.is_image is is_image and each.name in install.asked and each.home.role is not Role.LOCK
        ]
        for is_image in (False, True)
    )
    return taken or [each for each in install.told if each.is_bounded and is_on_index(each)] or of_images


def _as_published(repo: Repo, install: Install, required: Iterable[Required]) -> Iterable[Required]:
    """Where the docs install the project by name, its release may ask for other versions than the clone."""
    index, found = repo.installs.index, {each.name: each for each in required}
    installed = repo.installs.of(install)
    for project in (each for step in install.steps if not step.is_optional for each in step.published):
        if index is None or (release := installed.packages.get(project.name)) is None:
            continue
        try:
            needs = [Requirement(text) for text in index.metadata(release).requires]
        except (IndexUnavailableError, InvalidRequirement):
            continue
        for need in needs:
            name, versions, marker = canonicalize_name(need.name), str(need.specifier), str(need.marker or "")
            is_needed = "extra" not in marker and marker_holds(marker, installed.python)
            was = found.get(name)
            is_by_docs = was and was.location.path == project.home.path
            if is_needed and not is_by_docs and not (was and was.versions == versions):
                found[name] = Required(name, versions, _bound_of(need.specifier), project.site.location)
    return found.values()


def _bound_of(versions: SpecifierSet) -> Bound:
    return Bound.EXACT if names_one(versions) else Bound.CAPPED if has_cap(versions) else Bound.OPEN


def _tightest(declarations: Sequence[Declaration], with_nvcc: Collection[str]) -> Required:
    # A vendor's image fixes a release that it does not name, and a later command may replace that.
    named = [each for each in declarations if each.requirement.specifier or each.requirement.url]
    first = max((*named, *declarations), key=lambda each: (each.is_exact, each.is_capped, each.is_bounded))
    return Required(
        first.name,
        first.requirement.specifier,
        Bound.EXACT if first.is_exact else Bound.CAPPED if first.is_capped else Bound.OPEN,
        first.site.location,
        is_from_address=bool(first.requirement.url),
        needs_nvcc=first.name in with_nvcc,
    )


def _weight(required: Required) -> tuple[int, bool]:
    """The packages whose releases are known to break their users follow the shared ones."""
    name = required.name.removesuffix("-gpu")
    return _SHARED.index(name) if name in _SHARED else len(_SHARED), not has_table(name)


def _with_packaging(repo: Repo, footing: Footing) -> Footing:
    if not repo.core or repo.profile.kind is RepoKind.DOCS:
        return footing
    manifests = repo.environments.with_role(Role.MANIFEST)
    project = repo.profile.project or next((each for each in manifests if each.facts.project), None)
    if project is None or (named := project.facts.project) is None:
        return replace(footing, packaging=Packaging.NONE)
    packaging = Packaging.FROM_CLONE if project is repo.profile.project else Packaging.PART
    by_name = (
        each
        for guide in sorted(repo.environments.with_role(Role.GUIDE), key=lambda each: len(each.path))
        for each in guide.own
        if each.name == named.text and each.requirement.voice is Voice.COMMAND and not each.requirement.url
    )
    place = locate(project.file, named.line)
    if packaging is Packaging.FROM_CLONE and (command := next(by_name, None)):
        packaging, place = Packaging.PUBLISHED, command.site.location
    python = next((mention.text for mention in project.facts.python), "")
    return replace(footing, packaging=packaging, package=named.text, package_at=place, python=python)


def _with_tests(repo: Repo, footing: Footing) -> Footing:
    suite = repo.suite
    if repo.profile.kind is RepoKind.DOCS:
        return footing
    # A project inside the repo is mostly a copy, whose tests say nothing of the model.
    scopes = (each.scope for each in repo.environments.with_role(Role.MANIFEST) if each.facts.project)
    model = repo.profile.model_home[1].location.path
    others = [scope for scope in scopes if scope and model and not is_within(model, scope)]
    own = [case for case in suite.real if not any(is_within(case.file.path, scope) for scope in others)]
    return replace(
        footing,
        tests=len(own),
        tests_at=own[0].site.location if own else None,
        other_tests=len(suite.real) - len(own),
        tested_at=suite.ci_run.location if suite.ci_run else None,
        has_ci=None if repo.snapshot.subfolder else bool(suite.workflows),
    )
