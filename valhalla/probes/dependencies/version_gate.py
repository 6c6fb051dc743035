"""Branches on the environment, as evidence."""

from valhalla.analyses.gpu_gates.describe import in_words
from valhalla.analyses.gpu_gates.gates import LinkedGate, is_routine
from valhalla.analyses.repo import Repo
from valhalla.probes.rule import probe
from valhalla.probes.tally import Fault, Tally
from valhalla.records.facts.conditions import Fact, Kind
from valhalla.records.facts.files import Format
from valhalla.records.facts.gates import Effect, Form
from valhalla.records.facts.routines import unpacked
from valhalla.records.places import Location
from valhalla.records.terms import Consequence, Dimension
from valhalla.records.text import Message, joined, say

# The other effects only say that none of these was seen, which does not describe a side.
_TOLD = (Effect.RAISES, Effect.WARNS, Effect.SKIPS, Effect.PRECISION, Effect.SILENT)


@probe("version-gate", Dimension.DEPENDENCIES, Consequence.NONE)
def check(repo: Repo, tally: Tally) -> None:
    """The code branches on a version, on the device or on an optional package.

    Impact: Another machine or version may take another path, if it gets here. What that changes is not
    judged.
    Fix: None is needed. See which side your machine takes with `valhalla gates TARGET --gpu NAME`.
    Counts: Nothing: a gate is usually good practice, so it is evidence and costs no points.
    Limits: Values that pass through containers, objects or more than six calls are not followed, nor are
    macros from another C file. Of two gates on one line, the first is reported.
    """
    tally.not_applicable(say("gates are evidence, and cost no points"))
    for gate in repo.gates:
        message = _observation(gate, tells_sides=not _has_undefined_name(repo, gate))
        mention = None if is_routine(gate) else repo.gates.documented(gate)
        if mention and (pointer := _in_docs(*mention)):
            message = say("{gate} {docs}", gate=message, docs=pointer)
        origins = repo.gates.origins(gate)
        if origins and gate.form is not Form.TRY:
            place = str(origins[0].location)
            message = say("{message} It does so through a value from {place}.", message=message, place=place)
        impact = (
            say("None, as nothing calls this function.") if _is_never_called(repo, gate) else _impact(gate)
        )
        tally.report(
            Fault(gate.site, gate.subject, message, origins, impact=impact, size=not is_routine(gate))
        )


def _has_undefined_name(repo: Repo, gate: LinkedGate) -> bool:
    """Then a side may fail before it does what it seems to."""
    file = repo.code.get(gate.site.location.path)
    return file is not None and any(name.symbol == gate.site.symbol for name in file.python.undefined)


def _is_never_called(repo: Repo, gate: LinkedGate) -> bool:
    """Only in a build script, whose functions nobody else can call."""
    file, symbol = repo.code.get(gate.site.location.path), gate.site.symbol
    if not (file and file.scanned.format is Format.SETUP_PY and symbol.isidentifier()):
        return False
    return all(
        each.name != symbol for routine in unpacked(file.python.routines) for each in routine.references
    )


def _impact(gate: LinkedGate) -> Message | None:
    """Only what the two sides show is claimed: many gates just seed or free a device."""
    effects = {gate.if_true, gate.if_false}
    if gate.form is Form.ARCHITECTURES:
        return say(
            "If you build with this list, it decides which GPUs run the code; `+PTX` covers newer ones."
        )
    if Effect.SKIPS in effects:
        return say("The test does not run everywhere.")
    if Effect.RAISES in effects:
        return say("Where this check is reached and fails, this code stops.")
    if Effect.PRECISION in effects:
        return say("If the precision that is set here is used, it differs between machines.")
    return None


def _observation(gate: LinkedGate, tells_sides: bool) -> Message:
    if gate.form is Form.ARCHITECTURES:
        return say(
            "The build lists the GPU architectures {names}; a GPU that they do not cover has no kernel.",
            names=gate.facts[0].name.replace(" ", ", "),
        )
    subjects = joined(map(in_words, gate.facts[:3]))
    sides = {
        truth: effect.label
        for truth, effect in ((True, gate.if_true), (False, gate.if_false))
        if effect in _TOLD and tells_sides
    }
    present = gate.truth_when_present
    if gate.if_true is gate.if_false or not sides:
        return say("This line checks {subjects}.", subjects=subjects)
    if len(sides) == 1:
        [(truth, effect)] = sides.items()
        return say(
            "This line checks {subjects}: {when}, the code {effect}.",
            subjects=subjects,
            when=_when(truth, present),
            effect=effect,
        )
    if present is not None:
        return say(
            "This line checks {subjects}: if so the code {if_true}, and if not it {if_false}.",
            subjects=subjects,
            if_true=sides[present],
            if_false=sides[not present],
        )
    return say(
        "This line checks {subjects}: if this line's test holds the code {if_true}, and otherwise it "
        "{if_false}.",
        subjects=subjects,
        if_true=sides[True],
        if_false=sides[False],
    )


def _when(truth: bool, truth_when_present: bool | None) -> Message:
    if truth_when_present is not None:
        return say("if so") if truth is truth_when_present else say("if not")
    return say("if this line's test holds") if truth else say("if this line's test fails")


def _in_docs(fact: Fact, place: Location) -> Message | None:
    """Only a word was looked for, so only the word is claimed, and nothing where it is missing."""
    if fact.kind is Kind.VERSION:
        return say("The docs name some version of it ({place}).", place=str(place))
    if fact.kind in (Kind.PACKAGE, Kind.API):
        return say("The docs name `{name}` ({place}).", name=fact.name, place=str(place))
    return (
        None
        if fact.kind is Kind.DEVICE
        else say("The docs speak of such hardware ({place}).", place=str(place))
    )
