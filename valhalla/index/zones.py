"""Sorts a file into one of the method's zones, by its path first and its content second."""

import re

from valhalla.index.files import stem_of, words_in
from valhalla.model.facts.python import Class, Function, PythonFacts
from valhalla.model.terms import Zone

_TEST_FOLDER = re.compile(r"(?:\w+[_-])?(?:unit_?)?tests?|tests_\w+")
_SHOWCASE_FOLDER = re.compile(
    r"(?:[\w-]+[_-])?(?:examples?|demos?|notebooks?|tutorials?|benchmarks?|cookbooks?|recipes|"
    r"docs?|colabs?|playground)|gradio|streamlit|eval|evals|evaluations?|\..+"
)
_TOOL_FOLDER = re.compile(r"scripts?|tools?|bin|ci|docker|dev|devtools")
_TOOL_FILE = re.compile(
    r"setup|conf|noxfile|hubconf|versioneer|bench\w*|\w*benchmark\w*|\w*demo\w*|examples?\w*|\w+_example|"
    r"convert\w*|\w+_converter|download\w*|eval|eval_\w+|evaluate\w*|\w+_eval|export\w*|plot\w*|visuali[sz]\w+|"
    r"profil\w+|\w*gradio\w*|\w*webui\w*"
)
# Tried in this order, since "train_dataset" is about data and "train_model" about training.
_ZONE_WORDS = {
    Zone.DATA: r"data|datasets?|datamodules?|dataloaders?|loaders?|tokeni[sz]\w+|vocab|bpe|collat\w+|prepare|"
    r"preprocess\w*|process(?:ing|ors?)|transforms|augment\w*|normali[sz]ers?|degradation|corpus|prompts?",
    Zone.TRAINING: r"train|training|trainers?|pretrain\w*|finetun\w+|sft|dpo|grpo|ppo|rlhf|optim\w*|loss|"
    r"losses|criterions?|callbacks?|lr|distill\w*|metrics?",
    Zone.INFERENCE: r"infer|inference|serv(?:e|er|ers|ing)|deploy\w*|generat(?:e|ion)|predict\w*|chat|api|"
    r"pipelines?|decoding|sampl(?:e|ing)|transcribe|cli|app|engine|runtime|[a-z]+2(?:img|image|video|audio)",
    Zone.MODEL: r"models?|modell?ing|modules?|layers?|nn|nets?|networks?|backbones?|arch\w*|ops|kernels?|"
    r"attention|attn|encoders?|decoders?|transformers?|embeddings?|blocks?|unet|vae",
}
_ZONE_PATTERNS = {zone: re.compile(words) for zone, words in _ZONE_WORDS.items()}
_NETWORK_BASE = re.compile(
    r"(?:\b(?:nn|linen|nnx|haiku|equinox)\.(?:modules\.)?(?:module\.)?(?:Module|Layer|Cell)|"
    r"keras\.(?:\w+\.)?(?:Model|Layer)|PreTrainedModel|ModelMixin|autograd\.Function)$"
)
_KERNEL = re.compile(r"(?:triton|cute|tilelang|cuda)\.(?:jit|kernel)$")
_TRAINING_CALLS = re.compile(r"(?:Trainer|TrainingArguments|\.optim\.\w+|optax\.\w+|deepspeed\.initialize)$")


def zone_of(path: str, python: PythonFacts | None) -> Zone:
    """The zone of a Python file or notebook; `python` is None where it could not be read."""
    *folders, _ = path.lower().split("/")
    stem = stem_of(path)
    if _is_test(folders, stem.lower(), python):
        return Zone.TESTS
    if path.endswith(".ipynb") or _is_showcase(folders, stem, python):
        return Zone.TOOLS
    by_name = _zone_named(stem)
    if any(map(_TOOL_FOLDER.fullmatch, folders)) and not (
        python and defines_network(python) and len(folders) > 1
    ):
        return by_name if by_name in (Zone.TRAINING, Zone.INFERENCE) else Zone.TOOLS
    by_folder = next(filter(None, map(_zone_named, reversed(folders))), None)
    return _core_zone(by_name, by_folder, python)


def _core_zone(by_name: Zone | None, by_folder: Zone | None, python: PythonFacts | None) -> Zone:
    if by_folder in (Zone.DATA, Zone.TRAINING) and by_name is not Zone.DATA:
        return by_folder
    if by_name:
        return by_name
    if python is None:
        return by_folder or Zone.MODEL
    if python.is_script and trains(python):
        return Zone.TRAINING
    if defines_network(python):
        return Zone.MODEL
    if any(base.endswith(("Dataset", "Tokenizer", "DataModule")) for c in python.classes for base in c.bases):
        return Zone.DATA
    if python.is_script and not by_folder:
        return (
            Zone.INFERENCE if {"generate", "from_pretrained"} & python.methods_called.keys() else Zone.TOOLS
        )
    return by_folder or Zone.MODEL


def _zone_named(name: str) -> Zone | None:
    words = words_in(name)
    if words[:1] in (["modeling"], ["modelling"], ["configuration"]):
        return Zone.MODEL
    return next(
        (zone for zone, pattern in _ZONE_PATTERNS.items() if any(map(pattern.fullmatch, words))), None
    )


def _is_showcase(folders: list[str], stem: str, python: PythonFacts | None) -> bool:
    if any(map(_SHOWCASE_FOLDER.fullmatch, folders)):
        return True
    is_runnable = python is None or python.is_script or not folders or stem in ("setup", "conf")
    return is_runnable and bool(_TOOL_FILE.fullmatch(stem.lower()) or has_test_name(stem))


def _is_test(folders: list[str], stem: str, python: PythonFacts | None) -> bool:
    if stem == "conftest" or any(map(_TEST_FOLDER.fullmatch, folders)):
        return True
    return has_test_name(stem) and (python is None or bool(test_functions(python)))


def has_test_name(stem: str) -> bool:
    """Whether pytest or unittest would collect a file of this name."""
    return stem.startswith("test_") or stem.endswith("_test") or stem in ("test", "tests")


def test_functions(python: PythonFacts) -> list[Function]:
    """The functions that a test runner would call."""
    suites = {
        c.symbol for c in python.classes if "Test" in c.symbol or any("Test" in base for base in c.bases)
    }
    uses_runner = any(i.module.partition(".")[0] in ("pytest", "unittest", "absl") for i in python.imports)
    return [
        function
        for function in python.functions
        if function.name.startswith("test") and not any("fixture" in d for d in function.decorators)
        # `def test(model, loader)` in an evaluation script is no test.
        if function.owner in suites or (not function.owner and (uses_runner or function.name != "test"))
    ]


def is_network(definition: Class) -> bool:
    """Whether the class derives directly from a framework's layer or model."""
    return any(map(_NETWORK_BASE.search, definition.bases))


def defines_network(python: PythonFacts) -> bool:
    """Whether the file defines a layer, a model or a kernel."""
    return any(map(is_network, python.classes)) or any(
        (f.name == "forward" and f.owner) or is_kernel(f) for f in python.functions
    )


def is_kernel(function: Function) -> bool:
    """Whether the function is compiled for the GPU."""
    return any(map(_KERNEL.search, function.decorators))


def trains(python: PythonFacts) -> bool:
    """Whether the file runs an optimiser or a trainer."""
    return "zero_grad" in python.methods_called or any(_TRAINING_CALLS.search(c.callee) for c in python.calls)
