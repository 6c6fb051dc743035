"""What the recipes run and expose."""

from collections.abc import Iterator, Mapping, Sequence

from msgspec.structs import replace

from valhalla.analyses.exposure.containers import images_of, published_ports
from valhalla.analyses.exposure.main_recipe import is_met_by_main
from valhalla.analyses.exposure.sends import all_sends
from valhalla.analyses.exposure.servers import Server, Servers
from valhalla.analyses.repo import Repo
from valhalla.probes.outcome import Outcome
from valhalla.probes.tally import Graded
from valhalla.program.files import Site
from valhalla.records.answers.exposure import Exposure, ExposureKind
from valhalla.records.answers.fetches import Origin
from valhalla.records.answers.sites import short_name
from valhalla.records.places import Evidence, Location
from valhalla.records.review import Finding
from valhalla.records.terms import Confidence, Consequence, Reach, Severity
from valhalla.records.text import Message, say

_RULES = {
    **dict.fromkeys(
        ("unsafe-eval", "unsafe-shell", "unsafe-load", "unsafe-extract", "remote-code"), ExposureKind.RUNS
    ),
    "demo-exposed": ExposureKind.LISTENS,
    "data-sent": ExposureKind.SENDS,
}


def exposures_of(
    repo: Repo, outcomes: Mapping[str, Outcome], findings: Sequence[Finding]
) -> tuple[Exposure, ...] | None:
    """The gravest first. It reads the rules' own results, so that no ignore list can make it look clean."""
    if any(outcomes[rule].has_crashed for rule in _RULES):
        return None
    ids = {(each.rule, each.location, each.subject): each.id for each in reversed(findings)}
    met = sorted(((rule, each) for rule in _RULES for each in outcomes[rule].tally.graded), key=_order)
    found = [
        Exposure(
            kind=_RULES[rule],
            subject=graded.fault.subject,
            evidence=Evidence(gist, (own or graded.fault.site).location),
            reach=graded.way.reach,
            finding=ids.get((rule, graded.fault.site.location, graded.fault.subject), ""),
            rule=rule,
            consequence=graded.consequence,
            is_aside=_is_aside(graded) and own is None,
            blocks_main=graded.way.is_main
            and graded.severity.rank >= Severity.HIGH.rank
            and graded.fault.confidence is Confidence.HIGH,
            entry=graded.way.recipe.entry if graded.way.recipe and _is_aside(graded) else "",
            is_minor=not (graded.fault.gist and graded.way.reach.may_run),
        )
        for rule, graded in met
        if (gist := _gist(repo, rule, graded))
        for own in [_on_main(repo, graded) if _is_aside(graded) else None]
    ]
    found += [
        *_trusted(repo, found),
        *_restricted(repo, found),
        *_containers(repo, found),
        *_other_servers(repo),
        *_other_sends(repo, found),
    ]
    return tuple(sorted(found, key=lambda each: each.is_minor)) if found or repo.code else None


def _is_aside(graded: Graded) -> bool:
    return bool(graded.way.recipe and not graded.way.recipe.is_main)


def _on_main(repo: Repo, graded: Graded) -> Site | None:
    """Where the main recipe makes the call. A finding leads with the recipe that is surest to make it."""
    fault = graded.fault
    if fault.site.location.path in repo.code and is_met_by_main(repo, fault.site):
        return fault.site
    alike = (
        site
        for site in fault.related
        if (file := repo.code.get(site.location.path))
        if any((call.line, call.callee) == (site.line, fault.subject) for call in file.python.calls)
    )
    return next((s for s in alike if is_met_by_main(repo, s) and repo.places.of(s).reach.is_met), None)


def _order(pair: tuple[str, Graded]) -> tuple[int, ...]:
    graded = pair[1]
    return -graded.severity.rank, graded.consequence.rank, _is_aside(graded), graded.way.reach.rank


def _gist(repo: Repo, rule: str, graded: Graded) -> Message | None:
    fault = graded.fault
    if rule == "demo-exposed":
        return next((_opened(each) for each in repo.view(Servers).open if each.site == fault.site), None)
    if rule == "remote-code" and fault.gist and not fault.gist.args and "load_dataset" not in fault.subject:
        return say("`trust_remote_code=True` runs any code that comes with a model, unpinned")
    if fault.gist is None and rule == "unsafe-load":
        if fault.subject == "torch.load":
            return say("`torch.load` reads pickle files; that is unsafe only if torch is older than 2.6")
        return say("`{call}` can run code from a file, which may be the program's own", call=fault.subject)
    if fault.gist is None and rule == "unsafe-eval":
        return say("`{call}` runs text from your own flags or config", call=fault.subject)
    return fault.gist


def _opened(server: Server) -> Message:
    if server.is_public and server.is_command:
        return say("a command in the docs passes `--share`, which opens a public Gradio link")
    if server.is_public:
        return say("Gradio opens a public share link")
    name = (
        say("`{name}`", name=server.name) if server.is_command else say("the {name} server", name=server.name)
    )
    return _on_port(say("{server} listens on all interfaces", server=name), server.port)


def _on_port(message: Message, port: str) -> Message:
    return say("{message} at port {port}", message=message, port=port) if port else message


def _beside(kind: ExposureKind, subject: str, message: Message, place: Location, is_minor: bool) -> Exposure:
    """One that no rule reports."""
    evidence = Evidence(message, place)
    return Exposure(
        kind=kind, subject=subject, evidence=evidence, reach=Reach.CONDITIONAL, finding="", is_minor=is_minor
    )


def _trusted(repo: Repo, found: Sequence[Exposure]) -> Iterator[Exposure]:
    """The rule may lead with another script, and passes the docs' further examples."""
    told = [each for each in found if each.rule == "remote-code" and not each.is_minor]
    for fetch in (
        each
        for each in repo.fetches.all
        if each.runs_code and not each.is_pinned and each.origin is not Origin.URL
    ):
        if not (any(not each.is_aside for each in told) if fetch.by_main else told):
            yield Exposure(
                kind=ExposureKind.RUNS,
                subject=fetch.loader,
                evidence=Evidence(
                    say("any code that comes with `{name}` is run, unpinned", name=short_name(fetch.name)),
                    fetch.loaded_at or fetch.location,
                ),
                reach=fetch.reach,
                finding="",
                rule="remote-code",
                consequence=Consequence.RUNS_UNTRUSTED_CODE if fetch.by_main else Consequence.HAZARD,
                is_aside=not fetch.by_main,
            )
        return


def _restricted(repo: Repo, found: Sequence[Exposure]) -> Iterator[Exposure]:
    """The rule passes these loads, and a reader who finds one must not be told that there is none."""
    if any(each.subject == "torch.load" for each in found):
        return
    calls = {
        f.at(c.line, c.symbol): c for f in repo.shipped for c in f.python.calls if c.callee == "torch.load"
    }
    for site in repo.places.first(calls)[:1]:
        message = (
            say("`torch.load` reads pickle files, with `weights_only` set")
            if "weights_only" in calls[site].options
            else say("`torch.load` reads pickle files, and no unsafe use of it was traced")
        )
        load = _beside(ExposureKind.RUNS, "torch.load", message, site.location, is_minor=True)
        yield replace(load, rule="unsafe-load")


def _containers(repo: Repo, found: Sequence[Exposure]) -> Iterator[Exposure]:
    if any(each.subject == "docker run" for each in found):
        return
    opened, published = repo.view(Servers).open_images, list(published_ports(repo))
    for place, port in published[:1]:
        message = say("Docker Compose publishes port {port} on all interfaces", port=port)
        yield _beside(ExposureKind.LISTENS, "docker compose", message, place, is_minor=not opened)
    for image in () if published else opened[:1]:
        message = _on_port(say("the Docker image listens on all interfaces"), image.port)
        yield _beside(ExposureKind.LISTENS, "Dockerfile", message, image.location, is_minor=False)
    for image in [] if published or opened else [each for each in images_of(repo) if each.port][:1]:
        message = say("the Docker image exposes port {port}", port=image.port)
        yield _beside(ExposureKind.LISTENS, "Dockerfile", message, image.location, is_minor=True)


def _other_servers(repo: Repo) -> Iterator[Exposure]:
    for server in sorted(
        repo.view(Servers).others, key=lambda each: (each.is_local, repo.places.order(each.site))
    )[:2]:
        message = (
            say("by default, the {name} server listens on localhost", name=server.name)
            if server.is_local
            else say("it can start a {name} server", name=server.name)
        )
        message = _on_port(message, server.port)
        found = _beside(ExposureKind.LISTENS, server.subject, message, server.site.location, is_minor=True)
        yield replace(found, is_local=server.is_local)


def _other_sends(repo: Repo, found: Sequence[Exposure]) -> Iterator[Exposure]:
    told = {each.subject for each in found if each.kind is ExposureKind.SENDS}
    for send in sorted(repo.view(all_sends), key=lambda each: repo.places.order(each.site)):
        if send.receiver not in told:
            told.add(send.receiver)
            message = (
                say("runs can be logged to {receiver}", receiver=send.receiver)
                if send.is_tracker
                else say("some code can send data to {receiver}", receiver=send.receiver)
            )
            yield _beside(ExposureKind.SENDS, send.receiver, message, send.site.location, is_minor=True)
