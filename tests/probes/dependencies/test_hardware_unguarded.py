"""Features that only some GPUs run, and the checks that keep the others out."""

import pytest

from tests.pieces import MAIN, NETWORK
from valhalla.report.hardware import needs

MAJOR = "torch.cuda.get_device_capability()[0]"
FA3 = "flash_attn_interface.flash_attn_func(q)"
USE = "```python\nfrom toy import Net\nNet()(q)\n```"
OPTIONAL = """import torch
try:
    from flash_attn import flash_attn_func
except ImportError:
    flash_attn_func = None
"""
RUN = "```\npython model.py\n```"


def with_kernels(*lines):
    head = "import torch, deep_gemm, flash_attn, flash_attn_interface, flash_mla\n"
    body = "".join(f"        {line}\n" for line in lines)
    model = f"{head}class Net(torch.nn.Module):\n    def forward(self, q):\n{body}"
    return {"toy/__init__.py": "from .model import Net", "toy/model.py": model}


def package(*lines, exported=True):
    body = "".join(f"        {line}\n" for line in lines)
    model = f"{OPTIONAL}class Net(torch.nn.Module):\n    def forward(self, q):\n{body}"
    return {
        "toy/__init__.py": "from .model import Net" if exported else "def greet(): pass",
        "toy/model.py": model,
    }


def test_a_floor_does_not_guard_a_feature_with_a_ceiling(found):
    (finding,) = found("hardware-unguarded", with_kernels(f"if {MAJOR} >= 9:", f"    {FA3}"))
    assert finding.observation.endswith("newer GPUs through; it needs a compute capability from 8.0 to 9.0.")


@pytest.mark.parametrize(
    ("lines", "twin"),
    [
        ([f"if {MAJOR} == 9:", f"    {FA3}"], ("== 9", ">= 9")),
        ([f"assert {MAJOR} == 9", FA3], ("== 9", ">= 9")),
        ([f"if {MAJOR} >= 10:", "    return q", FA3], (">= 10", "< 8")),
        (
            ["if 'H100' in torch.cuda.get_device_name():", f"    {FA3}"],
            ("'H100' in torch.cuda.get_device_name()", f"{MAJOR} >= 9"),
        ),
        ([f"if {MAJOR} < 8:", "    flash_attn.flash_attn_unpadded_func(q)"], ("< 8", ">= 8")),
        (["deep_gemm.cublaslt_gemm_nt(q)"], ("cublaslt_gemm_nt", "fp8_gemm_nt")),
    ],
)
def test_a_check_that_keeps_newer_gpus_out_passes(spared, lines, twin):
    spared("hardware-unguarded", with_kernels(*lines), twin)


@pytest.mark.parametrize(
    "lines",
    [
        ["return flash_attn_func(q)"],
        ["assert flash_attn_func is not None", "return flash_attn_func(q)"],
        ["if self.first:", "    return flash_attn_func(q)", "else:", "    return flash_attn_func(q, q)"],
    ],
)
def test_an_unavoidable_kernel_sets_the_least_hardware(reviewed, lines):
    review = reviewed(package(*lines) | {"README.md": USE})
    (finding,) = (f for f in review.findings if f.rule == "hardware-unguarded")
    assert (finding.subject, finding.severity) == ("FlashAttention 2", "medium")
    assert needs(review.hardware)[0].message.text.startswith("The main recipe needs Ampere or later")
    assert [t.name for t in review.hardware.targets if not t.meets_needs] == ["V100", "T4"]


def test_the_main_model_sets_the_least_hardware_whichever_task_builds_it(reviewed):
    script = "import sys\nfrom toy import Net\nif sys.argv[1] == 'video':\n    Net(3)\nelse:\n    Net(2)"
    files = package("return flash_attn_func(q)") | {"model.py": script, "README.md": RUN}
    review = reviewed(files)
    assert needs(review.hardware)[0].message.text.startswith("The main recipe needs Ampere or later")
    assert [f.subject for f in review.findings if f.rule == "hardware-unguarded"] == ["FlashAttention 2"]


def test_a_kernel_chosen_by_its_presence_alone_is_low(reviewed):
    review = reviewed(package("if flash_attn_func:", "    return flash_attn_func(q)", "return q"))
    (finding,) = (f for f in review.findings if f.rule == "hardware-unguarded")
    assert (finding.severity, "whenever it is installed" in finding.observation) == ("low", True)
    assert needs(review.hardware)[0].message.text.startswith("Some paths need Ampere")


@pytest.mark.parametrize(
    ("files", "twin"),
    [
        (
            package("if torch.cuda.get_device_capability()[0] >= 8:", "    return flash_attn_func(q)"),
            package("return flash_attn_func(q)"),
        ),
        (
            package("if self.use_flash:", "    return flash_attn_func(q)"),
            package("return flash_attn_func(q)"),
        ),
        (package("return flash_attn_func(q) if self.use_flash else q"), package("return flash_attn_func(q)")),
        (
            package("if not self.use_flash:", "    return q", "return flash_attn_func(q)"),
            package("return flash_attn_func(q)"),
        ),
        (package("return flash_attn_func(q)", exported=False), {"toy/__init__.py": "from .model import Net"}),
        (
            package("return q.to(torch.float8_e4m3fn)"),
            ("q.to(torch.float8_e4m3fn)", "torch._scaled_mm(q.to(torch.float8_e4m3fn))"),
        ),
        (package("return q.dtype == torch.bfloat16"), ("q.dtype == torch.bfloat16", "q.to(torch.bfloat16)")),
        (
            {
                "model.py": "from flash_attn.bert_padding import unpad_input\n"
                "def f(x):\n    return unpad_input(x)"
            },
            {"model.py": "from flash_attn import flash_attn_func\ndef f(x):\n    return flash_attn_func(x)"},
        ),
        (
            {
                "tests/test_a.py": "from flash_attn import flash_attn_func\n"
                "def test_a():\n    flash_attn_func()"
            },
            {
                "tests/test_a.py": None,
                "model.py": "from flash_attn import flash_attn_func\ndef test_a():\n    flash_attn_func()",
            },
        ),
    ],
)
def test_a_checked_or_chosen_use_passes(spared, reviewed, files, twin):
    spared("hardware-unguarded", files, twin)
    assert not any(need.is_firm for need in reviewed(files).hardware.needs)


def test_bf16_is_low_and_sets_no_floor(reviewed):
    review = reviewed(package("return q.to(torch.bfloat16)"))
    assert [f.severity for f in review.findings if f.rule == "hardware-unguarded"] == ["low"]
    assert review.hardware.needs == ()


def test_a_look_up_by_gpu_name_guards_nothing(found):
    model = NETWORK.replace("return x", "return flash_attn_func(x, x, x)")
    train = "import model, torch\nspeed = 9 if 'H100' in torch.cuda.get_device_name() else 3\n"
    train += f"{MAIN}    model.Net()\n"
    files = {"model.py": "from flash_attn import flash_attn_func\n" + model, "train.py": train}
    assert len(found("hardware-unguarded", files)) == 1


@pytest.mark.parametrize(
    ("lines", "twin"),
    [
        (["KIND = torch.float32"], ("float32", "bfloat16")),
        (["NAME = 'a'", "KIND = {'a': torch.float32, 'b': torch.bfloat16}[NAME]"], ("= 'a'", "= 'b'")),
        (["NAME = sys.argv[1]", "KIND = {'b': torch.bfloat16}[NAME]"], ("sys.argv[1]", "'b'")),
        (["NAME = 'float16'", "KIND = getattr(torch, NAME)"], ("float16", "bfloat16")),
        (["KIND = None", "if sys.argv: KIND = torch.bfloat16"], ("KIND = None\nif sys.argv: ", "")),
    ],
)
def test_a_data_type_is_followed_through_constants(spared, lines, twin):
    code = "\n".join(["import sys, torch", *lines, "print(torch.ones(2, dtype=KIND))"])
    spared("hardware-unguarded", {"README.md": RUN, "model.py": code}, twin)
