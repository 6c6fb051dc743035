"""A release that says nothing about itself."""

from valhalla.index.files import NOWHERE
from valhalla.index.repo import RepoIndex
from valhalla.model.terms import Dimension, Severity
from valhalla.model.text import say
from valhalla.probes.rule import probe
from valhalla.probes.tally import Fault, Tally


@probe("model-card-missing", Dimension.DOCUMENTATION, Severity.MEDIUM)
def check(repo: RepoIndex, tally: Tally) -> None:
    """The release has no model card.

    Impact: Nothing says what the model is for, what it was trained on, or where it fails.
    Fix: Add a README.md with its uses, training data, limits and an example.
    Counts: The release, once. A downloaded folder with no card is not judged, since loaders skip the card.
    Limits: What the card says is not judged.
    """
    if repo.release.card_path:
        tally.ok()
    elif repo.release.is_whole:
        tally.fail(Fault(NOWHERE, "readme", say("The release has no README.md.")))
    else:
        tally.not_applicable(say("only part of the release was reviewed"))
