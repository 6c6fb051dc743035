"""fragile-version-check, hardware-unguarded, and the least hardware."""

import pytest

from valhalla.report.hardware import needs

RUN = "```\npython model.py\n```"


OPTIONAL = """import torch
try:
    from flash_attn import flash_attn_func
except ImportError:
    flash_attn_func = None
"""


def package(*lines, exported=True):
    body = "".join(f"        {line}\n" for line in lines)
    model = f"{OPTIONAL}class Net(torch.nn.Module):\n    def forward(self, q):\n{body}"
    return {
        "toy/__init__.py": "from .model import Net" if exported else "def greet(): pass",
        "toy/model.py": model,
    }


@pytest.mark.parametrize(
    ("move", "words", "line"),
    [
        ("x.cuda()", "The main recipe needs a CUDA GPU", 6),
        ("if x: x.cuda()", "Some paths need a CUDA GPU", 6),
    ],
)
def test_the_main_recipe_leads_the_other_recipes(matrix, move, words, line):
    found = matrix(
        {
            "README.md": "```\npython run.py\npython bench.py\n```",
            "run.py": f"import torch\ndef idle(x):\n    x.cuda()\ndef use(x):\n    pass\n    {move}\nuse(1)",
            "bench.py": "import torch\nassert torch.cuda.get_device_capability() >= (9, 0)",
        }
    )
    assert needs(found)[0].message.text.startswith(words)
    assert [str(need.location) for need in found.needs] == [f"run.py:{line}", "bench.py:2"]


def test_a_check_that_nothing_calls_is_no_need(matrix):
    code = "import torch\ndef check():\n    assert torch.cuda.get_device_capability() >= (9, 0)\n"
    assert [len(matrix({"model.py": code + use, "README.md": RUN}).needs) for use in ("", "check()")] == [
        0,
        1,
    ]


@pytest.mark.parametrize(
    ("lines", "words"),
    [
        (["assert torch.cuda.get_device_capability() >= (8, 9)"], "The main recipe needs Ada or later"),
        (
            ["assert torch.cuda.get_device_capability() == (9, 0)"],
            "The main recipe needs compute capability 9.0 exactly",
        ),
        (["if self.fp8:", "    assert torch.cuda.get_device_capability()[0] >= 9"], "Some paths need Hopper"),
        (["if not torch.cuda.is_available():", "    raise RuntimeError"], "The main recipe needs a CUDA GPU"),
    ],
)
def test_raising_gates_set_the_least_hardware(matrix, lines, words):
    assert needs(matrix(package(*lines)))[0].message.text.startswith(words)


@pytest.mark.parametrize(("check", "lines"), [("", [3]), ("if torch.cuda.is_available(): ", [])])
def test_a_move_to_cuda_is_a_need(reviewed, check, lines):
    review = reviewed({"infer.py": f"import torch\ndef run(x):\n    {check}x.cuda()"})
    assert [need.location.line for need in review.hardware.needs] == lines
