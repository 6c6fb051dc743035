"""How the docs load the model with each library, and what they ask of it."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from valhalla.analyses.bodies.contents import own_calls
from valhalla.analyses.config_trace.interpreter.values import Scope
from valhalla.analyses.followed.names import Name
from valhalla.analyses.followed.registries import DIFFUSERS, SGLANG, TRANSFORMERS, VLLM
from valhalla.analyses.repo import Repo
from valhalla.program.built_model import LOADS_MODEL
from valhalla.program.files import locate
from valhalla.program.recipes.commands import Word
from valhalla.program.recipes.options import as_attribute, options
from valhalla.records.facts import flow
from valhalla.records.facts.python import Guard
from valhalla.records.places import Location
from valhalla.records.terms import ModelHome, Zone

UNKNOWN = "?"  # among an option's values: one that the run decides
_SERVES = {
    VLLM: re.compile(r"(?:^| |/)vllm serve |-m vllm\.entrypoints\.\S*api_server "),
    SGLANG: re.compile(r"(?:^| |/)sglang serve |-m sglang\.launch_server "),
}
_ENGINES = {VLLM: "vllm.LLM", SGLANG: "sglang.Engine"}
_LOADERS = ("from_pretrained", "pipeline", "LLM", "Engine")
_CASTS = {"half": "float16", "bfloat16": "bfloat16", "float": "float32"}
_HIDES_OPTIONS = frozenset({"**", "model_kwargs", "config"})
_QUANTISES = frozenset({"quantization_config", "load_in_4bit", "load_in_8bit"})
_NOT_TOLD = dict.fromkeys(("dtype", "attention"), (UNKNOWN,))
_SAME_OPTION = {
    "torch_dtype": "dtype",
    "attn_implementation": "attention",
    "_attn_implementation": "attention",
    "attention_backend": "attention",
}


@dataclass(frozen=True)
class Use:
    """One line of the repo's that loads or serves the model."""

    library: str
    location: Location
    loader: str = ""  # the class, where it is not picked by the release
    runs_code: bool = False
    asked: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # what `dtype` and `attention` may be
    release: str = ""
    is_pipeline: bool = False  # `transformers.pipeline`
    is_by_server: bool = False  # a server runs the library's code, and makes the choices itself


def loading(repo: Repo) -> Use | None:
    """The call by which a recipe takes the model from transformers or diffusers."""
    main, model = repo.fetches.main, repo.main_route[1]
    if repo.release.evidence:
        home, evidence = repo.profile.model_home
        return Use(home.value, evidence.location) if home.value in (TRANSFORMERS, DIFFUSERS) else None
    if main and main.loaded_at and LOADS_MODEL.fullmatch(main.loader):
        return _use(repo, main.loader, main.loaded_at, main.runs_code)
    if model and model.loader:
        return _use(repo, model.loader, model.location, model.home is ModelHome.HUB)
    # Docs that lead with a server often only mention their script for transformers.
    calls = (
        (file, call) for file in repo.shipped if file.zone is Zone.INFERENCE for call in file.python.calls
    )
    for file, call in calls if main and main.library in _SERVES else ():
        if call.callee.startswith(TRANSFORMERS) and LOADS_MODEL.fullmatch(call.callee):
            use = _use(repo, call.callee, file.at(call.line).location, False)
            return replace(use, loader="", runs_code=call.options.get("trust_remote_code") is True)
    return None


def _use(repo: Repo, loader: str, place: Location, runs_code: bool) -> Use:
    name = loader.removesuffix(".from_pretrained").rpartition(".")[2]
    is_picked = name.startswith(("Auto", "pipeline")) or name in ("DiffusionPipeline", "ModularPipeline")
    library = DIFFUSERS if loader.startswith(DIFFUSERS) or name.endswith("Pipeline") else TRANSFORMERS
    asked = _keywords(repo, place)
    if library == TRANSFORMERS and (rivals := _rivals(repo, place)):
        asked, is_picked = _NOT_TOLD, is_picked or rivals != {loader}
    return Use(
        library, place, "" if is_picked else name, runs_code and is_picked, asked, "", name == "pipeline"
    )


def _rivals(repo: Repo, place: Location) -> set[str]:
    """The other loaders in a function that picks one by a branch."""
    file = repo.code.get(place.path)
    calls = [call for call in (file.python.calls if file else ()) if LOADS_MODEL.fullmatch(call.callee)]
    own = next((call for call in calls if file and file.at(call.line).location == place), None)
    branched = [call for call in calls if own and call.symbol == own.symbol and call.guard & Guard.CONDITION]
    return {call.callee for call in branched if call is not own} if own in branched else set()


def serving(repo: Repo, release: str) -> list[Use]:
    """For each server, the first line that starts it on the release, its kin, or a path to fill in."""
    found: dict[str, Use] = {}
    stem, ids = Name.of(release).stem, {fetch.name for fetch in repo.fetches.all}
    front = repo.book.front_pages
    for use in sorted((*_commands(repo), *_engines(repo)), key=lambda use: use.location.path not in front):
        if use.release not in ids or Name.of(use.release).stem == stem:
            found.setdefault(use.library, use)
    return [found[library] for library in _SERVES if library in found]


def _commands(repo: Repo) -> Iterator[Use]:
    for file in (page.file for page in repo.book.pages.values()):
        for command in (command for command in file.facts.commands if not command.is_commented):
            text = " ".join(command.words) + " "
            for library, found in ((name, mark.search(text)) for name, mark in _SERVES.items()):
                if found:
                    words = [Word(word, 0) for word in text[found.end() :].split()]
                    flags = [(as_attribute(name), word.text) for name, word in options(words)]
                    model = next((value for name, value in flags if name in ("", "model", "model_path")), "")
                    asked = {
                        _SAME_OPTION.get(name, name): (UNKNOWN if "$" in value else value,)
                        for name, value in flags
                    }
                    yield Use(library, locate(file, command.lines[0]), asked=asked, release=model)


def _engines(repo: Repo) -> Iterator[Use]:
    shown = [
        (repo.files[r.entry], each.name, each.line)
        for r in repo.recipes
        for s in r.snippets
        for each in s.references
    ]
    shown += [
        (file.scanned, call.callee, call.line)
        for file in repo.code.values()
        if file.zone is Zone.INFERENCE
        for call in file.python.calls
        if call.callee in _ENGINES.values() and repo.places.of(file.at(call.line)).reach.is_met
    ]
    for library, engine in _ENGINES.items():
        if place := next((locate(file, line) for file, name, line in shown if name == engine), None):
            release = next((fetch.name for fetch in repo.fetches.all if fetch.loaded_at == place), "")
            yield Use(library, place, asked=_keywords(repo, place), release=release)


def _keywords(repo: Repo, place: Location) -> Mapping[str, tuple[str, ...]]:
    """What the loader at a line is given, and what its result is then cast to."""
    bodies, file = repo.bodies, repo.scanned[place.path]
    for unit in (unit for unit in (*bodies.files.values(), *bodies.examples) if unit.path == place.path):
        for scope in unit.scopes:
            calls = list(own_calls(scope))
            for at in calls:
                if locate(file, at.line) == place and flow.written(at.call.callee).endswith(_LOADERS):
                    values = partial(_values, scopes=(scope, unit.scopes[0]))
                    return _given(at.call, [each.call for each in calls], scope.steps, values)
    return _NOT_TOLD


def _given(
    call: flow.Invoke,
    beside: Sequence[flow.Invoke],
    steps: Sequence[flow.Step],
    values: Callable[[flow.Expr], tuple[str, ...]],
) -> dict[str, tuple[str, ...]]:
    keywords = dict(call.keywords)
    if isinstance(inner := keywords.get("model_kwargs"), flow.Table):
        del keywords["model_kwargs"]
        keywords |= {flow.constant(key) or "**": value for key, value in inner.entries}
    given = {_SAME_OPTION.get(name, name): values(value) for name, value in keywords.items()}
    holders = [target for step in steps if call in flow.within(step.value) for target in step.targets]
    for later in beside:
        callee = later.callee
        if isinstance(callee, flow.Attr) and (callee.base in holders or call in flow.within(callee.base)):
            passed = (*later.args, *(value for _, value in later.keywords)) if callee.name == "to" else ()
            casts = [name for each in passed for name in values(each) if "float" in name]
            if names := [_CASTS[callee.name]] if callee.name in _CASTS else casts:
                given["dtype"] = tuple(names)
    if given.keys() & _QUANTISES:
        given["dtype"] = (UNKNOWN,)
    return _NOT_TOLD | given if given.keys() & _HIDES_OPTIONS else given


def _values(expr: flow.Expr, scopes: Sequence[Scope]) -> tuple[str, ...]:
    """A variable of the function or of the module is followed one step back."""
    match expr:
        case flow.Const():
            return (expr.text,)
        case flow.Attr(base="torch"):
            return (expr.name,)
        case flow.Mix():
            return tuple(dict.fromkeys(value for part in expr.parts for value in _values(part, scopes)))
        case str():
            for scope in scopes:
                if any(slot.name == expr for slot in scope.head.slots):
                    break
                if written := tuple(step.value for step in scope.steps if expr in step.targets):
                    return _values(flow.Mix(written), ())
    return (UNKNOWN,)
