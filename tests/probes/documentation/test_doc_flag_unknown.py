"""Documented commands that their script refuses."""

import pytest

from tests.analyses.config_trace.test_command_lines import SCRIPTS
from tests.probes.documentation.repos import TRAIN, documented

RULE = "doc-flag-unknown"


@pytest.mark.parametrize(
    "start",
    [
        "python wren/train.py",
        "$ CUDA_VISIBLE_DEVICES=0 python3 -u ./wren/train.py",
        "python -m wren.train",
        "wren-train",
        "uv run wren-train",
        "torchrun --nproc_per_node 8 wren/train.py",
        "torchrun --standalone -m wren.train",
        "python -m torch.distributed.launch --use_env wren/train.py",
        "accelerate launch --config_file configs/base.yaml wren/train.py",
        "deepspeed --num_gpus 2 wren/train.py",
        "nohup python wren/train.py",
        "cd wren && python train.py",
        "python wren/train.py \\\n  --config ${CONFIG} \\\n ",
        "git clone https://example.org/a/wren.git\ncd wren\npython wren/train.py",
    ],
)
def test_a_refused_flag_is_found_however_the_script_is_started(found, start):
    (finding,) = found(RULE, documented(f"{start} --epochs 1 --conf a --epocs=2"))
    assert (finding.subject, str(finding.fix)) == ("epocs", "Check whether `--epochs` was meant.")
    assert finding.location.line == 2 + start.count("\n")


@pytest.mark.parametrize("form", SCRIPTS)
def test_only_the_flag_that_is_not_defined_is_refused(found, form):
    command = "fit" if form in ("subcommands", "Fire with a dict") else ""
    readme = f"```sh\npython run.py {command} --live=1 --dead --absent=2\n```"
    findings = found(RULE, {"run.py": SCRIPTS[form], "README.md": readme})
    assert [finding.subject for finding in findings] == ["absent"]


@pytest.mark.parametrize("flag", ["---epochs 1", "---epochs=1", "----epochs 1", "--config ---epochs"])
@pytest.mark.parametrize("start", ["python -m wren", "python wren/train.py"])
def test_argparse_refuses_a_dash_too_many(found, start, flag):
    main = {"wren/__main__.py": "from wren.train import main\nmain()"}
    (finding,) = found(RULE, documented(f"{start} {flag}") | main)
    assert (finding.subject, str(finding.fix)) == ("epochs", "Check whether `--epochs` was meant.")


def test_fire_takes_a_dash_too_many(found):
    script = {"run.py": "import fire\ndef main(epochs=1):\n    print(epochs)\nfire.Fire(main)"}
    findings = found(RULE, documented("python run.py ---epochs 1 ---steps 2") | script)
    assert [finding.subject for finding in findings] == ["steps"]


@pytest.mark.parametrize(
    ("command", "twin"),
    [
        ("python wren/train.py --epochs 1 | tee --append log", ("| tee ", "")),
        ("python wren/train.py --epochs 1  # or --other", ("# or ", "")),
        ("python wren/train.py --config=---a --config '---a b' -- ---a", ("=---a", " ---a")),
        ("python wren/train.py --config=---a --config '---a b' -- ---a", ("'---a b'", "---a b")),
        ("python wren/train.py --config=---a --config '---a b' -- ---a", (" -- ", " ")),
        (
            "mpirun -n 1 python wren/train.py --epochs 1 : -n 1 numactl --localalloc python wren/train.py",
            (": -n 1 numactl ", ""),
        ),
        (
            "git clone https://example.org/a/other\ncd other\npython train.py --other\npython tools/x.py",
            ("git clone https://example.org/a/other\ncd other", "cd wren"),
        ),
        ("python wren/train.py --config configs/<name>.yaml", ("--config configs", "--other configs")),
        ("python path/to/script.py --other", ("path/to/script.py", "wren/train.py")),
        ("python your_script.py --other", ("your_script.py", "wren/train.py")),
        ("python $SCRIPT --other", ("$SCRIPT", "wren/train.py")),
        ("python -m pip install x --other", ("-m pip", "-m wren.train")),
        (
            "wget https://example.org/fetch.py\npython fetch.py --other",
            ("python fetch.py", "python wren/train.py"),
        ),
    ],
)
def test_words_that_are_no_flags_of_the_script(spared, command, twin):
    spared(RULE, documented(command), twin)


@pytest.mark.parametrize(
    "change", [("parse_args().epochs", "parse_known_args()"), ("print(", "lib.add_flags(p)\n        print(")]
)
def test_a_script_that_may_take_more_is_not_judged(spared, change):
    files = documented("python wren/train.py --other") | {"wren/train.py": TRAIN.replace(*change)}
    spared(RULE, files, {"wren/train.py": TRAIN})


def test_flags_inherited_from_training_arguments(found):
    script = """
        from dataclasses import dataclass
        from transformers import HfArgumentParser, TrainingArguments
        @dataclass
        class Arguments(TrainingArguments):
            lora: bool = False
        HfArgumentParser(Arguments).parse_args_into_dataclasses()
    """
    files = {"train.py": script, "go.sh": "python train.py --lora --learning_rate 1 --qlora"}
    assert [finding.subject for finding in found(RULE, files)] == ["qlora"]


@pytest.mark.parametrize(
    ("joins", "decorator"),
    [("import draw\ncli.add_command(draw.run)", "@click.command()"), ("import draw", "@cli.command()")],
)
def test_a_click_group_may_have_its_commands_in_other_files(spared, joins, decorator):
    command = "@click.option('--maps', is_flag=True)\ndef run(maps):\n    print(maps)\n"
    group = (
        "import click\n\n@click.group()\ndef cli():\n    pass\n\n{}\nif __name__ == '__main__':\n    cli()\n"
    )
    files = {
        "README.md": "```sh\npython tool.py run --maps\n```\n",
        "tool.py": group.format(joins),
        "draw.py": f"import click\nfrom tool import cli\n\n{decorator}\n{command}",
    }
    alone = group.format(f"@cli.command()\n{command}".replace("--maps", "--map"))
    spared("doc-flag-unknown", files, {"tool.py": alone, "draw.py": None})
