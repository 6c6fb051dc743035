"""A chat template whose turns end on a token that does not end generation."""

from valhalla.index.files import Site
from valhalla.index.repo import RepoIndex
from valhalla.index.tokens import Tokens
from valhalla.model.facts.release import ChatTemplate
from valhalla.model.places import Location
from valhalla.model.terms import Confidence, Dimension, Severity
from valhalla.model.text import listing, say
from valhalla.probes.rule import probe
from valhalla.probes.tally import Fault, Tally


@probe("chat-turn-unstopped", Dimension.ROBUSTNESS, Severity.HIGH)
def check(repo: RepoIndex, tally: Tally) -> None:
    """The chat template ends turns with a token that generation does not stop on.

    Impact: The model ends its answer and runs on, inventing further turns until the token limit.
    Fix: Add the token's id to `eos_token_id` in generation_config.json.
    Counts: Each template. It passes if any branch follows a message with a stop token. Low unless the name
    or card says that the model is for chat, since base models often carry their chat sibling's template.
    Limits: Branches are followed without their conditions, and nothing is rendered. Where a turn ends in
    plain text or a computed value, the result is unknown.
    """
    release = repo.release
    templates = [(template, place) for template, place in release.templates if not template.error]
    if not templates or not release.role.generates:
        tally.not_applicable(say("there is no chat template to generate with"))
        return
    for template, place in templates:
        _judge(template, place, repo, tally)


def _judge(template: ChatTemplate, place: Location, repo: RepoIndex, tally: Tally) -> None:
    tokens = repo.release.tokens
    stops = _stop_texts(tokens)
    closers = [_spelled(closer, tokens) for closer in template.closers]
    if stop := next((stop for stop in stops for closer in closers if stop in closer), None):
        tally.ok()
        tally.praise(
            place, say("The chat template ends turns with `{token}`, on which generation stops.", token=stop)
        )
        return
    ends = [_opening_marker(closer, tokens) for closer in closers]
    written = "\n".join([template.literals, *(_spelled(name, tokens) for name in template.variables)])
    is_traced = all(ends) or not any(stop in written for stop in stops)
    markers = list(dict.fromkeys(end for end in ends if end))
    if not (tokens.stops and markers and is_traced):
        tally.unknown(
            place, say("The token that ends a turn cannot be told without rendering the chat template.")
        )
        return
    message = say(
        "The chat template ends turns with {ends}, but generation stops only on {stops}.",
        ends=listing(markers, 2),
        stops=listing(stops or map(str, tokens.stops.ids)),
    )
    severity = None if repo.release.chat_sign else Severity.LOW
    confidence = Confidence.HIGH if len(markers) == 1 and not repo.code else Confidence.MEDIUM
    tally.fail(Fault(Site(place), markers[0], message, [Site(tokens.stops.location)], severity, confidence))


def _stop_texts(tokens: Tokens) -> list[str]:
    """Servers also stop on the tokenizer's end token. Where `generate` would not, another rule says so."""
    own = tokens.named("eos_token")
    texts = [*map(tokens.text_of, tokens.stops.ids if tokens.stops else ()), own[0] if own else None]
    return [text for text in dict.fromkeys([*texts, *tokens.stop_strings]) if text]


def _spelled(closer: str, tokens: Tokens) -> str:
    if closer == "eos_token" and not tokens.named(closer):  # the tokenizer's class supplies it
        return next(iter(_stop_texts(tokens)), "")
    named = tokens.named(closer) if closer.endswith("_token") else None
    return named[0] if named else closer


def _opening_marker(closer: str, tokens: Tokens) -> str | None:
    return max(
        (text for text in tokens.markers if text.strip() and closer.startswith(text)), key=len, default=None
    )
