"""Generated repos that grow along one axis."""

from collections.abc import Callable
from pathlib import Path

_Files = dict[str, str]


def _files(size: int) -> _Files:
    def module(n: int) -> str:
        steps = "".join(
            f"def step{k}(x):\n    y = x + {k}\n    return before(y) * 2\n\n\n" for k in range(10)
        )
        return f"import torch\n\nfrom net.m{n // 2} import step0 as before\n\n\n{steps}"

    return {"net/__init__.py": "", **{f"net/m{n}.py": module(n) for n in range(size)}}


def _keys(size: int) -> _Files:
    files = {}
    for part in range(size // 10):
        files[f"configs/c{part}.yaml"] = "".join(f"key{part}_{n}: {n}\n" for n in range(100))
        reads = "".join(f"print(cfg['key{part}_{n}'])\n" for n in range(90))
        files[f"run{part}.py"] = f"import yaml\n\ncfg = yaml.safe_load(open('configs/c{part}.yaml'))\n{reads}"
    return files


def _gates(size: int) -> _Files:
    gates = "".join(
        f"def pick{n}():\n    if torch.cuda.get_device_capability()[0] >= {7 + n % 3}:\n        "
        f"return 1\n    return 0\n\n\n"
        for n in range(50)
    )
    return {f"net/g{part}.py": f"import torch\n\n\n{gates}" for part in range(size // 10)}


def _findings(size: int) -> _Files:
    return {
        f"net/f{part}.py": "".join(f"from net.gone{part}_{n} import x{n}\n" for n in range(50))
        for part in range(size // 10)
    } | {"net/__init__.py": ""}


#: At size 200: 200 files, 2,000 config keys, 1,000 gates, 1,000 findings.
AXES: dict[str, Callable[[int], _Files]] = {
    "files": _files,
    "config keys": _keys,
    "gates": _gates,
    "findings": _findings,
}


def write(files: _Files, root: Path) -> Path:
    """Lay the files out under `root`."""
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text, encoding="utf-8")
    return root
