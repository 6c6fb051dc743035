"""Code that comes with no terms."""

import re

from valhalla.analyses.repo import Repo
from valhalla.probes.rule import probe
from valhalla.probes.tally import Fault, Tally
from valhalla.program.files import Site
from valhalla.records.places import WHOLE_REPO
from valhalla.records.terms import Consequence, Dimension
from valhalla.records.text import say


@probe("licence-missing", Dimension.DOCUMENTATION, Consequence.RESTRICTS_USE, weight=0.5)
def check(repo: Repo, tally: Tally) -> None:
    """The repo has no licence file.

    Impact: Without a licence, you have no clear right to use, change or ship the code.
    Fix: Ask the authors for a licence, and whether it covers the weights, before you use or copy the code.
    Counts: The repo, once. Only a hazard where a manifest or the README names a licence.
    Limits: What a licence allows is not judged, and the weights may have another.
    """
    evidence = repo.profile.licence.evidence
    if (
        repo.docs.licences
        or repo.release.unread_licence
        or any(re.match(r"(?i)licen[sc]e|copying", path) for path in repo.paths)
    ):
        tally.ok()
    elif repo.snapshot.subfolder:
        tally.not_applicable(say("only a subfolder was reviewed"))
    else:
        consequence = None if evidence.location == WHOLE_REPO else Consequence.HAZARD
        tally.fail(
            Fault(
                Site(evidence.location),
                "licence",
                say("The root has {what}.", what=evidence.message),
                consequence=consequence,
            )
        )
