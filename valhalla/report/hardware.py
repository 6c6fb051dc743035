"""Sentences and groups of rows about hardware that every report shares."""

from typing import NamedTuple

from valhalla.records.facts.gates import Effect
from valhalla.records.hardware import Branch, Cell, GateRow, Hardware, Need
from valhalla.records.places import Evidence
from valhalla.records.review import Review
from valhalla.records.text import Message, joined, say, verbatim
from valhalla.report.answers import fit

_MOST_ROOMY_COLUMNS = 3
_QUIET = (Effect.CONTINUES, Effect.TESTS_FURTHER)
_TONES = {
    **dict.fromkeys((Effect.RAISES, Effect.NO_KERNEL), "poor"),
    **dict.fromkeys((Effect.WARNS, Effect.SILENT, Effect.FALLS_BACK), "fair"),
}


class Group(NamedTuple):
    """Rows under one heading."""

    title: Message
    rows: list[GateRow]
    is_folded: bool = False

    @property
    def heading(self) -> Message:
        """The title with the number of rows."""
        return say("{title} ({count})", title=self.title, count=len(self.rows))


def ruled_out(found: Hardware) -> Message | None:
    """The targets that fall short of the needs."""
    names = [verbatim(target.name) for target in found.targets if target.meets_needs is False]
    return say("That rules out {names}.", names=joined(names)) if names else None


def verdicts(review: Review) -> list[Evidence]:
    """How the main recipe fares on each GPU that was named."""
    return [
        Evidence(
            say("{gpu}: {word}; {why}.", gpu=row.label, word=row.word, why=row.evidence.message),
            row.evidence.location,
        )
        for row in fit.rows(review)[1:]
    ]


def kernels(found: Hardware) -> list[Evidence]:
    """Which targets the installed torch has no kernels for; of chosen ones, the others too."""
    groups: dict[tuple[str, bool | None], tuple[Evidence, list[Message]]] = {}
    for target in sorted(found.targets, key=lambda target: target.has_kernels is not False):
        if target.torch and (found.is_chosen or target.has_kernels is False):
            key = target.torch.message.text, target.has_kernels
            groups.setdefault(key, (target.torch, []))[1].append(verbatim(target.name))
    return [
        Evidence(_kernel_line(torch.message, has, joined(gpus)), torch.location)
        for (_, has), (torch, gpus) in groups.items()
    ]


def _kernel_line(build: Message, has_kernels: bool | None, gpus: Message) -> Message:
    if has_kernels is None:
        return say("It is unknown whether {build} has kernels for the {gpu}.", build=build, gpu=gpus)
    if has_kernels:
        return say("{build} has kernels for the {gpu}.", build=build, gpu=gpus)
    return say("{build} has no kernels for the {gpu}.", build=build, gpu=gpus)


def needs(found: Hardware) -> list[Evidence]:
    """What the code needs, a sentence for each."""
    lines = [Evidence(_need_line(need), need.location) for need in found.needs]
    return lines or [Evidence(say("No check or known feature sets a minimum GPU."))]


def _need_line(need: Need) -> Message:
    if need.is_firm:
        return say("The main recipe needs {least}: {cause}.", least=need.in_words, cause=need.cause)
    return say("Some paths need {least}: {cause}.", least=need.in_words, cause=need.cause)


def condition(row: GateRow) -> Message:
    """What a gate asks. A review without quotes names its subject."""
    if row.wording:
        return say("if {condition}", condition=row.wording)
    return say("`{name}`", name=row.condition) if row.condition else verbatim(row.subject)


def enclosing(row: GateRow) -> list[Message]:
    """What must hold for a gate to be reached."""
    quoted = [] if row.wording else [say("`{name}`", name=each) for each in row.within]
    return [say("reached only if {condition}", condition=each) for each in (*row.within_wording, *quoted)]


def setting(found: Hardware) -> list[Message]:
    """What the matrix was decided with."""
    lines = (
        []
        if found.is_chosen
        else [say("These are common GPUs; describe yours with `--gpu`, `--env` or `--with`.")]
    )
    if given := found.targets[0].given:
        lines.append(
            say(
                "Given: {versions}.",
                versions=", ".join(f"{name} {version}" for name, version in given.items()),
            )
        )
    if found.assumed:
        pins = (
            say("{name} {version} ({place})", name=a.package, version=a.version, place=str(a.location))
            for a in found.assumed[:12]
        )
        lines.append(say("Assumed from the repo's install: {versions}.", versions=joined(pins)))
    return lines


def groups(found: Hardware) -> list[Group]:
    """The rows in the order of reading; empty groups are left out."""
    main = [row for row in found.gates if not row.is_routine]
    same = say("The same on every target") if len(found.targets) > 1 else say("Decided")
    every = (
        Group(say("Differs between targets"), [row for row in main if row.differs]),
        Group(same, [row for row in main if row.is_decided and not row.differs]),
        Group(say("Depends on something not given"), [row for row in main if not row.is_decided]),
        Group(say("Device picks and gates in tests"), [row for row in found.gates if row.is_routine], True),
    )
    return [group for group in every if group.rows]


def outcome(row: GateRow, cell: Cell) -> Message:
    """What one target does at a gate, in a few words."""
    if not cell.is_reached:
        return say("not reached")
    effect = row.effect_in(cell)
    if effect is None:
        return say("unknown")
    branch = say("taken") if cell.branch is Branch.TAKEN else say("not taken")
    if effect in _QUIET or _is_crowded(row):
        return branch
    return say("{branch}: {effect}", branch=branch, effect=effect.label)


def _is_crowded(row: GateRow) -> bool:
    return row.differs and len(row.cells) > _MOST_ROOMY_COLUMNS


def notes(row: GateRow) -> list[Message]:
    """What the cells of a row leave unsaid."""
    lacking = _missing(row)
    return list(filter(None, (lacking, _sides(row) if lacking or _is_crowded(row) else None)))


def tone(row: GateRow, cell: Cell) -> str:
    """How a cell is coloured: "poor", "fair", "none" or ""."""
    effect = row.effect_in(cell)
    return "none" if effect is None else _TONES.get(effect, "")


def _sides(row: GateRow) -> Message | None:
    """What the sides of a gate do, where either does more than go on."""
    parts = [say("if taken, {effect}", effect=row.if_true.label)] if row.if_true not in _QUIET else []
    parts += [say("if not, {effect}", effect=row.if_false.label)] if row.if_false not in _QUIET else []
    return joined(parts) if parts else None


def _missing(row: GateRow) -> Message | None:
    """What the unknown cells of a row depend on."""
    facts = {fact.text: fact for cell in row.cells if cell.is_reached for fact in cell.missing}
    return say("unknown: {facts}", facts=joined(facts.values())) if facts else None


def spans(row: GateRow) -> list[tuple[Cell, int]]:
    """The cells with their widths: one cell across the row if no target differs."""
    return [(cell, 1) for cell in row.cells] if row.differs else [(row.cells[0], len(row.cells))]
