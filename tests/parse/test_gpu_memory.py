"""What a page says of GPU memory."""

import pytest

from valhalla.parse.docs.gpu_memory import statements_in
from valhalla.parse.docs.markup import markdown_blocks
from valhalla.parse.readers import extract
from valhalla.records.facts.hardware import Force

MINIMUM, USED, RECOMMENDED, ENOUGH, OWN_CARD = Force


def said(text):
    return statements_in(list(markdown_blocks(text)))


def amounts(text):
    return [(each.gb, each.force) for each in said(text) if each.gb]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Wren wants a card with at least **10GB** of memory.", [(10, MINIMUM)]),
        ("Wren needs about 7.5 GiB of VRAM.", [(7.5, USED)]),
        ("Decoding uses 9216MiB of GPU memory.", [(9, USED)]),
        ("We suggest a GPU with at least 24G.", [(24, RECOMMENDED)]),
        ("It runs in under 6 GB of VRAM.", [(6, ENOUGH)]),
        ("Bring at least 8GB VRAM, 32GB RAM and 90 GB of disk space.", [(8, MINIMUM)]),
        ("## Requirements\n- RAM: 64 GB\n- GPU: 12 GB\n- Disk: 30GB", [(12, MINIMUM)]),
        ("Minimum VRAM:\n\n- 5 GB for speech\n- 9 GB for song", [(5, MINIMUM), (9, MINIMUM)]),
        ("Needs 10-12GB VRAM.", [(12, MINIMUM)]),
        ("推理至少需要１６ＧＢ显存，以及 32GB 内存。", [(16, MINIMUM)]),
        ("显存占用约14g，模型文件大小 6G。", [(14, USED)]),
        ("```sh\npython run.py  # needs 20GB VRAM\n```", [(20, MINIMUM)]),
        ("Speed was measured on an A100-SXM4-80GB.", [(80, OWN_CARD)]),
        ("I rented an A6000 (48GB VRAM).", [(48, OWN_CARD)]),
        ("<summary>Minimum VRAM</summary>\n\n| Type | Short |\n|-|-|\n| bf16 | 9GB |", [(9, USED)]),
        ("Tiling saves about 10GB of GPU memory.", []),
        ("With a 4GB GPU it is not possible.", []),
        ("The GPU build is a 3 GB download.", []),
        ("The GPU reads 900 GB/s.", []),
        ("On a CPU it takes 32GB of memory.", []),
        ("- [Finch](https://github.com/acme/finch): needs 4GB VRAM", []),
    ],
)
def test_what_an_amount_is_of_and_how_firmly_it_is_asked(text, expected):
    assert amounts(text) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Training needs 80GB VRAM, and inference needs 12GB VRAM.", [True, False]),
        ("# Wren\n## Fine-tuning\n### Setup\nIt needs 40GB VRAM.", [True]),
        ("The pre-trained model needs 8GB VRAM.", [False]),
        ("微调需要 40G 显存；推理需要 12G 显存。", [True, False]),
    ],
)
def test_training_is_told_from_inference(text, expected):
    assert [each.is_training for each in said(text)] == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("It needs 24GB VRAM, or 9GB with offloading.", [False, True]),
        ("It needs 24GB VRAM, but you can quantize it.", [False]),
        ("We do not support quantization, so you need a 24GB GPU.", [False]),
        ("Offloading reduces VRAM from 40GB to 12GB.", [False, True]),
        ("If you have 6GB of VRAM, shorten the clip.", [True]),
        ("If you want video, you need 30GB of VRAM.", [False]),
        ("## Memory\n| Clip | offload off | offload on |\n|-|-|-|\n| short | 30GB | 9GB |", [False, True]),
        ("| 精度 | 最低显存 |\n|-|-|\n| FP16 | 13G |\n| INT4 | 6G |", [False, True]),
    ],
)
def test_a_figure_that_rests_on_a_setting_says_so(text, expected):
    assert [bool(each.option) for each in said(text)] == expected


@pytest.mark.parametrize(
    "table",
    [
        "| Model | File size | VRAM |\n|-|-|-|\n| Wren-1B | 2GB | 5GB |\n| Wren-7B | 14GB | 17GB |",
        "Model | RAM (GB) | GPU memory (GB)\n-|-|-\nWren-1B | 2 | 5\nWren-7B | 14 | 17",
        "| | Wren-1B | Wren-7B |\n|-|-|-|\n| Disk | 2GB | 14GB |\n| VRAM | 5GB | 17GB |",
        "GPU memory, in GB:\n\n| Type | Wren-1B | Wren-7B |\n|-|-|-|\n| bf16 | 5 | 17 |",
        "<table><tr><th>Model<th>Task<th>VRAM\n<tr><td>Wren-1B<td rowspan=2>chat<td>5GB\n\n"
        "    <tr><td>Wren-7B</td><td>17GB</td></tr></table>",
    ],
)
def test_a_table_gives_each_model_its_figure(table):
    small, large = said(table)
    assert (small.gb, large.gb) == (5, 17)
    assert ["1B" in small.about, "7B" in small.about, "7B" in large.about] == [True, False, True]


def test_a_wrapped_sentence_cites_the_line_of_its_amount():
    (found,) = said("# Wren\n\nThe decoder needs a GPU with\nat least <b>11 GB</b>\nto start. It is quick.")
    assert (found.line, found.quote) == (4, "The decoder needs a GPU with at least 11 GB to start.")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "gbk"])
def test_a_page_saved_on_windows_reads_the_same(encoding):
    page = "# 模型介绍\n\n这是一个语音合成模型。\n\n| 模型 | 显存 |\n|-|-|\n| 基础版 | 12GB |\n"
    saved, clean = page.replace("\n", "\r\n").encode(encoding), page.encode()
    assert extract(saved, "markdown").document.hardware == extract(clean, "markdown").document.hardware != ()


def test_nodes_are_not_counted_as_cards():
    assert [each.cards for each in said("Training needs 4 H100-80GB GPUs.")] == [4]
    assert [each.cards for each in said("Training needs 4 H100-80GB nodes.")] == [1]


def test_advice_for_the_owners_of_a_card_is_no_statement():
    assert said("If you have an Ampere card, install the other wheel.") == ()
    assert [each.force for each in said("We tested it on an RTX 4090.")] == [OWN_CARD]
