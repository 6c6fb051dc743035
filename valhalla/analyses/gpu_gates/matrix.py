"""Decides every gate for some machines."""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import groupby

from msgspec.structs import replace
from packaging.version import InvalidVersion

from valhalla.analyses.gpu_gates.describe import in_words, symbolic, worded
from valhalla.analyses.gpu_gates.gates import LinkedGate, is_routine
from valhalla.analyses.gpu_gates.kernels import CPU, build_on, installed_build
from valhalla.analyses.gpu_gates.stated import Stated
from valhalla.analyses.gpu_gates.targets import common_machines, in_full, with_versions
from valhalla.analyses.repo import Repo
from valhalla.knowledge.features import arrival_of, helper_floors
from valhalla.program.conditions.evaluate import decide, evaluate
from valhalla.program.conditions.machine import Machine, keys_of, module_key
from valhalla.program.conditions.values import Unknown, truth_of
from valhalla.program.installs.declarations import Declaration, Role
from valhalla.program.installs.install import Install
from valhalla.records.facts.conditions import Fact, Kind, facts_in
from valhalla.records.facts.gates import Effect
from valhalla.records.hardware import Assumption, Branch, Cell, Column, GateRow, Hardware, Need
from valhalla.records.places import WHOLE_REPO, Evidence
from valhalla.records.review import Finding
from valhalla.records.terms import Zone
from valhalla.records.text import say

_URGENCY = (Effect.RAISES, Effect.NO_KERNEL, Effect.SILENT, Effect.PRECISION, Effect.WARNS, Effect.FALLS_BACK)
_ASKS_VERSION = (Kind.VERSION, Kind.PACKAGE, Kind.API, Kind.BF16)
_MOST_MISSING = 3  # what fits on the one line under a row


def hardware_of(repo: Repo, machines: Sequence[Machine] = (), quotes: bool = True) -> Hardware:
    """The matrix for these machines, or for the common GPUs. With no `quotes`, conditions are left blank."""
    targets, versions = machines or common_machines(), _Versions(repo)
    rows = [(gate, _row(repo, gate, versions.filled(targets, gate), quotes)) for gate in repo.gates]
    rows.sort(key=lambda pair: _order(*pair))
    return Hardware(
        is_chosen=bool(machines),
        targets=tuple(_column(repo, machine) for machine in targets),
        assumed=tuple(sorted(versions.used, key=lambda a: (a.package, a.location.path, a.version))),
        needs=tuple(repo.needs.all),
        gates=tuple(row for _, row in rows),
        documented=repo.view(Stated).place,
    )


def with_branches(findings: Sequence[Finding], hardware: Hardware | None) -> tuple[Finding, ...]:
    """The findings, each gate with its branch on the first target that the user gave."""
    if hardware is None or not hardware.is_chosen:
        return tuple(findings)
    branches = {row.location: row.cells[0].branch for row in hardware.gates}
    return tuple(
        replace(f, branch=branches.get(f.location)) if f.rule == "version-gate" else f for f in findings
    )


def _column(repo: Repo, machine: Machine) -> Column:
    column = Column(machine.name, machine.capability, dict(machine.given), _meets(machine, repo.needs.all))
    if not ((build := build_on(repo, machine)) and machine.capability):
        return column
    torch = Evidence(build.name, build.site.location)
    return replace(column, torch=torch, has_kernels=build.has_kernels(machine.capability))


def _row(repo: Repo, gate: LinkedGate, machines: Sequence[Machine], quotes: bool) -> GateRow:
    return GateRow(
        location=gate.site.location,
        subject=gate.subject,
        form=gate.form,
        condition=symbolic(gate.test) if quotes else "",
        within=tuple(symbolic(term) for term in gate.within if term.is_live and quotes),
        origins=tuple(site.location for site in repo.gates.origins(gate)),
        if_true=gate.if_true,
        if_false=gate.if_false,
        documented=mention[1] if (mention := repo.gates.documented(gate)) else None,
        is_routine=is_routine(gate),
        cells=tuple(_cells(gate, machines)),
        wording=worded(gate.test) if quotes else None,
        within_wording=tuple(worded(term) for term in gate.within if quotes and facts_in(term)),
    )


def _cells(gate: LinkedGate, machines: Sequence[Machine]) -> Iterator[Cell]:
    """Most gates ask nothing that tells the machines apart, and are then decided once."""
    facts = facts_in(gate.test, *gate.within)
    for _, alike in groupby(machines, lambda machine: [(type(a), a) for a in map(machine.answer, facts)]):
        first, *rest = alike
        yield from [_cell(gate, first)] * (1 + len(rest))


def _cell(gate: LinkedGate, machine: Machine) -> Cell:
    is_reached = all(decide(term, machine.answer) is not False for term in gate.within)
    value = evaluate(gate.test, machine.answer)
    if not isinstance(value, Unknown) or value.truth is not None:
        return Cell(Branch.TAKEN if truth_of(value) else Branch.NOT_TAKEN, is_reached)
    if value.raises:
        return Cell(Branch.UNKNOWN, is_reached, (say("the test itself would raise"),))
    # What the user can supply comes first.
    missing = sorted(value.missing, key=lambda entry: (isinstance(entry, str), entry == "")) or [""]
    return Cell(Branch.UNKNOWN, is_reached, tuple(map(in_words, missing[:_MOST_MISSING])))


def _order(gate: LinkedGate, row: GateRow) -> tuple[object, ...]:
    effects = {row.effect_in(cell) for cell in row.cells} if row.is_decided else {row.if_true, row.if_false}
    urgency = next((rank for rank, effect in enumerate(_URGENCY) if effect in effects), len(_URGENCY))
    return row.is_routine, not row.differs, not row.is_decided, gate.site.zone is Zone.TOOLS, urgency


def _meets(machine: Machine, needs: Sequence[Need]) -> bool | None:
    """The needs are stated for NVIDIA's GPUs, so they say nothing of AMD's."""
    firm = [need for need in needs if need.is_firm]
    if firm and machine.backend in ("cpu", "mps"):
        return False
    if not firm or machine.backend != "cuda" or (has := machine.capability) is None:
        return None
    return all(has in need.architectures for need in firm)


class _Versions:
    """Fills in what the user left out from the install that covers a gate's file."""

    def __init__(self, repo: Repo) -> None:
        self._repo = repo
        self._of_install, self._find = cache(self._all_of), cache(self._one_of)
        self.used: set[Assumption] = set()

    def filled(self, machines: Sequence[Machine], gate: LinkedGate) -> list[Machine]:
        """The machines with the versions that this gate asks for."""
        facts = [fact for fact in facts_in(gate.test, *gate.within) if fact.kind in _ASKS_VERSION]
        asked = set(map(_package, facts))
        asked |= {"transformers" for fact in facts if fact.kind is Kind.PACKAGE and helper_floors(fact.view)}
        path = gate.site.location.path
        return [self._filled(machine, path, asked - machine.versions.keys()) for machine in machines]

    def _filled(self, machine: Machine, path: str, asked: set[str]) -> Machine:
        if not asked or machine.modules is not None:  # a fingerprint leaves nothing out
            return machine
        if machine.backend != "cuda" or "torch" in machine.versions:  # then the build is another
            asked = asked - {"cuda"}
        install = self._repo.places.install(path)
        found = {name: each for name in sorted(asked) if (each := self._find(install, name))}
        self.used.update(found.values())
        # A pinned build of torch says nothing about the target's device.
        return with_versions(machine, {name: each.version.partition("+")[0] for name, each in found.items()})

    def _one_of(self, install: Install, name: str) -> Assumption | None:
        if name != "cuda":
            return self._of_install(install).get(name)
        build = installed_build(self._repo, install)
        is_for_cuda = build and build.cuda != CPU
        return (
            Assumption(name, build.cuda, build.site.location)
            if build and build.cuda and is_for_cuda
            else None
        )

    def _all_of(self, install: Install) -> dict[str, Assumption]:
        """By the names that code asks for: the resolved packages, or else the exact pins."""
        installed, found = self._repo.installs.of(install), []
        place = install.steps[0].location if install.steps else WHOLE_REPO
        for name in install.declared.keys() - installed.packages.keys():
            pins = list(map(_exact, install.bounds(name)))
            found += [pins[0]] if pins and pins[0] and len({pin and pin.version for pin in pins}) == 1 else []
        for name, package in installed.packages.items():
            asker = installed.asked_by.get(name)
            found.append(
                Assumption(name, in_full(name, package.version), asker.site.location if asker else place)
            )
        if installed.packages or install.python or self._repo.installs.python:
            stated = install.python_range
            found.append(Assumption("python", installed.python, stated.site.location if stated else place))
        found.sort(key=lambda each: each.package, reverse=True)
        by_module = {key: each for each in found for key in keys_of(each.package)}
        return by_module | {module_key(each.package): each for each in found}


def _package(fact: Fact) -> str:
    if fact.kind is Kind.API:
        return (arrival_of(fact.name) or ("",))[0]
    return "torch" if fact.kind is Kind.BF16 else module_key(fact.name)


def _exact(declaration: Declaration) -> Assumption | None:
    """A pin behind an extra or a marker, or in a guide, may not be what is installed."""
    requirement = declaration.requirement
    version = requirement.specifier.removeprefix("==")
    if requirement.group or requirement.marker or declaration.home.role is not Role.MANIFEST:
        return None
    try:
        return Assumption(declaration.name, in_full(declaration.name, version), declaration.site.location)
    except InvalidVersion:
        return None
