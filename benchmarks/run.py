"""Prints the first table of docs/speed.md: `make benchmark`. It needs Linux, and an idle machine."""

import argparse
import compileall
import shutil
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Iterator
from pathlib import Path

import valhalla
from benchmarks.measure import Cost, cost_of

_LARGE = "transformers==5.27.1"
_RELEASED = "844d635"
_ROOT = Path(__file__).parents[1]
_SHORT_RUNS = 9  # one run of a few seconds is mostly noise
_BIN = Path(sys.executable).parent
_PARSE_ALL = """
import ast, pathlib, sys
for path in pathlib.Path(sys.argv[1]).rglob("*.py"):
    ast.parse(path.read_bytes())
"""
_MAIN = "from valhalla.cli import main; main()"
# Each file is parsed and then outlined, which includes a parse, with the collector off for both.
_OUTLINE_ALL = """
import ast, gc, pathlib, sys, time, msgspec
from valhalla.parse.script.files import read_script
paths = list(pathlib.Path(sys.argv[1]).rglob("*.py"))
gc.disable()
gc.freeze()  # after the listing, or each collection would walk the paths
parsing = outlining = 0
for path in paths:
    data, started = path.read_bytes(), time.process_time()
    ast.parse(data)
    parsed = time.process_time()
    msgspec.msgpack.encode(read_script(data, "script python"))
    gc.collect()
    parsing, outlining = parsing + parsed - started, outlining + time.process_time() - parsed
print(parsing, outlining)
"""


def _review(folder: Path, scratch: Path, cache: str, jobs: int = 2) -> Cost:
    command: list[str | Path] = [
        _BIN / "valhalla",
        "review",
        folder,
        "--offline",
        "--jobs",
        str(jobs),
        "-o",
        scratch / "out",
    ]
    return cost_of(command, {"XDG_CACHE_HOME": str(scratch / "caches" / cache)})


def _row(name: str, cost: Cost, against: float | None = None) -> str:
    ratio = f"{cost.seconds / against:.2f}×" if against else ""
    memory = f"{cost.largest:.0f} | {cost.mebibytes:.0f}" if cost.largest else " | "
    return f"| {name} | {cost.seconds:.2f} | {ratio} | {memory} |"


def _medians(pairs: list[tuple[Cost, Cost]]) -> Iterator[Cost]:
    return (sorted(costs)[len(pairs) // 2] for costs in zip(*pairs, strict=True))


def _large(folder: Path | None, scratch: Path) -> Iterator[str]:
    copy = scratch / "large"  # a copy, since one file is edited
    if folder:
        shutil.copytree(folder, copy)
    else:
        subprocess.run(
            [sys.executable, "-m", "pip", "download", "-q", "--no-deps", "-d", scratch, _LARGE], check=True
        )
        with zipfile.ZipFile(next(scratch.glob("*.whl"))) as wheel:
            wheel.extractall(copy)
    # The first run after the copy waits for the disk, and a slow yardstick would flatter every ratio.
    yardstick = min(cost_of([sys.executable, "-c", _PARSE_ALL, copy]) for _ in range(3))
    yield _row("Yardstick: `ast.parse` alone", yardstick)
    yield _row("Cold review", _review(copy, scratch, "large"), yardstick.seconds)
    cold = (scratch / "out/review.json").read_bytes()
    yield _row("Again, unchanged", _review(copy, scratch, "large"), yardstick.seconds)
    if (scratch / "out/review.json").read_bytes() != cold:
        raise SystemExit("The warm review differs from the cold one.")
    with max(copy.rglob("*.py"), key=lambda path: path.stat().st_size).open("a") as stream:
        stream.write("\nEDITED = True\n")
    yield _row("Again, one file edited", _review(copy, scratch, "large"), yardstick.seconds)
    parsing, outlining = map(
        float, subprocess.check_output([sys.executable, "-c", _OUTLINE_ALL, copy]).split()
    )
    yield _row("Outlines of its files, against their parse", Cost(outlining, 0), parsing)


def _small(released: Path | None, scratch: Path) -> Iterator[str]:
    """Cold reviews of five files by both versions in turn; the median of each."""
    repo, old = scratch / "small", scratch / "released"
    repo.mkdir()
    for path in filter(Path.is_file, (_ROOT / "sample_repos/neglected").iterdir()):
        shutil.copy(path, repo)
    if released:
        shutil.copytree(released / "valhalla", old / "valhalla")
    else:
        subprocess.run(["git", "-C", _ROOT, "archive", "-o", scratch / "old.zip", _RELEASED], check=True)
        shutil.unpack_archive(scratch / "old.zip", old)
    compileall.compile_dir(old / "valhalla", quiet=1)

    def cold(home: Path, run: int, *options: str) -> Cost:
        own = scratch / "runs" / home.name / str(run)
        return cost_of(
            [sys.executable, "-P", "-c", _MAIN, "review", repo, "--jobs", "2", "-o", own / "out", *options],
            {"PYTHONPATH": str(home), "XDG_CACHE_HOME": str(own / "cache")},
        )

    before, now = _medians([(cold(old, run), cold(_ROOT, run, "--offline")) for run in range(_SHORT_RUNS)])
    yield _row(f"Five files, by {_RELEASED}", before)
    yield _row("Five files, cold review", now, before.seconds)


def _beside_peers(folder: Path, scratch: Path) -> Iterator[str]:
    peers = [
        ("radon", "cc"),
        ("interrogate",),
        ("vulture",),
        ("deptry", "--config", str(folder / "pyproject.toml")),
    ]

    def in_turn() -> Cost:
        costs = [cost_of([_BIN / tool, *words, folder], may_fail=True) for tool, *words in peers]
        return max(costs, key=lambda cost: cost.largest)._replace(seconds=sum(cost.seconds for cost in costs))

    pairs = [
        (in_turn(), _review(folder, scratch / "medium" / str(run), "cold")) for run in range(_SHORT_RUNS)
    ]
    theirs, ours = _medians(pairs)
    yield _row(f"{folder.name}: radon cc, interrogate, vulture and deptry in turn", theirs)
    yield _row(f"{folder.name}: cold review", ours, theirs.seconds)


def main() -> None:
    """Run each benchmark once."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--large", type=Path, help=f"a folder to use instead of downloading {_LARGE}")
    parser.add_argument("--medium", type=Path, help="a checkout, such as litgpt's, to time beside the peers")
    parser.add_argument("--released", type=Path, help=f"a checkout of {_RELEASED}, if git has no such commit")
    arguments = parser.parse_args()
    # pip compiles what it installs, the peers included; an editable install may have had no chance to.
    compileall.compile_dir(Path(valhalla.__file__).parent, quiet=1)
    print("| Run | Seconds | Ratio | Largest process, MiB | All, MiB |\n| --- | ---: | ---: | ---: | ---: |")
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        peers = _beside_peers(arguments.medium, scratch) if arguments.medium else iter(())
        for rows in (_large(arguments.large, scratch), peers, _small(arguments.released, scratch)):
            for row in rows:
                print(row, flush=True)


if __name__ == "__main__":
    main()
