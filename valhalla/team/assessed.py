"""Whether a review looked for a finding. One that nobody looked for is neither fixed nor gone."""

from valhalla import pipeline
from valhalla.program.exclusions import matching
from valhalla.program.files import is_within
from valhalla.records.deployment import MODEL_PREFIX, RULES_ON_THE_JOIN
from valhalla.records.review import Review, RuleState
from valhalla.records.terms import Dimension
from valhalla.records.text import Message, say


def why_unassessed(review: Review, rule: str, path: str, other: Review | None = None) -> Message | None:
    """Why the review says nothing about this rule in this file, as `other` does; None if it would have."""
    scored = next((entry for entry in review.score.rules if entry.rule == rule), None)
    if scored is None:
        return say("the rule was not run")
    if scored.state is RuleState.UNKNOWN:
        return say("the rule did not finish")
    if review.settings and rule in review.settings.hidden:
        return say("the rule is ignored in the settings")
    if any(entry.path == path for entry in review.skipped):
        return say("the file could not be analysed")
    if pattern := next((glob for glob in review.coverage.excluded if matching(glob, [path])), None):
        return say("the file is excluded by `{glob}`", glob=pattern)
    if any(is_within(path, entry.path) for entry in review.coverage.set_aside):
        return say("the file is set aside")
    if review.deployment.model is None and (
        path.startswith(MODEL_PREFIX) or (rule in RULES_ON_THE_JOIN and other and other.deployment.model)
    ):
        return say("the release was not read")
    if _draws_on_dry_run(rule) and not _asked_index(review):
        if review.starts and review.starts.interruption:
            return say("the dry run did not finish")
        if other and _asked_index(other):
            return say("there was no dry run")
    return None


def _asked_index(review: Review) -> bool:
    return bool(review.starts and review.starts.as_of and not review.starts.interruption)


def _draws_on_dry_run(rule: str) -> bool:
    text = pipeline.rule_texts().get(rule)
    return bool(text and text.dimension is Dimension.DEPENDENCIES and text.consequence.is_failure)
