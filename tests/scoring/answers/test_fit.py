"""What the main recipe needs, and whether a GPU has it."""

import json

import pytest

from valhalla import render_report
from valhalla.analyses.gpu_gates.targets import machines_for
from valhalla.records.answers.fit import FitState
from valhalla.report.answers import fit as wording
from valhalla.report.answers.row import Tone
from valhalla.scoring.answers.fit import fit_of, memory_of
from valhalla.team.quotations import without_snippets

YES, NO, UNKNOWN = FitState
SIZES = "Wren-1B needs 5GB VRAM, while Wren-7B needs 18GB VRAM."
ROWS = "| Name | VRAM |\n|-|-|\n| swift | 5GB |\n| deep | 18GB |"


def project(text="", command="python run.py", code="print(1)", **files):
    readme = f"# Wren\n\n## Usage\n\n```sh\n{command}\n```\n\n## Notes\n\n{text}\n"
    return {"README.md": readme, "run.py": f"import torch\n{code}\n"} | files


@pytest.fixture
def fit(index):
    return lambda files, *gpus, **options: fit_of(index(files, **options), machines_for(gpus))


def states(found):
    return [each.state for each in found.gpus]


@pytest.mark.parametrize(
    ("text", "command", "memory", "on_t4", "on_l4"),
    [
        ("", "", (), UNKNOWN, UNKNOWN),
        ("It needs 12GB VRAM.", "", (12,), YES, YES),
        ("It needs a GPU with at least 24GB.", "", (24,), NO, YES),
        ("Its peak VRAM is 23.4GB.", "", (23.4,), NO, UNKNOWN),
        ("We recommend 20GB of VRAM.", "", (20,), UNKNOWN, YES),
        ("Training needs 80GB of VRAM.", "", (80,), UNKNOWN, UNKNOWN),
        ("Speed was measured on an A100 40GB.", "", (), UNKNOWN, UNKNOWN),
        (SIZES, "", (5, 18), UNKNOWN, YES),
        (SIZES, "--model acme/Wren-7B", (18,), NO, YES),
        (SIZES, "--model acme/wren_1b", (5,), YES, YES),
        (SIZES, "--model acme/Wren-70B", (5, 18), UNKNOWN, UNKNOWN),
        ("Wren-7B needs 18GB VRAM.", "--model acme/Wren-70B", (18,), NO, UNKNOWN),
        ("wren-large needs 40GB VRAM.", "--model wren-tiny", (40,), UNKNOWN, UNKNOWN),
        ("VRAM:\n- 5 GB for Wren 1.5\n- 18 GB for Wren 1.6", "--model wren-1.6", (18,), NO, YES),
        (ROWS, "--model swift", (5,), YES, YES),
        (ROWS, "--model deep --prompt 'a swift fox'", (18,), NO, YES),
        ("It needs 9GB VRAM with int4.", "", (9,), UNKNOWN, UNKNOWN),
        ("It needs 30GB VRAM, or 9GB with int4.", "", (30,), NO, NO),
        ("It needs 30GB VRAM, or 9GB with int4.", "--int4", (9,), YES, YES),
        ("Long songs need 80GB VRAM. Short ones fit in a 16GB GPU.", "", (16, 80), UNKNOWN, UNKNOWN),
    ],
)
def test_the_figure_for_what_the_main_recipe_loads_decides(index, text, command, memory, on_t4, on_l4):
    repo = index(project(text, f"python run.py {command}"))
    assert (memory_of(repo), states(fit_of(repo, machines_for(["T4", "L4"])))) == (memory, [on_t4, on_l4])


def test_a_card_that_is_only_sold_as_that_size_fits_with_care(fit):
    narrow, roomy = fit(project("It needs at least 24GB VRAM."), "L4", "A40").gpus
    assert (narrow.has_caveat, roomy.has_caveat) == (True, False)
    assert "22.5 GiB usable" in narrow.reason.message.text


@pytest.mark.parametrize(("page", "state"), [("docs/install.md", NO), ("ports/trt/README.md", UNKNOWN)])
def test_a_linked_page_counts_unless_it_is_a_side_tools(fit, page, state):
    files = project(f"See [more]({page}).") | {page: "It needs 24GB VRAM."}
    assert states(fit(files, "T4")) == [state]


@pytest.mark.parametrize(
    ("code", "state"),
    [
        ("torch.ones(1).cuda()", NO),
        ("device = torch.device('cuda:0')\ntorch.ones(1).to(device)", NO),
        ("torch.ones(1, device='cuda')", NO),
        ("torch.ones(1).to('cuda' if torch.cuda.is_available() else 'cpu')", UNKNOWN),
        ("print(1)", UNKNOWN),
    ],
)
def test_only_the_main_recipe_makes_a_repo_cuda_only(fit, code, state):
    files = project(command="python run.py\npython export.py", code=code)
    found = fit(files | {"export.py": "import torch\ntorch.ones(1).cuda()"}, "CPU")
    assert (states(found), bool(found.needs)) == ([state], state is NO)


@pytest.mark.parametrize(("method", "state"), [("forward", UNKNOWN), ("__init__", NO)])
def test_a_recipe_that_picks_its_device_outweighs_a_forward_that_it_may_never_call(fit, method, state):
    code = "from net import Net\ndevice = 'cuda' if torch.cuda.is_available() else 'cpu'\nNet().to(device)"
    net = f"import torch\nclass Net(torch.nn.Module):\n    def {method}(self):\n        torch.ones(1).cuda()"
    assert states(fit(project(code=code) | {"net.py": net}, "CPU")) == [state]


@pytest.mark.parametrize(
    ("code", "state", "words"),
    [
        ("import flash_attn\nflash_attn.flash_attn_func(1)", NO, "needs Ampere or later"),
        ("torch.ones(1).to(torch.bfloat16)", YES, "bf16 is not native there"),
    ],
)
def test_a_feature_on_the_path_bears_on_an_older_card(fit, code, state, words):
    old, new = fit(project("It needs 8GB VRAM.", code=code), "T4", "L4").gpus
    assert (old.state, words in old.reason.message.text) == (state, True)
    assert (new.state, new.has_caveat) == (YES, False)


@pytest.mark.parametrize(("mark", "state"), [("", NO), ("# ", UNKNOWN)])
def test_the_readmes_example_may_ask_for_flash_attention(fit, mark, state):
    example = f"""```python
from transformers import AutoModel
AutoModel.from_pretrained(
    "acme/wren",
    {mark}attn_implementation="flash_attention_2",
)
```"""
    assert states(fit({"README.md": example}, "T4")) == [state]


@pytest.mark.parametrize(("call", "memory"), [("eval()", (30,)), ("enable_cpu_offload()", (9,))])
def test_an_example_names_its_size_and_its_options(index, call, memory):
    session = f">>> import wren\n>>> net = wren.load('acme/Wren-7B')\n>>> net.{call}\nall is ready now"
    sizes = "Wren-7B needs 30GB VRAM, or 9GB with offload.\n\nWren-1B needs 4GB VRAM."
    assert memory_of(index({"README.md": f"```python\n{session}\n```\n\n{sizes}"})) == memory


def test_a_generation_that_the_docs_ask_for_warns(fit):
    old, new = fit(project("It needs 8GB VRAM. It requires an Ampere GPU or newer."), "T4", "L4").gpus
    assert [(each.state, each.has_caveat) for each in (old, new)] == [(YES, True), (YES, False)]


def test_memory_alone_is_no_plain_yes_for_an_amd_card(fit):
    found = fit(project("It needs 8GB VRAM."), "MI300X", "H100")
    assert [(each.state, each.has_caveat) for each in found.gpus] == [(YES, True), (YES, False)]


def test_a_card_s_line_does_not_deny_a_figure_that_the_line_above_quotes(index):
    page = "# Wren\n\n```sh\npython run.py\n```\n\n## News\n- Wren now takes 4GB VRAM.\n"
    found = fit_of(index({"README.md": page, "run.py": "x = 1"}), machines_for(["T4"], None, []))
    assert "4GB" in found.reason.message.text
    assert found.gpus[0].reason.message.text.startswith("no figure is given for the main recipe")


def test_kernels_rule_a_card_out_and_prove_no_fit(fit):
    new, old = fit(project(**{"requirements.txt": "torch==2.1.0"}), "RTX 5090", "T4").gpus
    assert (new.state, old.state) == (NO, UNKNOWN)
    assert old.reason.message.text == "no memory is stated; torch 2.1.0 for CUDA 12.1 has kernels for it"


@pytest.mark.parametrize(
    ("dtype", "command", "state"),
    [
        ("bfloat16", "python run.py", NO),
        ("float32", "python run.py", UNKNOWN),
        ("bfloat16", "python run.py --load-4bit", UNKNOWN),
        ("bfloat16", "torchrun --nproc-per-node 2 run.py", UNKNOWN),
    ],
)
def test_weights_larger_than_the_card_rule_it_out(fit, release, dtype, command, state):
    listed = json.dumps({"metadata": {"total_size": 20 * 2**30}, "weight_map": {"w": "a.safetensors"}})
    model = release({"config.json": {"torch_dtype": dtype}, "model.safetensors": None})
    model["model.safetensors.index.json"] = listed
    assert states(fit(project(command=command), "T4", "A100", model=model)) == [state, UNKNOWN]


def test_small_weights_are_told_and_prove_no_fit(fit, release):
    listed = json.dumps({"metadata": {"total_size": 2 * 2**30}, "weight_map": {"w": "a.safetensors"}})
    model = release({"model.safetensors": None}) | {"model.safetensors.index.json": listed}
    (found,) = fit(project(), "T4", model=model).gpus
    assert (found.state, "2.0 GiB or more, of its 15 GiB" in found.reason.message.text) == (UNKNOWN, True)


def test_the_launcher_gives_the_number_of_gpus(fit):
    found = fit(project(command="torchrun --nnodes 2 --nproc_per_node=8 run.py"))
    assert (found.least.text, str(found.reason.location)) == ("16 GPUs", "README.md:6")


def test_reports_name_the_gpu_first_and_in_their_hardware_section(reviewed):
    files = project("Wren needs 24GB VRAM.")
    review = reviewed(files, machines=machines_for(["T4"]))
    assert [(row.key, row.tone) for row in wording.rows(review)] == [
        ("hardware", Tone.PLAIN),
        ("gpu:T4", Tone.FAILS),
    ]
    first, _, section = render_report(review, "markdown").partition("## On your hardware")
    assert ["does not fit" in part and "T4" in part for part in (first, section)] == [True, True]
    assert review.score == reviewed(files).score
    assert ["Wren needs" in render_report(r, "json") for r in (review, without_snippets(review))] == [
        True,
        False,
    ]


@pytest.mark.parametrize(
    ("text", "least", "reason"),
    [
        ("## Requirements\n- A CUDA-capable GPU", "needs a GPU", "no GPU memory is stated"),
        ("It also runs on a CPU.", "can run on a CPU", "no GPU memory is stated"),
        ("We recommend using a GPU.", "a GPU is recommended", "no GPU memory is stated"),
        ("We recommend a GPU with 8 GB of memory.", "8 GB of GPU memory recommended", "We recommend"),
        ("## News\n- Wren now takes 4GB VRAM.", None, "only the news gives a figure"),
        ("| Device | Peak RSS |\n|-|-|\n| GPU | 2 GB |", None, "state no GPU memory"),
    ],
)
def test_what_comes_nearest_to_a_need(index, text, least, reason):
    fit = fit_of(
        index({"README.md": f"# Wren\n\n```sh\npython run.py\n```\n\n{text}\n", "run.py": "x = 1"}), []
    )
    assert (fit.least and fit.least.text) == least and reason in fit.reason.message.text


@pytest.mark.parametrize(
    ("text", "least"),
    [
        ("### Docker\n\nYou need a machine with an NVIDIA GPU.", None),
        ("### GPU speed-up (optional)\n\nIt needs 40GB VRAM.", None),
        ("It runs in JAX.\n\nAverage time in seconds. The GPU is an A100 40GB.", None),
        ("Set-up: non-GPU.\n\n| Model | Memory usage |\n|-|-|\n| deep | 6.2GB |", None),
        ("It was tested on Linux and requires:\n\n* a CUDA GPU", "needs a GPU"),
        ("When running on CPU, pass `--threads`.", "can run on a CPU"),
        ("It is compatible with CPU and TPU.", "can run on a CPU"),
    ],
)
def test_only_what_is_said_of_the_code_itself_is_its_need(fit, text, least):
    found = fit(project(text), "T4")
    assert (found.least and found.least.text, states(found)) == (least, [UNKNOWN])


def test_a_translation_that_is_not_read_gives_no_figure(fit):
    assert fit(project("[JP](README_JP.md)") | {"README_JP.md": "16GB VRAM"}).least is None


def test_a_page_of_the_manual_is_quoted_and_decides_nothing(fit):
    found = fit(project() | {"docs/usage.md": "You need 40 GB of GPU memory."}, "T4")
    assert (str(found.reason.location), states(found)) == ("docs/usage.md:1", [UNKNOWN])


def test_a_card_with_no_room_to_spare_that_may_lack_a_kernel_is_unknown(fit):
    code = "from flash_attn import flash_attn_func\ndef go():\n  flash_attn_func()\nif torch.rand(1):\n  go()"
    assert states(fit(project("It runs within 16GB VRAM.", code=code), "T4")) == [UNKNOWN]
    assert states(fit(project("It runs within 16GB VRAM."), "T4")) == [YES]
