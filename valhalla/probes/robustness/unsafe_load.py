"""Unpickling, which runs whatever the file says."""

import re
from collections import defaultdict
from dataclasses import replace
from typing import NamedTuple

from packaging.specifiers import SpecifierSet

from valhalla.analyses.exposure.flows import Flow, Flows, Sink
from valhalla.analyses.exposure.main_recipe import calls_to_judge
from valhalla.analyses.exposure.sources import Source
from valhalla.analyses.gpu_gates.kernels import installed_build
from valhalla.analyses.repo import Repo
from valhalla.probes.flow_words import consequence_of, fault_of
from valhalla.probes.rule import probe
from valhalla.probes.tally import Fault, Tally, repeated
from valhalla.program.files import CodeFile, Site
from valhalla.program.installs.declarations import Declaration
from valhalla.records.facts.files import Unit
from valhalla.records.facts.python import Call
from valhalla.records.terms import Confidence, Consequence, Dimension
from valhalla.records.text import Message, say

# `weights_only` is on by default since torch 2.6, which also closed a way round it (CVE-2025-32434).
_UNSAFE_BY_DEFAULT = SpecifierSet("<2.6")
_SAFE_BY_DEFAULT = SpecifierSet(">=2.6.dev0")
_UPGRADE = say(
    "Use safetensors, or move to a current torch. Before 2.6, `weights_only=True` is no safeguard "
    "(CVE-2025-32434)."
)
_BUILDS_MODEL = "hyperpyyaml.load_hyperpyyaml"
_READ_FIRST = say("Read the file as you would code, and keep to that revision.")
_PLAIN_DATA = say("Store the data as JSON, safetensors or plain arrays.")
_UNPICKLES = re.compile(
    r"(?:_?pickle|cPickle|pickle5|dill|cloudpickle)\.(?:loads?|Unpickler)|joblib\.load|pandas\.read_pickle|"
    r"yaml\.unsafe_load(?:_all)?"
)
# These pass `weights_only=False` to `torch.load` unless told otherwise, in every version of torch.
_FETCHES_PICKLE = re.compile(r"torch(?:vision)?\.(?:\w+\.)+(?:load_state_dict_from_url|load_url)")
_RESTRICT = say("Pass `weights_only=True`, or check the file with `check_hash=True`.")
_YAML_LOAD = re.compile(r"(?:ruamel[._])?yaml\.load(?:_all)?")
_YAML_LOADER = re.compile(r"(?:ruamel[._])?yaml\.C?(?:Unsafe)?Loader")


class _Risk(NamedTuple):
    callee: str
    is_certain: bool  # the installed version does not restrict it
    cause: Message
    fix: Message | None = None
    declaration: Declaration | None = None
    may_be_own: bool = False
    is_closed: bool = False  # by the torch that the install gives today

    @property
    def advice(self) -> Message | None:
        return self.fix or (None if self.callee == "torch.load" else _PLAIN_DATA)


@probe(
    "unsafe-load", Dimension.ROBUSTNESS, Consequence.RUNS_UNTRUSTED_CODE, Unit.LOAD, weight=1.5, tolerance=0.4
)
def check(repo: Repo, tally: Tally) -> None:
    """A file is unpickled without restriction.

    Impact: A checkpoint or data file from someone else can run any code on your machine when it is loaded.
    Fix: Use safetensors or JSON. With torch 2.6 or later, `weights_only=True` restricts a file of tensors and
    plain data.
    Counts: Calls that load weights or pickles outside the tests, and in vendored code where the main recipe
    gets to them. A plain `torch.load` fails where the install admits a torch before 2.6, and
    `weights_only=True` where it gives one. A pickle from a request or an unchecked download can be a
    blocker. With no such source, all but a `torch.load` that the installed torch leaves open are hazards.
    Limits: The file is followed back through the repo's own code. One that the same code wrote passes, and
    the confidence is low in a module that also pickles. A call whose `weights_only` is computed passes.
    """
    flows = {
        (flow.site.location.path, flow.site.line, flow.callee): flow
        for flow in repo.view(Flows).into(Sink.LOAD)
    }
    groups: dict[object, list[tuple[Site, _Risk]]] = defaultdict(list)
    traced: dict[object, list[tuple[Flow, _Risk]]] = defaultdict(list)
    safe = []

    def add(site: Site, risk: _Risk, flow: Flow | None) -> None:
        if flow and flow.source.is_untrusted:
            traced[risk.callee, str(risk.cause), flow.source, flow.server is None].append((flow, risk))
        else:
            groups[risk.callee, risk.is_certain, str(risk.cause)].append((site, risk))

    for file, calls in calls_to_judge(repo):
        for call in calls:
            site, flow = file.at(call.line, call.symbol), flows.pop((file.path, call.line, call.callee), None)
            if flow and flow.source is Source.OWN_FILE:
                continue
            is_untrusted = bool(flow and flow.source.is_untrusted)
            risk = _risk(repo, file, call, is_untrusted)
            if risk:
                add(site, risk, flow)
            elif call.callee == "torch.load" or re.match(r"safetensors\..*(?:load|open)", call.callee):
                tally.ok(file.zone)
                safe.append(site)
    for flow in flows.values():  # of the repo's own subclasses
        if flow.callee.endswith(".Unpickler") and flow.source is not Source.OWN_FILE:
            add(flow.site, _Risk(flow.callee, False, say("it has no safe mode")), flow)
    for entries in groups.values():
        tally.fail(_fault(repo, entries), [site.zone for site, _ in entries])
    for pairs in traced.values():
        tally.fail(_traced_fault(repo, pairs), [flow.site.zone for flow, _ in pairs])
    tally.measure(say("Loads that cannot run code"), tally.ratios())
    if tally.is_clean:
        tally.praise(
            repo.places.first(safe)[0].location,
            say("Weights are loaded with safetensors or a restricted `torch.load`."),
        )


def _risk(repo: Repo, file: CodeFile, call: Call, is_untrusted: bool) -> _Risk | None:
    if call.symbol.endswith(".__setstate__"):  # whoever gets here is unpickling already
        return None
    if call.callee == "torch.load":
        return None if _reads_own_bytes(file, call) and not is_untrusted else _torch_risk(repo, file, call)
    if _FETCHES_PICKLE.fullmatch(call.callee):
        is_open = all(call.options.get(name, False) is False for name in ("weights_only", "check_hash"))
        cause = say("it unpickles the download, and `weights_only` is off there in any version of torch")
        return (
            _Risk(call.callee, False, cause, _RESTRICT) if is_open and not call.has_hidden_options else None
        )
    if call.callee == "numpy.load" and call.options.get("allow_pickle") is True:
        return _Risk(call.callee, False, say("`allow_pickle=True` lets it unpickle"))
    if _YAML_LOAD.fullmatch(call.callee) and any(map(_YAML_LOADER.fullmatch, file.python.references)):
        fix = say("Use `yaml.safe_load`.")
        return _Risk(call.callee, False, say("its loader builds any Python object"), fix)
    if is_untrusted and call.callee == _BUILDS_MODEL:
        return _Risk(call.callee, False, say("its loader builds any Python object"), _READ_FIRST)
    if is_untrusted and _UNPICKLES.fullmatch(call.callee):
        return _Risk(call.callee, False, say("it has no safe mode"))
    # `loads` takes bytes, which mostly pass between the program's own processes.
    if _UNPICKLES.fullmatch(call.callee) and not (
        call.callee.endswith("loads") and "dumps" in file.python.methods_called
    ):
        if "dump" in file.python.methods_called and f"{call.callee[:-4]}dump" in file.python.references:
            cause = say("it has no safe mode, though this module may only read back what it wrote")
            return _Risk(call.callee, False, cause, may_be_own=True)
        return _Risk(call.callee, False, say("it has no safe mode"))
    return None


def _torch_risk(repo: Repo, file: CodeFile, call: Call) -> _Risk | None:
    option = call.options.get("weights_only", "")
    if option is None or (option == "" and call.has_hidden_options):
        return None
    install = repo.places.install(file.path)
    bounds = [each for each in install.bounds("torch") if each.requirement.specifier and each.is_firm]
    risk = _default_risk(call, bounds)
    build = installed_build(repo, install) if risk and not risk.is_certain else None
    if risk and build and _SAFE_BY_DEFAULT.contains(build.version, prereleases=True):
        cause = say(
            "{cause}; the install gives torch {version}, where it is on",
            cause=risk.cause,
            version=build.version,
        )
        risk = risk._replace(cause=cause, is_closed=True)
    elif risk and build:
        cause = say(
            "it sets no `weights_only`, which is off by default in torch {version}, as the install gives it",
            version=build.version,
        )
        risk = risk._replace(is_certain=True, cause=cause, fix=_UPGRADE)
    if option is False:
        cause = say("`weights_only=False` turns the restriction off")
        return _Risk(call.callee, True, cause, risk.fix if risk else None)
    if option is True and risk and risk.is_certain:
        cause = say(
            "the install gives a torch before 2.6, where `weights_only=True` is no safeguard (CVE-2025-32434)"
        )
        return risk._replace(is_certain=False, cause=cause)
    return None if option is True else risk


def _reads_own_bytes(file: CodeFile, call: Call) -> bool:
    """Whether the function passes an object between the program's own processes."""
    return any(
        f.symbol == call.symbol and {"torch.save", "io.BytesIO"} <= set(f.calls)
        for f in file.python.functions
    )


def _default_risk(call: Call, declarations: list[Declaration]) -> _Risk | None:
    """What a `torch.load` with no `weights_only` does under the declared versions."""
    if not declarations:
        cause = say(
            "it sets no `weights_only`, and nothing rules out torch before 2.6, where that is off by default"
        )
        return _Risk(call.callee, False, cause)
    if any(d.versions.is_disjoint(_UNSAFE_BY_DEFAULT) for d in declarations):
        return None
    old = next((d for d in declarations if d.versions.is_disjoint(_SAFE_BY_DEFAULT)), None)
    if old is None:
        loose = declarations[0]
        cause = say(
            "it sets no `weights_only`, and `{declared}` admits versions before 2.6, where that is "
            "off by default",
            declared=str(loose),
        )
        return _Risk(call.callee, False, cause, declaration=loose)
    cause = say("it sets no `weights_only`, which is off by default in `{declared}`", declared=str(old))
    return _Risk(call.callee, True, cause, _UPGRADE, old)


def _fault(repo: Repo, entries: list[tuple[Site, _Risk]]) -> Fault:
    risk = entries[0][1]
    sites = repo.places.first(site for site, _ in entries)
    message = say(
        "`{call}` can run code from the file: {cause}.",
        call=risk.callee,
        cause=risk.cause,
    )
    related = [*sites[1:], *([risk.declaration.site] if risk.declaration else [])]
    is_open = not (risk.may_be_own or risk.is_closed)
    return Fault(
        sites[0],
        risk.callee,
        repeated(message, sites),
        related,
        None if risk.is_certain else Consequence.HAZARD,
        Confidence.LOW if risk.may_be_own else Confidence.HIGH,
        fix=risk.advice,
        gist=say("`{call}` can run code from a file", call=risk.callee) if is_open else None,
    )


def _traced_fault(repo: Repo, pairs: list[tuple[Flow, _Risk]]) -> Fault:
    flow, risk = pairs[0]
    is_torch = risk.callee == "torch.load"
    # Weights are shipped as such downloads, by the authors whose code is run anyway.
    consequence = consequence_of(flow, trusts_downloads=is_torch or risk.callee == _BUILDS_MODEL)
    if is_torch and not risk.is_certain:
        is_met = not risk.is_closed and (risk.fix or flow.source is Source.REQUEST)
        consequence = Consequence.RUNS_UNTRUSTED_CODE if is_met else Consequence.HAZARD
    fault = fault_of(repo, [flow for flow, _ in pairs], risk.cause, consequence, risk.advice)
    related = [*fault.related, *([risk.declaration.site] if risk.declaration else [])]
    return replace(fault, related=related, gist=None if risk.is_closed else fault.gist)
