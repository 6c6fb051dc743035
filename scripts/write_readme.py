"""Writes the README's two blocks of output again. It asks your package index."""

import re
from pathlib import Path

from msgspec.structs import replace

import valhalla
from valhalla import pipeline
from valhalla.report import repair

ROOT = Path(__file__).resolve().parent.parent
SAMPLE = ROOT / "sample_repos" / "stale"
_AS_OF = "2026-12-30"
_OUTPUT = re.compile(r"```output\n.*?```", re.DOTALL)


def _opening(text: str, paragraphs: int) -> str:
    return "\n\n".join(text.split("\n\n")[:paragraphs]) + "\n"


def main() -> None:
    """The review up to its scores, and the repair up to its second set of commands."""
    review = valhalla.review(SAMPLE, as_of=_AS_OF)
    # The README is committed together with any edit to the sample.
    review = replace(review, target=replace(review.target, uncommitted=()))
    mended = repair.as_text(pipeline.repair(str(SAMPLE), as_of=_AS_OF))
    blocks = iter((_opening(valhalla.render_report(review, "text"), 2), _opening(mended, 4)))
    readme = ROOT / "README.md"
    text = _OUTPUT.sub(lambda _: f"```output\n{next(blocks)}```", readme.read_text(encoding="utf-8"))
    readme.write_text(text, encoding="utf-8")


if __name__ == "__main__":
    main()
