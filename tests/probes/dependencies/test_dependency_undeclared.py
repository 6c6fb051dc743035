"""What does and does not provide for an import."""

import pytest

from tests.pieces import NETWORK, PROJECT, RUNS, guide, notebook, runs

R = "requirements.txt"
INIT = "pkg/__init__.py"
SUBMODULE = {".gitmodules": '[submodule "a"]\n\tpath = deps/Matcha-TTS\n\turl = https://example.org/a\n'}
COMPUTED = "from setuptools import setup\nsetup(install_requires=fetch())"
VENDOR_IMAGE = {"serve/Dockerfile": "FROM nvcr.io/nvidia/tritonserver:25.06", R: "six"}
DOCUMENTED = {
    "README.md": guide("pip install -r requirements.txt", "python run.py"),
    "requirements.txt": "numpy",
}


def page(*lines, lead="Run:"):
    return {"README.md": "\n".join([lead, "```sh", *lines, "```"])}


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({R: "six", INIT: "import cv2"}, f"high {INIT}:1"),
        ({R: "unheard-of", INIT: "import natsort"}, f"medium {INIT}:1"),
        ({R: "six", INIT: "def f():\n import cv2"}, f"low {INIT}:2"),
        ({R: "transformers", INIT: "import numpy"}, f"low {INIT}:1"),
        ({R: "six", "eval/" + R: "timm", INIT: "import timm"}, f"high {INIT}:1"),
    ],
)
def test_what_is_reported(told, files, expected):
    assert told("dependency-undeclared", files) == expected


@pytest.mark.parametrize(
    ("files", "twin"),
    [
        (VENDOR_IMAGE | {"serve/a.py": "import cv2"}, ("nvcr.io/nvidia/tritonserver:25.06", "ubuntu:24.04")),
        (
            {R: "opencv-python-headless\nPyYAML\nPillow", INIT: "import cv2, yaml, PIL"},
            ("opencv-python-headless\n", ""),
        ),
        (
            {R: "-r requirements/a.txt", "requirements/a.txt": "timm", INIT: "import timm"},
            {R: "six", "requirements/a.txt": None},
        ),
        ({R: "six", "README.md": "`pip install timm`", INIT: "import timm"}, {"README.md": None}),
        ({R: "six", INIT: "try:\n import cv2\nexcept ImportError: pass"}, ("ImportError", "KeyError")),
        ({R: "six", INIT: "import tomllib, google.colab"}, ("google.colab", "google.protobuf")),
        ({"setup.py": COMPUTED, INIT: "import cv2"}, ("fetch()", "['six']")),
        (SUBMODULE | {R: "six", INIT: "import matcha"}, {".gitmodules": None}),
    ],
)
def test_a_near_miss(spared, files, twin):
    spared("dependency-undeclared", files, twin)


@pytest.mark.parametrize(
    ("module", "advice"),
    [
        ("cv2", "Install `opencv-python` too"),
        *((m, f"`{m}` by its git address") for m in ("clip", "apex", "detectron2")),
    ],
)
def test_the_fix_names_something_that_can_be_installed(found, module, advice):
    [finding] = found("dependency-undeclared", {R: "six", INIT: f"import {module}"})
    assert advice in finding.fix


def test_a_package_is_credited_to_a_runtime_package_before_a_tool(found):
    [finding] = found("dependency-undeclared", {R: "pytest\ntransformers", INIT: "import packaging"})
    assert "`transformers`" in finding.observation


def test_a_computed_manifest_earns_no_praise(reviewed):
    strengths = reviewed({"setup.py": COMPUTED, R: "six", INIT: "import six, cv2"}).strengths
    assert "dependency-undeclared" not in {strength.rule for strength in strengths}
    strengths = reviewed({R: "six\nopencv-python", INIT: "import six, cv2"}).strengths
    assert "dependency-undeclared" in {strength.rule for strength in strengths}


def test_what_an_optional_module_imports_is_optional_too(found):
    def count(other_user):
        files = {
            "requirements.txt": "numpy",
            "model.py": "try:\n    import export.api\nexcept ImportError:\n    pass",
            "infer.py": other_user,
            "export/api.py": "import export.onnx",
            "export/onnx.py": "import yaml",
        }
        return len(found("dependency-undeclared", files))

    assert count("") == 0
    assert count("import export.onnx") == 1


def test_what_prose_does_and_does_not_provide(found):
    def confidences(readme):
        findings = found(
            "dependency-undeclared", {R: "six", "model.py": "import decord", "README.md": readme}
        )
        return [finding.confidence for finding in findings]

    assert confidences("# Requirements\nYou will have to get yourself decord.") == []
    assert confidences("# Dependencies\n```\ndecord\n```") == []
    assert confidences("# Thanks\nYou will have to get yourself decord.") == ["high"]
    assert confidences("# Thanks\n```\ndecord\n```") == ["high"]
    assert confidences("# Thanks\nTo the authors of decord.") == ["high"]
    assert confidences("# Results\nWe keep sigmoid > 0.5.\n\n<td><ins>2.51</ins></td>") == ["high"]


@pytest.mark.parametrize(
    "clone", ["https://example.org/a/pycolmap.git", "https://example.org/a/b lib/pycolmap"]
)
def test_a_clone_provides_its_code(spared, clone):
    files = {
        "requirements.txt": "six",
        "data.py": "import pycolmap",
        "run.sh": "python pycolmap/tools/fit.py",
    }
    spared("dependency-undeclared", files | page(f"git clone {clone}"), {"README.md": None})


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
def test_advice_to_install_declares(found, spared, advice):
    files = {"requirements.txt": "tqdm\n", "run.py": "import einops\n"}
    assert found("dependency-undeclared", files)
    spared("dependency-undeclared", files | advice, dict.fromkeys(advice) | files)


@pytest.mark.parametrize(("module", "severity"), [("torch", "low"), ("coremltools", "medium")])
def test_an_unfamiliar_package_probably_brings_a_common_one(found, module, severity):
    files = {"requirements.txt": "some-speech-kit\n", "model.py": f"import {module}\n"}
    assert [f.severity for f in found("dependency-undeclared", files)] == [severity]


def test_projects_built_inside_a_clone(spared):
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
    spared("dependency-undeclared", files, ("cd csrc/rotary && pip install .", "cd csrc/rotary"))


def test_hatch_takes_its_requirements_from_the_files_that_its_hook_names(found):
    pyproject = """
        [project]
        name = "wren"
        dynamic = ["optional-dependencies"]
        [tool.hatch.metadata.hooks.requirements_txt.optional-dependencies]
        tpu = ["pins/requirements-tpu.txt"]
    """
    files = {
        "pyproject.toml": pyproject,
        "pins/requirements-tpu.txt": "jax\n",
        "run.py": "import jax, yaml\n",
    }
    assert [finding.subject for finding in found("dependency-undeclared", files)] == ["yaml"]


@pytest.mark.parametrize(
    ("files", "twin"),
    [
        (
            {"run.py": "# pip install lm_eval --upgrade\nimport lm_eval\n"},
            ("# pip install lm_eval --upgrade\n", ""),
        ),
        ({"run.py": "# uv run --with=julius,torchaudio run.py\nimport torchaudio\n"}, (",torchaudio", "")),
        (
            {
                "run.py": "try:\n    import extra\nexcept ImportError:\n    pass\n",
                "extra.py": "import hdbscan\n",
            },
            {"run.py": "import extra\n"},
        ),
        (
            {
                "kit/pyproject.toml": '[project]\nname = "wren"\ndependencies = ["jax"]\n',
                "scripts/run.py": "import jax, wren\n",
            },
            ("jax, wren", "jax"),
        ),
    ],
)
def test_other_ways_of_providing_for_an_import(spared, files, twin):
    spared("dependency-undeclared", files | {"requirements.txt": "numpy\n"}, twin)


def test_a_package_for_one_data_script_is_low(found):
    files = {"requirements.txt": "numpy\n", "preprocess/waymo.py": "import h5py\n" + RUNS}
    files |= {"README.md": guide("python infer.py"), "infer.py": RUNS}
    assert [finding.severity for finding in found("dependency-undeclared", files)] == ["low"]


@pytest.mark.parametrize(
    ("module", "name"),
    [("google.protobuf", "google.protobuf"), ("ruamel.yaml", "ruamel.yaml"), ("scipy.io", "scipy")],
)
def test_an_undeclared_package_is_not_named_for_its_shared_namespace(found, module, name):
    (finding,) = found("dependency-undeclared", {"run.py": f"import {module}\n", "requirements.txt": "six\n"})
    assert finding.observation.startswith(f"`{name}` is imported")


def test_a_package_that_the_image_builds_from_a_clone_is_not_undeclared(spared):
    image = "FROM python:3.11\nARG FAST_OPS_URL=a\nRUN git clone $FAST_OPS_URL && make\n"
    files = {"Dockerfile": image, "requirements.txt": "six\n", "model.py": "import fast_ops_cuda\n"}
    spared("dependency-undeclared", files, ("FAST_OPS_URL", "TOOLS_URL"))


def test_a_script_declares_its_own_packages_in_a_metadata_block(found):
    block = "# /// script\n# dependencies = [\n#   'wandb',\n# ]\n# ///\n"
    files = {
        "train.py": f"{block}import wandb\n",
        "train_more.py": "import wandb\n",
        "requirements.txt": "six\n",
    }
    (finding,) = found("dependency-undeclared", files)
    assert (finding.location.path, finding.related) == ("train_more.py", ())


def test_a_list_after_a_colon_names_its_first_package_too(spared):
    readme = "# Requirements\n* Other dependencies: pyyaml, numpy\n"
    spared("dependency-undeclared", {"README.md": readme, "model.py": "import yaml\n"}, ("pyyaml, ", ""))


def test_an_import_behind_a_flag_that_another_module_probes_for_is_optional(spared):
    files = {
        "probe.py": "try:\n    import wandb\nexcept ImportError:\n    ON = False\n",
        "requirements.txt": "six\n",
    }
    spared(
        "dependency-undeclared",
        files | {"train.py": "if ON:\n    import wandb\n"},
        {"probe.py": "ON = False\n"},
    )


def test_a_repo_whose_root_is_the_package_imports_itself_by_name(spared):
    files = {"__init__.py": "", "layers.py": NETWORK, "tools.py": "", "requirements.txt": "torch\n"}
    files["model.py"] = "from my_net import layers\nfrom my_net import tools\n"
    spared("dependency-undeclared", files, {"__init__.py": None})


def test_a_list_in_a_submodule_may_declare_anything(spared):
    files = {
        ".gitmodules": '[submodule "base"]\n\tpath = base\n\turl = https://example.org/base\n',
        "README.md": guide("pip install -r requirements.txt", "pip install -r base/requirements.txt"),
        "requirements.txt": "six",
        "model.py": "import trimesh",
    }
    spared("dependency-undeclared", files, ("pip install -r base/requirements.txt\n", ""))


def test_an_old_pin_may_bring_a_common_package(found):
    def confidence(listed):
        (finding,) = found("dependency-undeclared", {"requirements.txt": listed, "model.py": "import PIL\n"})
        return finding.confidence

    assert (confidence("flax==0.5.2"), confidence("flax")) == ("medium", "high")


def test_an_unknown_package_may_be_a_fork_of_a_rare_one(found):
    files = {"requirements.txt": "pybullet-lab\ntorch-lab\n", "env.py": "import pybullet, torch\n"}
    assert [f.subject for f in found("dependency-undeclared", files)] == ["torch"]


def test_hubconf_declares_what_it_lists(found):
    files = {"hubconf.py": "dependencies = ['torch']\nimport torch, librosa\n"}
    assert [f.subject for f in found("dependency-undeclared", files)] == ["librosa"]


def test_a_notebook_may_make_the_module_that_it_imports(found):
    def count(target):
        files = {
            "requirements.txt": "torch\n",
            "demo.ipynb": notebook(f"!cp -r src {target}", "import toy_code"),
        }
        return len(found("dependency-undeclared", files))

    assert count("toy_code/") == 0
    assert count("backup/") == 1


def test_declaring_setuptools_is_no_fix_for_pkg_resources(found):
    [gap] = found(
        "dependency-undeclared", {"requirements.txt": "torch\n", "train.py": "import pkg_resources\n"}
    )
    assert "`setuptools<82`" in gap.fix and not gap.impact.startswith("None")


def test_an_import_that_serves_one_option_is_low(found):
    code = "def log(kind):\n    if kind == 'wandb':\n        import wandb\n"
    (finding,) = found("dependency-undeclared", {"train.py": code, "requirements.txt": "six\n"})
    assert (finding.severity, finding.reach) == ("low", "conditional")


def test_a_module_that_is_loaded_on_one_branch_is_no_blocker(found):
    files = {"model.py": "if device() == 'npu':\n    import on_npu\n", "on_npu.py": "import wandb\n"}
    (finding,) = found("dependency-undeclared", files | {"requirements.txt": "six\n"})
    assert (finding.severity, finding.reach) == ("medium", "conditional")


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
    spared("dependency-undeclared", DOCUMENTED | {"run.py": code}, (guard, lookalike))


def test_vendored_code_is_judged_for_its_imports_where_the_repo_loads_it(found):
    def count(run):
        files = {
            "run.py": run,
            "third_party/kit/a.py": "import cv2",
            "third_party/kit/LICENSE": "Other terms",
        }
        return len(found("dependency-undeclared", DOCUMENTED | files))

    assert count("import third_party.kit.a") == 1
    assert count("") == 0


def test_an_image_for_other_hardware_declares_nothing_for_the_readme(found):
    files = {"README.md": guide("pip install -r requirements.txt", "python run.py"), "run.py": "import cv2"}
    files |= {"requirements.txt": "six", "docker/Dockerfile.rocm": "RUN pip install opencv-python"}
    (finding,) = found("dependency-undeclared", files)
    assert finding.is_blocker and "docker/Dockerfile.rocm names it" in finding.observation


def test_the_main_recipe_needs_the_extra_that_it_imports(found):
    def count(extra):
        project = PROJECT("'six'") + "[project.optional-dependencies]\nui = ['opencv-python']"
        files = {"README.md": guide(f"pip install .{extra}", "python run.py"), "run.py": "import cv2"}
        return len(found("dependency-undeclared", files | {"pyproject.toml": project}))

    assert count("") == 1
    assert count("[ui]") == 0


def test_a_list_that_the_manifest_includes_is_installed(spared):
    files = {R: "-r requirements/a.txt", "requirements/a.txt": "timm", "run.py": "import timm"}
    spared("dependency-undeclared", DOCUMENTED | files, {R: "six"})


@pytest.mark.parametrize(("requires", "severity"), [([], "high"), (["pyyaml"], "low")])
def test_the_installed_files_decide(index_server, found, requires, severity):
    index_server.wheel("pyyaml", "6.0", {"yaml/__init__.py": ""})
    index_server.wheel("lib", "1.0", {"unlike/__init__.py": ""}, requires)
    (finding,) = found("dependency-undeclared", runs("import unlike\nimport yaml"), python="3.11")
    assert (finding.subject, finding.severity, bool(finding.trace)) == ("yaml", severity, severity == "high")


def test_a_module_that_its_package_has_dropped_is_one_finding(reviewed, index_server):
    index_server.wheel("setuptools", "84.0", {"setuptools/__init__.py": ""})
    index_server.wheel("six", "1.0")

    def rules(requirement):
        readme = guide("uv venv --python 3.12", "uv pip install -r requirements.txt", "python run.py")
        review = reviewed({"README.md": readme, R: requirement, "run.py": "import pkg_resources"})
        return [finding.rule for finding in review.findings if finding.id in review.starts.findings]

    assert rules("setuptools") == rules("six") == ["removed-api"]


def test_a_script_may_import_its_own_class(spared):
    script = "class Run:\n    pass\n\nif __name__ == '__main__':\n    from fit import Run as Own\n"
    spared(
        "dependency-undeclared", {"fit.py": script, "requirements.txt": "torch\n"}, ("from fit", "from other")
    )


def test_a_sentence_about_pip_in_a_block_installs_nothing(spared):
    page = "```text\npip --cache-dir /data install pyyaml\n```\n\n```sh\npython run.py\n```\n"
    files = {"README.md": page, "run.py": "import yaml\n", "requirements.txt": "torch\n"}
    spared("dependency-undeclared", files, ("--cache-dir /data", "cannot"))
