"""Code under stricter terms than the repo's own licence."""

from collections import defaultdict

from valhalla.analyses.licences.parts import strict_parts
from valhalla.analyses.repo import Repo
from valhalla.probes.rule import probe
from valhalla.probes.tally import Fault, Tally, repeated
from valhalla.program.files import Site
from valhalla.records.terms import Consequence, Dimension
from valhalla.records.text import say


@probe("licence-mixed", Dimension.DOCUMENTATION, Consequence.RESTRICTS_USE)
def check(repo: Repo, tally: Tally) -> None:
    """Part of the code names non-commercial, copyleft or proprietary terms, under a permissive licence.

    Impact: The repo's licence may not cover this code, and you take on its terms if you ship it.
    Fix: Read those terms, and replace or leave out the code if they do not suit your use.
    Counts: Nothing: it costs no points.
    Limits: Only Python headers and licence files are read, vendored ones too, for a few known phrases.
    This is no legal advice.
    """
    licence = repo.profile.licence
    if not (licence.name and licence.has_permissive_basis):
        return
    by_terms: dict[str, list[Site]] = defaultdict(list)
    for part in strict_parts(repo):
        by_terms[part.words].append(part.site)
    for words, found in by_terms.items():
        sites = repo.places.first(found)
        message = say(
            "This file says “{words}”, while the repo's licence is {licence}.",
            words=words,
            licence=licence.name,
        )
        related = [*sites[1:], Site(licence.evidence.location)]
        tally.report(Fault(sites[0], words, repeated(message, sites), related))
