"""Works out the tables of docs/accuracy.md from the verdicts in benchmarks/unseen/.

python -m benchmarks.unseen_figures
"""

import csv
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

DATA = Path(__file__).with_name("unseen")
_BROKEN = ("install-fails", "start-fails")
_Row = dict[str, str]


class Share(NamedTuple):
    """So many out of so many."""

    part: int
    whole: int

    @classmethod
    def of(cls, outcomes: Iterable[bool]) -> "Share":
        """The share of the outcomes that are true."""
        listed = list(outcomes)
        return cls(sum(listed), len(listed))

    def reaches(self, percent: int) -> bool:
        """Judged before rounding."""
        return 100 * self.part >= percent * self.whole

    def __str__(self) -> str:
        return f"{self.part} of {self.whole} ({self.part / self.whole:.0%})" if self.whole else "none judged"


def read(name: str) -> list[_Row]:
    """One table of the data."""
    with (DATA / f"{name}.tsv").open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, delimiter="\t"))


def headline() -> Iterator[Sequence[str]]:
    """Each measure against its target. What a judge could not check is left out."""
    installs, answers = read("installs"), read("answers")
    broken = [row for row in installs if row["truth"] in _BROKEN]
    first = [row for row in read("findings") if row["is_first"] == "yes" and row["is_true"] != "unchecked"]
    alarms = Share.of(row["review"] in _BROKEN for row in installs if row["truth"] == "starts")
    freed = sum(row["verdict"] == "forbidden use called free" for row in answers)

    def line(measure: str, share: Share, target: int) -> Sequence[str]:
        return measure, str(share), f"{target}%", _yes(share.reaches(target))

    yield "Measure", "Result", "Target", "Met"
    yield line("Broken installs and starts found, with the cause", _share(broken, "has_cause"), 85)
    yield "Working repos called broken", f"{alarms.part} of {alarms.whole}", "none", _yes(not alarms.part)
    yield line("Repairs after which the first example loads", _share(broken, "repair_loads"), 80)
    yield line("Answers on the first screen that are right", _right(answers), 90)
    yield "Forbidden uses called free", str(freed), "none", _yes(not freed)
    yield line('"Know first" entries that are true', _share(first, "is_true"), 97)
    yield line('"Know first" entries worth acting on', _share(first, "is_worth_acting_on"), 85)
    yield line("The reader's five facts that are on the first screen", _share(read("facts"), "is_shown"), 70)


def by_answer() -> Iterator[Sequence[str]]:
    """An "unknown" is right only where the repo does not say."""
    yield "Answer", "Right", 'Of those, "unknown"'
    for answer, rows in _grouped(read("answers"), "answer").items():
        yield answer, str(_right(rows)), str(sum(row["verdict"] == "rightly unknown" for row in rows))


def by_rule() -> Iterator[Sequence[str]]:
    """The rules that were judged most often lead."""
    judged = [row for row in read("findings") if row["is_true"] != "unchecked"]
    yield "Rule", "True", 'In "Know first"', "True there", "Worth acting on there"
    for rule, rows in sorted(_grouped(judged, "rule").items(), key=lambda pair: (-len(pair[1]), pair[0])):
        first = [row for row in rows if row["is_first"] == "yes"]
        counts = (len(first), _share(first, "is_true").part, _share(first, "is_worth_acting_on").part)
        yield f"`{rule}`", str(_share(rows, "is_true")), *(str(count) if first else "" for count in counts)


def _right(answers: Sequence[_Row]) -> Share:
    verdicts = (row["verdict"] for row in answers if row["verdict"] != "unchecked")
    return Share.of(verdict in ("right", "rightly unknown") for verdict in verdicts)


def _share(rows: Sequence[_Row], column: str) -> Share:
    return Share.of(row[column] == "yes" for row in rows)


def _grouped(rows: Sequence[_Row], column: str) -> dict[str, list[_Row]]:
    groups = defaultdict(list)
    for row in rows:
        groups[row[column]].append(row)
    return groups


def _yes(is_met: bool) -> str:
    return "yes" if is_met else "no"


def tables() -> list[str]:
    """Each table in Markdown."""
    found = []
    for head, *rows in (headline(), by_answer(), by_rule()):
        found.append("\n".join(f"| {' | '.join(row)} |" for row in (head, ["---"] * len(head), *rows)))
    return found


if __name__ == "__main__":
    print(*tables(), sep="\n\n")
