"""Layouts of real repos that once drew a wrong finding, rank or citation."""

import pytest

from valhalla.extract.prose import find_reason
from valhalla.extract.shell import commands_in
from valhalla.knowledge.history import releases_of
from valhalla.model.facts.files import Topic

NETWORK = "from torch import nn\nclass Net(nn.Module): pass\n"
MAIN = "if __name__ == '__main__':\n    go()\n"


def guide(*commands):
    return "```bash\n" + "\n".join(commands) + "\n```\n"


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("run --model <path> --fast", ("run", "--model", "<path>", "--fast")),
        ("run <your model>/a.bin --fast > log", ("run", "<your model>/a.bin", "--fast")),
        ("run --to=<file 1> <gpu0> -v", ("run", "--to=<file 1>", "<gpu0>", "-v")),
        ("sort -u <in >out", ("sort", "-u")),
        ("cat <<EOF", ("cat",)),
        ("pip install numpy<2 torch>1", ("pip", "install", "numpy<2", "torch>1")),
    ],
)
def test_a_placeholder_is_no_redirection(line, words):
    assert [command.words for command in commands_in(line)] == [words]


def test_a_guide_to_getting_started_chooses_the_python(found):
    def skews(python):
        page = guide(f"conda create -n toy python={python}", "pip install torch==1.8.1 numpy")
        return found("dependency-skew", {"get_started.md": page, "train.py": "import torch\n"})

    assert skews("3.9") and not skews("3.7")


def test_skew_cites_the_pin(found):
    page = "Install `PyTorch>=1.8.0`:\n" + guide("pip install torch==2.1.2 numpy")
    (finding,) = found("dependency-skew", {"README.md": page, "train.py": "import torch\n"})
    assert finding.location.line == 3


def test_skew_of_conda_builds_is_doubtful(found):
    files = {"README.md": guide("conda install pytorch=2.1.2 numpy"), "train.py": "import torch\n"}
    assert [f.confidence for f in found("dependency-skew", files)] == ["low"]


def test_a_lock_does_not_hold_back_what_another_file_installs(found):
    lock = "package:\n- name: huggingface_hub\n  version: 0.16.4\n"
    files = {"conda-lock.yml": lock, "requirements.txt": "gradio>=4.13\n", "app.py": "import gradio\n"}
    assert found("dependency-skew", files) == []


def test_old_torchvision_follows_torch(found):
    files = {"requirements.txt": "torch==1.7.1\ntorchvision\nnumpy<2\n", "train.py": "import torchvision\n"}
    assert found("dependency-skew", files) == []


def test_last_torch_for_python_3_8():
    torch = releases_of("torch")
    assert torch.series(torch.for_python("3.8").bit_length() - 1) == "2.4"


@pytest.mark.parametrize(("version", "count"), [("3.48.0", 0), ("4.0.2", 1)])
def test_a_release_that_takes_any_keyword_lacks_none(found, version, count):
    files = {
        "requirements.txt": f"gradio=={version}",
        "app.py": "import gradio\ngradio.Chatbot(likeable=True)",
    }
    assert len(found("api-too-new", files)) == count


@pytest.mark.parametrize(("module", "count"), [("search", 0), ("lost", 1)])
def test_cython_built_into_a_new_folder(found, module, count):
    files = {"align/__init__.py": f"from .align.{module} import best\n", "align/search.pyx": ""}
    assert len(found("import-broken", files)) == count


@pytest.mark.parametrize(
    "advice",
    [
        {"run.py": '"""Usage:\n1. pip install einops\n"""\nimport einops\n'},
        {"run.py": "import einops  # pip install einops\n"},
        {"README.md": "## Requirements\n* [NumPy](https://example.org) and Einops (to reshape)\n"},
        {"README.md": "Make sure that you have installed `einops`.\n"},
        {"README.md": guide("# 请先安装einops", "python run.py")},
        {"requirements.txt": "tqdm\n# git+https://example.org/someone/einops.git for reshaping\n"},
    ],
)
def test_advice_to_install_declares(found, advice):
    files = {"requirements.txt": "tqdm\n", "run.py": "import einops\n"}
    assert found("dependency-undeclared", files)
    assert found("dependency-undeclared", files | advice) == []


@pytest.mark.parametrize(("module", "severity"), [("torch", "low"), ("coremltools", "medium")])
def test_an_unfamiliar_package_probably_brings_a_common_one(found, module, severity):
    files = {"requirements.txt": "some-speech-kit\n", "model.py": f"import {module}\n"}
    assert [f.severity for f in found("dependency-undeclared", files)] == [severity]


def test_a_command_is_not_blamed_for_a_dead_namesake(found):
    code = """
        from dataclasses import dataclass
        from transformers import HfArgumentParser
        @dataclass
        class RunArgs:
            style: str = ""
        @dataclass
        class PrepareArgs:
            style: str = ""
        (args,) = HfArgumentParser(RunArgs).parse_args_into_dataclasses()
        print(args.style)
    """
    (finding,) = found("config-unused", {"train.py": code, "README.md": guide("python train.py --style a")})
    assert (finding.location.line, finding.severity) == (8, "low")


def test_a_data_collator_is_no_model(index):
    code = """
        import transformers
        class Collator(transformers.DataCollatorForSeq2Seq): pass
        transformers.AutoModel.from_pretrained("x")
    """
    assert index({"finetune.py": code}).profile.model_home[0] == "transformers"


def test_kind_is_shown_by_the_docs_for_users(index):
    files = {
        "pyproject.toml": "[project]\nname = 'toy'\n",
        "toy/model.py": NETWORK,
        "CLAUDE.md": guide("pip install toy"),
    }
    assert index(files).profile.kind != "library"
    _, evidence = index(files | {"README.md": guide("pip install toy")}).profile.kind_with_evidence
    assert evidence.location.path == "README.md"


def test_docs_and_demos_have_no_model_core(index):
    repo = index({"README.md": "```python\nimport transformers\n```\n", "helpers.py": "def greet(): pass\n"})
    assert (repo.profile.kind, repo.code["helpers.py"].zone) == ("docs and demos", "tools")


def test_zones_of_a_prompt_encoder_and_a_converter(index):
    code = index({"pkg/modeling/prompt_encoder.py": NETWORK, "pkg/deploy/torch_to_onnx.py": MAIN}).code
    assert {path.rpartition("/")[2]: file.zone for path, file in code.items()} == {
        "prompt_encoder.py": "model",
        "torch_to_onnx.py": "tools",
    }


@pytest.mark.parametrize(
    ("beside", "count"), [({}, 1), ({"tokenizer_config.json": "{}"}, 1), ({"index.js": "run()"}, 0)]
)
def test_broken_config_with_no_weights(found, beside, count):
    assert len(found("release-file-broken", {"config.json": '{"a": 1,}', **beside})) == count


def test_a_date_is_no_reason():
    assert find_reason("It has served our users since May 2023.") is None
    assert find_reason("We clip it, since large values overflow.") is not None


def test_guidance_in_prose(index):
    docs = index({"README.md": "Install what requirements.txt lists, on a CUDA GPU machine.\n"}).docs
    assert docs.covering(Topic.INSTALL) and docs.covering(Topic.HARDWARE)


@pytest.mark.parametrize(("need", "count"), [("1.15 (2.0 may follow)", 0), ("1.15 or later", 1)])
def test_a_listed_framework_version_is_the_one_to_install(found, need, count):
    page = f"## Requirements\n* [TensorFlow](https://example.org) {need}\n"
    files = {"README.md": page, "model.py": "from tensorflow.contrib import layers\n"}
    assert len(found("removed-api", files)) == count


def test_skew_from_a_version_in_passing_is_doubtful(found):
    page = "## Requirements\n* PyTorch 2.1\n" + guide("pip install numpy")
    files = {"README.md": page, "train.py": "import torch\n"}
    assert [f.confidence for f in found("dependency-skew", files)] == ["low"]


def test_attributes_of_a_parser_are_no_flags(found):
    code = """
        import argparse
        parser = argparse.ArgumentParser()
        parser.add_argument("--text")
        print(parser.prog)
        args = parser.parse_args()
        print(args.text, args.voice)
    """
    assert [f.subject for f in found("config-undefined", {"say.py": code})] == ["voice"]


def test_metric_as_an_adjective(index):
    code = index({"metric_depth/dpt.py": NETWORK, "util/metric.py": ""}).code
    assert (code["metric_depth/dpt.py"].zone, code["util/metric.py"].zone) == ("model", "training")


def test_a_folder_of_dependencies_is_vendored_unless_it_has_modules_of_its_own(index):
    files = {"src/dependencies/pose/net.py": NETWORK, "api/dependencies/auth.py": "x = 1\n"}
    assert list(index(files).aside) == ["src/dependencies"]


def test_projects_built_inside_a_clone(reviewed):
    page = guide(
        "git clone https://example.org/someone/flash-attention",
        "cd flash-attention",
        "python setup.py install",
        "cd csrc/rotary && pip install .",
        "cd ../../..",
        "python tools/a.py",
        "python tools/b.py",
    )
    files = {"README.md": page, "tools/a.py": "import rotary_emb\n", "tools/b.py": ""}
    assert not {"dependency-undeclared", "doc-path-missing"} & {f.rule for f in reviewed(files).findings}


@pytest.mark.parametrize(("page", "count"), [("INSTALL.md", 1), ("deployment.md", 0)])
def test_pins_on_a_side_page_do_not_break_the_manifest(found, page, count):
    files = {"requirements.txt": "torch>=1.7\ntorchvision\nnumpy\n", "train.py": "import torch\n"}
    assert len(found("dependency-skew", files | {page: guide("pip install torchvision==0.13.1")})) == count


def test_a_folder_named_for_its_host_hides_nothing(found):
    assert found("import-broken", {"cog/predict.py": "from cog import BasePredictor\n"}) == []


def test_files_to_lay_over_another_project(found):
    files = {
        "detection/mmdet/backbones/__init__.py": "from . import net\nfrom .a import A\nfrom .b import B\n"
        "from .c import C\nfrom .d import D\n",
        "detection/mmdet/backbones/net.py": "from ..builder import BACKBONES\n" + NETWORK,
        "own/net.py": "from .lost import part\n" + NETWORK,
    }
    assert [f.location.path for f in found("import-broken", files) if f.severity != "low"] == ["own/net.py"]


def test_an_inline_conda_command_installs(index):
    assert index({"README.md": "- `conda env create -f env.yml`\n"}).docs.covering(Topic.INSTALL)


def test_a_key_for_comments_is_meant_to_go_unread(found):
    code = "import json\nconfig = json.load(open('configs/a.json'))\nprint(config['size'])\n"
    files = {"train.py": code, "configs/a.json": '{"size": 1, "comment": "", "depth": 2}'}
    assert {f.subject: f.severity for f in found("config-unused", files)} == {
        "comment": "info",
        "depth": "low",
    }


@pytest.mark.parametrize(
    ("path", "source", "zone"),
    [
        ("training/networks.py", NETWORK, "model"),
        ("adapter/attention_processor.py", "", "model"),
        ("engine.py", "def step(optimizer):\n    optimizer.zero_grad()\n", "training"),
        ("main.py", "from optim import create_optimizer\ncreate_optimizer()\n" + MAIN, "training"),
        ("viz/widget.py", "", "tools"),
    ],
)
def test_zone_by_content(index, path, source, zone):
    assert index({path: source}).code[path].zone == zone


def test_a_decorator_can_supply_the_docstring(found):
    assert found("docstring-missing", {"model.py": "class Net: pass\n"})
    assert (
        found("docstring-missing", {"model.py": "@add_start_docstrings('A net.')\nclass Net: pass\n"}) == []
    )


@pytest.mark.parametrize(("parameter", "is_tensor"), [("text: str", False), ("x", True), ("xs: list", True)])
def test_a_forward_of_text_is_no_tensor_function(found, parameter, is_tensor):
    code = f"class Net:\n    def forward(self, {parameter}):\n" + "        step()\n" * 5
    assert bool(found("shape-notes-missing", {"model.py": code})) == is_tensor


@pytest.mark.parametrize(("base", "is_tensor"), [("keras.layers.Layer", True), ("Client", False)])
def test_call_takes_tensors_only_in_a_layer(found, base, is_tensor):
    code = f"class Net({base}):\n    def call(self, x):\n" + "        step()\n" * 5
    assert bool(found("shape-notes-missing", {"model.py": code})) == is_tensor


@pytest.mark.parametrize(("note", "is_shape"), [("B Wh*Ww C", True), ("b c h w", True), ("B is big", False)])
def test_a_shape_needs_no_brackets(found, note, is_shape):
    code = "class Net:\n    def forward(self, x):\n" + f"        step()  # {note}\n" * 5
    assert bool(found("shape-notes-missing", {"model.py": code})) != is_shape


def test_kinds_of_parallelism_name_no_zone(index):
    code = index({"net/data_parallel/bucket.py": NETWORK, "net/pipeline_parallel.py": NETWORK}).code
    assert {file.zone for file in code.values()} == {"model"}


@pytest.mark.parametrize("text", ["Trained on 4*3090.", "用 4张3090 训练。"])
def test_a_count_of_cards_is_hardware_guidance(index, text):
    assert index({"README.md": text}).docs.covering(Topic.HARDWARE)


def test_a_field_behind_attribute_map_is_read(found):
    code = """
        from transformers import PretrainedConfig
        class NetConfig(PretrainedConfig):
            attribute_map = {"max_position_embeddings": "n_places"}
            def __init__(self, n_places=8, n_spare=1):
                self.n_places = n_places
                self.n_spare = n_spare
    """
    assert [finding.subject for finding in found("config-unused", {"configuration_net.py": code})] == [
        "n_spare"
    ]


def test_gradients_may_be_checked_by_a_script(found):
    files = {
        "ops.py": "import torch\nclass Op(torch.autograd.Function):\n    def backward(ctx, g): return g\n",
        "tests/test_shape.py": "def test_shape():\n    assert shape() == 1\n",
    }
    assert found("gradient-check-missing", files)
    script = {"tests/test_grad.py": "out.backward()\nassert close(x.grad, y.grad)\n"}
    assert found("gradient-check-missing", files | script) == []
