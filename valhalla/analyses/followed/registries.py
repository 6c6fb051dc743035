"""Finds a family in each library, by that library's own registries."""

import posixpath
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from valhalla.analyses.followed.names import candidates, endings, likeliest
from valhalla.analyses.followed.source import Definition, Source
from valhalla.records.facts.library import Entry, LibraryClass

TRANSFORMERS, DIFFUSERS, VLLM, SGLANG = "transformers", "diffusers", "vllm", "sglang"
_AUTO = "transformers/models/auto"
_CONFIG_TABLES = f"{_AUTO}/auto_mappings.py", f"{_AUTO}/configuration_auto.py"
# An adopter runs none of these. A `modular_` file is what its `modeling_` file is generated from.
_NOT_RUN = re.compile(r"__init__|modular_|convert|modeling_(?:tf|flax)_")
_GENERATES = ("ForConditionalGeneration", "ForCausalLM", "LMHeadModel")
_VLLM_MODELS = "vllm/model_executor/models"
_VLLM_REGISTRY = f"{_VLLM_MODELS}/registry.py"
_SGLANG_MODELS = "sglang/srt/models"
_TOP_OF_DIFFUSERS = "diffusers/__init__.py"


@dataclass(frozen=True)
class Kind:
    """A family, in the terms by which every library can be asked for it."""

    name: str  # a `model_type`, or the class of a pipeline
    classes: tuple[str, ...]  # the likeliest first
    folder: str = ""  # in transformers
    components: tuple[str, ...] = ()  # where its release names them: classes of a pipeline, or types


@dataclass(frozen=True)
class Home:
    """A family in one release of a library."""

    definition: Definition
    paths: tuple[str, ...]
    network: Definition  # the class itself, or the denoiser of a pipeline


def kind_of_type(source: Source, model_type: str, classes: Iterable[str] = ()) -> Kind | None:
    """None where this transformers has no such `model_type`."""
    if model_type not in source.table("CONFIG_MAPPING_NAMES", *_CONFIG_TABLES):
        return None
    tables = source.facts(f"{_AUTO}/modeling_auto.py").tables.values()
    listed = [word for table in tables if model_type in table for word in table[model_type].words]
    heads = [name for ending in _GENERATES for name in listed if name.endswith(ending)]
    return Kind(model_type, tuple(dict.fromkeys(classes or heads or listed[:1])), _folder(source, model_type))


def _folder(source: Source, model_type: str) -> str:
    special = source.table("SPECIAL_MODEL_TYPE_TO_MODULE_NAME", *_CONFIG_TABLES).get(model_type)
    return special.words[0] if special and special.words else model_type.replace("-", "_")


def _type_of_class(source: Source, name: str) -> str | None:
    """A family's classes start as its config class does."""
    configs = source.table("CONFIG_MAPPING_NAMES", *_CONFIG_TABLES)
    prefixes = {key: entry.words[0].removesuffix("Config") for key, entry in configs.items() if entry.words}
    fitting = (key for key, prefix in prefixes.items() if name.startswith(prefix))
    return max(fitting, key=lambda key: (len(prefixes[key]), -len(key)), default=None)


def kind_of_class(source: Source, name: str) -> Kind | None:
    """The family of a class of transformers or diffusers."""
    if source.package.name == DIFFUSERS:
        return Kind(name, (name,)) if knows(source, Kind(name, (name,))) else None
    tables = source.facts(f"{_AUTO}/modeling_auto.py").tables.values()
    model_type = _type_of_class(source, name) or next(
        (key for table in tables for key, entry in table.items() if name in entry.words), None
    )
    kind = kind_of_type(source, model_type, [name]) if model_type else None
    home = kind and home_of(source, kind)
    return kind if home and home.definition.name == name else None


def kind_of_name(source: Source, release: str) -> tuple[Kind, bool] | None:
    """The family that a release's name suggests, and whether the library names that very generation."""
    if source.package.name == DIFFUSERS:
        pipelines = (name for name in source.facts(_TOP_OF_DIFFUSERS).imports if name.endswith("Pipeline"))
        homes = {name: source.definition(_TOP_OF_DIFFUSERS, name) for name in candidates(release, pipelines)}
        best = likeliest(release, {name: source.facts(at.path).releases for name, at in homes.items() if at})
        return best and (Kind(best[0], (best[0],)), best[1])
    types = source.table("CONFIG_MAPPING_NAMES", *_CONFIG_TABLES)
    # The parts of a model have types too, in its folder.
    folders = {_folder(source, each): each for each in sorted(types, key=len, reverse=True)}

    def examples(name: str) -> dict[str, Sequence[str]]:
        return {
            folders[folder]: source.facts(f"transformers/models/{folder}/configuration_{folder}.py").releases
            for folder in candidates(name, folders)
        }

    # `sup-wren-bert-base-uncased` ends with the very name of one of the library's own examples.
    tuned_from = (
        (family, True)
        for ending in endings(release)
        if ending.partition("-")[0] in folders
        for family, ids in examples(ending).items()
        if any(each.rpartition("/")[2].lower() == ending for each in ids)
    )
    best = likeliest(release, examples(release)) or next(tuned_from, None)
    kind = best and kind_of_type(source, best[0])
    return (kind, best[1]) if kind and best else None


def knows(source: Source, kind: Kind) -> bool:
    """Whether a release has the family. It reads as little as will tell."""
    if source.package.name == TRANSFORMERS:
        return bool(_in_folder(source, kind.folder))
    if source.package.name == DIFFUSERS:
        return kind.name in source.facts(_TOP_OF_DIFFUSERS).imports
    return bool(_vllm_entry(source, kind) if source.package.name == VLLM else _in_sglang(source, kind))


def may_have_renamed(newest: Source, kind: Kind) -> bool:
    """vLLM lists what it has dropped, so it may know an architecture that is missing under another name."""
    tables = newest.facts(_VLLM_REGISTRY).tables.values()
    return newest.package.name == VLLM and not any(name in table for name in kind.classes for table in tables)


def home_of(source: Source, kind: Kind) -> Home | None:
    """The family's class and files in one release."""
    return _FINDERS[source.package.name](source, kind)


def _in_folder(source: Source, folder: str) -> list[str]:
    places = f"transformers/models/{folder}/", f"transformers/models/deprecated/{folder}/"
    flat = f"transformers/modeling_{folder}.py"  # before 4.0
    paths = (path for path in source.paths if path.startswith(places) or path == flat)
    return sorted(p for p in paths if p.endswith(".py") and not _NOT_RUN.match(posixpath.basename(p)))


def _in_transformers(source: Source, kind: Kind) -> Home | None:
    paths = _in_folder(source, kind.folder)
    models = [path for path in paths if "/modeling_" in path]
    names = (
        *kind.classes,
        *(name for path in models for name in source.facts(path).classes if name.endswith("Model")),
    )
    found = next(filter(None, (source.definition(path, name) for name in names for path in models)), None)
    if found is None:
        return None
    for part in kind.components:  # a model of images and text may build its halves from other families
        paths += (path for path in _in_folder(source, _folder(source, part)) if "/modeling_" in path)
    tokenizers = source.table("TOKENIZER_MAPPING_NAMES", f"{_AUTO}/tokenization_auto.py").get(kind.name)
    for name in tokenizers.words if tokenizers else ():
        owner = _type_of_class(source, name)
        beside = _in_folder(source, _folder(source, owner)) if owner else []
        paths += (path for path in beside if "/tokenization_" in path and name in source.facts(path).classes)
    return Home(found, tuple(dict.fromkeys(paths)), found)


def _in_diffusers(source: Source, kind: Kind) -> Home | None:
    found = source.definition(_TOP_OF_DIFFUSERS, kind.name)
    if found is None:
        return None
    named = [source.definition(_TOP_OF_DIFFUSERS, name) for name in kind.components]
    parts = [part for part in named or (source.definition(found.path, n) for n in found.facts.takes) if part]
    denoiser = next((part for part in parts if re.search("Transformer|UNet|DiT", part.name)), found)
    return Home(found, tuple(dict.fromkeys(each.path for each in (found, *parts))), denoiser)


def _vllm_entry(source: Source, kind: Kind) -> Entry | None:
    """A module and a class. An architecture that was dropped is listed with a version alone."""
    path = _VLLM_REGISTRY if _VLLM_REGISTRY in source.paths else f"{_VLLM_MODELS}/__init__.py"
    tables = source.facts(path).tables.values()
    entries = (table[name] for name in kind.classes for table in tables if name in table)
    if found := next((entry for entry in entries if len(entry.words) == 2), None):
        return found
    classes = source.table("_MODEL_REGISTRY", "vllm/model_executor/model_loader.py")  # before 0.2.5
    return next((Entry(("", name), classes[name].line) for name in kind.classes if name in classes), None)


def _in_vllm(source: Source, kind: Kind) -> Home | None:
    if (entry := _vllm_entry(source, kind)) is None:
        return None
    module, name = entry.words
    if module == TRANSFORMERS:  # it runs that library's code, and has no file of its own
        listed = Definition(_VLLM_REGISTRY, name, LibraryClass(entry.line, (), {}, ()))
        return Home(listed, (), listed)
    path = source.file_of(module if module.startswith("vllm.") else f".{module}", _VLLM_REGISTRY)
    return _with_layers(source, source.definition(path, name))


def _in_sglang(source: Source, kind: Kind) -> Home | None:
    """SGLang registers each file's `EntryClass`, which has the architecture's name."""
    stems = {
        p.removeprefix(f"{_SGLANG_MODELS}/")[:-3]: p
        for p in source.paths
        if p.startswith(_SGLANG_MODELS) and p.endswith(".py")
    }
    paths = [stems[stem] for stem in candidates(kind.folder or kind.name, stems)]
    found = (source.definition(p, n) for n in kind.classes for p in paths if n in source.facts(p).classes)
    return _with_layers(source, next(found, None))


def _with_layers(source: Source, found: Definition | None) -> Home | None:
    """A server's model often takes whole layers from the file of an earlier one."""
    if found is None:
        return None
    imports = source.facts(found.path).imports.values()
    lenders = (
        source.file_of(m, found.path)
        for m, name in imports
        if name.endswith(("Model", "Attention", "ForCausalLM"))
    )
    folder = posixpath.dirname(found.path)
    paths = (
        path for path in lenders if path and posixpath.dirname(path) == folder and "/interfaces" not in path
    )
    return Home(found, tuple(dict.fromkeys((found.path, *paths))), found)


_FINDERS: dict[str, Callable[[Source, Kind], Home | None]] = {
    TRANSFORMERS: _in_transformers,
    DIFFUSERS: _in_diffusers,
    VLLM: _in_vllm,
    SGLANG: _in_sglang,
}
