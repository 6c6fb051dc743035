"""What the docs say of the hardware."""

from tests.pieces import NETWORK
from valhalla import render_report


def test_docs_that_speak_of_gpus_mention_a_cuda_gate(reviewed):
    files = {"run.py": "import torch\nassert torch.cuda.is_available()\n", "README.md": "Train on N GPUs."}
    assert reviewed(files).hardware.gates[0].documented.path == "README.md"


def test_with_no_minimum_in_the_code_the_first_screen_quotes_the_docs(reviewed):
    review = reviewed({"model.py": NETWORK, "README.md": "Tried on an A100.\n\nIt takes 12 GB of VRAM.\n"})
    assert "12 GB of GPU memory · “It takes 12 GB of VRAM.” (README.md:3)" in render_report(review, "text")
