"""Names that a fresh install no longer has, against the shipped tables."""

import pytest

from tests.fixed_install import fix_install
from tests.pieces import PROJECT, RUNS, guide, runs
from valhalla.probes.drift_words import past_of

ADAMW = "from transformers import AdamW\n"
MANY_MODULES = {f"net/m{i}.py": "x = 1\n" for i in range(21)} | {"requirements.txt": "transformers\n"}
DOCUMENTED = {
    "README.md": guide("pip install -r requirements.txt", "python run.py"),
    "requirements.txt": "numpy",
}


def subjects(findings):
    return [finding.subject for finding in findings]


def test_open_range_breaks_today_and_names_the_last_good_version(found, monkeypatch):
    fix_install(monkeypatch, "transformers 4.57.1")
    (finding,) = found("removed-api", {"requirements.txt": "transformers>=4.30\n", "train.py": ADAMW})
    assert (finding.subject, finding.severity, finding.confidence) == ("transformers.AdamW", "high", "high")
    assert "breaks today" in finding.observation and "removed in transformers 4.50" in finding.observation
    assert "gets transformers 4.57.1" in finding.observation
    assert "`transformers<4.50`: 4.49.0" in finding.fix
    assert [place.path for place in finding.related] == ["requirements.txt"]


def graded(found, declared, code=ADAMW):
    findings = found("removed-api", {"requirements.txt": declared, "train.py": code})
    return [(finding.severity, finding.confidence) for finding in findings]


def test_offline_an_open_range_is_no_blocker_and_claims_no_install(found):
    (finding,) = found("removed-api", {"requirements.txt": "transformers>=4.30\n", "train.py": ADAMW})
    assert finding.confidence == "medium" and "fresh install" not in finding.observation
    assert graded(found, "transformers>=4.50") == [("high", "high")]


@pytest.mark.parametrize(("name", "severity"), [("int", "high"), ("float_", "low")])
def test_a_finding_names_the_package_that_holds_the_library(found, monkeypatch, name, severity):
    requires = {"scipy": "numpy<2.3", "numba": "numpy>=1.22,<1.27"}
    fix_install(monkeypatch, "numpy 1.26.4", "scipy 1.13.1", "numba 0.59.1", requires=requires)
    (finding,) = found("removed-api", {"requirements.txt": "numpy", "train.py": f"from numpy import {name}"})
    assert finding.severity == severity
    assert "gets numpy 1.26.4, as numba 0.59.1 admits nothing newer" in finding.observation


@pytest.mark.parametrize(
    ("version", "stand_ins", "grade"),
    [
        ("4.57.1", ["transformers"], ("high", "medium")),
        ("4.40.0", ["transformers"], ("low", "high")),
        ("99.0.0", [], ("high", "medium")),
        ("1.0.0", [], ("low", "high")),
    ],
)
def test_a_stand_in_or_a_version_beyond_the_tables_proves_less(found, monkeypatch, version, stand_ins, grade):
    fix_install(monkeypatch, f"transformers {version}", stand_ins=stand_ins)
    assert graded(found, "transformers") == [grade]


def test_the_installed_version_decides_whatever_is_declared(found, monkeypatch):
    fix_install(monkeypatch, "transformers 4.57.1")
    assert graded(found, "transformers==4.30.0") == [("high", "high")]


def test_a_name_that_came_back_is_missing_from_the_versions_between(found, monkeypatch):
    fix_install(monkeypatch, "numpy 1.26.4")
    assert graded(found, "numpy", "import numpy\nnumpy.bool") == [("high", "high")]


def test_the_past_of_a_missing_name():
    past = past_of("transformers", "transformers.Trainer(tokenizer=)", "5.1.0")
    assert past.removal.text == "`transformers.Trainer(tokenizer=)` was removed in transformers 5.0"
    assert past.last_good.startswith("4.57") and "processing_class=" in past.fix.text
    assert past_of("numpy", "numpy.float_", "99.0").last_good == "1.26.4"
    assert past_of("numpy", "numpy.float_", "1.26.4") is None
    assert past_of("numpy", "numpy.never_existed", "2.0.0") is None
    assert past_of("heron", "heron.fly", "1.0") is None


def test_each_file_is_judged_by_its_own_environment(found):
    files = {"requirements.txt": "transformers\n", "old/requirements.txt": "transformers==4.30.0\n"}
    (finding,) = found("removed-api", {**files, "old/train.py": ADAMW, "train.py": ADAMW})
    assert [finding.location.path, *(place.path for place in finding.related)] == [
        "train.py",
        "requirements.txt",
    ]


@pytest.mark.parametrize(
    ("code", "subject"),
    [
        ("import numpy as np\nx = np.float_(1)", "numpy.float_"),
        ("from transformers import Trainer\nTrainer(tokenizer=1)", "transformers.Trainer(tokenizer=)"),
        ("from torch._six import inf, string_classes\nprint(inf)", "torch._six"),
        ("import pkg_resources", "pkg_resources"),
        ("from PIL import Image\ndef f(i):\n    return i.resize(1, Image.ANTIALIAS)", "PIL.Image.ANTIALIAS"),
        (
            "import gradio as gr\nwith gr.Blocks() as d:\n    d.queue(concurrency_count=1)",
            "gradio.Blocks.queue(concurrency_count=)",
        ),
        (
            "import openai\ntry:\n    openai.ChatCompletion.create()\nexcept Exception as e:\n    print(e)",
            "openai.ChatCompletion",
        ),
    ],
)
def test_kinds_of_use(found, code, subject):
    assert subjects(found("removed-api", {"run.py": code + "\n"})) == [subject]


@pytest.mark.parametrize(
    ("code", "twin"),
    [
        (
            "try:\n    from transformers import AdamW\nexcept ImportError:\n    AdamW = None\nAdamW()",
            ("ImportError", "KeyError"),
        ),
        (
            "from typing import TYPE_CHECKING\nif TYPE_CHECKING:\n    from transformers import AdamW",
            ("if TYPE_CHECKING", "if training"),
        ),
        (
            "import numpy as np\nif np.__version__ < '2':\n    np.float_(1)",
            ("np.__version__ < '2'", "training"),
        ),
        (
            "import numpy as np\nx = np.float_ if hasattr(np, 'float_') else float",
            ("hasattr(np, 'float_')", "training"),
        ),
        (
            "import numpy as np\nBEFORE = np.__version__ < '2'\nif BEFORE:\n    np.float_(1)",
            ("np.__version__ < '2'", "input()"),
        ),
        (
            "import numpy as np\ndef f():\n    if np.__version__ >= '2':\n        return 1\n"
            "    return np.float_",
            ("np.__version__ >= '2'", "training"),
        ),
        (
            "import numpy as np\ntry:\n    x = np.float_\nexcept AttributeError:\n    x = float",
            ("AttributeError", "KeyError"),
        ),
        ("import numpy as np\nnp.float = float\nnp.float(1)", ("np.float = float\n", "")),
        ("import numpy as np\ndef f(np):\n    return np.float_", ("f(np)", "f()")),
        ("import numpy as np\nnp.bool(1)", ("bool", "int")),  # it left and came back
        ("from PIL import Image\nImage.BICUBIC", ("BICUBIC", "ANTIALIAS")),  # set in a loop
        ("import numpy as np\nnp.never_existed", ("never_existed", "float_")),
        ("from transformers import BertTokenizerFast", ("BertTokenizerFast", "AdamW")),  # made up on request
        ("import torch\ntorch.float32, torch.matmul", ("matmul", "_six")),  # compiled
    ],
)
def test_silent_where_guarded_or_undecided(spared, code, twin):
    spared("removed-api", {"run.py": code + "\n"}, twin)


@pytest.mark.parametrize(
    ("files", "twin"),
    [
        ({"transformers/__init__.py": "AdamW = 1\n"}, {"transformers/__init__.py": None}),
        (
            {"requirements.txt": "git+https://github.com/huggingface/transformers@cae78c46\n"},
            {"requirements.txt": "transformers\n"},
        ),
        ({"requirements.txt": "transformers==1.0.0\n"}, ("1.0.0", "4.50.0")),
    ],
)
def test_silent_where_the_tables_do_not_describe_the_package(spared, files, twin):
    spared("removed-api", {**files, "train.py": ADAMW}, twin)


def test_a_rewrite_is_one_finding(found):
    code = "import tensorflow as tf\ntf.Session, tf.placeholder, tf.get_variable, tf.layers, tf.ConfigProto\n"
    (finding,) = found("removed-api", {"model.py": code})
    assert "tensorflow 2.0" in finding.observation and "and 1 more" in finding.observation


def test_older_pythons_bring_a_setuptools_of_their_own(spared):
    files = {"README.md": "```\nconda create -n a python=3.10\n```\n", "a.py": "import pkg_resources\n"}
    spared("removed-api", files, ("3.10", "3.12"))


def test_copied_code_counts_where_the_repo_imports_it(found):
    copied = {"vendor/video.py": ADAMW}
    assert found("removed-api", {**copied, "run.py": "print(1)\n"}) == []
    optional = "try:\n    import vendor.video\nexcept ImportError:\n    pass\n"
    assert found("removed-api", {**copied, "run.py": optional}) == []
    assert (
        found("removed-api", {**copied, "run.py": "import vendor.video\n"})[0].location.path
        == "vendor/video.py"
    )


@pytest.mark.parametrize(
    ("files", "severity", "lead"),
    [
        ({"net/old.py": ADAMW, "net/__init__.py": "from . import old"}, "high", "A fresh install breaks"),
        (
            {"net/old.py": ADAMW, "README.md": "```python\nimport net.old\n```"},
            "high",
            "A fresh install breaks",
        ),
        (
            {"net/old.py": ADAMW, "net/__init__.py": "import importlib\nimportlib.import_module(name)"},
            "medium",
            "On a fresh install this file",
        ),
        (
            {"net/old.py": ADAMW, "README.md": "```sh\npython run.py\n```", "run.py": ""},
            "low",
            "On a fresh install this file",
        ),
        ({"examples/a.py": ADAMW}, "medium", "On a fresh install this file"),
        ({"net/__init__.py": f"def f():\n    {ADAMW}"}, "medium", "On a fresh install this line"),
    ],
)
def test_only_live_core_code_that_cannot_load_breaks_the_install(found, monkeypatch, files, severity, lead):
    fix_install(monkeypatch, "transformers 4.57.1")
    (finding,) = found("removed-api", MANY_MODULES | files)
    assert finding.severity == severity and finding.observation.startswith(lead)


def test_names_gone_from_one_file_are_one_finding_whose_cap_clears_all(found):
    code = "from transformers import AdamW, top_k_top_p_filtering\n"
    (finding,) = found("removed-api", {"requirements.txt": "transformers\n", "train.py": code})
    assert "Also gone: `transformers.top_k_top_p_filtering`" in finding.observation
    assert "`transformers<4.39`" in finding.fix


def test_no_pin_can_hold_a_library_below_its_declared_floor(found):
    files = {"requirements.txt": "transformers>=4.51\nvllm==0.4.0\n", "train.py": ADAMW}
    assert [finding.confidence for finding in found("removed-api", files)] == ["high"]


def test_the_environment_that_the_docs_install_decides(found):
    def count(command):
        files = {
            "requirements.txt": "transformers\n",
            "environment.yml": "name: a\ndependencies:\n  - pip:\n    - transformers==4.30.0\n",
            "README.md": f"```\n{command}\n```\n",
            "train.py": ADAMW,
        }
        return len(found("removed-api", files))

    assert count("pip install -r requirements.txt") == 1
    assert count("conda env create -f environment.yml") == 0
    assert count("conda env create") == 0


@pytest.mark.parametrize("name", ["FlaxCLIPTextModel", "TFBertModel", "OpenLlamaModel"])
def test_transformers_kept_its_tensorflow_flax_and_deprecated_models_until_5(found, name):
    code = {"train.py": f"from transformers import {name}\n"}
    assert found("removed-api", code | {"requirements.txt": "transformers==4.57.6\n"}) == []
    assert len(found("removed-api", code | {"requirements.txt": "transformers>=5\n"})) == 1


def test_a_pin_for_other_hardware_protects_nobody_else(found):
    setup = "setup(install_requires=['transformers'], extras_require={'npu': ['transformers==4.40.0']})"
    files = {"setup.py": f"from setuptools import setup\n{setup}\n", "train.py": ADAMW}
    assert subjects(found("removed-api", files)) == ["transformers.AdamW"]


def test_a_script_that_builds_its_own_image_is_judged_by_it_alone(found):
    image = "import modal\nmodal.Image.debian_slim().pip_install('transformers==4.40.0')\n"
    files = {"requirements.txt": "transformers\n", "serve.py": image + ADAMW, "train.py": ADAMW}
    (finding,) = found("removed-api", files)
    assert "serve.py" not in {place.path for place in (finding.location, *finding.related)}


def test_a_method_whose_name_tells_its_class(found):
    def count(code):
        return len(found("removed-api", {"requirements.txt": "numpy\nmatplotlib", "data.py": code}))

    assert count("import numpy\ndef f(x): return x[:].tostring()") == 1
    assert count("import numpy, xml\ndef f(x): return xml.tree.tostring(x)") == 0
    assert count("import matplotlib\ndef f(x): return x.canvas.tostring_rgb()") == 1


def test_a_conda_file_that_the_docs_pass_over_hides_none_of_their_pins(spared):
    files = {
        "README.md": "```sh\npip install torchaudio==2.0.2\npip install -r gradio_requirements.txt\n```",
        "gradio_requirements.txt": "gradio",
        "environment.yml": "dependencies:\n- pip:\n  - torchaudio==2.0.2",
        "infer.py": "import torchaudio\ntorchaudio.info('a')",
    }
    spared("removed-api", files, ("pip install torchaudio==2.0.2", "pip install torchaudio"))


def test_a_listed_framework_version_is_the_one_to_install(found):
    def count(need):
        page = f"## Requirements\n* [TensorFlow](https://example.org) {need}\n"
        files = {"README.md": page, "model.py": "from tensorflow.contrib import layers\n"}
        return len(found("removed-api", files))

    assert count("1.15 (2.0 may follow)") == 0
    assert count("1.15 or later") == 1


def test_a_removed_name_in_a_leftover_blames_the_line_and_not_the_file(found):
    files = {f"net/part{n}.py": "SIZE = 1\n" for n in range(21)} | {"requirements.txt": "pillow>=10\n"}
    files["net/old.py"] = "from PIL import Image\ndef shrink():\n    return Image.ANTIALIAS\n"
    (finding,) = found("removed-api", files | {"README.md": guide("python run.py"), "run.py": ""})
    assert (finding.severity, finding.reach) == ("low", "unreached")
    assert finding.observation.startswith("On a fresh install this line breaks today, if it runs")


def test_pins_that_the_documented_install_skips_protect_nothing(found):
    def count(command):
        files = {"pyproject.toml": PROJECT("'scipy>=1.9'"), "requirements.txt": "scipy==1.11.4\n"}
        files |= {"README.md": f"```sh\n{command}\n```\n", "model.py": "from scipy.integrate import simps\n"}
        return len(found("removed-api", files))

    assert count("pip install -e .") == 1
    assert count("pip install -r requirements.txt") == 0


def test_torch_from_an_index_for_one_cuda_is_not_the_newest(found):
    def count(option):
        files = {"README.md": f"```\npip install torch {option}\n```\n", "requirements.txt": "torch>=1.8\n"}
        return len(found("removed-api", files | {"model.py": "from torch._six import inf\n"}))

    assert count("--index-url https://example.org/whl/cu118") == 0
    assert count("") == 1


def test_the_python_that_a_command_picks_outweighs_a_floor_in_prose(found, monkeypatch):
    fix_install(monkeypatch, "numpy 2.0.2")
    readme = "Requires Python >= 3.9\n```\nconda create -n a python==3.9.0\n```\n"
    files = {"README.md": readme, "requirements.txt": "numpy\n", "model.py": "from numpy import int\n"}
    assert "numpy 2.0.2 under Python 3.9" in found("removed-api", files)[0].observation


@pytest.mark.parametrize(
    "files",
    [
        {"scripts/gpu.yml": "dependencies:\n- pip:\n  - scipy==1.11.4\n"},
        {
            "setup_help/gpu.yml": "dependencies:\n- pip:\n  - scipy==1.11.4\n",
            "setup_help/check.py": "",
            "README.md": "```\nconda env create -f setup_help/gpu.yml\n```\n",
        },
        {
            "demo/requirements.txt": "scipy==1.11.4\n",
            "demo/app.py": "",
            "README.md": "```\npip install -r demo/requirements.txt\n```\n",
        },
    ],
)
def test_the_only_manifest_covers_the_repo_from_a_side_folder(spared, files):
    spared("removed-api", files | {"net/model.py": "from scipy.integrate import simps\n"}, ("==1.11.4", ""))


def test_a_lock_file_protects_only_those_whom_the_docs_send_to_it(found):
    def count(command):
        files = {"pyproject.toml": PROJECT("'scipy'"), "uv.lock": 'name = "scipy"\nversion = "1.11.4"\n'}
        files |= {"README.md": f"```sh\n{command}\n```\n", "model.py": "from scipy.integrate import simps\n"}
        return len(found("removed-api", files))

    assert count("pip install -e .") == 1
    assert count("uv sync") == 0


def test_jax_no_longer_serves_tree_map(found):
    [finding] = found(
        "removed-api", {"requirements.txt": "jax", "model.py": "import jax\njax.tree_map(f, x)"}
    )
    assert "jax.tree.map" in finding.fix


def test_a_base_image_has_the_numpy_of_its_day(spared):
    code = {"train.py": "import torch, numpy\nnumpy.float\n"}
    image = {"Dockerfile": "FROM pytorch/pytorch:1.8.0-cuda11.1-cudnn8-devel\nRUN pip install numpy\n"}
    spared("removed-api", code | image, {"requirements.txt": "torch==1.8.0\nnumpy>=1.24\n"})


def test_a_tested_version_is_no_pin_where_the_page_says_to_install_the_latest(found):
    def removed(advice):
        page = f"{advice} This code is tested on `scipy==1.10.1`.\n"
        return found("removed-api", {"README.md": page, "a.py": "from scipy.integrate import simps\n"})

    assert removed("Please install the latest SciPy.") and not removed("")


@pytest.mark.parametrize(
    ("line", "library", "last_good"),
    [
        ("gradio.Chatbot().style(height=1)", "gradio", "3.50.2"),
        (
            "transformers.AutoModelForCausalLM.from_pretrained('m', load_in_4bit=True)",
            "transformers",
            "4.57.1",
        ),
        (
            "transformers.LlamaModel.from_pretrained('m', use_flash_attention_2=True)",
            "transformers",
            "4.52.4",
        ),
    ],
)
def test_names_that_a_whole_family_of_classes_lost(found, line, library, last_good):
    code = {"app.py": f"import {library}\n{line}\n"}
    assert [f.location.line for f in found("removed-api", code | {"requirements.txt": library})] == [2]
    assert found("removed-api", code | {"requirements.txt": f"{library}=={last_good}"}) == []


def test_the_pin_of_the_readme_holds_where_an_image_has_another(found):
    files = {
        "README.md": guide("pip install transformers==4.25.1 gradio"),
        "Dockerfile": "FROM ubuntu\nRUN pip install transformers==4.29.2\n",
        "app.py": "import gradio\ngradio.Box()\n",
    }
    (finding,) = found("removed-api", files)
    assert "as nothing bounds" in finding.observation


def test_a_launch_is_that_of_gradio_where_the_file_imports_it(found):
    code = "import gradio\nfrom ui import build\ndemo = build()\ndemo.launch(show_api=False)\n"
    (finding,) = found("removed-api", {"app.py": code, "requirements.txt": "gradio>=4"})
    assert (finding.location.line, finding.subject) == (4, "gradio.Blocks.launch(show_api=)")


def test_a_launch_is_that_of_gradio_by_its_keywords(found):
    code = "from ui import build\ndemo = build()\ndemo.launch(server_port=1, show_api=False)\n"
    files = {"app.py": code, "ui.py": "import gradio\ndef build(): ...", "requirements.txt": "gradio>=4"}
    (finding,) = found("removed-api", files)
    assert finding.subject == "gradio.Blocks.launch(show_api=)"
    own = "class Server:\n    def launch(self, **options): ...\ndef build(): return Server()"
    assert not found("removed-api", files | {"ui.py": own})


def test_a_loader_of_config_targets_reaches_only_what_configs_name(found):
    files = {f"net/m{n}.py": "" for n in range(25)} | {
        "train.py": "import net.util\n" + RUNS,
        "net/util.py": "import importlib\ndef get(name): return importlib.import_module(name)",
        "net/old.py": "from numpy import int",
        "configs/a.yaml": "model:\n  target: net.m1.Net",
        "requirements.txt": "numpy",
    }
    assert [finding.severity for finding in found("removed-api", files)] == ["low"]


@pytest.mark.parametrize("lookalike", ["if args.inversion:", "if args.is_train:", "if has_old_version:"])
@pytest.mark.parametrize(
    "guard",
    [
        "FOO = np.__version__.startswith('1.1')\nif FOO:",
        "import importlib.util\nif importlib.util.find_spec('cv2'):",
    ],
)
def test_what_a_test_means_comes_from_what_it_calls(spared, guard, lookalike):
    code = f"import numpy as np\n{guard}\n    import cv2\n    np.float(1)\n"
    spared("removed-api", DOCUMENTED | {"run.py": code}, (guard, lookalike))


def test_the_documented_command_leads_and_a_backup_is_no_blocker(reviewed):
    files = {"run.py": "from scipy.integrate import simps", "a_backup.py": "from numpy import NaN"}
    findings = reviewed(DOCUMENTED | files | {"requirements.txt": "numpy\nscipy"}).findings
    removed = [(f.location.path, f.severity, f.reach) for f in findings if f.rule == "removed-api"]
    assert removed == [("run.py", "high", "always"), ("a_backup.py", "low", "unreached")]
    assert findings[0].location.path == "run.py"


DISPATCH = '#include "ops.h"\nvoid f(Tensor x) {\n  AT_DISPATCH_FLOATING_TYPES(x.type(), "f", [&] {});\n}\n'
EXTENSION = {
    "README.md": guide("pip install -e ."),
    "setup.py": "from setuptools import setup\nfrom torch.utils.cpp_extension import CUDAExtension\n"
    "setup(name='toy', install_requires=['torch'], ext_modules=[CUDAExtension('ops', ['src/ops.cu'])])\n",
    "src/ops.cu": DISPATCH,
}


def test_an_extension_that_a_new_torch_cannot_compile(found, monkeypatch):
    fix_install(monkeypatch, "torch 2.6.0")
    (finding,) = found("removed-api", EXTENSION)
    assert (finding.subject, str(finding.location)) == ("AT_DISPATCH_FLOATING_TYPES", "src/ops.cu:3")
    assert finding.is_blocker and "scalar_type()" in finding.fix
    fix_install(monkeypatch, "torch 2.5.1")
    assert [finding.severity for finding in found("removed-api", EXTENSION)] == ["low"]


@pytest.mark.parametrize(
    ("files", "twin"),
    [
        ({"src/ops.cu": DISPATCH.replace("type()", "type().scalarType()")}, (".scalarType()", "")),
        (
            {"src/ops.cu": f"#if TORCH_VERSION_MAJOR < 2\n{DISPATCH}#endif\n"},
            ("TORCH_VERSION_MAJOR", "WIDTH"),
        ),
        ({"src/ops.cu": f"/* {DISPATCH} */"}, ("/*", "")),
        ({"src/ops.cu": "", "src/old.cu": DISPATCH}, ("src/ops.cu", "src/old.cu")),
        ({"src/ops.cu": '#include "a.h"', "src/a.h": "#include <THC/THCAtomics.cuh>"}, ("Atomics.cuh", ".h")),
        ({"src/ops.cu": "#define AT_CHECK TORCH_CHECK\nAT_CHECK(x);"}, ("#define AT_CHECK", "#define OTHER")),
        ({"setup.py": EXTENSION["setup.py"].replace("'torch'", "'torch<2.6'")}, ("<2.6", "")),
    ],
)
def test_native_code_that_compiles_or_is_not_built(spared, files, twin):
    spared("removed-api", EXTENSION | files, twin)


def test_a_name_that_any_installed_package_lacks(index_server, found, spared):
    index_server.wheel("lib", "1.0", {"lib/__init__.py": "hands = 1"})
    index_server.wheel("lib", "2.0")
    (finding,) = found("removed-api", runs("import lib\nlib.hands"), python="3.11")
    assert (finding.subject, finding.is_blocker, str(finding.location)) == ("lib.hands", True, "run.py:2")
    spared("removed-api", runs("import lib\nlib.hands", "lib<2"), ("<2", ""), python="3.11")


@pytest.mark.parametrize("call", ["build(gr)", "build(gr=gr)"])
def test_a_library_that_is_handed_to_a_function_is_still_that_library(spared, call):
    code = f"import gradio as gr\ndef build(gr):\n    gr.Blocks().queue(concurrency_count=1)\n{call}\n"
    spared("removed-api", {"app.py": code + "build(Stub())\n"}, {"app.py": code})
