"""A chat template that Jinja cannot parse."""

from valhalla.index.files import Site
from valhalla.index.repo import RepoIndex
from valhalla.model.terms import Dimension, Severity
from valhalla.model.text import say
from valhalla.probes.rule import probe
from valhalla.probes.tally import Fault, Tally


@probe("chat-template-broken", Dimension.ROBUSTNESS, Severity.HIGH)
def check(repo: RepoIndex, tally: Tally) -> None:
    """A chat template does not parse.

    Impact: Every chat request fails.
    Fix: Correct the template's syntax.
    Counts: Each template that a loader would take, parsed with the tags that transformers adds.
    Limits: It is never rendered, so an error that shows only then, such as an unknown filter, is not seen.
    """
    for template, place in repo.release.templates:
        if template.error:
            message = say("The chat template does not parse: {error}", error=template.error)
            tally.fail(Fault(Site(place), template.name, message))
        else:
            tally.ok()
    if not repo.release.templates:
        tally.not_applicable(say("there is no chat template"))
