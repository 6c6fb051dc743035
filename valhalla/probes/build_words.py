"""Words for builds that the dry run sees fail."""

from collections.abc import Iterator

from valhalla.analyses.repo import Repo
from valhalla.analyses.startup.builds import Built
from valhalla.analyses.startup.failures import Failure, Kind
from valhalla.knowledge import packages
from valhalla.knowledge.system_libraries import system_libraries
from valhalla.probes.stop_words import cause
from valhalla.probes.tally import Fault
from valhalla.program.files import Site
from valhalla.program.setups import Setup
from valhalla.records.answers.starts import Frame
from valhalla.records.packages import Package
from valhalla.records.places import Location
from valhalla.records.text import Message, say


def failing_builds(repo: Repo) -> Iterator[Fault]:
    """Each source archive or project that does not build, for the first recipe that needs it."""
    told: set[object] = set()
    for setup in repo.setups:
        for built in repo.dry_run.builds.get(setup.install, ()):
            name = built.build.source if isinstance(built.build.source, Package) else built.folder
            if name not in told and (fault := _fault(repo, setup, built)):
                told.add(name)
                yield fault
        for step, declaration in repo.installs.of(setup.install).torchless_builds:
            if (name := declaration.name) not in told:
                told.add(name)
                fix = say(
                    "Install `{needed}` first, and build it with `--no-build-isolation`.", needed="torch"
                )
                yield Fault(
                    declaration.site, name, isolated_from(name, "torch"), fix=fix, way=setup.way_to(step)
                )


def isolated_from(name: str, module: str) -> Message:
    """The sentence on a build that imports what it does not declare."""
    return say(
        "The build of {name} imports `{module}`, which its isolated build environment lacks.",
        name=name,
        module=module,
    )


def _fault(repo: Repo, setup: Setup, built: Built) -> Fault | None:
    build, source = built.build, built.build.source
    failure = next(iter(built.failures), None)
    frames = [
        Frame(Location(file.path, line), *((file.package.name, file.package.version) if file.package else ()))
        for file, line, _ in (failure.steps if failure else ())
    ]
    asked = build.asked_by.site if build.asked_by else Site(build.step.location)
    if failure:
        message, fix = _of_script(built, failure, repo.installs.of(setup.install).python)
    elif isinstance(source, Package) and (lacking := _of_system(repo, source)):
        message, fix = lacking
    else:
        return None
    if not isinstance(source, Package):
        site, subject = Site(frames[0].location), failure.name.partition(".")[0] if failure else ""
    elif build.asked_by and build.asked_by.name != source.name:
        site, subject = asked, build.asked_by.name
        message = say("`{asked}` brings {name}. {message}", asked=subject, name=source.name, message=message)
    else:
        site, subject = asked, source.name
    trace = dict.fromkeys(
        [Frame(build.step.location), *([Frame(asked.location)] if build.asked_by else []), *frames]
    )
    return Fault(site, subject, message, fix=fix, way=setup.way_to(build.step), trace=tuple(trace))


def _of_script(built: Built, failure: Failure, python: str) -> tuple[Message, Message]:
    source = built.build.source
    name = str(source) if isinstance(source, Package) else failure.steps[0].file.path
    is_of_setuptools = failure.name == "pkg_resources" or (
        failure.owner and failure.owner == built.setuptools
    )
    if is_of_setuptools and built.setuptools:
        return (
            say(
                "The build of {name} fails under {setuptools}: {cause}",
                name=name,
                setuptools=str(built.setuptools),
                cause=cause(failure, python),
            ),
            say("Install an older setuptools and wheel first, and build it with `--no-build-isolation`."),
        )
    if failure.kind is Kind.NO_MODULE and packages.providers(failure.name):
        words = {"name": name, "module": failure.name}
        message = (
            isolated_from(**words)
            if built.build.is_isolated
            else say("The build of {name} imports `{module}`, which no earlier step installs.", **words)
        )
        needed = packages.providers(failure.name)[0]
        return message, say(
            "Install `{needed}` first, and build it with `--no-build-isolation`.", needed=needed
        )
    message = say("The build of {name} fails: {cause}", name=name, cause=cause(failure, python))
    return message, say("Ask for a release that has a wheel, or for a Python of its time.")


def _of_system(repo: Repo, source: Package) -> tuple[Message, Message] | None:
    library = system_libraries().get(source.name)
    if library is None:
        return None
    files = [file.facts for file in repo.files.values() if file.format.is_document or file.format == "shell"]
    named = {word for facts in files for command in facts.commands for word in command.words}
    named.update(word for facts in files if facts.manifest for word in facts.manifest.words_of_needs)
    if not named.isdisjoint(library.words):
        return None
    message = say(
        "{name} has no wheel for this Python, and its build needs system headers that no step installs.",
        name=str(source),
    )
    return message, say(
        "Ask for a release that has a wheel, or first install `{debian}`.", debian=library.debian
    )
