"""JSON files of a release that no loader can read."""

from valhalla.index.files import Site
from valhalla.index.repo import RepoIndex
from valhalla.model.facts.files import Format
from valhalla.model.places import Location
from valhalla.model.terms import Dimension, Severity
from valhalla.model.text import say
from valhalla.probes.rule import probe
from valhalla.probes.tally import Fault, Tally

_FORMATS = (Format.MODEL_CONFIG, Format.TOKENIZER, Format.WEIGHT_INDEX)


@probe("release-file-broken", Dimension.ROBUSTNESS, Severity.HIGH)
def check(repo: RepoIndex, tally: Tally) -> None:
    """A config, tokenizer file or weight index is not valid JSON.

    Impact: Loading fails, or goes on without that file's settings.
    Fix: Correct the file; comments and trailing commas are not JSON.
    Counts: Each such file at the release's root.
    Limits: Only the syntax is judged, by Python's own parser.
    """
    for path, facts in repo.release.facts.items():
        if "/" in path or repo.files[path].format not in _FORMATS:
            continue
        if facts.error:
            message = say("{path} is not valid JSON: {error}.", path=path, error=facts.error.text)
            tally.fail(Fault(Site(Location(path, facts.error.line)), path, message))
        else:
            tally.ok()
