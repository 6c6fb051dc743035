"""Demos that open themselves to strangers."""

from valhalla.index.repo import RepoIndex
from valhalla.model.facts.python import Call, Guard
from valhalla.model.terms import Dimension, Severity
from valhalla.model.text import say
from valhalla.probes.rule import probe
from valhalla.probes.tally import Fault, Tally, core_first, repeated


@probe("demo-exposed", Dimension.ROBUSTNESS, Severity.LOW)
def check(repo: RepoIndex, tally: Tally) -> None:
    """A Gradio demo is always opened to other machines, with no login.

    Impact: Whoever has the address can use your GPU, and reach any fault in the demo's code.
    Fix: Make it an option that is off by default, or pass `auth=`.
    Counts: Nothing: it costs no points. Medium for a public link.
    Limits: Only a literal `share=True` or `server_name="0.0.0.0"` under no condition is seen, and no other
    server. A firewall or a proxy may protect the demo.
    """
    tally.not_applicable(say("it costs no points"))
    launches = [
        (file.at(call.line, call.symbol), call.options)
        for file in repo.shipped
        if not file.is_notebook and any(i.module.partition(".")[0] == "gradio" for i in file.python.imports)
        for call in filter(_is_open_launch, file.python.calls)
    ]
    if shared := core_first(site for site, options in launches if options.get("share") is True):
        message = say("This launch sets `share=True` and no `auth`, which asks for a public link.")
        tally.report(Fault(shared[0], "share", repeated(message, shared), shared[1:], Severity.MEDIUM))
    listening = (site for site, options in launches if options.get("server_name") == "0.0.0.0")
    if sites := core_first(site for site in listening if site not in shared):
        message = say("This launch listens on every network interface, and sets no `auth`.")
        tally.report(Fault(sites[0], "server_name", repeated(message, sites), sites[1:]))


def _is_open_launch(call: Call) -> bool:
    may_have_login = call.has_hidden_options or call.options.get("auth", "") != ""
    return call.callee.endswith(".launch") and not may_have_login and not call.guard & Guard.CONDITION
