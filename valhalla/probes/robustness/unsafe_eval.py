"""Text that is run as code."""

from valhalla.analyses.exposure.flows import Flow, Flows, Sink
from valhalla.analyses.exposure.sources import Source
from valhalla.analyses.repo import Repo
from valhalla.probes.flow_words import by_cause, consequence_of, fault_of
from valhalla.probes.rule import probe
from valhalla.probes.tally import Fault, Tally
from valhalla.program.files import Site
from valhalla.records.facts.flow import Attr, Invoke, Item, written
from valhalla.records.terms import Confidence, Consequence, Dimension
from valhalla.records.text import say


@probe("unsafe-eval", Dimension.ROBUSTNESS, Consequence.RUNS_OUTSIDE_DATA)
def check(repo: Repo, tally: Tally) -> None:
    """A value is passed to `eval` or `exec`, which runs it as Python.

    Impact: If the text can come from someone else, in a request, a checkpoint, a config or a model's answer,
    they can run code on your machine.
    Fix: Use `ast.literal_eval` or `json.loads` for data, and a table for names.
    Counts: Nothing: it costs no points. An `eval` of your own flag or config, or of an unknown value, is
    only a hazard.
    Limits: The text is followed back through the repo's own code, and not through other packages. Where
    its source is unknown, text that the code builds, `exec` of a file, `eval` with its own namespace,
    setup.py, notebooks and vendored code are left out. So are tests, and vendored code that the main recipe
    does not get to.
    """
    flows = repo.view(Flows).into(Sink.EVAL)
    for group in by_cause(flows):
        tally.report(fault_of(repo, group, say("it is run as Python"), consequence_of(group[0])))
    own = (flow for flow in flows if (file := repo.code.get(flow.site.location.path)) and file.is_module)
    hazards = {flow.site: flow for flow in own if _is_hazard(flow)}
    for callee in Sink.EVAL.value:
        if sites := repo.places.first(site for site, flow in hazards.items() if flow.callee == callee):
            tally.report(_hazard(hazards[sites[0]], sites[1:]))


def _is_hazard(flow: Flow) -> bool:
    is_unknown = flow.source is Source.UNKNOWN and not flow.is_built
    if flow.callee == "exec":  # that of a file is how configs and version numbers are read
        return is_unknown and not flow.is_from_file and flow.way.reach.may_run
    is_plain = isinstance(flow.given, str | Attr | Item) and not flow.is_confined
    return is_plain and (flow.source is Source.USER or is_unknown)


def _hazard(flow: Flow, rest: list[Site]) -> Fault:
    mark = "[…]" if isinstance(flow.given, Item) else "(…)" if isinstance(flow.given, Invoke) else ""
    text = written(flow.given) + mark
    message = say("`{call}` runs `{text}` as Python.", call=flow.callee, text=text or "…")
    if rest:
        message = say(
            "{message} {count:more line does/more lines do} the like.", message=message, count=len(rest)
        )
    gist = (
        say("`{call}` runs text of unknown origin", call=flow.callee)
        if flow.source is Source.UNKNOWN
        else None
    )
    return Fault(flow.site, flow.callee, message, rest, Consequence.HAZARD, Confidence.MEDIUM, gist=gist)
