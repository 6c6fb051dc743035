"""Whether the main recipe runs on a GPU."""

from collections.abc import Iterator, Sequence
from enum import IntEnum
from typing import NamedTuple

from valhalla.analyses.gpu_gates.footprint import Launch, Weights, launch_of, least_weights
from valhalla.analyses.gpu_gates.kernels import TorchBuild, build_on, main_build
from valhalla.analyses.gpu_gates.stated import Figure, Stated
from valhalla.analyses.repo import Repo
from valhalla.knowledge.gpus import capability_named, is_card_size, size_on_box
from valhalla.program.conditions.machine import Machine
from valhalla.records.answers.fit import ANY_GPU, NO_GPU, Fit, FitState, GpuFit
from valhalla.records.facts.hardware import OPTIONAL, Force
from valhalla.records.hardware import Need
from valhalla.records.places import WHOLE_REPO, Evidence
from valhalla.records.text import Message, joined, say
from valhalla.scoring.answers.fetches import fetches_of

_MOST_QUOTED = 3  # of each kind; the page is a click away


class _Bearing(IntEnum):
    """What one thing that is known says of a machine."""

    RULES_OUT = 0
    DOUBTS = 1  # the machine may have the memory, and this still keeps the answer open
    FITS_NARROWLY = 2
    FITS = 3
    LEAVES_OPEN = 4
    WARNS = 5
    TELLS = 6


class _Point(NamedTuple):
    bearing: _Bearing
    evidence: Evidence


def memory_of(repo: Repo) -> tuple[float, ...]:
    """The GB that the docs give as needed for the main model."""
    return tuple(sorted({figure.gb for figure in repo.view(Stated).leading}))


def fit_of(repo: Repo, machines: Sequence[Machine], quotes: bool = True) -> Fit:
    """What is needed, and how each machine fares."""
    stated, launch, weights = repo.view(Stated), launch_of(repo), least_weights(repo)
    needs = repo.needs.of_main_recipe
    # The highest floor comes first, and a lower one adds nothing but its ceiling.
    firm = [need for need in needs if need.is_firm and (need is needs[0] or need.newest or need.gaps)]
    said = list(_said(stated))
    path = [Evidence(need.in_sentence, need.location) for need in needs]
    path += [_started(launch)] if launch else []
    size = _weighed(weights) if weights else _downloaded(repo)
    path += [size] if size else []
    path += _built_for(main_build(repo))
    least = [_memory(stated.main)] if stated.main else []
    least += [say("{count} GPUs", count=launch.gpus)] if launch else []
    least += [need.in_brief for need in firm]
    reasons = [_quoted(figure) for figure in stated.main[:1]]
    known = [Evidence(need.cause, need.location) for need in firm]
    known += [_started(launch)] if launch else []
    if not least and (device := _device(stated)):
        least, known = [device[0]], [_quoted(device[1])]
    known += [size] if size else []
    reasons += [_unstated(each, stated) for each in known]
    reasons += [_nearest(stated)]
    gpus = (
        _verdict(machine, list(_points(repo, machine, launch, weights)))
        for machine in machines
        if machine.backend  # `--with` alone names no device
    )
    fit = Fit(
        stated=tuple(said),
        needs=tuple(path),
        gpus=tuple(gpus),
        least=joined(least) if least else None,
        reason=reasons[0],
    )
    return fit if quotes else fit.without_quotes()


def _gb(number: float) -> str:
    return f"{round(number, 2):g}"


def _gib(size: float) -> str:
    return f"{size:.1f}" if size >= 0.1 else f"{max(size, 0.001):.3f}"


def _amount(figures: Sequence[Figure]) -> Message:
    low, high = min(f.gb for f in figures), max(f.gb for f in figures)
    if low < high:
        return say("{low} to {high} GB", low=_gb(low), high=_gb(high))
    if (cards := _cards(figures[0])) > 1:
        return say("{count} × {size} GB", count=cards, size=_gb(low))
    return say("{size} GB", size=_gb(low))


def _memory(figures: Sequence[Figure]) -> Message:
    """The amount, with the force that the docs give it."""
    amount, forces = _amount(figures), {figure.said.force for figure in figures}
    if forces == {Force.RECOMMENDED}:
        return say("{amount} of GPU memory recommended", amount=amount)
    if forces == {Force.ENOUGH}:
        return say("{amount} of GPU memory is enough", amount=amount)
    return say("{amount} of GPU memory", amount=amount)


def _device(stated: Stated) -> tuple[Message, Figure] | None:
    """The kind of device that the docs ask for, where they give no memory."""
    if stated.asked_cards:
        return say("a GPU ({card} is named)", card=stated.asked_cards[0].said.card), stated.asked_cards[0]
    if offered := stated.on_device(NO_GPU):
        return say("can run on a CPU"), offered
    if not (asked := stated.on_device(ANY_GPU)):
        return None
    return say("needs a GPU") if asked.said.force is Force.MINIMUM else say("a GPU is recommended"), asked


def _cards(figure: Figure) -> int:
    """In "145 GB (2 A100s)" the amount is their sum, since no card is sold in that size."""
    return figure.said.cards if is_card_size(figure.gb) else 1


def _quoted(figure: Figure) -> Evidence:
    return Evidence(say("“{quote}”", quote=figure.said.quote), figure.location)


def _said(stated: Stated) -> Iterator[Evidence]:
    recommended = [figure for figure in stated.recommended if figure not in stated.main]
    seen = set()
    for label, figures in (
        (say("For the main recipe"), stated.main),
        (say("Recommended"), recommended),
        (say("Cards asked for"), stated.asked_cards),
        (say("With other settings"), stated.lowered),
        (say("For another size"), stated.other_sizes),
        (say("For training"), stated.training),
        (say("In the manual"), stated.unlinked),
        (say("In the news"), stated.announced),
        (say("Named, but not as a need"), stated.own_cards),
    ):
        # A translation repeats the page before it.
        own = {f.location: f for f in figures if f.location.path == figures[0].location.path}
        for figure in [each for each in own.values() if (each.location, each.gb) not in seen][:_MOST_QUOTED]:
            seen.add((figure.location, figure.gb))
            quote = _quoted(figure).message
            yield Evidence(say("{kind}: {why}", kind=label, why=quote), figure.location)


def _nearest(stated: Stated) -> Evidence:
    """What the docs give, where they give nothing for the main recipe."""
    if not (figures := stated.leading):
        if page := next(iter(stated.unlinked), None):
            message = say("a page of the manual gives a figure: “{quote}”", quote=page.said.quote)
            return Evidence(message, page.location)
        if news := next(iter(stated.announced), None):
            return Evidence(
                say("only the news gives a figure: “{quote}”", quote=news.said.quote), news.location
            )
        if own := next((f for f in stated.own_cards if f.said.card or f.gb), None):
            card = " ".join(filter(None, (own.said.card, f"{_gb(own.gb)} GB" if own.gb else "")))
            message = (
                say("no minimum is stated; the authors trained on: {card}", card=card)
                if own.said.is_training
                else say("no minimum is stated; the docs mention: {card}", card=card)
            )
            return Evidence(message, own.location)
        return Evidence(say("the docs state no GPU memory and no minimum GPU"))
    amount = _amount(figures)
    if stated.lowered:
        message = say("the docs give {amount}, but only with other settings", amount=amount)
    elif stated.other_sizes:
        message = say("the docs give {amount}, but only for another size of the model", amount=amount)
    else:
        message = say("the docs give {amount}, but only for training", amount=amount)
    return Evidence(message, figures[0].location)


def _unstated(known: Evidence, stated: Stated) -> Evidence:
    if stated.leading or stated.unlinked or stated.announced:
        message = say("{first}; {second}", first=known.message, second=_nearest(stated).message)
        return Evidence(message, known.location)
    return Evidence(say("{known}; no GPU memory is stated", known=known.message), known.location)


def _started(launch: Launch) -> Evidence:
    return Evidence(say("the main recipe starts on {count} GPUs", count=launch.gpus), launch.location)


def _weighed(weights: Weights) -> Evidence:
    return Evidence(say("the weights take {size} GiB or more", size=_gib(weights.gib)), weights.location)


def _downloaded(repo: Repo) -> Evidence | None:
    """With no config, files may be alternatives or never reach the GPU, so their size rules nothing out."""
    main = next((each for each in fetches_of(repo) if each.is_main and each.size), None)
    if not (main and main.size):
        return None
    return Evidence(say("the weight files come to {size} GiB", size=_gib(main.size / 2**30)), main.location)


def _built_for(build: TorchBuild | None) -> list[Evidence]:
    if not (build and build.architectures):
        return []
    message = say("{build} has kernels for {names}", build=build.name, names=", ".join(build.architectures))
    return [Evidence(message, build.site.location)]


def _verdict(machine: Machine, points: list[_Point]) -> GpuFit:
    first, *others = sorted(points, key=lambda point: point.bearing)
    state = {
        _Bearing.RULES_OUT: FitState.DOES_NOT_FIT,
        _Bearing.FITS_NARROWLY: FitState.FITS,
        _Bearing.FITS: FitState.FITS,
    }.get(first.bearing, FitState.UNKNOWN)
    warnings = [point.evidence for point in others if point.bearing is _Bearing.WARNS]
    told = [point.evidence for point in others if point.bearing is _Bearing.TELLS]
    reason = first.evidence
    added = {FitState.FITS: warnings, FitState.UNKNOWN: warnings or told}.get(state, [])
    for more in added[:1]:
        message = say("{first}; {second}", first=reason.message, second=more.message)
        reason = Evidence(message, more.location if reason.location == WHOLE_REPO else reason.location)
    has_caveat = first.bearing is _Bearing.FITS_NARROWLY or bool(warnings)
    has_caveat &= state is FitState.FITS
    return GpuFit(machine.name, state, reason, has_caveat, tuple(point.evidence for point in others))


def _points(repo: Repo, machine: Machine, launch: Launch | None, weights: Weights | None) -> Iterator[_Point]:
    stated, needs = repo.view(Stated), repo.needs.of_main_recipe
    unmet = [(need, point) for need in needs if (point := _on_need(need, machine))]
    yield from (point for _, point in unmet)
    if not (has := machine.memory_gib):
        message = say("its memory is not known")
        if machine.backend in ("cpu", "mps"):
            message = say("nothing was found that always needs CUDA; the host's memory is not judged")
        if not any(need.is_firm for need in needs) or machine.backend not in ("cpu", "mps"):
            yield _Point(_Bearing.LEAVES_OPEN, Evidence(message))
        return
    gpus = max([launch.gpus if launch else 1, machine.gpu_count or 1])
    memory = _on_memory(stated, has, gpus) if stated.main else _without_figure(stated, has)
    # The docs' figure counts on the fast kernels, so a card that may lack them needs room to spare.
    if memory.bearing is _Bearing.FITS_NARROWLY and any(not need.degrades for need, _ in unmet):
        memory = memory._replace(bearing=_Bearing.LEAVES_OPEN)
    yield memory
    if launch and machine.gpu_count and machine.gpu_count < launch.per_node:
        message = say("{known}, and it has {count}", known=_started(launch).message, count=machine.gpu_count)
        yield _Point(_Bearing.RULES_OUT, Evidence(message, launch.location))
    elif launch:
        yield _Point(_Bearing.WARNS, _started(launch))
    if weights and weights.gib > has * gpus:
        message = say("{known}, and it has {has} GiB", known=_weighed(weights).message, has=_gb(has * gpus))
        # Docs that ask for less than the weights take may count on offloading.
        is_disputed = any(figure.gb <= has for figure in stated.main)
        yield _Point(
            _Bearing.DOUBTS if is_disputed else _Bearing.RULES_OUT, Evidence(message, weights.location)
        )
    elif weights:
        message = say("{known}, of its {has} GiB", known=_weighed(weights).message, has=_gb(has * gpus))
        yield _Point(_Bearing.TELLS, Evidence(message, weights.location))
    elif download := _downloaded(repo):
        message = say("{known}, and it has {has} GiB", known=download.message, has=_gb(has * gpus))
        yield _Point(_Bearing.TELLS, Evidence(message, download.location))
    if machine.backend == "rocm":
        yield _Point(_Bearing.WARNS, Evidence(say("whether its packages run on ROCm is not judged")))
    yield from _on_generation(stated.asked_cards, machine)
    yield from _on_kernels(build_on(repo, machine), machine)


def _on_need(need: Need, machine: Machine) -> _Point | None:
    if machine.backend == "cuda" and machine.capability and machine.capability in need.architectures:
        return None
    if machine.backend in ("cuda", "rocm") and not need.capability:  # ROCm answers to `cuda`
        return None
    if need.degrades:
        message = say("{feature} is not native there", feature=need.cause)
        return _Point(_Bearing.WARNS, Evidence(message, need.location)) if machine.backend == "cuda" else None
    evidence = Evidence(need.in_sentence, need.location)
    if not need.is_firm:
        return _Point(_Bearing.WARNS, evidence)
    is_judged = machine.backend in ("cpu", "mps") or (machine.backend == "cuda" and machine.capability)
    return _Point(_Bearing.RULES_OUT if is_judged else _Bearing.DOUBTS, evidence)


def _on_memory(stated: Stated, has: float, gpus: int) -> _Point:
    """A card offers less than the size on its box, which is the one that docs commonly mean."""
    box, figures = size_on_box(has), stated.main
    low, high = min(figures, key=lambda f: f.gb), max(figures, key=lambda f: f.gb)
    is_need = low.said.force <= Force.USED
    if all(figure.said.force > Force.USED for figure in figures):  # whichever card is said to do, does
        high = low
    amount = _amount([low, high])
    given = {
        Force.MINIMUM: say("the docs ask for {amount}", amount=amount),
        Force.USED: say("the docs give {amount}", amount=amount),
        Force.RECOMMENDED: say("the docs recommend {amount}", amount=amount),
    }.get(high.said.force, say("the docs say that {amount} is enough", amount=amount))
    message = say("{known}, and it has {has} GiB", known=given, has=_gb(has))
    if high.gb <= has:
        is_short = _cards(high) > gpus or any(figure.gb > box for figure in stated.recommended)
        if is_short and _cards(high) <= gpus:
            message = say("{known}, which is less than they recommend", known=message)
        return _Point(_Bearing.FITS_NARROWLY if is_short else _Bearing.FITS, Evidence(message, high.location))
    if high.gb == box and high.said.force is not Force.USED:
        message = say("{known}, all that it has ({has} GiB usable)", known=given, has=_gb(has))
        return _Point(_Bearing.FITS_NARROWLY, Evidence(message, high.location))
    # Whether a model can be split over several cards, the docs' figure does not tell.
    if is_need and low.gb > box * (gpus if _cards(low) == 1 else 1):
        if way := next((figure for figure in reversed(stated.lowered) if figure.gb <= box), None):
            message = say("{known}; other settings take {amount}", known=message, amount=_amount([way]))
        return _Point(_Bearing.RULES_OUT, Evidence(message, low.location))
    return _Point(_Bearing.LEAVES_OPEN, Evidence(message, low.location))


def _without_figure(stated: Stated, has: float) -> _Point:
    """What quantisation or a smaller model needs, the main recipe needs at least."""
    below = [f for f in (*stated.lowered, *stated.smaller_sizes) if f.said.force <= Force.USED]
    below = [figure for figure in below if figure.said.option != OPTIONAL]  # an extra may take more
    if below and (least := min(below, key=lambda figure: figure.gb)).gb > size_on_box(has):
        known = say("even a lighter set-up takes {amount}", amount=_amount([least]))
        message = say("{known}, and it has {has} GiB", known=known, has=_gb(has))
        return _Point(_Bearing.RULES_OUT, Evidence(message, least.location))
    if stated.lowered or stated.other_sizes or (stated.unlinked and not stated.leading):
        return _Point(_Bearing.LEAVES_OPEN, _nearest(stated))
    if stated.leading or stated.announced:  # the line on hardware quotes them
        return _Point(_Bearing.LEAVES_OPEN, Evidence(say("no figure is given for the main recipe")))
    return _Point(_Bearing.LEAVES_OPEN, Evidence(say("no memory is stated")))


def _on_generation(asked: list[Figure], machine: Machine) -> Iterator[_Point]:
    """Only a warning, since docs name a card for its speed or memory as often as for its features."""
    known = [(least, figure) for figure in asked if (least := capability_named(figure.said.card))]
    if known and machine.backend == "cuda" and machine.capability:
        least, figure = min(known, key=lambda pair: pair[0])
        if machine.capability[0] < least[0]:
            message = say("it is older than the {card} that the docs ask for", card=figure.said.card)
            yield _Point(_Bearing.WARNS, Evidence(message, figure.location))


def _on_kernels(build: TorchBuild | None, machine: Machine) -> Iterator[_Point]:
    if not (build and machine.capability):
        return
    has_kernels, place = build.has_kernels(machine.capability), build.site.location
    if has_kernels:
        yield _Point(_Bearing.TELLS, Evidence(say("{build} has kernels for it", build=build.name), place))
    elif has_kernels is False:
        yield _Point(
            _Bearing.RULES_OUT, Evidence(say("{build} has no kernels for it", build=build.name), place)
        )
    else:
        message = say("{build} is not known to have kernels for it", build=build.name)
        yield _Point(_Bearing.DOUBTS if build.architectures else _Bearing.TELLS, Evidence(message, place))
