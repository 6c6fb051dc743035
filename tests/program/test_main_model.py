"""The main model is the class that the main recipe builds."""

import pytest

from tests.pieces import guide

README = {"README.md": guide("python run.py")}


def network(name, *parts, base="nn.Module", lines=1):
    body = "".join(f"        self.{part.lower()} = {part}()\n" for part in parts) + "        x = 1\n" * lines
    layers = "".join(f"class {part}(nn.Module): pass\n" for part in parts)
    head = "from torch import nn\nfrom diffusers import ModelMixin\n"
    return f"{head}{layers}class {name}({base}):\n    def __init__(self, part=None):\n{body}"


def model(index, run, **modules):
    found = index(
        README | {"run.py": run} | {f"{name}.py": text for name, text in modules.items()}
    ).main_route[1]
    return found.name or found.home


def test_a_larger_network_that_is_not_built_loses(index):
    small, large = network("Small", "A", "B"), network("Large", "C", "D", "E", lines=50)
    assert model(index, "import small, model\nsmall.Small()", small=small, model=large) == "Small"


def test_a_network_that_an_option_builds_takes_no_parts_from_the_one_that_always_runs(index):
    extra = "class Teacher(nn.Module):\n    def __init__(self):\n        self.all = A(), B()\n"
    run = "import sys, a\na.Core()\nif sys.argv[1:]:\n    a.Teacher()"
    assert model(index, run, a=network("Core", "A", "B") + extra) == "Core"


def test_a_part_that_is_passed_in_belongs_to_the_whole(index):
    run = "from a import Tower\nfrom b import Whole\ntower = Tower()\nWhole(tower)"
    assert model(index, run, a=network("Tower", "A", "B", lines=50), b=network("Whole")) == "Whole"


def test_a_published_model_outranks_a_larger_codec(index):
    codec, core = network("Codec", "A", "B", lines=50), network("Core", "C", "D", base="ModelMixin")
    assert model(index, "import a, b\na.Codec()\nb.Core()", a=codec, b=core) == "Core"


def test_a_config_names_the_class(index):
    files = README | {"run.py": "build('configs/a.yaml')", "a.py": network("Wren", "A", "B")}
    files |= {"configs/a.yaml": "model:\n  _target_: a.Wren", "b.py": network("Other", "C", "D", lines=50)}
    assert index(files).main_route[1].name == "Wren"


@pytest.mark.parametrize(("options", "home"), [("", "transformers"), (", trust_remote_code=True", "hub")])
def test_a_model_that_is_built_elsewhere_is_said_to_be(index, options, home):
    run = "import patch\npatch.Norm()\nfrom transformers import AutoModel\n"
    run += f"AutoModel.from_pretrained(a{options})"
    assert model(index, run, patch=network("Norm")) == home


def test_a_model_that_no_recipe_builds_is_only_probable(index):
    evidence = index(README | {"run.py": "", "model.py": network("Wren", "A", "B")}).profile.model_home[1]
    assert evidence.message.text.startswith("probably `Wren`")


def test_a_function_that_assembles_keras_layers_is_the_model(index):
    source = "import tensorflow as tf\n"
    source += "".join(f"class {name}(tf.keras.layers.Layer): pass\n" for name in "AB")
    source += "class Flow(tf.keras.layers.Layer):\n    def __init__(self):\n        self.parts = A(), B()\n"
    source += "def create(x):\n    return tf.keras.Model(x, Flow()(x))\n"
    assert model(index, "import film\nfilm.create(1)", film=source) == "create"


@pytest.mark.parametrize(
    ("result", "name"),
    [
        ("return Munch(text=text, voice=Voice(), pitch=Pitch(), bert=bert)", "build"),
        ("return {'text': text, 'voice': Voice(), 'pitch': Pitch()}", "build"),
        ("return nn.ModuleList([text, Voice(), Pitch()])", "build"),
        ("nets = {'text': text}; nets['voice'] = Voice(); nets['pitch'] = Pitch(); return nets", "build"),
        ("return text, Voice(), Pitch()", "Borrowed"),
    ],
)
def test_a_function_that_returns_a_container_of_networks_is_the_model(index, result, name):
    nets = network("Text", "A", "B") + network("Voice") + network("Pitch")
    nets += f"def build(bert):\n    text = Text()\n    {result}\n"
    run = "import nets, bert\nnets.build(bert.Borrowed())"
    assert model(index, run, nets=nets, bert=network("Borrowed", base="ModelMixin")) == name


@pytest.mark.parametrize(("head", "name"), [("None", "Core"), ("nn.Linear(2, 2)", "Driver")])
def test_a_wrapper_with_no_layer_of_its_own_gives_way_to_its_network(index, head, name):
    api = "import core\n" + network("Driver") + f"        self.model, self.head = core.Core(), {head}\n"
    assert model(index, "import api\napi.Driver()", api=api, core=network("Core", "A", "B")) == name


@pytest.mark.parametrize("helper", ["VideoAutoencoder", "SafetyChecker", "ClipEmbedder", "SpeakerEncoder"])
def test_a_helper_loses_however_large(index, helper):
    large = network(helper, "A", "B", base="ModelMixin", lines=50)
    assert (
        model(index, f"import a, b\na.{helper}()\nb.Core()", a=large, b=network("Core", "C", "D")) == "Core"
    )


def test_a_predictor_gives_way_to_the_largest_of_its_networks(index):
    api = "import a, b\n" + network("Predictor") + "        self.net = a.Old() if part else b.New()\n"
    nets = {"a": network("Old", "A", "B"), "b": network("New", "C", "D", lines=9)}
    assert model(index, "import front\nfront.Predictor()", front=api, **nets) == "New"


def test_networks_that_no_class_holds_are_named_together(index):
    files = {f"nets/{name}.py": network(name.upper(), "P", "Q", lines=9 - i) for i, name in enumerate("abc")}
    run = "from nets import a, b, c\na.A(), b.B(), c.C()"
    evidence = index(README | files | {"run.py": run}).profile.model_home[1]
    assert evidence.message.text == "several networks in `nets/`, in this repo: `A`, `B`, `C`"


def test_a_module_of_any_framework_is_a_network(index):
    nets = network("Core", "A", "B").replace("from torch import nn", "import ninjax as nn")
    assert model(index, "import nets\nnets.Core()", nets=nets) == "Core"


def test_torch_hub_leads_through_hubconf(index):
    page = "```python\nimport torch\ntorch.hub.load(<your clone>, 'small')\n```\n" + guide("python run.py")
    files = {
        "hubconf.py": "from a import Core\ndef small(): return Core()",
        "a.py": network("Core", "A", "B"),
    }
    recipe, found = index(files | {"README.md": page, "run.py": "import a\na.Core()"}).main_route
    assert (recipe.entry, found.name) == ("README.md", "Core")


@pytest.mark.parametrize(("name", "entry"), [("WrenNet", "run.py"), ("Other", "README.md")])
def test_a_port_in_a_library_gives_way_to_the_repos_own_model(index, name, entry):
    page = "```python\nfrom transformers import AutoModel\nAutoModel.from_pretrained('a/b')\n```\n"
    files = {"wren/__init__.py": network(name, "A", "B"), "run.py": f"import wren\nwren.{name}()"}
    assert index(files | {"README.md": page + guide("python run.py")}).main_route[0].entry == entry


def test_training_code_does_not_define_a_repo_that_leads_with_use(index):
    files = {"model.py": network("Core", "A", "B"), "run.py": "import model\nmodel.Core()"}
    files["train.py"] = "import model\nmodel.Core()\n" + "optimizer.zero_grad()\n" * 40
    kinds = [index(files | {"README.md": guide(f"python {n}.py")}).profile.kind for n in ("run", "train")]
    assert kinds == ["reference implementation", "training code"]


@pytest.mark.parametrize(("first", "entry"), [("speak.py", "speak.py"), ("prepare.py", "run.py")])
def test_a_script_that_builds_its_network_unseen_still_comes_first(index, first, entry):
    files = {first: "import a\nbuild(a)", "run.py": "import a\na.Core()", "a.py": network("Core", "A", "B")}
    recipe, found = index(files | {"README.md": guide(f"python {first}", "python run.py")}).main_route
    assert (recipe.entry, found.name) == (entry, "Core")


def test_a_hidden_network_of_the_repos_name_outranks_another(index):
    nets = {"a": network("Finder", "A", "B"), "model": network("Repo0")}
    assert model(index, "import a\nif faces:\n    a.Finder()", **nets) == "Repo0"


def test_a_helper_alone_gives_way_to_a_model_from_a_library(index):
    run = "from utils import mask\nmask.Parser()\nimport diffusers\ndiffusers.UNet2DModel.from_pretrained(a)"
    assert model(index, run, **{"utils/mask": network("Parser", "A", "B")}) == "diffusers"


@pytest.mark.parametrize("core", ["UNet2DModel(a)", "DiffusionPipeline.from_pretrained(a)"])
def test_an_encoder_that_is_loaded_first_is_not_the_model(index, core):
    run = f"import diffusers, transformers\ntransformers.CLIPTextModel.from_pretrained(a)\ndiffusers.{core}"
    assert model(index, run) == "diffusers"


@pytest.mark.parametrize(("base", "name"), [("Repo0", "Repo0"), ("Core", "Tiny")])
def test_a_variant_stands_for_the_class_of_the_repos_name(index, base, name):
    source = network(base, "A", "B", lines=9) + f"class Tiny({base}):\n    size = 1\n"
    assert model(index, "import a\na.Tiny()", a=source) == name


def test_the_file_of_the_repos_name_outranks_a_copied_packages_name(index):
    files = {"flow/__init__": network("FlowNet", "A", "B", lines=50), "repo0": network("Painter", "C", "D")}
    assert model(index, "import flow, repo0\nflow.FlowNet()\nrepo0.Painter()", **files) == "Painter"


def test_the_heir_of_a_copied_package_is_the_model(index):
    kit = network("Backend", "A", "B") + "class Base:\n    def __init__(self):\n        Backend()\n"
    files = {"kit/__init__": kit, "own/model": "from kit import Base\nclass Repo0(Base): pass"}
    assert model(index, "from own.model import Repo0\nRepo0()", **files) == "Repo0"


def test_a_class_with_no_layers_gives_way(index):
    actor = network("Actor") + "        self.out = nn.Linear(1, 1)\n"
    assert model(index, "import a, b\na.Shift()\nb.Actor()", a=network("Shift", lines=9), b=actor) == "Actor"


def test_a_background_remover_is_a_helper(index):
    run = "import rmbg, diffusers\nrmbg.Cutter()\ndiffusers.UNet2DModel.from_pretrained(a)"
    assert model(index, run, rmbg=network("Cutter", "A", "B")) == "diffusers"


def test_a_saved_graph_is_named_in_place_of_an_unbuilt_helper(index):
    files = {"run.py": "import onnxruntime\nonnxruntime.InferenceSession(a)"}
    files["retinaface/model.py"] = network("Anchors")
    evidence = index(README | files).profile.model_home[1]
    assert "saved graph" in evidence.message.text
    assert evidence.location.path == "run.py"


@pytest.mark.parametrize(
    ("more", "home"), [("", "here"), ("AutoModel.from_pretrained(a, trust_remote_code=True)", "hub")]
)
def test_the_repos_class_stands_for_its_copy_on_the_hub(index, more, home):
    load = "from transformers import AutoModel\n"
    page = f"```python\n{load}AutoModel.from_pretrained('a/b', trust_remote_code=True)\n```\n"
    files = {"a.py": "import transformers\nclass Chat(transformers.T5Model): pass"}
    files |= {"run.py": f"{load}import a\na.Chat()\n{more}", "README.md": page + guide("python run.py")}
    recipe, found = index(files).main_route
    assert (recipe.entry, found.home.name.lower()) == ("README.md", home)


def test_an_activation_is_not_the_model_of_its_file(index):
    source = (
        "import tensorflow as tf\nclass WrenModel:\n    size = tf.get_variable('w')\ndef swish(x): pass\n"
    )
    assert model(index, "import graph\ngraph.swish(1)", graph=source) == "WrenModel"


def test_a_package_of_anothers_name_gives_way_to_a_later_recipes_network(index):
    files = {"timm/__init__.py": network("Tower"), "a.py": network("Policy")}
    files |= {"one.py": "import timm\ntimm.Tower()", "run.py": "import a\na.Policy()"}
    recipe, found = index(files | {"README.md": guide("python one.py", "python run.py")}).main_route
    assert (recipe.entry, found.name) == ("one.py", "Policy")


def test_the_first_script_that_may_run_a_saved_graph_is_the_start(index):
    files = {"score.py": "import torch\ndef load():\n    torch.jit.load(a)", "run.py": "import score"}
    page = guide("python run.py") + "```python\nimport score\nscore.load()\n```"
    assert index(files | {"README.md": page}).main_route[0].entry == "run.py"


def test_a_package_of_anothers_name_lends_it_to_no_model(index):
    files = {"timm/__init__": network("TimmCaptioner", "A", "B", lines=50), "a": network("Painter", "C", "D")}
    assert model(index, "import a, timm\na.Painter()\ntimm.TimmCaptioner()", **files) == "Painter"


def test_the_class_and_file_of_the_repos_very_name_outrank_larger_versions(index):
    files = {
        "repo0.py": network("Repo0", "A", "B"),
        "images.py": network("Repo0", "C", "D", lines=5),
        "video.py": network("Repo0Video", "E", "F", base="ModelMixin", lines=50),
        "run.py": "import sys, repo0, images, video\nif sys.argv[1:]:\n"
        "    repo0.Repo0(), images.Repo0(), video.Repo0Video()",
    }
    found = index(README | files).main_route[1]
    assert (found.location.path, [peer.symbol for peer in found.peers]) == ("repo0.py", ["Repo0Video"])
