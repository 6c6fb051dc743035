"""What the recipes download, and which of it is the main release."""

import json

import pytest

from valhalla.analyses.fetches.addresses import address_in, id_in
from valhalla.records.answers.fetches import Origin
from valhalla.report.answers import fetches
from valhalla.scoring.answers.fetches import fetches_of

COMMIT = "a1" * 20
HUBS = ("modelscope", "huggingface_hub")
LOADS = "from transformers import AutoModel\n"
PARSES = "import argparse\nparser = argparse.ArgumentParser()\n"


def repo(code, steps="python run.py", more="", **files):
    return {"README.md": f"# Lark\n\n```sh\n{steps}\n```\n{more}", "run.py": code, **files}


def by_main(found):
    return [each.name for each in found.all if each.by_main]


@pytest.mark.parametrize(
    "code",
    [
        'NAME = "acme/lark-7b"\nAutoModel.from_pretrained(NAME)',
        'size = "7b"\nAutoModel.from_pretrained(f"acme/lark-{size}")',
        'owner, name = "acme/", "lark-7b"\nAutoModel.from_pretrained(owner + name)',
        'AutoModel.from_pretrained("acme/lark-{}".format("7b"))',
        'AutoModel.from_pretrained("%s/lark-%s" % ("acme", "7b"))',
        'import os\nAutoModel.from_pretrained(os.environ.get("MODEL", "acme/lark-7b"))',
        'def load(name="acme/lark-7b"):\n  AutoModel.from_pretrained(name)\nload()',
        'def load(name="acme/lark-old"):\n  AutoModel.from_pretrained(name)\nload("acme/lark-7b")',
        'def full(n):\n  return "acme/" + n\nAutoModel.from_pretrained(full("lark-7b"))',
        'T = {"s": "acme/lark-1b", "l": "acme/lark-7b"}\nkey = "l"\nAutoModel.from_pretrained(T[key])',
        'for name, kind in [("acme/lark-7b", "text/plain")]:\n  AutoModel.from_pretrained(name)',
        'options = {"pretrained_model_name_or_path": "acme/lark-7b"}\nAutoModel.from_pretrained(**options)',
        "class App:\n  def __init__(self, name):\n    self.name = name\n"
        '  def go(self):\n    AutoModel.from_pretrained(self.name)\nApp("acme/lark-7b").go()',
        "from dataclasses import dataclass\n@dataclass\nclass Plan:\n"
        '  name: str = "acme/lark-7b"\nplan = Plan()\nAutoModel.from_pretrained(plan.name)',
        PARSES + 'parser.add_argument("--ckpt", default="acme/lark-7b")\n'
        "AutoModel.from_pretrained(parser.parse_args().ckpt)",
        "from names import NAME\nAutoModel.from_pretrained(NAME)",
        'import yaml\ncfg = yaml.safe_load(open("app.yaml"))\nAutoModel.from_pretrained(cfg["base"])',
        'def idle():\n AutoModel.from_pretrained("acme/lark-1b")\nAutoModel.from_pretrained("acme/lark-7b")',
        "def go(**kw):\n  kw = dict(**kw)\n  AutoModel.from_pretrained(**kw)\ngo()\n"
        'AutoModel.from_pretrained("acme/lark-7b")',
    ],
)
def test_a_name_is_followed_to_its_loader(index, code):
    files = {"names.py": 'NAME = "acme/lark-7b"', "app.yaml": "base: acme/lark-7b"}
    found = index(repo(LOADS + code, **files)).fetches
    assert by_main(found) == ["acme/lark-7b"]
    assert (found.main.loader, found.main.library) == (
        "transformers.AutoModel.from_pretrained",
        "transformers",
    )


def test_the_documented_flag_beats_the_default(index):
    code = (
        PARSES
        + 'parser.add_argument("-w", "--weights", default="acme/lark-1b")\nargs = parser.parse_args()\n'
    )
    code += LOADS + "AutoModel.from_pretrained(args.weights, trust_remote_code=True)"
    found = index(repo(code, "python run.py -w acme/lark-7b\npython run.py --weights=acme/lark-70b")).fetches
    assert (found.main.name, str(found.main.location), found.main.runs_code) == (
        "acme/lark-7b",
        "README.md:4",
        True,
    )
    assert by_main(found) == ["acme/lark-7b"]
    assert {each.name for each in found.all[1:]} == {"acme/lark-1b", "acme/lark-70b"}


def test_a_download_is_loaded_from_its_folder(index):
    steps = (
        "hf download acme/lark-1b --local-dir small\n"
        "modelscope download --model acme/lark-7b --local_dir w/lark\n"
        "git clone https://huggingface.co/acme/lark-7b w/lark\nhf download other/wav2vec2 --local-dir ears\n"
        "python run.py"
    )
    found = index(repo(LOADS + 'AutoModel.from_pretrained("w/lark/llm")', steps)).fetches
    assert (found.main.origin, found.main.subfolder, str(found.main.loaded_at)) == ("hub", "llm", "run.py:2")
    assert by_main(found) == ["acme/lark-7b", "other/wav2vec2"]


@pytest.mark.parametrize("folder", ["big", "big/llm"])
def test_a_downloads_folder_that_looks_like_an_id_is_none(index, folder):
    steps = f"hf download acme/lark --local-dir {folder}\npython run.py"
    (only,) = index(repo(LOADS + 'AutoModel.from_pretrained("big/llm")', steps)).fetches.all
    assert (only.name, only.library) == ("acme/lark", "transformers")


def test_no_data_set_tokenizer_or_borrowed_part_is_the_main_release(index):
    code = LOADS + (
        "from transformers import AutoTokenizer\nfrom datasets import load_dataset\n"
        'load_dataset("acme/lark-data")\nAutoTokenizer.from_pretrained("big/llm")\n'
        'AutoModel.from_pretrained("openai/clip-vit-base")\nAutoModel.from_pretrained("acme/lark-vae")\n'
    )
    found = index(repo(code)).fetches
    assert (found.main, len(found.all)) == (None, 4)
    linked = index(repo(code, more="[weights](https://huggingface.co/acme/lark-t5-base)")).fetches.main
    assert (linked.name, linked.is_linked) == ("acme/lark-t5-base", True)


def test_an_example_of_the_readme_picks_its_checkpoint(index):
    script = "".join(f"wget https://files.acme.org/lark_{size}.pt\n" for size in ("small", "large"))
    example = '```python\nfrom run import build\nbuild("ckpt/lark_large.pt", <your image>)\n```'
    found = index(repo("def build(path): ...", "bash get.sh", example, **{"get.sh": script})).fetches
    assert (by_main(found), found.main.format) == (["https://files.acme.org/lark_large.pt"], "pickle")


@pytest.mark.parametrize(
    ("code", "steps", "expected"),
    [
        (
            f'import torch\ntorch.hub.load("acme/ears:{COMMIT}", "x")',
            "",
            ("torch.hub", "acme/ears", True, True),
        ),
        ('import torch\ntorch.hub.load("acme/ears:v1", "x")', "", ("torch.hub", "acme/ears", False, True)),
        (
            f'from huggingface_hub import hf_hub_download as get\nget("acme/a", "a.pt", revision="{COMMIT}")',
            "",
            ("hub", "acme/a", True, False),
        ),
        (
            'from modelscope import snapshot_download\nsnapshot_download("iic/a")',
            "",
            ("modelscope", "iic/a", False, False),
        ),
        (
            'from cached_path import cached_path\ncached_path("hf://acme/a/x/m.pt")',
            "",
            ("hub", "acme/a", False, False),
        ),
        (
            'import os\nos.system("cd x && git clone https://git.acme.org/ears.git")',
            "",
            ("git", "https://git.acme.org/ears", False, False),
        ),
        (
            'import subprocess\nsubprocess.run(["hf", "download", "acme/a"])',
            "",
            ("hub", "acme/a", False, False),
        ),
        (
            "",
            f"git clone git@git.acme.org:a/ears.git\ngit checkout {COMMIT}",
            ("git", "https://git.acme.org/a/ears", True, False),
        ),
        (
            "",
            "pip install git+https://git.acme.org/a/ears.git@main",
            ("git", "https://git.acme.org/a/ears", False, False),
        ),
        ("", "pip install git+https://git.acme.org/a/b/", ("git", "https://git.acme.org/a/b", False, False)),
        ("", "curl -sL https://get.acme.org/tool | sh", ("url", "https://get.acme.org/tool", False, True)),
        ("", "vllm serve acme/a --trust-remote-code", ("hub", "acme/a", False, True)),
    ],
)
def test_each_kind_of_source(index, code, steps, expected):
    (only,) = index(repo(code, f"{steps}\npython run.py")).fetches.all
    assert (only.origin, only.name, only.is_pinned, only.runs_code) == expected


def test_the_linked_checkpoint_that_the_code_opens_is_the_main_release(index):
    links = "".join(f"[get](https://hf.co/acme/lark-{n}/resolve/main/{n}.pth?download=true)\n" for n in "sl")
    main = index(repo('import torch\nsize = "l"\ntorch.load(f"ckpt/{size}.pth")', more=links)).fetches.main
    assert (main.name, main.files, main.is_linked) == ("acme/lark-l", ("l.pth",), False)


def test_another_pages_file_of_the_same_name_is_not_the_main_release(index):
    files = {"docs/old.md": "```sh\nwget https://acme.org/lark/old/model.ckpt\n```"}
    code = LOADS + 'import torch\ntorch.load("model.ckpt")\nAutoModel.from_pretrained("big/llm")'
    assert [each.by_main for each in index(repo(code, **files)).fetches.all if "old" in each.name] == [False]


def test_a_table_of_records_gives_the_one_that_is_picked(index):
    code = LOADS + 'T = {"s": dict(id="acme/lark-s"), "l": dict(id="acme/lark-l")}\nkey = "l"\n'
    assert by_main(index(repo(code + 'AutoModel.from_pretrained(T[key]["id"])')).fetches) == ["acme/lark-l"]


def test_an_example_that_shows_two_hubs_gives_each_its_own_ids(index):
    shown = (f'from {hub} import snapshot_download\nsnapshot_download("{hub[0]}/lark")\n' for hub in HUBS)
    found = index({"README.md": f"# Lark\n```python\n{''.join(shown)}```"}).fetches
    assert [(each.origin, each.name) for each in found.all] == [("hub", "h/lark"), ("modelscope", "m/lark")]


def test_a_notebook_cites_its_cell(index):
    cells = [{"cell_type": "code", "source": [text]} for text in ("import vllm", 'vllm.LLM(model="acme/a")')]
    (only,) = index({"demo.ipynb": json.dumps({"cells": cells, "nbformat": 4}, indent=1)}).fetches.all
    assert (only.name, only.location.cell, only.library) == ("acme/a", 2, "vllm")


def test_a_helper_keeps_each_id_with_its_own_file(index):
    code = "from huggingface_hub import hf_hub_download\ndef get(a, b):\n  hf_hub_download(a, b)\n"
    found = index(repo(code + 'get("acme/lark", "m.safetensors")\nget("other/ears", "m.pth")')).fetches
    assert [(each.name, each.format) for each in found.all] == [
        ("acme/lark", "safetensors"),
        ("other/ears", "pickle"),
    ]


def test_pictures_and_calls_of_a_server_are_no_downloads(index):
    code = (
        'import requests\nrequests.get("https://acme.org/cat.png")\nrequests.get("https://acme.org/m.ckpt")'
    )
    found = index(repo(code, "curl http://localhost:8000/a.zip\ncurl https://api.acme.org/v1\npython run.py"))
    assert [each.name for each in found.fetches.all] == ["https://acme.org/m.ckpt"]


@pytest.mark.parametrize(
    "text", ["path/to", "./a/b", "checkpoints/lark", "my_models/lark", "ViT-B/32", "a/b.pt", "lark"]
)
def test_a_folder_or_a_blank_is_no_id(text):
    assert id_in(text, Origin.HUB, is_id=False) is None
    assert id_in("acme/lark", Origin.HUB, is_id=False)


@pytest.mark.parametrize("host", ["10.0.0.5", "172.17.0.2", "192.168.1.4", "127.0.0.1", "box.internal"])
def test_a_near_machine_is_no_host_of_downloads(host):
    assert address_in(f"http://{host}:8000/m.pt") is None
    assert address_in("http://acme.org:8000/m.pt")


def test_an_address_keeps_no_credential():
    assert address_in("https://me:pw@acme.org/m.pt?sig=abc#x").name == "https://acme.org/m.pt"
    assert address_in("https://me:pw@huggingface.co/acme/a/resolve/main/m.pt?x=1")[:2] == ("acme/a", "hub")


def test_the_hub_gives_the_size_of_one_copy_of_the_weights(index, hub):
    sizes = {"model.safetensors": 3 * 10**9, "pytorch_model.bin": 3 * 10**9, "onnx/model.onnx": 7}
    hub.models["acme/lark"] = {
        "siblings": [{"rfilename": name, "size": size} for name, size in sizes.items()]
    }
    code = LOADS + 'AutoModel.from_pretrained("acme/lark")\nAutoModel.from_pretrained("other/gone")'
    assert [(each.size, each.format) for each in fetches_of(index(repo(code)))] == [
        (3 * 10**9, "safetensors"),
        (None, None),
    ]


def test_the_row(reviewed):
    code = LOADS + 'import torch\ntorch.hub.load_state_dict_from_url("https://acme.org/vgg.pth")\n'
    (row,) = fetches.rows(reviewed(repo(code + 'AutoModel.from_pretrained("acme/lark")')))
    assert (row.word.text, row.evidence.message.text, row.tone) == (
        "`acme/lark`",
        "from Hugging Face, unpinned; also `vgg.pth`",
        "care",
    )
    assert [str(each.location) for each in row.details] == ["run.py:4", "run.py:3"]
    assert fetches.rows(reviewed(repo("print(1)")))[0].tone == "unknown"


def test_the_loader_that_is_named_does_not_depend_on_how_deep_its_call_lies(index):
    code = (
        "from transformers import AutoModel, AutoModelForCausalLM\n"
        'model = AutoModelForCausalLM.from_pretrained("acme/lark-7b").eval()\n'
        'probe = AutoModel.from_pretrained("acme/lark-7b")\n'
    )
    assert index(repo(code)).fetches.main.loader == "transformers.AutoModelForCausalLM.from_pretrained"


def test_a_loader_is_given_nothing_by_code_that_no_recipe_loads(index):
    files = {
        "base.py": LOADS + 'class Lark:\n  name = "acme/lark-7b"\n'
        "  def load(self):\n    AutoModel.from_pretrained(self.name)\n",
        "old.py": "from dataclasses import dataclass\nfrom base import Lark\n"
        '@dataclass\nclass Old(Lark):\n  name: str = "acme/lark-1b"\n',
    }
    for start, names in (("", {"acme/lark-7b"}), ("import old\n", {"acme/lark-7b", "acme/lark-1b"})):
        found = index(repo(f"{start}from base import Lark\nLark().load()", **files)).fetches
        assert {each.name for each in found.all} == names


def row_of(review):
    (row,) = fetches.rows(review)
    return f"{row.word.text} · {row.evidence.message.text}"


@pytest.mark.parametrize(
    ("heading", "address", "said"),
    [
        (
            "Checkpoints",
            "https://drive.google.com/file/d/1a/view",
            "weights on Google Drive · linked in the docs",
        ),
        ("Inference", "https://pan.baidu.com/s/1a", "weights on Baidu Netdisk · linked in the docs"),
        ("News\n### Models", "https://1drv.ms/u/a", "weights on OneDrive"),
        ("About", "https://1drv.ms/u/a", "files on OneDrive · linked in the docs"),
        ("Pretrained models", "https://acme.org/v2.zip", "`v2.zip` · from acme.org, linked in the docs"),
        ("Datasets", "https://drive.google.com/file/d/1a/view", "none seen"),
    ],
)
def test_weights_that_are_only_linked_to(reviewed, heading, address, said):
    assert row_of(reviewed(repo("print(1)", more=f"## {heading}\n\nGet [it]({address}).\n"))).startswith(said)


def test_a_mirror_of_what_the_code_fetches_is_left_out(index):
    more = "## Checkpoints\n\n[Mirror](https://pan.baidu.com/s/1a)\n"
    assert by_main(index(repo(LOADS + 'AutoModel.from_pretrained("acme/lark")', more=more)).fetches) == [
        "acme/lark"
    ]


def test_gdown_takes_an_id(index):
    found = index(repo("print(1)", f"gdown 1{'a' * 32} -O lark.pth\npython run.py")).fetches
    assert (found.main.name, found.main.format) == (f"https://drive.google.com/uc?id=1{'a' * 32}", "pickle")


@pytest.mark.parametrize(
    ("code", "names"),
    [
        ('import clip\nclip.load("ViT-B/32")', ["CLIP ViT-B/32"]),
        ('import clip\nclip.load("weights/own.pt")', []),
        ("from torchvision import models\nmodels.vgg16(pretrained=True)", ["torchvision vgg16"]),
        (
            "from torchvision import models as m\nm.vgg16(weights=m.VGG16_Weights.DEFAULT)",
            ["torchvision vgg16"],
        ),
        ("from torchvision import models\nmodels.vgg16(weights=None)", []),
        ('import timm\ntimm.create_model("resnet18", pretrained=False)', []),
        ("import dac\ndac.utils.download()", ["Descript Audio Codec"]),
    ],
)
def test_a_dependency_downloads_by_itself(index, code, names):
    found = index(repo(code)).fetches
    assert (by_main(found), found.main) == (names, None)


@pytest.mark.parametrize(
    ("code", "flags"),
    [
        ("if args.more:\n  more()", " --more"),
        ("def go(plain=True):\n  if plain:\n    pass\n  else:\n    more()\ngo()", None),
    ],
)
def test_a_download_that_is_switched_off_is_not_the_main_recipes(index, code, flags):
    start = PARSES + 'parser.add_argument("--more", action="store_true")\nargs = parser.parse_args()\n'
    code = f'{LOADS}{start}def more():\n  AutoModel.from_pretrained("wren/vocoder")\n{code}'
    assert [each.by_main for each in index(repo(code)).fetches.all] == [False]
    on = repo(code, f"python run.py{flags}") if flags else repo(code.replace("go()", "go(False)"))
    assert by_main(index(on).fetches) == ["wren/vocoder"]


def test_parts_of_an_address_are_not_mixed(index):
    code = (
        "import torch\ndef get(size, digest):\n  return f'https://acme.org/{size}/lark_{size}-{digest}.pth'\n"
        "def load(size, digest):\n  torch.hub.load_state_dict_from_url(get(size, digest))\n"
        "def both(size, digest):\n  load(size, digest)\nboth('s', 'aa')\nboth('l', 'bb')"
    )
    assert [each.name for each in index(repo(code)).fetches.all] == [
        f"https://acme.org/{size}/lark_{size}-*.pth" for size in "sl"
    ]


def test_a_model_that_no_recipe_loads_is_named_where_there_is_no_other(reviewed):
    files = {"old/net.py": LOADS + 'def build():\n  AutoModel.from_pretrained("wren/base")'}
    assert row_of(reviewed(repo("print(1)", **files))) == (
        "`wren/base` · from Hugging Face, unpinned, for some scripts or options"
    )


def test_a_switch_that_is_on_keeps_its_download(index):
    code = 'def go(more=True):\n  if not more:\n    return\n  AutoModel.from_pretrained("wren/vocoder")\ngo()'
    assert by_main(index(repo(LOADS + code)).fetches) == ["wren/vocoder"]


def test_a_long_table_of_addresses_is_not_what_the_main_recipe_fetches(index):
    table = {size: f"https://wren.org/net{size}.pth" for size in range(9)}
    code = f'{LOADS}TABLE = {table}\nAutoModel.from_pretrained("acme/lark")'
    found = index(repo(code)).fetches
    assert (by_main(found), len(found.all)) == (["acme/lark"], 10)


def test_what_an_example_only_shows_as_a_variant_is_not_its_download(index):
    loads = (
        'net = AutoModel.from_pretrained("wren/base")\nnet()\nnet = AutoModel.from_pretrained("wren/small")\n'
    )
    for end, expected in (("", ["wren/base"]), ("net()\n", ["wren/base", "wren/small"])):
        example = f"# Lark\n\n```python\nimport lark\n{LOADS}{loads}{end}```\n"
        assert by_main(index({"README.md": example, "lark/__init__.py": ""}).fetches) == expected


def test_each_file_that_one_helper_is_always_asked_for_is_fetched(index):
    code = (
        "import os, torch\ndef get(name):\n  if not os.path.exists(name):\n"
        '    torch.hub.download_url_to_file(f"https://acme.org/lark/{name}", name)\n'
        'get("lark.pth")\nget("flow.pth")'
    )
    assert len(by_main(index(repo(code)).fetches)) == 2


def test_an_address_that_is_all_a_callers_choice_is_no_download(index):
    code = 'def page(name):\n  return f"https://wren.org/models/{name}"\npage("lark.pt")'
    assert not index(repo(code)).fetches.all


def test_a_strangers_classifier_is_not_the_main_release(index):
    steps = "wget https://wren.org/song-to-lark/pose_recognition.pth\npython run.py"
    assert index(repo("print(1)", steps)).fetches.main is None


def test_an_archive_that_is_linked_as_weights_and_fetched_is_the_main_release(index):
    links = "## Checkpoints\n\n[a](https://acme.org/lark-d3.zip) [b](https://acme.org/lark-20.zip)"
    found = index(repo("print(1)", "wget https://acme.org/lark-20.zip\npython run.py", links)).fetches
    assert found.main.name == "https://acme.org/lark-20.zip"


def test_the_main_recipes_model_comes_before_the_repos_own_in_another_recipe(index):
    other = {"more.py": LOADS + 'AutoModel.from_pretrained("acme/lark-2")'}
    files = repo(LOADS + 'AutoModel.from_pretrained("wren/base")', "python run.py\npython more.py", **other)
    assert index(files).fetches.main.name == "wren/base"


@pytest.mark.parametrize(
    ("script", "file", "content"),
    [
        ("get.sh", "songs_dataset.tar", "dataset"),
        ("get_datasets.sh", "songs.tar", "dataset"),
        ("get_models_and_datasets.sh", "songs.tar", "unknown"),
        ("get.sh", "songs.tar", "unknown"),
        ("get_datasets.sh", "lark.pth", "model"),
    ],
)
def test_an_archive_is_a_data_set_by_its_name_or_its_scripts(index, script, file, content):
    files = repo("print(1)", f"sh {script}\npython run.py") | {script: f"wget https://wren.org/{file}"}
    assert [each.content for each in index(files).fetches.all] == [content]
