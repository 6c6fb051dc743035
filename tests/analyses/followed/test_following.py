import pytest

from tests.model_libraries import DIFFUSERS, readme, transformers
from valhalla.analyses.followed.names import likeliest
from valhalla.analyses.gpu_gates.targets import machines_for
from valhalla.report.answers.followed import rows
from valhalla.report.pages import page
from valhalla.scan.cache import FactCache

SERVED = (
    "Use `vllm<0.3`.\n\n```sh\nvllm serve acme/Wren2-8B{}\n"
    "python -m sglang.launch_server --model-path acme/Wren2-8B\n```"
)
CONFIG = {"config.json": {"model_type": "wren", "architectures": ["WrenForCausalLM"]}}


def taken(part):
    return {each.gpu: (each.attention.value.text, each.dtype.value.text) for each in part.on_gpus}


def test_a_name_leads_to_the_family_its_twin_and_its_tokenizer(followed):
    review = followed(readme("acme/Wren2-30B-A3B-Instruct", more=SERVED.format("")))
    part = review.followed[0]
    assert (part.package, part.version) == ("transformers", "5.0")
    assert [(f.name, f.is_assumed, f.first_release) for f in part.families] == [
        ("wren2_moe", True, "4.2"),
        ("wren2", True, "4.2"),
    ]
    assert [path.removeprefix("transformers/models/") for path in part.paths] == [
        "wren/tokenization_wren.py",
        "wren2/configuration_wren2.py",
        "wren2/modeling_wren2.py",
        "wren2_moe/configuration_wren2_moe.py",
        "wren2_moe/modeling_wren2_moe.py",
    ]
    assert (
        "(assumed from the name), reviewed apart in transformers 5.0"
        in review.target.model_evidence.message.text
    )
    assert review.followed[1].paths == ("vllm/model_executor/models/wren2.py",)  # transformers runs the twin
    assert taken(review.followed[1])["T4"] == ("TRITON_ATTN", "falls back to float16")
    assert [(each.package, each.reason.text) for each in review.unfollowed] == [
        ("sglang", "its newest release has no `wren2_moe`")
    ]


def test_the_part_is_judged_apart_from_the_repo(followed, reviewed):
    review, alone = followed(readme()), reviewed(readme())
    part = review.followed[0]
    rules = {finding.rule: finding for finding in part.findings}
    assert "import-broken" not in rules
    assert str(rules["swallowed-exception"].location) == "transformers/models/wren2/modeling_wren2.py:14"
    assert [d for d, score in part.score.dimensions.items() if score is None] == ["dependencies", "testing"]
    assert (review.score, review.findings) == (alone.score, alone.findings)
    for template in ("report.md.jinja", "report.html.jinja"):
        text = page(template, review)
        assert "transformers 5.0: transformers/models/wren2/modeling_wren2.py:14" in text
        assert "the model's own code" not in text.replace("&#39;", "'")


def test_the_config_outranks_the_class_and_the_class_the_name(followed, release):
    by_config = followed(readme(loader="Wren2MoeForCausalLM"), model=release(CONFIG)).followed[0]
    by_class = followed(readme(loader="Wren2MoeForCausalLM")).followed[0]
    assert [(f.name, f.basis) for part in (by_config, by_class) for f in part.families] == [
        ("wren", "config"),
        ("wren2_moe", "class"),
    ]


def test_a_class_that_no_release_has_leaves_the_name(followed):
    assert followed(readme(loader="Wren2Preview")).followed[0].families[0].basis == "name"


def test_docs_that_only_serve_lead_to_their_script_too(followed):
    script = "from transformers import AutoModel\n\nAutoModel.from_pretrained(PATH).generate()\n"
    review = followed({"README.md": f"# Wren\n\n{SERVED.format('')}\n"} | {"inference/chat.py": script})
    assert [part.package for part in review.followed] == ["transformers", "vllm", "sglang"]
    review = followed({"README.md": "# Wren\n\n```sh\nvllm serve acme/Wren2-30B-A3B\n```\n"})
    assert [(p.package, bool(p.paths), bool(p.on_gpus)) for p in review.followed] == [
        ("transformers", True, False),
        ("vllm", False, True),
    ]
    assert "no file of its own" in page("report.md.jinja", review)


def test_a_branch_between_classes_names_none(followed):
    script = (
        "import sys\nfrom transformers import Wren2ForCausalLM, WrenForCausalLM\n\nif sys.argv[1:]:\n"
        '    WrenForCausalLM.from_pretrained("acme/Wren2-8B")\nelse:\n'
        '    Wren2ForCausalLM.from_pretrained("acme/Wren2-8B")\n'
    )
    (part,) = followed({"README.md": "```sh\npython run.py\n```\n", "run.py": script}).followed
    assert (part.families[0].name, taken(part)["T4"]) == ("wren2", ("unknown", "unknown"))


@pytest.mark.parametrize("is_listed_as_dropped", [True, False])
def test_vllm_has_dropped_only_what_it_says(followed, index_server, is_listed_as_dropped):
    dropped = "_PREVIOUSLY_SUPPORTED_MODELS = {'Wren2ForCausalLM': '0.3'}\n" * is_listed_as_dropped
    index_server.wheel("vllm", "0.4", {"vllm/model_executor/models/registry.py": dropped})
    review = followed(readme(more="```sh\nvllm serve acme/Wren2-8B\n```"))
    assert [part.families[0].last_release for part in review.followed[1:]] == ["0.3"] * is_listed_as_dropped
    assert [f.subject for f in review.findings if f.rule == "model-unsupported"] == [
        "vllm"
    ] * is_listed_as_dropped


def test_the_hub_gives_the_type_of_a_release_that_is_not_read(followed, hub):
    hub.models["acme/Wren2-8B"] = {"gated": "manual", "config": {"model_type": "wren"}}
    assert [(f.name, f.is_assumed) for f in followed(readme()).followed[0].families] == [("wren", False)]


def test_what_each_gpu_takes(followed, release):
    model = release({"config.json": {"model_type": "wren2", "architectures": ["Wren2ForCausalLM"]}})
    library, vllm, sglang = followed(readme(more=SERVED.format("")), model=model).followed
    assert taken(library)["T4"] == ("sdpa, no FlashAttention-2", "bfloat16, not native")
    assert taken(library)["A100"] == ("sdpa", "bfloat16")
    assert (vllm.version, vllm.families[0].first_release) == ("0.2", "0.2")
    assert "`vllm<0.3` admits" in vllm.assumptions[0].message.text
    assert taken(vllm)["T4"] == ("TRITON_ATTN", "falls back to float16")
    assert taken(vllm)["A100"] == ("FLASH_ATTN", "bfloat16")
    assert [taken(sglang)[gpu][1] for gpu in ("V100", "T4", "A100")] == [
        "refuses the GPU",
        "falls back to float16",
        "bfloat16",
    ]


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (readme(install="transformers==4.2"), ("sdpa, no FlashAttention-2", "float32")),
        (readme(), ("sdpa, no FlashAttention-2", "as released (bfloat16 is not native)")),
        (readme("acme/dodo", install="transformers==4.1"), ("eager, no FlashAttention-2", "float32")),
        (
            readme(arguments=', torch_dtype=torch.half, attn_implementation="flash_attention_2"'),
            ("flash_attention_2 fails", "float16"),
        ),
        (readme(arguments=").cuda().half("), ("sdpa, no FlashAttention-2", "float16")),
        (readme(arguments=", load_in_4bit=True"), ("sdpa, no FlashAttention-2", "unknown")),
        (readme(arguments=', model_kwargs={"dtype": "half"}'), ("sdpa, no FlashAttention-2", "float16")),
        (readme(arguments=", **options"), ("unknown", "unknown")),
        (readme(more=SERVED.format(" --dtype=bfloat16")), ("TRITON_ATTN", "bfloat16 fails")),
        (readme("acme/Wren-7B", more=SERVED.format("")), ("TRITON_ATTN", "falls back to float32")),
    ],
)
def test_the_recipe_and_the_release_of_the_library_decide(followed, files, expected):
    parts = followed(files, machines=machines_for(["T4"])).followed
    assert taken(parts[:2][-1]) == {"T4": expected}


@pytest.mark.parametrize("loader", ["HeronPipeline", "DiffusionPipeline"])
def test_a_pipeline_brings_its_components(followed, loader):
    files = readme("acme/Heron-1.5-dev", ", torch_dtype=torch.bfloat16", loader)
    (part,) = followed(files).followed
    assert part.paths == ("diffusers/models/heron.py", "diffusers/pipelines/pipeline_heron.py")
    assert (part.families[0].name, part.families[0].first_release) == ("HeronPipeline", "0.2")
    assert taken(part)["T4"] == ("sdpa", "bfloat16, not native")


@pytest.mark.parametrize(("name", "has_floor"), [("UNet2DModel", False), ("HeronTransformer2DModel", True)])
def test_a_building_block_gives_no_floor(followed, index_server, name, has_floor):
    files = {
        "diffusers/__init__.py": f"from .models.net import {name}\n",
        "diffusers/models/net.py": f"class {name}:\n    size = 1\n",
    }
    index_server.wheel("diffusers", "0.3", DIFFUSERS | files)
    review = followed(
        {"README.md": f"```python\nimport diffusers\ndiffusers.{name}.from_pretrained('a/b')\n```"}
    )
    assert review.followed
    assert any(row.label.text == "Model needs" for row in rows(review)) is has_floor


@pytest.mark.parametrize(("release", "names"), [("tuned-wren-base-cased", ["wren"]), ("tuned-wren-big", [])])
def test_a_name_may_end_with_that_of_its_base(followed, index_server, release, names):
    config = "class WrenConfig:\n    '''As [acme/wren-base-cased](https://huggingface.co/acme/wren-base-cased).'''\n"
    files = transformers("wren") | {"transformers/models/wren/configuration_wren.py": config}
    index_server.wheel("transformers", "5.1", files)
    assert [part.families[0].name for part in followed(readme(f"lab/{release}")).followed] == names


NETWORK = "from torch import nn\n\nclass WrenNet(nn.Module):\n    def forward(self, x):\n        return x\n"


@pytest.mark.parametrize(("code", "paths"), [(NETWORK, [("wren_tts/net.py",)]), ("class WrenNet: ...\n", [])])
def test_a_shell_over_its_own_package(followed, index_server, write_repo, code, paths):
    index_server.wheel(
        "wren-tts", "1.0", {"wren_tts/__init__.py": "from .net import WrenNet\n", "wren_tts/net.py": code}
    )
    text = "# Wren\n\n```sh\npip install wren-tts\n```\n\n"
    text += "```python\nfrom wren_tts import WrenNet\n\nWrenNet()\n```\n"
    review = followed(write_repo({"wren/README.md": text}) / "wren")
    assert [part.paths for part in review.followed] == paths
    assert review.target.model_home == ("package" if paths else "unknown")


def test_own_and_remote_models_are_not_followed(followed, release):
    own = {
        "README.md": "# Wren\n\n```sh\npython run.py\nvllm serve acme/Wren2-8B\n```\n",
        "run.py": NETWORK + "\nWrenNet()\n",
    }
    remote = readme(arguments=", trust_remote_code=True")
    assert [followed(files).followed for files in (own, remote)] == [(), ()]
    assert (
        followed(remote, model=release(CONFIG)).target.model_home == "transformers"
    )  # it has no code to trust


def test_a_failing_index_costs_one_part(followed, index_server):
    index_server.uploads["vllm-0.2-py3-none-any.whl"].status = 403
    review = followed(readme(more=SERVED.format("")))
    assert [part.package for part in review.followed] == ["transformers", "sglang"]
    assert [(each.package, each.is_passing) for each in review.unfollowed] == [("vllm", True)]
    assert "403" in review.unfollowed[0].reason.text
    assert review.starts.interruption is None


def test_a_part_is_reviewed_once(followed, tmp_path, monkeypatch):
    first = followed(readme(), store=FactCache(tmp_path))
    monkeypatch.delattr("valhalla.scan.libraries.LibraryReader.fragment")
    assert followed(readme(), store=FactCache(tmp_path)).followed == first.followed != ()


EXAMPLES = {
    "lark": ["acme/Lark-2-7b-hf"],
    "lark4": [],
    "tern2": [],
    "tern2_5_vl": ["acme/Tern2-VL-7B"],
    "tern2_vl": ["acme/Tern2-VL-7B"],
    "kite4": [],
    "kite4_moe": ["acme/Kite-4.5"],
    "swift": ["acme/swift-3.0-8b"],
    "rook4": [],
    "rook5_moe": [],
    "swiftmoe": [],
    "swift4_vision": [],
    "owl": ["acme/owl-tiny"],
}


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("meta-lark/Meta-Lark-3.1-8B-Instruct", ("lark", False)),
        ("acme/Tern2.5-VL-72B-Instruct", ("tern2_5_vl", True)),
        ("acme/Tern2-VL-2B", ("tern2_vl", True)),
        ("acme/Tern2.5-Coder-7B", ("tern2", False)),
        ("acme/Kite-4.5-Air", ("kite4_moe", True)),
        ("acme/owl-large-v3", ("owl", True)),
        ("acme/swift-3.0-1b-a400m-instruct", ("swiftmoe", False)),
        ("acme/Rook5-1B", None),
        ("acme/Tern3-8B", None),
        ("acme/Tern-7B", None),
        ("acme/Owlet-1B", None),
    ],
)
def test_names(name, expected):
    assert likeliest(name, EXAMPLES) == expected
