"""Calls that hand data to someone else's service: a hosted API, a fixed outside host, or a tracker."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from valhalla.analyses.bodies.contents import At
from valhalla.analyses.exposure.meanings import Meanings
from valhalla.analyses.exposure.origins import Origins
from valhalla.analyses.exposure.sources import Source
from valhalla.analyses.fetches.addresses import is_public
from valhalla.analyses.repo import Repo
from valhalla.program.conditions.lines import Condition
from valhalla.program.files import Site
from valhalla.records.facts import flow

_POSTS = re.compile(r"(?:requests|httpx|aiohttp)\.(?:\w+\(\)\.)?(?:post|put)")
#: By the service's name. These have no other host, or take it as `base_url`.
_HOSTED = {
    "Azure OpenAI": re.compile(r"openai\.(?:Async)?AzureOpenAI\(\)\..*\.create"),
    "OpenAI": re.compile(r"openai\..*\.a?create"),
    "Anthropic": re.compile(r"anthropic\..*\.create"),
    "Google": re.compile(r"google\..*\.generate_content|gtts\.gTTS|deep_translator\.GoogleTranslator"),
    "Alibaba DashScope": re.compile(r"dashscope\..*\.call"),
    "Zhipu": re.compile(r"zhipuai\..*\.create"),
    "Groq": re.compile(r"groq\..*\.create"),
    "Replicate": re.compile(r"replicate\.run"),
    "Microsoft Edge TTS": re.compile(r"edge_tts\.Communicate"),
}
_TRACKERS = {
    "Weights & Biases": re.compile(r"wandb\.init|.*lightning.*\.WandbLogger"),
    "SwanLab": re.compile(r"swanlab\.init"),
    "Comet": re.compile(r"comet_ml\.Experiment"),
    "Sentry": re.compile(r"sentry_sdk\.init"),
    "PostHog": re.compile(r"posthog\.(?:Posthog\(\)\.)?capture"),
}
_NAMES = (
    *("post", "put", "create", "acreate", "generate_content", "gTTS", "GoogleTranslator", "call", "run"),
    *("Communicate", "init", "WandbLogger", "Experiment", "capture"),
)
_PACKAGES = frozenset(
    {"requests", "httpx", "aiohttp", "openai", "anthropic", "google", "gtts", "deep_translator", "dashscope"}
    | {"zhipuai", "groq", "replicate", "edge_tts", "wandb", "swanlab", "comet_ml", "sentry_sdk", "posthog"}
    | {"lightning", "pytorch_lightning"}
)
_CLIENTS = ("OpenAI", "AsyncOpenAI", "Anthropic", "AsyncAnthropic")
_HOST = re.compile(r"https?://(?:[^/@]*@)?([\w.-]+\.\w+)(?:[:/?].*)?")
_FIRST_PROCESS = re.compile(r"main_process|master|rank_?(?:zero|0)")
_TO_FILL_IN = re.compile(r"(?i)your|xxx")


class Send(NamedTuple):
    """One call."""

    site: Site
    receiver: str
    is_tracker: bool = False
    is_on: bool = True  # a tracker that nothing has to switch on


def sends_of(repo: Repo) -> Iterator[Send]:
    """Those that a recipe gets to. A tracker counts only if nothing has to switch it on."""
    return (send for send in repo.view(all_sends) if send.is_on and repo.places.of(send.site).reach.is_met)


def all_sends(repo: Repo) -> list[Send]:
    """Also those behind an option, and those in code that no recipe runs."""
    return list(_sends(repo))


def _sends(repo: Repo) -> Iterator[Send]:
    code, origins = repo.view(Meanings), repo.view(Origins)
    for file in repo.shipped:
        if _PACKAGES.isdisjoint(item.module.partition(".")[0] for item in file.python.imports):
            continue
        for at in code.calls(_NAMES, file.path):
            site, options = code.site(at.scope, at.line), dict(at.call.keywords)
            if code.match(_POSTS, at) and (
                options.keys() & {"data", "json", "files", "content"} or at.call.args[1:]
            ):
                yield from (Send(site, host) for host in _hosts(origins, at, at.call.argument(0, "url")))
            elif service := next((name for name, call in _HOSTED.items() if code.match(call, at)), None):
                bases = list(_own_hosts(code, file.path)) if service in ("OpenAI", "Anthropic") else []
                hosts = [host for base in bases for host in _hosts(origins, base, base.expr)]
                yield from (Send(site, each) for each in (hosts[:1] if bases else [service]))
            elif tracker := next((name for name, call in _TRACKERS.items() if code.match(call, at)), None):
                is_on = repo.places.of_routine(file.path, at.line).is_plain and _is_unasked(repo, at)
                is_set = (
                    options.keys() & {"mode", "offline", "disabled", "**"}
                    or "WANDB_MODE" in file.python.strings
                )
                yield Send(site, tracker, is_tracker=True, is_on=is_on and not is_set)


def _is_unasked(repo: Repo, at: At) -> bool:
    """Whether the line runs under no test but that for the first of several processes."""
    tests = [step.value for step in at.scope.steps if step.line < at.line <= step.guards_to]
    for_rank = sum(bool(_FIRST_PROCESS.search(flow.written(test))) for test in tests)
    terms = repo.conditions.at(at.scope.path, at.line).terms
    return sum(not Condition((term,)).holds(None) for term in terms) <= for_rank


def _own_hosts(code: Meanings, path: str) -> Iterator[At]:
    """What the file gives a client in place of the maker's own address."""
    for at in code.calls(_CLIENTS, path):
        yield from (at.to(value) for name, value in at.call.keywords if name in ("base_url", "**"))
    for name in ("api_base", "base_url"):
        for scope in code.using(name, path):
            yield from code.contents(scope).writes.get(f"openai.{name}", ())
    for scope in code.using("OPENAI_BASE_URL", path):
        yield from code.contents(scope).additions.get("os.environ", ())


def _hosts(origins: Origins, at: At, url: flow.Expr | None) -> list[str]:
    """The outside host of an address, unless it may as well be a near one."""
    texts = [each.text for each in (origins.of(at.to(url)) if url else ()) if each.source is Source.FIXED]
    hosts = [_HOST.fullmatch(text.replace("*", "/", 1)) for text in texts if text.startswith("http")]
    outside = [
        found[1] for found in hosts if found and is_public(found[1]) and not _TO_FILL_IN.search(found[1])
    ]
    return outside[:1] if len(outside) == len(hosts) else []
