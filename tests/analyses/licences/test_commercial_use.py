"""Whether the code, the weights and the other models may be used commercially."""

import pytest
from identify.vendor.licenses import LICENSES

from valhalla.scoring.answers.commercial import commercial_of

TEXTS = dict(LICENSES)
MIT = TEXTS["MIT"]
RESEARCH = "Heron Research Licence\n\nWe grant you use of the work for research purposes only.\n"
CAPPED = (
    'Heron Community Licence\n\n"Materials" means the model weights and code.\n\nWe grant you their use.\n\n'
    "If you have more than 5 million monthly active users, you must ask us.\n"
)
LOADS = {
    "run.py": (
        "from transformers import AutoModel, AutoModelForCausalLM\n"
        'model = AutoModelForCausalLM.from_pretrained("acme/heron-7b")\n'
        'codec = AutoModel.from_pretrained("wren/otter-codec")\n'
    )
}


def page(text, heading="Licence"):
    return {"README.md": f"# Heron\n\n```sh\npython run.py\n```\n\n## {heading}\n\n{text}\n"}


def card(metadata, text=""):
    return {
        "README.md": f"---\n{metadata}\npipeline_tag: any\n---\n{text}",
        "model.safetensors": b"\0" * 5000,
    }


@pytest.fixture
def answer(index):
    return lambda files, **options: commercial_of(index(files, **options))


@pytest.fixture
def said(answer):
    def both(files, **options):
        found = answer(files, **options)
        return f"{found.code} {found.weights}"

    return both


def conditions(found, part):
    terms = (each for each in found.terms if each.part == part and each.counts)
    return {str(clause.condition): str(clause.location) for each in terms for clause in each.conditions}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("This project is under the MIT licence.", "yes unknown"),
        ("Heron is under the MIT licence. See [LICENSE](LICENSE).", "yes unknown"),
        ("Our code and checkpoints are under the MIT licence.", "yes yes"),
        ("The model code is under the MIT licence.", "yes unknown"),
        ("The weights are under [the same licence](LICENSE).", "yes yes"),
        ("The weights are under [their licence](https://example.org/wren/blob/main/LICENSE).", "yes unknown"),
        ("The code is MIT, while the weights are\nCC BY-NC 4.0 owing to the training data.", "yes no"),
        ("MIT for the code and CC-BY-NC-SA for the weights.", "yes no"),
        ("- Code: MIT\n- Weights: CC-BY-SA-4.0", "yes conditional"),
        ("### Weights\n\nCC-BY-NC-4.0", "yes no"),
        ("<p>The <b>weights</b> are under ＣＣ－ＢＹ－ＮＣ．</p>", "yes no"),
        ("The weights are under [these terms](https://creativecommons.org/licenses/by-nc/4.0/).", "yes no"),
        ("![](https://img.shields.io/badge/Model%20License-CC--BY--NC%204.0-red)", "yes no"),
        ("| Part | Licence |\n|---|---|\n| Code | MIT |\n| Weights | CC-BY-NC |", "yes no"),
        ("The weights are under the Otter Public License.", "yes unknown"),
        ("The weights are under a modified MIT licence.", "yes unknown"),
        ("The weights are under the Otter Research License.", "yes no"),
        ("The weights are under the Otter Public License, which allows commercial use.", "yes conditional"),
        ("The checkpoints follow the licence of their base model.", "yes conditional"),
        ("The weights are tuned from Wren, which is under Apache 2.0.", "yes unknown"),
        ("This project is subject to the Gemma Terms of Use.", "yes conditional"),
        ("The weights are CC-BY-NC, waived below $1M of revenue.", "yes conditional"),
        ("The weights' licence changed from CC-BY-NC to MIT.", "yes yes"),
        ("All our models except the largest are under Apache 2.0.", "yes conditional"),
        ("This repository may be used for non-commercial purposes only.", "no no"),
        ("The code is MIT. This project is for research use only.", "no no"),
        ("This project is under CC BY-NC 4.0.", "no no"),
        ("代码采用 MIT 协议，模型权重仅供学术研究，不得商用。", "yes no"),
        ("模型权重对学术研究开放，填写问卷登记后可免费商用。", "yes conditional"),
        ("代码与模型权重均依照 Apache-2.0 协议开源。", "yes yes"),
        ("代码采用 MIT 协议，数据集采用 CC BY-NC 4.0 协议。", "yes unknown"),
        ("The dataset used to train the model is under CC-BY-NC.", "yes unknown"),
        ("The testdata is for non-commercial use only.", "yes unknown"),
        ("The mesh code is adapted from Wren, which is under the GPL.", "yes unknown"),
        ("Wren is licensed under CC-BY-NC.", "yes unknown"),
        ("The weights are not covered by the MIT licence.", "yes unknown"),
        ("The weights are no longer available for commercial use.", "yes no"),
        ("The weights were previously MIT, and are now under CC-BY-NC.", "yes no"),
        ("The model is MIT, unlike those that are restricted to non-commercial use.", "yes yes"),
        ("Code: [MIT](LICENSE)<br>Model: Creative Commons Attribution-NonCommercial 4.0", "yes no"),
        ("### Model Licence\n\nThe weights are MIT.", "yes yes"),
        ("It comes with Apache-licensed weights.", "yes yes"),
        ("The weights are tuned from Wren, which is under the Llama 2 Community License.", "yes conditional"),
        (
            '<img alt="Code License"\n  src="a.svg"/>\n<img alt="Model License"\n  src="b.svg"/>',
            "yes unknown",
        ),
        ("Write to the Acme License desk.", "yes unknown"),
        ("This project is under the Acme Public License.", "unknown unknown"),
        ("For commercial cooperation, write to us.", "yes unknown"),
    ],
)
def test_what_the_licence_section_says(said, text, expected):
    assert said({"LICENSE": MIT} | page(text)) == expected


@pytest.mark.parametrize(
    ("heading", "text", "expected"),
    [
        ("Disclaimer", "The model is intended for research purposes only.", "yes unknown"),
        ("Disclaimer", "The samples above are for academic purposes only.", "yes unknown"),
        ("Disclaimer", "Do not use the model for fraud.", "yes unknown"),
        ("Disclaimer", "The model must not be used for commercial purposes.", "yes no"),
        ("免责声明", "本项目仅供学术研究，严禁用于商业用途。", "no no"),
        ("News", "The weights are released under CC-BY-NC.", "yes unknown"),
        ("Acknowledgements", "The Wren weights are licensed under CC-BY-NC.", "yes unknown"),
        ("Acknowledgements", "Our weights are licensed under CC-BY-NC.", "yes no"),
        ("About", "We publish three models. They are released under the MIT licence.", "yes yes"),
        ("About", "Our model beats commercial products. It comes from MIT.", "yes unknown"),
    ],
)
def test_what_other_sections_say(said, heading, text, expected):
    assert said({"LICENSE": MIT} | page(text, heading)) == expected


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({}, "unknown unknown"),
        ({"pyproject.toml": '[project]\nname = "heron"\nlicense = "MIT"\n'}, "yes unknown"),
        ({"LICENSE": RESEARCH}, "no unknown"),
        ({"LICENSE": CAPPED}, "conditional conditional"),
        ({"LICENSE": TEXTS["AGPL-3.0"]}, "conditional unknown"),
        ({"LICENSE": TEXTS["MPL-2.0"]}, "yes unknown"),
        ({"LICENSE": "Ask us."}, "unknown unknown"),
        ({"LICENSE": MIT, "MODEL_LICENSE": RESEARCH}, "yes no"),
        ({"LICENSE": MIT, "LICENSE.weights": RESEARCH}, "yes no"),
        ({"LICENSE-CODE": MIT, "LICENSE": CAPPED}, "yes conditional"),
        ({"LICENSE": MIT, "checkpoints/LICENSE": RESEARCH}, "yes no"),
        ({"LICENSE": MIT, "DATA_LICENSE": RESEARCH, "LICENSE_wren": RESEARCH}, "yes unknown"),
        ({"LICENSE": MIT, "MODEL_LICENSE.pdf": b"%PDF"} | page("The weights are MIT."), "yes unknown"),
        ({"LICENSE": f"{MIT}\nThe weights are for non-commercial use only.\n"}, "yes no"),
        ({"LICENSE": "The code is under the MIT licence.\nThe weights are under CC BY-NC 4.0.\n"}, "yes no"),
        ({"LICENSE": f"Acme is glad to share Heron with the world.\n\n{MIT}"}, "yes unknown"),
        (
            {"LICENSE": f"{MIT}\nYou must show our name.\n"} | page("The weights are MIT."),
            "conditional conditional",
        ),
        ({"LICENSE": f"{MIT}\nYou must pay us a fee.\n"}, "conditional unknown"),
        ({"LICENSE": f"{MIT}\nThird-party notices\n\n{RESEARCH}"}, "conditional unknown"),
        ({"LICENSE": f"{MIT}\nIt may contain third party code:\n\nYou may find wren online."}, "yes unknown"),
        ({"LICENSE": RESEARCH} | page("The code is under the MIT licence."), "no unknown"),
        (
            {"LICENSE": TEXTS["GPL-3.0"]} | page("Commercial use requires a paid licence."),
            "conditional unknown",
        ),
    ],
    ids=range(22),
)
def test_what_files_say(said, files, expected):
    assert said({"run.py": ""} | files) == expected


def test_each_condition_is_cited_at_its_clause(answer):
    files = {"LICENSE": TEXTS["AGPL-3.0"], "MODEL_LICENSE": CAPPED}
    found = answer(files | page("For commercial use of the weights, fill in our form."))
    assert conditions(found, "weights") == {"user-cap": "MODEL_LICENSE:7", "registration": "README.md:9"}
    line = int(conditions(found, "code")["network-copyleft"].partition(":")[2])
    assert "Remote Network" in TEXTS["AGPL-3.0"].split("\n")[line - 1]


@pytest.mark.parametrize(
    ("small", "large", "loads", "expected"),
    [
        ("MIT", "CC-BY-NC", LOADS, "no"),
        ("MIT", "CC-BY-NC", {}, "conditional"),
        ("CC-BY-NC", "MIT", LOADS, "conditional"),
        ("CC-BY-NC", "CC-BY-NC", {}, "no"),
        ("Apache 2.0", "MIT", LOADS, "yes"),
    ],
)
def test_models_with_terms_of_their_own(answer, small, large, loads, expected):
    table = f"| Model | Licence |\n|---|---|\n| Heron-1B | {small} |\n| Heron-7B | {large} |"
    assert answer(page(table, "Models") | loads).weights == expected


def test_offline_other_models_are_unknown_unless_the_docs_say(answer):
    assert answer(page("MIT")).other_models is None
    assert answer(page("Our weights are MIT.") | LOADS).other_models == "unknown"
    found = answer(page("Our weights are MIT. The Otter model is for non-commercial use only.") | LOADS)
    assert (found.weights, found.other_models) == ("yes", "no")


@pytest.mark.parametrize(
    ("metadata", "expected", "asked"),
    [
        ({"license": "apache-2.0"}, "yes", set()),
        ({"license": "llama3.1"}, "conditional", {"user-cap", "use-restrictions"}),
        ({"license": "other", "license_name": "heron-non-commercial"}, "no", {"non-commercial"}),
        ({"license": "other", "license_name": "heron"}, "unknown", {"unread"}),
        ({"license": "mit", "license_name": "modified-mit"}, "unknown", {"unread"}),
        ({"license": "mit", "base_model": "wren/base"}, "no", {"base-model", "non-commercial"}),
        ({}, "unknown", set()),
    ],
)
def test_the_hubs_tags(answer, hub, metadata, expected, asked):
    hub.models["acme/heron-7b"] = {"cardData": metadata}
    hub.models["wren/base"] = {"cardData": {"license": "cc-by-nc-4.0"}}
    hub.models["wren/otter-codec"] = {"cardData": {"license": "mit"}, "gated": "auto"}
    found = answer({"LICENSE": MIT} | page("MIT") | LOADS)
    assert (found.weights, set(conditions(found, "weights"))) == (expected, asked)
    assert (found.other_models, set(conditions(found, "other model"))) == ("yes", {"gated"})


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (card("license: mit"), "unknown yes"),
        (card("license: mit") | {"modeling.py": "x = 1\n"}, "yes yes"),
        (card("license: cc-by-nc-4.0") | {"modeling.py": "x = 1\n", "LICENSE-CODE": MIT}, "yes no"),
        (card("license: mit") | {"LICENSE": RESEARCH}, "unknown no"),
        (card("license: other") | {"LICENSE": CAPPED}, "unknown conditional"),
        (card("license: other"), "unknown unknown"),
        (card("license: mit", "## Licence\n\nFor non-commercial use only.\n"), "unknown no"),
    ],
    ids=range(7),
)
def test_a_release(said, files, expected):
    assert said(files) == expected


def test_a_joined_release_is_cited_in_the_model(answer):
    found = answer({"LICENSE": MIT} | page("The weights are MIT."), model=card("license: cc-by-nc-4.0"))
    assert (found.code, found.weights) == ("yes", "no")
    assert conditions(found, "weights")["non-commercial"].endswith("README.md:2")
    assert conditions(found, "weights")["non-commercial"] != "README.md:2"


@pytest.mark.parametrize(
    ("before", "after", "is_worse"),
    [
        (MIT, RESEARCH, True),
        (RESEARCH, MIT, False),
        (MIT, "Ask us.", True),
        (CAPPED, f"\n\n{CAPPED}", False),
        (CAPPED, f"{CAPPED}\nIt does not apply in the European Union.\n", True),
    ],
    ids=range(5),
)
def test_a_change_for_the_worse(answer, before, after, is_worse):
    old, new = (answer({"LICENSE": text}).standings()["code", None] for text in (before, after))
    assert new.is_worse_than(old) is is_worse


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("The code and the checkpoints are released for academic use.", "no no"),
        ("The weights are free for research purposes. Commercial use is also allowed.", "yes unknown"),
        ("Any commercial use should get our written permission.", "no no"),
        ("The weights may not be used for profit.", "yes no"),
        ("The weights follow the license of FLUX.1-dev.", "yes no"),
        ("The code and models (excluding the GIF files) are under the MIT License.", "yes yes"),
        ("You accept the code and the model under MIT and OpenRAIL-M respectively.", "yes conditional"),
        ('Software under the GPL is given on an "AS IS" BASIS.', "yes unknown"),
    ],
)
def test_terms_in_other_words(said, text, expected):
    assert said({"LICENSE": MIT, **LOADS, **page(text)}) == expected


def test_weights_in_the_repo_are_under_its_licence(said):
    assert said({"LICENSE": MIT, "run.py": "x = 1", "heron/net.onnx": b"\0" * 200_000}) == "yes yes"
    assert said({"LICENSE": MIT, "run.py": "x = 1", "tests/net.onnx": b"\0" * 200_000}) == "yes unknown"


def test_a_package_limits_the_models_that_it_downloads(answer):
    code = "from insightface.app import FaceAnalysis\nFaceAnalysis()\n"
    assert answer({"LICENSE": MIT, "run.py": code, **page("MIT")}).other_models == "no"


PROPRIETARY = "# Copyright Wren Ltd. Any use without a valid\n# licence is prohibited.\nSIZE = 1\n"


@pytest.mark.parametrize(
    ("part", "code", "expected"),
    [
        ({"mesh/prior.py": PROPRIETARY}, "import mesh.prior", "conditional"),
        ({"mesh/prior.py": "SIZE = 1", "mesh/LICENSE": RESEARCH}, "import mesh.prior", "conditional"),
        ({"mesh/prior.py": PROPRIETARY}, "print(1)", "yes"),
    ],
)
def test_a_stricter_part_counts_where_a_recipe_runs_it(answer, part, code, expected):
    found = answer(page("") | part | {"LICENSE": MIT, "run.py": code})
    assert found.code == expected
    assert ("third-party" in conditions(found, "code")) == (expected == "conditional")


@pytest.mark.parametrize(("name", "expected"), [("Wre Otter", "no"), ("Finch Otter", "unknown")])
def test_a_model_may_be_named_with_its_maker(answer, name, expected):
    assert answer(LOADS | page(f"{name} is for non-commercial use.", "Notes")).other_models == expected


def test_a_link_to_another_models_licence_is_terms_that_were_not_read(answer):
    text = "Finch follows it as well but Otter follows [another licence](https://wren.org/LICENSE)."
    assert conditions(answer(LOADS | page(text)), "other model") == {"unread": "README.md:9"}


def test_a_ban_on_the_weights_covers_the_files_beside_them(answer):
    code = "".join(
        f'torch.hub.download_url_to_file("https://acme.org/v1/{n}.pth")\n' for n in ("heron", "flow")
    )
    files = {"run.py": f"import torch\n{code}"}
    assert answer(files | page("The weights are for research only.")).other_models == "no"
    assert answer(files | page("The weights are under the MIT licence.")).other_models == "unknown"


def test_a_but_that_opens_no_clause_changes_no_subject(said):
    text = "Our weights have terms, including but not limited to the Finch Terms and licences"
    assert said(page(f"{text} for base models (Llama community license).")).endswith("conditional")
